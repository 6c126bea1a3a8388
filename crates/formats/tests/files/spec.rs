use sparring_formats::GameSpec;

use crate::{assert_refused, reading};

#[test]
fn only_paths_are_files_and_every_spec_is_written_as_it_was_given() {
    let files = ["game.json", "games/duel", "payoffs.csv:memory=1"];
    let others = ["rps", "random:coupling=0.5", "soccer", "remote", "exec:python ./game.py --n=1"];
    for text in files.into_iter().chain(others) {
        let spec = GameSpec::from(text);
        assert_eq!((spec.path().is_some(), &*spec.to_string()), (files.contains(&text), text));
    }
}

#[test]
fn every_file_says_what_it_was_read_as() {
    let nfg = r#"NFG 1 R "" { "" "" } { 2 1 } 1 -1 2 -2"#;
    for (name, contents, expected) in [
        (
            "a.csv:memory=1",
            crate::payoff_matrix::SERVE,
            "2 × 3 payoffs, with row and column labels",
        ),
        ("a.csv", crate::long_table::SIEGE, "a long table of 2 states"),
        ("a.json", crate::json::DUEL, "a JSON game of 3 states"),
        ("a.nfg", nfg, "2 × 1 payoffs for seat 1, in Gambit's strategic form"),
    ] {
        assert_eq!(reading(name, contents), expected);
    }
    assert_eq!(GameSpec::from("rps").load(None).unwrap().reading, None);
}

#[test]
fn a_missing_file_is_named() {
    assert_refused(GameSpec::from("missing.csv").load(None), "missing.csv: no such file");
}
