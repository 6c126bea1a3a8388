use proptest::prelude::*;
use sparring_core::Seat;
use sparring_game::{Game, Policy, Table, check_game};
use sparring_solve::{nash_conv, value};

use crate::policy::read;
use crate::{assert_refused, damaged, exported, load, reading, seeded};

const PROLOGUE: &str = r#"EFG 2 R "" { "Ann" "Bob" }"#;

/// Ann pays 1 to see a coin, and may raise. If Bob calls a bluff, chance may yet let her off.
const BLUFF: &str = r#"EFG 2 R "A \"bluff\"" { "Ann" "Bob" } "a comment"
c "toss" 1 "" { "high" 1/2 "low" .5 } 1 "ante" { -1, 1 }
p "" 1 1 "high" { "raise" "fold" } 0
p "" 2 1 "raised" { "call" "pass" } 0
t "" 2 "big" { 3, -3 }
t "" 3 "small" { 2 -2 }
t "" 0 # Only the ante is paid.
p "" 1 2 "low" { "raise" "fold" } 0
p "" 2 1 0
c "" 2 "" { "caught" 3/4 "let off" 1/4 } 0
t "" 1
t "" 3 "small" { 2, -2 }
t "" 3
t "" 0
"#;

fn tree(nodes: &str) -> Game {
    load("tree.efg", format!("{PROLOGUE}\n{nodes}")).unwrap()
}

fn views(table: &Table, seat: Seat) -> Vec<String> {
    (0..table.views(seat).len()).map(|view| table.view_name(view, seat)).collect()
}

