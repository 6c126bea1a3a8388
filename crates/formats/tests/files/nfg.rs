use proptest::prelude::*;

use crate::{assert_refused, damaged, exported, load, seeded};

const PAYOFFS: &str = r#"NFG 1 R "A \"small\" game" { "Row" "Column" } { 2 3 }
1/2 -1/2  0 0  -3 3  2.5 -2.5  0 0  1/2 -.5
"#;

const OUTCOMES: &str = r#"NFG 1 D "A \"small\" game" { "Row" "Column" }
{ { "1" "2" } { "1" "2" "3" } } "a comment"
{ { "" 1/2, -1/2 } { "loss" -3, 3 } { "" 2.5 -2.5 } }
1 0 2 3 0 1
"#;

#[test]
fn seat_one_s_strategy_changes_fastest_in_both_forms() {
    let game = load("small.nfg", PAYOFFS).unwrap();
    assert_eq!(game.info().name, "A \"small\" game");
    assert_eq!(game.table().unwrap().rewards(), [0.5, -3.0, 0.0, 0.0, 2.5, 0.5]);
    assert_eq!(exported(load("small.NFG", OUTCOMES)), exported(Ok(game)));
}

#[test]
fn labels_name_the_actions_unless_they_repeat() {
    let labelled =
        OUTCOMES.replace(r#"{ "1" "2" } { "1" "2" "3" }"#, r#"{ "u" "d" } { "x" "x" "y" }"#);
    assert_eq!(
        load("small.nfg", labelled).unwrap().info().actions,
        [vec!["u", "d"], vec!["1", "2", "3"]]
    );
}

#[test]
fn a_constant_sum_game_pays_seat_one_its_own_payoff() {
    let game = load("sum.nfg", r#"NFG 1 R "" { "" "" } { 2 1 } 1/3 2/3 1 0"#).unwrap();
    assert_eq!(game.table().unwrap().rewards(), [1.0 / 3.0, 1.0]);
}

#[test]
fn a_mistake_is_named() {
    for (file, right, wrong, cause) in [
        (
            PAYOFFS,
            "-3 3",
            "-3 4",
            "0.5 and -0.5 in cell (`1`, `1`), but -3 and 4 in cell (`1`, `2`)",
        ),
        (PAYOFFS, r#""Row""#, r#""Row" "Third""#, "3 players"),
        (PAYOFFS, "NFG 1", "EFG 2", "line 1: expected `NFG`"),
        (PAYOFFS, "2 3 }", "2 4 }", "expected a payoff, but the file ends"),
        (PAYOFFS, "2 3 }", "2 2 }", "line 2: expected the end of the file after 4 cells"),
        (PAYOFFS, "2 3 }", "2 99999999999 }", "seat 2 has 99999999999 actions"),
        (PAYOFFS, "2.5 ", "1/0 ", "line 2: expected a payoff, but found `1/0`"),
        (OUTCOMES, "3 0 1", "4 0 1", "line 4: expected the number of a listed outcome"),
    ] {
        assert_refused(load("small.nfg", file.replace(right, wrong)), cause);
    }
}

const PIECES: &[&str] =
    &["", "{", "}", "\"", "\\", "/", "0", "9", "-", " ", ",", "é", "1e999", "4096"];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn the_parser_never_panics(
        text in prop_oneof![damaged(PAYOFFS, PIECES), damaged(OUTCOMES, PIECES), any::<String>()]
    ) {
        if let Ok(game) = load("small.nfg", text) {
            prop_assert!(game.table().unwrap().rewards().iter().all(|reward| reward.is_finite()));
        }
    }
}
