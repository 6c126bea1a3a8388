//! `solve`, `eval` and `regret` in games with hidden information.
//!
//! OpenSpiel gives uniform play in Kuhn poker the value 1/8, and best responses to it 1/2 in seat 1
//! and 5/12 in seat 2.

use serde_json::Value;

use crate::harness::{Sandbox, number};

#[track_caller]
fn assert_figures(object: &Value, expected: &[(&str, f64)]) {
    for (key, figure) in expected {
        assert!((number(object, key) - figure).abs() <= 1e-9, "{key} is not {figure}: {object}");
    }
}

#[test]
fn eval_lets_a_best_response_see_only_its_own_card() {
    let found = Sandbox::new().json("eval kuhn-poker uniform uniform");
    assert_figures(&found, &[("value", 0.125), ("gain_1", 0.375), ("gain_2", 13.0 / 24.0)]);
}

#[test]
fn the_policies_that_solve_writes_are_an_equilibrium() {
    let (sandbox, expected) = (Sandbox::new(), [("value", -0.0856064241), ("nash_conv", 0.0)]);
    assert_figures(&sandbox.json("solve leduc-poker --out s"), &expected);
    assert_figures(&sandbox.json("eval leduc-poker s/policy-1.json s/policy-2.json"), &expected);
}

#[test]
fn regret_is_exact_against_fixed_and_responding_opponents() {
    let line = "regret kuhn-poker --agent uniform --against uniform --against best-response";
    let rows = &Sandbox::new().json(&format!("{line} --steps 50k"))["results"];
    let regret = [("mean_value", 0.125), ("regret_low", 0.375), ("regret_high", 0.375)];
    assert_figures(&rows[0], &regret);
    assert_figures(
        &rows[1],
        &[("mean_value", -5.0 / 12.0), ("shortfall", 5.0 / 12.0 - 1.0 / 18.0)],
    );
    assert!(rows[0]["exact"] == true && rows[1]["exact"] == true);
}

#[test]
fn regret_against_a_best_response_has_no_bracket_and_resumes_exactly() {
    let sandbox = Sandbox::new();
    let play = |steps: &str| {
        let line = "regret kuhn-poker --agent switching:every=3k --against best-response";
        let all = sandbox.json(&format!("{line} --lanes 500 --steps {steps} --out {steps}"));
        all["results"][0].clone()
    };
    let (whole, half) = (play("20k"), play("10k"));
    let resumed = sandbox.json(&format!("resume {} --steps 20k", half["folder"]));
    assert!(whole["exact"] == true && whole["regret_low"] == whole["regret_high"]);
    for key in ["mean_value", "regret_low"] {
        assert_eq!(number(&resumed, key), number(&whole, key));
    }
}

/// Seat 1 is paid for repeating a choice that it has forgotten.
const FORGETFUL: &str = r#"{"version": 2, "discount": 1, "start": "a", "states": {
  "a": {"actions": [["l", "r"], ["wait"]], "reward": [[0], [0]], "next": [["b"], ["c"]]},
  "b": {"views": ["again", "b"], "actions": [["l", "r"], ["wait"]],
        "reward": [[1], [0]], "next": [["end"], ["end"]]},
  "c": {"views": ["again", "c"], "actions": [["l", "r"], ["wait"]],
        "reward": [[0], [1]], "next": [["end"], ["end"]]}}}"#;

#[test]
fn a_game_without_perfect_recall_is_played_and_exported_but_has_no_exact_figures() {
    let sandbox = Sandbox::new();
    sandbox.write("g.json", FORGETFUL);
    for line in ["solve g.json", "eval g.json uniform uniform"] {
        sandbox.run(line).failed(2, &["perfect recall", "plays \"l\"", "plays \"r\""]);
    }
    sandbox.run("export g.json").succeeded();
    let run = sandbox.json("run g.json --lanes 64 --steps 10k --estimate-steps 10k --out run");
    assert!(run["nash_conv"].is_null() && sandbox.policies("run")[0].contains("again"));
    sandbox.run("resume run --steps 20k").succeeded();
    let regret = sandbox.json("regret g.json --agent uniform --against uniform --steps 100k");
    assert_eq!(regret["results"][0]["caveats"].as_array().unwrap().last().unwrap(), "no-model");
}

#[test]
fn a_huge_penalty_that_is_never_played_spoils_no_answer() {
    // Without its last row the matrix has the value (3·4 − 2·1) / (3 + 4 + 1 + 2) = 1.
    for penalty in ["1e6", "1e9", "1e15", "1e40"] {
        let sandbox = Sandbox::new();
        sandbox.write("game.csv", format!("3,-1\n-2,4\n-{penalty},-{penalty}"));
        let tree = format!(
            r#"EFG 2 R "" {{ "A" "B" }}
            p "" 1 1 "" {{ "a" "b" "forfeit" }} 0
            p "" 2 1 "" {{ "a" "b" }} 0  t "" 1 "" {{ 3, -3 }}  t "" 2 "" {{ -1, 1 }}
            p "" 2 1 0  t "" 3 "" {{ -2, 2 }}  t "" 4 "" {{ 4, -4 }}
            t "" 5 "" {{ -{penalty}, {penalty} }}"#
        );
        sandbox.write("game.efg", tree);
        for game in ["game.csv:labels=none", "game.efg"] {
            assert!(number(&sandbox.json(&format!("solve {game}")), "nash_conv") < 1e-7, "{game}");
            let shown = sandbox.run(&format!("solve {game}")).succeeded().stdout;
            assert!(shown.contains("Value     1 "), "{shown}");
        }
    }
}