/// The value and the NashConv of two policies, each given as the entries of a policy file.
fn figures(game: &Game, entries: [&str; 2]) -> [f64; 2] {
    let table = game.table().unwrap();
    let [one, two]: [Policy; 2] = Seat::BOTH.map(|seat| {
        let (number, entries) = (seat as u8 + 1, entries[seat]);
        let head = format!(r#""version": 1, "seat": {number}, "otherwise": "uniform""#);
        let file = read(format!(r#"{{{head}, "policy": {{{entries}}}}}"#)).unwrap();
        file.to_policy(table, seat).unwrap()
    });
    [value(table, [&one, &two]), nash_conv(table, [&one, &two])]
}

#[track_caller]
fn assert_near(found: [f64; 2], expected: [f64; 2]) {
    assert!((0..2).all(|i| (found[i] - expected[i]).abs() < 1e-9), "{found:?}, not {expected:?}");
}

fn kuhn_poker() -> Game {
    let mut nodes = format!(r#"c "" 1 "" {{ {} }} 0"#, r#""" 1/6 "#.repeat(6));
    for (a, b) in [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)] {
        let decision = |player: u8, card: usize, facing_bet: bool| {
            let (set, label) = (1 + 2 * card + usize::from(facing_bet), ["J", "Q", "K"][card]);
            let bet = if facing_bet { " bet" } else { "" };
            format!(r#" p "" {player} {set} "{label}{bet}" {{ "pass" "bet" }} 0"#)
        };
        let leaf = |won: i32| format!(r#" t "" {} "" {{ {won} {} }}"#, won + 3, -won);
        let showdown = if a > b { 1 } else { -1 };
        nodes.extend([decision(1, a, false), decision(2, b, false), leaf(showdown)]);
        nodes.extend([decision(1, a, true), leaf(-1), leaf(2 * showdown)]);
        nodes.extend([decision(2, b, true), leaf(1), leaf(2 * showdown)]);
    }
    tree(&nodes)
}

#[test]
fn kuhn_poker_has_its_known_figures() {
    let game = kuhn_poker();
    assert_near(figures(&game, ["", ""]), [0.125, 11.0 / 12.0]);
    let third = r#"{"pass": 0.666666666666667, "bet": 0.333333333333333}"#;
    let common = format!(r#""Q": "pass", "J bet": "pass", "Q bet": {third}, "K bet": "bet""#);
    let one = format!(r#""J": "pass", "K": "pass", {common}"#);
    let two = format!(r#""J": {third}, "K": "bet", {common}"#);
    assert_near(figures(&game, [&one, &two]), [-1.0 / 18.0, 0.0]);
}

#[test]
fn outcomes_along_a_path_are_summed() {
    // A called bluff is worth −5/4, so Ann bluffs with 4/9 and Bob calls with 8/9.
    let ann = r#""high": "raise", "low": {"raise": 0.444444444444444, "fold": 0.555555555555556}"#;
    let bob = r#""raised": {"call": 0.888888888888889, "pass": 0.111111111111111}"#;
    assert_near(figures(&load("bluff.efg", BLUFF).unwrap(), [ann, bob]), [4.0 / 9.0, 0.0]);
}

#[test]
fn neither_a_reward_nor_waiting_shows_anything() {
    let nodes = r#"p "" 1 1 "" { "" } 1 "" { 5 -5 } c "" 1 "" { "" 1/2 "" 1/2 } 0
        t "" 1 p "" 2 1 "" { "" } 0 t "" 0"#;
    for game in [load("bluff.efg", BLUFF).unwrap(), tree(nodes)] {
        let table = game.table().unwrap();
        for (cell, &reward) in table.rewards().iter().enumerate() {
            assert!(reward == 0.0 || table.successors(cell).0 == [table.end() as u32]);
        }
        assert_eq!(check_game(game.model().clone()), Ok(()));
    }
    let game = load("bluff.efg", BLUFF).unwrap();
    assert_eq!(views(game.table().unwrap(), Seat::One), ["high", "(waiting)", "low"]);
    assert_eq!(views(game.table().unwrap(), Seat::Two), ["(waiting)", "raised"]);
}

#[test]
fn a_file_is_the_same_game_with_other_line_ends_and_once_exported() {
    let json = exported(load("bluff.efg", BLUFF));
    assert_eq!(exported(load("bluff.efg", BLUFF.replace('\n', "\r\n"))), json);
    assert_eq!(exported(load("bluff.json", &json)), json);
    assert_eq!(
        reading("bluff.efg", BLUFF),
        "a tree of 13 nodes in Gambit's extensive form, with 2 information sets for seat 1 and 1 \
         for seat 2"
    );
}

#[test]
fn chance_may_move_in_chains_and_a_player_never() {
    let game = tree(
        r#"c "" 1 "" { "" 0.333333 "" 0.666666 } 0
           c "" 1 0 t "" 1 "" { 9 1 } t "" 2 "" { 0 10 }
           p "" 2 1 "" { "" "" } 0 t "" 3 "" { 6 4 } t "" 2"#,
    );
    assert_near(figures(&game, ["", ""]), [3.0, 2.0]);
    assert_eq!(game.info().actions, [vec!["wait"], vec!["wait", "1", "2"]]);
    assert!(!game.info().hidden_information);
    assert_near(figures(&tree(r#"t "" 1 "" { 2 -2 }"#), ["", ""]), [2.0, 0.0]);
}

#[test]
fn labels_that_name_nothing_alone_get_their_number() {
    let names = |labels: &[&str]| {
        let node = |(set, label)| format!(r#"p "end" 1 {set} "{label}" {{ "go" }} 0 "#);
        let game = tree(&(String::from_iter((5..).zip(labels).map(node)) + r#"t "" 0"#));
        views(game.table().unwrap(), Seat::One)
    };
    assert_eq!(names(&["", "a", "a", r#"\"b\\"#]), ["#5", "a #6", "a #7", r#""b\"#]);
    assert_eq!(names(&["", "#5"]), ["#5", "#5 #6"]);
    assert_eq!(names(&["(waiting)"]), ["(waiting) #5"]);
}

#[test]
fn a_very_deep_tree_is_read() {
    let stage =
        |set| format!(r#"c "" 1 "" {{ "" 1 }} 1 "" {{ 1 -1 }} p "" 1 {set} "" {{ "" }} 0 "#);
    let game = tree(&(String::from_iter((1..=30_000).map(stage)) + r#"t "" 0"#));
    assert_eq!(game.raw_table().unwrap().rewards().last(), Some(&30_000.0));
}

#[test]
fn a_mistake_is_named() {
    for (right, wrong, cause) in [
        ("3, -3", "3, -2", "2 and -1 in the leaf on line 5, but 1 and -1 in the leaf on line 6"),
        (r#""Bob""#, r#""Bob" "Eve""#, "line 1: the game has 3 players"),
        ("EFG 2", "NFG 1", "line 1: expected `EFG`"),
        ("3/4", "1/4", "line 10: the probabilities sum to 0.5, not 1"),
        ("3/4", "-3/4", "line 10: expected a probability"),
        (r#"2 1 0"#, r#"3 1 0"#, "line 9: expected player 1 or 2"),
        (r#"2 1 0"#, r#"2 7 0"#, "line 9: information set 7 is new here, and needs its actions"),
        (r#"2 1 0"#, r#"2 1 "" { "call" } 0"#, "line 9: information set 1 had other actions"),
        (r#"1 2 "low""#, r#"1 1 "low""#, "line 8: information set 1 had another label"),
        ("t \"\" 1\n", "t \"\" 9\n", "line 11: outcome 9 is new here, and needs its payoffs"),
        ("2, -2", "4, -4", "line 12: outcome 3 pays 2 and -2; give the payoffs 4 and -4 another"),
        ("t \"\" 0\n", "", "expected a node, which begins with `c`, `p` or `t`, but the file ends"),
        ("t \"\" 0\n", "t \"\" 0 t", "line 14: expected the end of the file after the tree's last"),
    ] {
        assert_refused(load("bluff.efg", BLUFF.replace(right, wrong)), cause);
    }
}

const PIECES: &[&str] =
    &["", "{", "}", "\"", "\\", "#", "0", "1", "2", "-", " ", "é", "1e100", " t \"\" 0 ", " 1 0 "];

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_file_is_refused_or_is_a_sound_game(text in damaged(BLUFF, PIECES)) {
        if let Ok(game) = load("bluff.efg", text) {
            prop_assert_eq!(game.model().check_rules(), Ok(()));
        }
    }
}
