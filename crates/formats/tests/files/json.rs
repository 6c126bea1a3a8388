use proptest::prelude::*;
use sparring_core::ActionId;
use sparring_game::check_game;

use crate::{assert_refused, damaged, exported, load, seeded};

pub const DUEL: &str = r#"{"version": 1, "name": "example", "discount": 0.9, "start": "duel",
 "states": {"duel": {"actions": [["high", "low"], ["high", "low"]],
                     "reward": [[1, -1], [-2, 3]],
                     "next": [["end", "rest"], [{"duel": 0.5, "end": 0.5}, "end"]]},
            "aside": {"actions": [["run"], ["low"]], "reward": [[0]], "next": [["end"]]},
            "rest": {"actions": [["run", "high"], ["low", "high"]],
                     "reward": [[4, 5], [6, 7]],
                     "next": [["end", "end"], ["end", "duel"]]}}}"#;

#[test]
fn states_and_actions_are_numbered_as_the_file_lists_them() {
    let game = load("duel.json", DUEL).unwrap();
    let table = game.table().unwrap();
    assert_eq!([0, 1, 2].map(|state| table.state_name(state)), ["duel", "aside", "rest"]);
    assert_eq!(game.info().actions, [vec!["high", "low", "run"], vec!["high", "low"]]);
    let reward = |a, b| table.rewards()[table.cell(2, [ActionId(a), ActionId(b)]).unwrap()];
    assert_eq!([reward(2, 1), reward(2, 0), reward(0, 1), reward(0, 0)], [4.0, 5.0, 6.0, 7.0]);
    assert_eq!(check_game(game.model().clone()), Ok(()));
}

#[test]
fn the_order_of_actions_is_written_only_where_the_states_do_not_give_it() {
    let head = |json: &str| exported(load("duel.json", json)).lines().next().unwrap().to_owned();
    assert!(!head(DUEL).contains("actions"));
    let order = r#""actions":[["run","low","high"],["high","low","unused"]]"#;
    assert!(head(&DUEL.replace("]]}}}", &format!("]]}}}}, {order}}}"))).contains(order));
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let marked = format!("\u{feff}{DUEL}");
    let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [marked.into_bytes(), wide] {
        assert_eq!(exported(load("duel.json", contents)), exported(load("duel.json", DUEL)));
    }
}

#[test]
fn a_mistake_is_named_with_its_state() {
    for (right, wrong, cause) in [
        ("[6, 7]", "[6]", "state `rest`: row 2 of `reward` needs an entry for each"),
        ("[[4, 5], ", "[", "state `rest`: `reward` needs a row for each"),
        ("[6, 7]", "[6, 1e999]", "state `rest`: number out of range at line 7"),
        ("[6, 7]", "[6, NaN]", "state `rest`: expected value at line 7"),
        ("[6, 7]", "[6, 1e200]", "state `rest`: `high` against `high`: a reward is from"),
        (r#""end", "duel"]"#, r#""end", "dual"]"#, "state `rest`: its successor `dual`"),
        (
            r#""end": 0.5"#,
            r#""end": 0.4"#,
            "state `duel`: `low` against `high`: the probabilities sum to 0.9",
        ),
        (r#"0.5, "end": 0.5"#, r#"1.5, "end": -0.5"#, "the probability of `end` is -0.5"),
        (r#""end": 0.5"#, r#""duel": 0.5"#, "`duel` is listed twice"),
        (r#""aside""#, r#""duel""#, "state `duel`: it is listed twice"),
        (r#""aside""#, r#""end""#, "state `end`: `end` ends an episode"),
        (
            r#""run", "high""#,
            r#""run", "run""#,
            "state `rest`: seat 1's action `run` is listed twice",
        ),
        (r#"["run"], "#, "[], ", "state `aside`: seat 1 has no action"),
        (r#""reward": [[0]]"#, r#""rewards": [[0]]"#, "state `aside`: unknown field `rewards`"),
        (r#""start": "duel""#, r#""start": "end""#, "start: there is no state `end`"),
        (r#""start""#, r#""begin""#, "unknown field `begin`"),
        (r#""name""#, r#""start": "rest", "name""#, "`start` is given twice"),
        (
            r#""name""#,
            r#""actions": [["high"], ["low"]], "name""#,
            "seat 1's action `low` is missing",
        ),
        (r#""version": 1"#, r#""version": 3"#, "version 3"),
        (r#""version": 1,"#, "", "missing field `version`"),
        (r#""discount": 0.9,"#, "", "no discount"),
        ("0.9", "1.1", "the discount is 1.1"),
        ("0.9", "1", "a discount of 1 is refused"),
    ] {
        assert_refused(load("duel.json", DUEL.replace(right, wrong)), cause);
    }
    assert_refused(load("duel.json:memory=1", DUEL), "only a one-shot game");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_file_is_refused_or_is_a_sound_game(
        text in damaged(DUEL, &["", "0", "-", "[]", "{}", "\"end\"", "\"rest\"", ",", "é", "null"])
    ) {
        if let Ok(game) = load("duel.json", text) {
            prop_assert_eq!(check_game(game.model().clone()), Ok(()));
        }
    }
}
