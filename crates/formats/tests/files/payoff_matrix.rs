use proptest::prelude::*;
use sparring_game::check_game;

use crate::{assert_refused, damaged, exported, load, reading, seeded};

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
fn brackets_hold_a_pair_together() {
    for between in [",", ", ", " ", ";", "\t"] {
        let text = "(3, -3)|(-1, 1)\n(-2,2)|(4, -4)".replace('|', between);
        assert_eq!(read(&text).1, [3.0, -1.0, -2.0, 4.0], "{text}");
    }
}

#[test]
fn numbers_that_could_mean_something_else_are_refused() {
    for (text, cause) in [
        (";L;R\nU;1,0;0,1\nD;0,1;1,0", "could be a pair"),
        ("1 000;2 000;3 500\n3 000;500;700\n4 000;600;200", "thousands separator"),
        ("0,0.25,0.5,1\n0.25,3,-1,2\n0.5,-2,4,1\n1,0,1,-1", "labels=both"),
        ("0\n-3\n-2", "labels=columns"),
        (",a,b,c,m\nx,1,2,4,2.33\ny,3,0,2,1.67\nz,5,3,0,2.67", "totals"),
        ("(3, 3),(0, 5)\n(5, 0),(1e12, -1e12)", "general-sum"),
    ] {
        assert_refused(load("game.csv", text), cause);
    }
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
        SERVE.replace("0.5", "1/2").replace('-', "\u{2212}"),
        SERVE.replace("0.07", "7%").replace(",2,", ",200%,").replace('-', "\u{2013}"),
        SERVE.replace("0.5", "$0.50").replace("-0.25", "($0.25)").replace(",2,", ",2 €,"),
        format!("# Serves, by \"me\n{}", SERVE.replace("kick", "# lob,1,1,1\nkick")),
        SERVE.replace("flat", "# lob,1,1,1\nflat"),
        SERVE.replace(',', "   "),
        SERVE.replacen(',', "", 1),
        SERVE.replace("0.07", "\"0,07\""),
        format!("Serves, returns, and odds, too\nYear,2024\n{SERVE}"),
        format!("sep=;\n{}", SERVE.replace(',', ";")),
    ] {
        assert_eq!(read(&text), read(SERVE), "{text}");
    }
    assert_eq!(read("0,5;1,125\n2,5;3,5").1, [0.5, 1.125, 2.5, 3.5]);
}

#[test]
fn the_default_output_of_numerical_tools_is_read() {
    for text in [
        "3.000000000000000000e+00 -1.000000000000000000e+00\n-2.0e+00 4.0e+00\n",
        "# left right\n3 -1\n-2 4\n",
        "# left,right\n3,-1\n-2,4\n",
        "   3.0000000e+00  -1.0000000e+00\n  -2.0000000e+00   4.0000000e+00\n",
        "\"V1\" \"V2\"\n\"1\" 3 -1\n\"2\" -2 4\n",
        "     [,1] [,2]\n[1,]    3   -1\n[2,]   -2    4\n",
        "   0  1\n0  3 -1\n1 -2  4\n",
        "Unnamed: 0,0,1\n0,3,-1\n1,-2,4\n",
    ] {
        assert_eq!(read(text).1, [3.0, -1.0, -2.0, 4.0], "{text}");
    }
}

#[test]
fn a_pair_gives_seat_one_its_first_number() {
    for text in ["(3, -3)\t(-1, 1)", "\"3,-3\",\"-1,1\"", "[3,7];[-1,11]"] {
        assert_eq!(read(text).1, [3.0, -1.0], "{text}");
    }
}

#[test]
fn an_empty_diagonal_is_an_even_match() {
    for (text, payoffs) in [
        (",a,b\na,,62\nb,38,", [50.0, 62.0, 38.0, 50.0]),
        (",a,b\na,-,63%\nb,38%,-", [0.5, 0.63, 0.38, 0.5]),
        ("a b\na NA 2\nb -2 NA", [0.0, 2.0, -2.0, 0.0]),
        (",0,1\n0,,6\n1,4,", [5.0, 6.0, 4.0, 5.0]),
        (",62\n38,", [50.0, 62.0, 38.0, 50.0]),
    ] {
        assert_eq!(read(text).1, payoffs, "{text}");
        let assumption = format!("taking the empty diagonal as {}, an even match", payoffs[0]);
        assert!(reading("a.csv", text).ends_with(&assumption), "{text}");
    }
}

