use proptest::prelude::*;
use sparring_game::check_game;

use crate::{assert_refused, damaged, exported, load, seeded};

pub const SERVE: &str = ",wide,body,middle\nflat,0.5,-0.25,1\nkick,0.07,2,0\n";

#[track_caller]
fn read(text: &str) -> ([Vec<String>; 2], Vec<f64>) {
    let game = load("serve.csv", text).expect(text);
    (game.info().actions.clone(), game.table().unwrap().rewards().to_vec())
}

#[test]
fn labels_are_told_from_payoffs() {
    for (text, rows, columns) in [
        ("5,6\n7,8", ["1", "2"], ["1", "2"]),
        (",l,r\nu,5,6\nd,7,8", ["u", "d"], ["l", "r"]),
        ("seat 1,l,r\nu,5,6\nd,7,8", ["u", "d"], ["l", "r"]),
        ("l,r\n5,6\n7,8", ["1", "2"], ["l", "r"]),
        ("u,5,6\nd,7,8", ["u", "d"], ["1", "2"]),
        (",30,10\n20,5,6\n0,7,8", ["20", "0"], ["30", "10"]),
        ("own\\other,30,10\n20,5,6\n0,7,8", ["20", "0"], ["30", "10"]),
        ("bid,0,1\n1,5,6\n2,7,8", ["1", "2"], ["0", "1"]),
        ("A title, with a comma\n\n5;6\n7;8", ["1", "2"], ["1", "2"]),
        ("A title\n5,6\n7,8", ["1", "2"], ["1", "2"]),
        ("\n,,,\n,,l,r\n,u,5,6\n,d,7,8", ["u", "d"], ["l", "r"]),
    ] {
        let (actions, payoffs) = read(text);
        assert_eq!(actions, [rows, columns], "{text}");
        assert_eq!(payoffs, [5.0, 6.0, 7.0, 8.0], "{text}");
    }
    assert_eq!(read("l,r\n0.6,1\n0.9,0\n0.92,1").1, [0.6, 1.0, 0.9, 0.0, 0.92, 1.0]);
    assert_eq!(read("3").1, [3.0]);
    assert_eq!(read("3\n4").0, [vec!["1", "2"], vec!["1"]]);
    assert_eq!(read(",l\nu,3").0, [["u"], ["l"]]);
}

#[test]
fn a_file_as_people_save_it_is_the_clean_game() {
    for text in [
        format!("\u{feff}{}", SERVE.replace('\n', "\r\n")),
        SERVE.replace('\n', "\r"),
        SERVE.replace(',', "\t"),
        SERVE.replace(',', ",\t"),
        SERVE.replace(',', ";").replace('.', ","),
        SERVE.replace(',', " , "),
        SERVE.replace('\n', ",\n\n,,,\n"),
        SERVE.replace("0.5", "1/2").replace("0.07", "7%").replace('-', "\u{2212}"),
        SERVE.replace("0.07", "\"0,07\""),
        format!("Serves, returns, and odds, too\nYear,2024\n{SERVE}"),
        format!("sep=;\n{}", SERVE.replace(',', ";")),
    ] {
        assert_eq!(read(&text), read(SERVE), "{text}");
    }
    assert_eq!(read("0,5;1,125\n2,5;3,5").1, [0.5, 1.125, 2.5, 3.5]);
}

