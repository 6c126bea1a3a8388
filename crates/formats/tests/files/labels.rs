use proptest::prelude::*;

use crate::{assert_refused, load, reading, seeded};

/// The number of seat 2's actions, and the payoffs by rows.
fn payoffs(name: &str, text: &str) -> Result<(usize, Vec<f64>), String> {
    let game = load(name, text).map_err(|error| error.to_string())?;
    Ok((game.info().actions[1].len(), game.table().unwrap().rewards().to_vec()))
}

#[test]
fn ordinary_matrices_need_no_option() {
    for (text, expected) in [
        ("0,1\n1,0", "2 × 2 payoffs, without labels"),
        ("1,2\n3,4", "2 × 2 payoffs, without labels"),
        ("0,-1,1\n1,0,-1\n-1,1,0", "3 × 3 payoffs, without labels"),
        ("1,2,3\n4,5,6\n7,8,9", "3 × 3 payoffs, without labels"),
        ("r,p,s\n0,-1,1\n1,0,-1\n-1,1,0", "3 × 3 payoffs, with column labels"),
        ("l,m,r\n0.6,1,1\n0.9,0,1\n0.92,1,0", "3 × 3 payoffs, with column labels"),
        ("u,3,-1\nm,0,0\nd,-2,4", "3 × 2 payoffs, with row labels"),
        ("x;(1,0);(0,1)\n(1,0);0;1\n(0,1);2;0", "2 × 2 payoffs, with row and column labels"),
    ] {
        assert_eq!(reading("a.csv", text), expected, "{text}");
    }
}

#[test]
fn an_ambiguous_sheet_is_refused_and_the_first_suggestion_is_right() {
    for (text, cell) in [
        ("0,1\n-3,1\n-2,4", "A1"),
        ("2020,2019\n-3,1\n-2,4", "A1"),
        ("10,-3,1\n20,-2,4", "A1"),
        ("0,10,20\n1,-3,1\n2,-2,4", "A1"),
        ("move,10,20\nu,-3,1\nd,-2,4", "B1"),
        ("price,0.75,0.5\nu,-3,1\nd,-2,4", "B1"),
        ("bid,$5,$1\nu,-3,1\nd,-2,4", "B1"),
        ("bid,l,r\n3,-3,1\n2,-2,4", "A2"),
        ("bid,9,5\n7,-3,1\n1,-2,4", "A1"),
        ("l,r\n(3),1\n(2),4", "A2"),
    ] {
        let message = payoffs("a.csv", text).unwrap_err();
        assert!(message.contains(&format!("cell {cell}: the first")), "{message}");
        let suggestion = message.split('`').nth(1).unwrap();
        let read = payoffs(&format!("a.csv{suggestion}"), text);
        assert_eq!(read, Ok((2, vec![-3.0, 1.0, -2.0, 4.0])), "{text}");
    }
    for text in ["stake,50,10,20\nu,3,-1,0\nd,-2,4,1", "1,2,5,10,20\n50,62,41,7,9\n38,50,57,2,1"] {
        assert_refused(load("a.csv", text), "the first row could be labels");
    }
}

#[test]
fn labels_that_cannot_apply_are_refused() {
    assert_refused(load("a.csv:labels=top", "1"), "expected none, rows, columns or both");
    assert_refused(load("a.csv:labels=both", "1,2"), "seat 1 has 0 actions");
    assert_refused(load("a.csv:labels=none", "l,r\n1,2"), "cell A1: `l` is not a finite number");
    assert_refused(load("a.csv:labels=rows", crate::long_table::SIEGE), "heads a long table");
}

/// Gives the label with an index.
type Labeller = fn(usize) -> String;

fn labeller() -> impl Strategy<Value = Option<Labeller>> {
    let labellers: Vec<Labeller> = vec![
        |index| format!("act{index}"),
        |index| index.to_string(),
        |index| (2020 + index).to_string(),
        |index| (5000 - 500 * index).to_string(),
    ];
    prop::option::weighted(0.6, prop::sample::select(labellers))
}

fn number_style() -> impl Strategy<Value = fn(f64) -> String> {
    let styles: Vec<fn(f64) -> String> = vec![
        |x| x.to_string(),
        |x| format!("{x:.6e}"),
        |x| x.to_string().replace('-', "\u{2013}"),
        |x| format!("{}%", x * 100.0),
        |x| format!("${x}"),
        |x| if x < 0.0 && x.fract() == 0.0 { format!("({})", -x) } else { x.to_string() },
        |x| format!("\"({x}, {})\"", -x),
    ];
    prop::sample::select(styles)
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_matrix_in_any_style_reads_back_or_is_refused(
        quarters in (2..6usize).prop_flat_map(|width| {
            prop::collection::vec(prop::collection::vec(-40..40, width), 2..6)
        }),
        (separator, mark) in prop::sample::select(
            &[(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", "."), ("   ", ".")]
        ),
        title in prop::sample::select(&["", "Payoffs\n", "Odds; by hand, at home, in May\n\n", "# 1, 2\n"]),
        corner in prop::sample::select(&["", "bid", "a\\b"]),
        row_label in labeller(),
        column_label in labeller(),
        style in number_style(),
    ) {
        let matrix: Vec<Vec<_>> =
            quarters.iter().map(|row| row.iter().map(|&x| f64::from(x) / 4.0).collect()).collect();
        let width = matrix[0].len();
        let line = |label: Option<String>, cells: Vec<String>| {
            Vec::from_iter(label.into_iter().chain(cells)).join(separator) + "\n"
        };
        let mut text = title.to_owned();
        if let Some(label) = column_label {
            text += &line(row_label.map(|_| corner.to_owned()), (0..width).map(label).collect());
        }
        for (index, row) in matrix.iter().enumerate() {
            let cell = |&x: &f64| style(x).replace(", ", "; ").replace('.', mark);
            text += &line(row_label.map(|label| label(index)), row.iter().map(cell).collect());
        }

        let expected = (width, matrix.concat());
        if let Ok(read) = payoffs("a.csv", &text) {
            prop_assert_eq!(&read, &expected, "{}", text);
        }
        let labels = match (row_label, column_label) {
            (None, None) => "none",
            (Some(_), None) => "rows",
            (None, Some(_)) => "columns",
            (Some(_), Some(_)) => "both",
        };
        prop_assert_eq!(payoffs(&format!("a.csv:labels={labels}"), &text), Ok(expected), "{}", text);
    }
}
