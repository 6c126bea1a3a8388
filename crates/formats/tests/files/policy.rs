use sparring_core::{Rng, Seat};
use sparring_formats::{PolicyError, PolicyFile};
use sparring_game::Policy;

use crate::json::DUEL;
use crate::{assert_refused, load, table};

pub const POLICY: &str = r#"{"version": 1, "game": "example", "seat": 1, "policy":
    {"duel": {"low": 0.75, "high": 0.25}, "aside": {"run": 1}, "rest": {"run": 1, "low": 0}}}"#;

pub fn read(contents: impl AsRef<[u8]>) -> Result<PolicyFile, PolicyError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    PolicyFile::read(file.path())
}

fn in_duel(json: &str) -> Result<Vec<f64>, PolicyError> {
    let game = load("duel.json", DUEL).unwrap();
    Ok(read(json)?.to_policy(game.table().unwrap(), Seat::One)?.probabilities)
}

#[test]
fn what_is_left_out_is_never_played_or_uniform() {
    assert_eq!(in_duel(POLICY).unwrap(), [0.25, 0.75, 1.0, 0.0, 1.0]);
    let partial = r#"{"version": 1, "seat": 1, "otherwise": "uniform", "policy": {"duel": "low"}}"#;
    assert_eq!(in_duel(partial).unwrap(), [0.0, 1.0, 1.0, 0.5, 0.5]);
}

#[test]
fn writing_and_reading_keep_every_bit() {
    let (table, mut rng) = (table("oshi-zumo"), Rng::new(1));
    let mut policy = Policy::uniform(&table, Seat::Two);
    for state in 0..table.states() {
        let row = &mut policy.probabilities[table.slots(state, Seat::Two)];
        row.fill_with(|| rng.unit());
        let sum: f64 = row.iter().sum();
        row.iter_mut().for_each(|p| *p /= sum);
    }
    let mut json = Vec::new();
    PolicyFile::from_policy(&table, &policy).write(&mut json).unwrap();
    assert_eq!(json.iter().filter(|&&byte| byte == b'\n').count(), table.states() + 2);
    assert_eq!(read(json).unwrap().to_policy(&table, Seat::Two), Ok(policy));
}

#[test]
fn a_policy_needs_no_table() {
    let mut file = PolicyFile::new("live", Seat::Two, true);
    file.insert("a \"b\"".to_owned(), [("up".to_owned(), 1.0)]);
    let mut json = Vec::new();
    file.write(&mut json).unwrap();
    let file = read(json).unwrap();
    assert_eq!(file.seat(), Seat::Two);
    assert_eq!(file.distribution("a \"b\"", &["down", "up"]), Ok(vec![0.0, 1.0]));
    assert_eq!(file.distribution("c", &["down", "up"]), Ok(vec![0.5, 0.5]));
}

#[test]
fn a_mistake_is_named() {
    for (right, wrong, cause) in [
        (r#""seat": 1"#, r#""seat": 2"#, "for seat 2, not for seat 1"),
        (r#""seat": 1"#, r#""seat": 3"#, "a seat is 1 or 2"),
        (r#""version": 1"#, r#""version": 2"#, "version 2"),
        ("aside", "astray", "has the state `astray`, and the game does not"),
        (r#", "rest": {"run": 1, "low": 0}"#, "", "leaves out the state `rest`"),
        (r#"{"run": 1}"#, r#"{"low": 1}"#, "state `aside`: the action `low` is not legal"),
        ("0.75", "0.7498", "state `duel`: the probabilities sum to 0.9998"),
        (r#"0.75, "high": 0.25"#, r#"2, "high": -1"#, "the probability of `high` is -1"),
        ("0.75", "NaN", "view `duel`: expected value"),
        ("high", "low", "view `duel`: the action `low` is listed twice"),
        ("aside", "duel", "view `duel`: it is listed twice"),
    ] {
        assert_refused(in_duel(&POLICY.replace(right, wrong)), cause);
    }
}