#[test]
fn a_mistake_or_an_ambiguity_is_named() {
    for (text, cause) in [
        ("", "no payoffs"),
        ("1 2\n3 4", "no payoffs"),
        (",l,r\nu,5\nd,7,8", "cell C2: a number is missing"),
        (",l,r\nu,,\nd,7,8", "cell A2: the row holds only `u`"),
        (",l,r\r\n\r\nu,5,6\r\nd,7,n/a", "cell C4: `n/a` is not a finite number"),
        ("5,6\n7,8,9", "cell C2: `9` is outside"),
        ("u,5\nd,7\n\n,,,12", "cell D4: `12` is outside"),
        ("NaN,1,2\n1,3,4\n2,5,6", "cell A1: `NaN`"),
        ("#DIV/0!,1\n2,3", "cell A1: `#DIV/0!`"),
        ("x,5,6\n7,8,9\n1,2,3", "ambiguous whether row 1"),
        ("price,1,2,3\nu,5,6,7\nd,7,8,9", "ambiguous whether row 1"),
        ("price,l\n0.1,5\n0.2,6\n0.3,7", "ambiguous whether the first column"),
        ("bid,l,r\n1,5,6\n2,7,8", "ambiguous whether the first column"),
        (",l,r\nu,0,5,0,6\nd,0,7,0,8", "row 1 does not line up with row 2"),
        ("u,5\nd,7,8", "row 1 does not line up with row 2"),
        (",l,l\nu,5,6", "cell C1: the label `l` is also in row 1, cell B1"),
        (",l,r\nu,5,6\n,7,8", "cell A3: a label is missing"),
        (",l,r\nu,5,6\nTotal,5,6", "remove the totals"),
        ("\"3,3\",\"0,5\"\n\"5,0\",\"1,1\"", "could be a pair of payoffs"),
        ("1.250;0,5", "`1.250` is ambiguous: write 1250 for thousands, or else 1.2500"),
        ("\"1,250\",0.5", "`1,250` is ambiguous"),
        ("1,2\n\"3,4\n5,6\n", "row 2: a quotation mark is never closed"),
        (&"1\n".repeat(4097), "seat 1 has 4097 actions"),
    ] {
        assert_refused(load("serve.csv", text), cause);
    }
    assert_refused(load("serve.csv", b",\xe9\nu,1"), "not UTF-8");
}

#[test]
fn a_file_beyond_the_limit_is_refused_unread() {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    file.as_file().set_len(513 << 20).unwrap();
    assert_refused(
        sparring_formats::GameSpec::from(file.path().to_str().unwrap()).load(None),
        "512 MiB",
    );
}

#[test]
fn a_matrix_can_be_repeated_whatever_its_labels_hold() {
    let game = load("odd.csv:memory=2", "\tb,c\tc\na\t1\t2\na,b\t3\t4").unwrap();
    assert_eq!((game.table().unwrap().states(), game.info().discount), (1 + 4 + 16, 0.9));
    assert_eq!(check_game(game.model().clone()), Ok(()));
    let json = exported(load("serve.csv", SERVE));
    assert_eq!(
        exported(load("serve.json:memory=1", json)),
        exported(load("serve.csv:memory=1", SERVE))
    );
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_matrix_in_any_dialect_reads_back(
        rows in (2..5usize).prop_flat_map(|width| {
            prop::collection::vec(prop::collection::vec(-99_999..99_999, width), 1..5)
        }),
        (separator, mark) in prop::sample::select(&[(",", "."), (";", ","), (";", "."), ("\t", ",")]),
        title in prop::sample::select(&["", "Payoffs\n", "Odds; by hand, at home\n\n"]),
        labelled: bool,
    ) {
        let line = |label: String, cells: Vec<String>| {
            let cells = labelled.then_some(label).into_iter().chain(cells);
            Vec::from_iter(cells).join(separator) + "\n"
        };
        let mut text = title.to_owned();
        if labelled {
            text += &line(String::new(), (0..rows[0].len()).map(|b| format!("b {b}")).collect());
        }
        let payoff = |&cents: &i32| f64::from(cents) / 100.0;
        for (a, row) in rows.iter().enumerate() {
            let cells = row.iter().map(|cents| payoff(cents).to_string().replace('.', mark));
            text += &line(a.to_string(), cells.collect());
        }
        prop_assert_eq!(read(&text).1, Vec::from_iter(rows.iter().flatten().map(payoff)));
    }

    #[test]
    fn a_damaged_matrix_is_refused_or_is_a_sound_game(
        text in damaged(SERVE, &["", ",", ";", "\t", "\n", "\"", "1", "x", "é", "\\", " "])
    ) {
        if let Ok(game) = load("serve.csv", text) {
            prop_assert_eq!(check_game(game.model().clone()), Ok(()));
        }
    }
}
