//! Wrong use gets exit status 2, a message that says what would be right, and no run folder.

use std::process::{Command, Stdio};

use crate::harness::{BINARY, Sandbox};

const GAME: &str = r#"{"version": 1, "name": "example", "discount": 0.9, "start": "duel",
 "states": {"duel": {"actions": [["high", "low"], ["left", "right"]],
                     "reward": [[1, -1], [-1, 1]],
                     "next": [["end", "duel"], [{"duel": 0.5, "end": 0.5}, "end"]]}}}"#;

#[test]
fn wrong_names_and_numbers_are_refused_with_the_right_ones() {
    let sandbox = Sandbox::new();
    for (line, phrases) in [
        ("run soccer", &["`soccer`", "markov-soccer", "tic-tac-toe"][..]),
        ("run markov-soccer:width=3", &["`width`", "rows, cols"]),
        ("run missing.json", &["missing.json"]),
        ("run rps --p1 fps", &["`fps`", "fsp, uniform"]),
        ("run rps --p2 fsp:lamda=1", &["`lamda`", "lambda"]),
        ("run rps --p2 fixed:well", &["seat 2", "rock, paper, scissors"]),
        ("run rps --p2 policy:missing.json", &["missing.json"]),
        ("run rps --p2 exec:./missing", &["can't start ./missing"]),
        ("run rps --p1 best-response --p2 best-response", &["only one seat"]),
        ("run random:states=100000000 --p2 best-response", &["enumerated"]),
        ("run rps --steps many", &["20k"]),
        ("run rps --lanes 0", &["from 1 to 65536"]),
        ("run rps --lanes 65537", &["from 1 to 65536"]),
        ("run rps --discount 1.5", &["from 0 to 1"]),
        ("run big-match --discount 1", &["discount of 1"]),
        ("solve random:states=100000000", &["too large", "5e6"]),
        ("play fsp --seat 1", &["SPARRING_TOKEN"]),
        ("SPARRING_TOKEN=x play fsp --seat 1 --connect localhost", &["HOST:PORT"]),
        ("SPARRING_TOKEN=x play best-response --seat 1", &["only the server"]),
        ("resume .", &["not a run folder"]),
    ] {
        assert_eq!(sandbox.run(line).failed(2, phrases).stdout, "", "{line}");
        assert!(!sandbox.path("runs").exists(), "{line}");
    }
}

#[test]
fn a_faulty_game_file_is_refused_with_the_state_named() {
    let sandbox = Sandbox::new();
    sandbox.write("game.json", GAME);
    sandbox.json("eval game.json uniform uniform");
    for (right, wrong) in [
        ("[-1, 1]]", "[-1]]"),
        (r#"["end", "duel"]"#, r#"["end", "dual"]"#),
        (r#""end": 0.5"#, r#""end": 0.4"#),
        (r#""left", "right""#, r#""left", "left""#),
        ("[1, -1]", "[1e999, -1]"),
        ("[1, -1]", "[NaN, -1]"),
    ] {
        sandbox.write("game.json", GAME.replacen(right, wrong, 1));
        sandbox.run("run game.json").failed(2, &["game.json", "duel"]);
    }
}

#[test]
fn a_policy_for_the_other_seat_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.json("solve rps --out exact");
    sandbox.run("eval rps exact/policy-2.json uniform").failed(2, &["policy-2.json", "seat 2"]);
    sandbox.run("run rps --p2 policy:exact/policy-1.json").failed(2, &["policy-1.json", "seat 1"]);
}

#[test]
fn a_run_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.json("run biased-rps --steps 100k --out first");
    let policies = sandbox.policies("first");
    sandbox.run("run rps --out first").failed(2, &["holds a run"]);
    sandbox.run("solve rps --out first").failed(2, &["holds a run"]);
    assert_eq!(sandbox.policies("first"), policies);
}

#[test]
fn a_reader_that_has_had_enough_causes_no_error() {
    let mut export = Command::new(&*BINARY);
    export.args(["export", "markov-soccer"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut export = export.spawn().unwrap();
    drop(export.stdout.take());
    let ended = export.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
}
