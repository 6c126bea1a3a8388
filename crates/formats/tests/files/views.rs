use sparring_core::{Observations, Seat};
use sparring_formats::PolicyFile;
use sparring_game::{Game, Policy, check_game};

use crate::policy::read;
use crate::{assert_refused, exported, load, table};

/// Seat 2 guesses a coin that only seat 1 sees.
const COIN: &str = r#"{"version": 2, "discount": 1, "start": {"heads": 0.5, "tails": 0.5}, "states": {
 "paid": {"actions": [["wait"], ["wait"]], "reward": [[1]], "next": [["end"]]},
 "heads": {"views": ["H", "?"], "actions": [["wait"], ["h", "t"]],
           "reward": [[-1, 0]], "next": [["end", "paid"]]},
 "tails": {"views": ["T", "?"], "actions": [["wait"], ["t", "h"]],
           "reward": [[-1, 0]], "next": [["end", "paid"]]}}}"#;

#[test]
fn a_state_without_views_is_seen_by_its_name() {
    let game = load("coin.json", COIN).unwrap();
    let table = game.table().unwrap();
    let seen = |seat| [0, 1, 2].map(|state| table.view_name(table.view_of(state, seat), seat));
    assert_eq!(Seat::BOTH.map(seen), [["paid", "H", "T"], ["paid", "?", "?"]]);
    assert!(game.info().hidden_information);
    assert_eq!(check_game(game.model().clone()), Ok(()));
}

#[test]
fn features_are_one_hot_by_view() {
    let (game, mut seen) = (load("coin.json", COIN).unwrap(), Observations::default());
    game.table().unwrap().observe(0..2, Seat::Two, true, &mut seen);
    assert_eq!(seen.features, [0.0, 1.0, 0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn only_a_game_with_views_is_exported_as_version_2() {
    for (spec, version) in [("kuhn-poker", 2), ("big-match", 1)] {
        let json = exported(Ok(Game::load(spec, None).unwrap()));
        assert!(json.contains(&format!(r#""version":{version}"#)));
        assert_eq!(json.contains("views"), version == 2);
    }
}

#[test]
fn a_mistake_is_named() {
    for (right, wrong, cause) in [
        (r#""version": 2"#, r#""version": 1"#, r#"state `heads`: version 1 has no `views`; write"#),
        (r#"["t", "h"]"#, r#"["t", "x"]"#, r#"coin.json: seat 2 has the view "?" in the states"#),
        (r#"["T", "?"]"#, r#"["T"]"#, "state `tails`: invalid length 1"),
    ] {
        assert_refused(load("coin.json", COIN.replace(right, wrong)), cause);
    }
}

#[test]
fn a_policy_goes_by_views_and_may_leave_out_those_without_a_choice() {
    let game = load("coin.json", COIN).unwrap();
    let fit = |entries: &str| {
        let file = read(format!(r#"{{"version": 1, "seat": 2, "policy": {{{entries}}}}}"#))?;
        file.to_policy(game.table().unwrap(), Seat::Two)
    };
    assert_eq!(fit(r#""?": "t""#).unwrap().probabilities, [1.0, 0.0, 1.0]);
    assert_refused(fit(""), "leaves out the view `?`");
    assert_refused(fit(r#""heads": "h""#), "has the view `heads`, and the game does not");
    assert_refused(fit(r#""?": "wait""#), "view `?`: the action `wait` is not legal");
}

#[test]
fn a_written_policy_is_read_back() {
    let (table, mut json) = (table("leduc-poker"), Vec::new());
    let policy = Policy::uniform(&table, Seat::Two);
    PolicyFile::from_policy(&table, &policy).write(&mut json).unwrap();
    assert_eq!(read(json).unwrap().to_policy(&table, Seat::Two), Ok(policy));
}