#[test]
fn a_table_that_probably_means_something_else_is_read_only_with_labels_given() {
    for (text, labels, cause) in [
        (",l,r\nu,5,6\nTotal,5,6", "both", "cell A3: `Total` looks like a row of totals"),
        (",l,r,Row min\nu,3,-1,-1\nd,-2,4,-2", "both", "cell D1: `Row min` looks like a column"),
        (",l,r\nu,3,-1\nd,-2,4\nMax,3,4", "both", "cell A4: `Max`"),
        (",l,m,r,Avg\nu,3,-1,0,0.67\nd,-2,4,2,1.33", "both", "cell E1: `Avg`"),
        (",l,r,Gesamt\nu,3,-1,2\nm,0,1,1\nd,-2,7,5", "both", "cell D1: `Gesamt`"),
        (",Unnamed: 0,0,1\n0,0,6,2\n1,1,1,7", "both", "a second column of row labels"),
        (",bid,l,r\n0,10,3,-1\n1,20,-2,4", "both", "cell B1: `bid`"),
        ("a,b,u\n0,0,5\n0,1,6\n1,0,4\n1,1,5", "columns", "a list of pairs"),
        (",a,b,u\n0,5,5,1\n1,5,9,6\n2,9,5,4\n3,9,9,1", "both", "cell B2: this column"),
        (",l,r\nu,0.5,61/39\nd,39/61,0.5", "both", "`61/39` could be wins and losses"),
        (",l,r\nu,12/8,3/9\nd,7/2,1/4", "both", "`12/8` could be wins and losses"),
        (",l,r\nu,50,62%\nd,38%,50", "both", "cell B2: `50` stands among percentages"),
    ] {
        assert_refused(load("a.csv", text), cause);
        assert!(reading(&format!("a.csv:labels={labels}"), text).contains("taking"), "{text}");
    }
    for text in [",min,half,max\nu,3,-1,0\nd,-2,4,1", "1/2,3/4\n2/3,1/4", "6/4,1/4\n2/4,5/4"] {
        assert!(!reading("a.csv", text).contains("taking"), "{text}");
    }
}

#[test]
fn a_mistake_or_an_ambiguity_is_named() {
    for (text, cause) in [
        ("", "no payoffs"),
        (",l,r\nu,5-5,6-4\nd,4-6,5-5", "cell C3: `5-5` looks like wins and losses"),
        (";l;r\nu;(3, -3);(1, 2)", "general-sum"),
        (";l;m;r\nu;(3, -3);(1, -1);2", "cell D2: expected a pair of payoffs"),
        ("2-Jan,4-Mar\n1,0", "cell A1: `2-Jan` is a date"),
        ("l,r\n1/2/2024,1\n3/4/2024,0", "cell A2: `1/2/2024` is a date"),
        (",l,r\nu,,5\nd,7,", "cell B2: the diagonal is empty"),
        (",,Keeper,\n,,l,r\nKicker,u,3,-1\n,d,-2,4", "at most one row and one column of labels"),
        ("5,6\n7,8,9\n1,2,3", "row 1 is one cell shorter than row 2"),
        ("\"$1,250\",2", "`$1,250` is ambiguous"),
        (",l,r\nu,5\nd,7,8", "cell C2: a number is missing"),
        (",l,r\nu,,\nd,7,8", "cell A2: the row holds only `u`"),
        (",l,r\r\n\r\nu,5,6\r\nd,7,n/a", "cell C4: `n/a` is not a finite number"),
        ("5,6\n7,8,9", "cell C2: `9` is outside"),
        ("u,5\nd,7\n\n,,,12", "cell D4: `12` is outside"),
        ("NaN,1,-2\n1,3,4\n2,5,6", "cell A1: `NaN`"),
        ("#DIV/0!,1\n2,3", "cell A1: `#DIV/0!`"),
        (",l,r\nu,0,5,0,6\nd,0,7,0,8", "cell B1: the row does not line up with row 2"),
        ("u,5\nd,7,8", "row 1 is one cell shorter than row 2"),
        (",l,l\nu,5,6", "cell C1: the label `l` is also in row 1, cell B1"),
        (",l,r\nu,5,6\n,7,8", "cell A3: a label is missing"),
        ("\"3,3\",\"0,5\"\n\"5,0\",\"1,1\"", "could be a pair of payoffs"),
        ("1.250;0,5", "`1.250` is ambiguous: write 1250 for thousands, or else 1.2500"),
        ("\"1,250\",0.5", "`1,250` is ambiguous"),
        ("1,2\n\"3,4\n5,6\n", "row 2: a quotation mark is never closed"),
        (&"1\n".repeat(65536), "seat 1 has 65536 actions"),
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
    fn a_damaged_matrix_is_refused_or_is_a_sound_game(
        text in damaged(SERVE, &["", ",", ";", "\t", "\n", "\"", "1", "x", "é", "\\", " ", "#", "(", "$", "-", "/", "%"])
    ) {
        if let Ok(game) = load("serve.csv", text) {
            prop_assert_eq!(check_game(game.model().clone()), Ok(()));
        }
    }
}
