//! `regret`, and the opponents that it plays against.

use serde_json::Value;

use crate::harness::{Sandbox, await_file, number};
use crate::processes::signal;

fn results(sandbox: &Sandbox, line: &str) -> Vec<Value> {
    sandbox.json(&format!("regret {line}"))["results"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_figures(row: &Value, expected: &[(&str, f64)], tolerance: f64) {
    for (key, figure) in expected {
        assert!((number(row, key) - figure).abs() <= tolerance, "{key} is not {figure}: {row}");
    }
}

#[test]
fn uniform_play_has_a_large_regret_against_a_fixed_action_in_either_seat() {
    // Against rock, the three actions earn 0, 25 and −50.
    for seat in [1, 2] {
        let line =
            format!("biased-rps --agent uniform --seat {seat} --against fixed:rock --steps 50k");
        let row = &results(&Sandbox::new(), &line)[0];
        let (mean, regret) = (-25.0 / 3.0, 100.0 / 3.0);
        let values = [("mean_value", mean), ("final_value", mean), ("shortfall", -mean)];
        assert_figures(row, &values, 1e-9);
        assert_figures(row, &[("regret_low", regret), ("regret_high", regret)], 1e-9);
        assert!(row["exact"] == true && row["against"] == "fixed:rock" && row["steps"] == 50_176);
    }
}

#[test]
fn uniform_play_in_soccer_has_the_regret_that_openspiel_gives_it() {
    let line =
        "markov-soccer --agent uniform --against uniform --against best-response --steps 50k";
    let (rows, gain) = (results(&Sandbox::new(), line), 1.2480988544 / 2.0);
    assert_figures(
        &rows[0],
        &[("regret_low", gain), ("regret_high", gain), ("shortfall", 0.0)],
        1e-8,
    );
    assert_figures(&rows[1], &[("shortfall", gain), ("final_value", -gain)], 1e-8);
}

#[test]
fn a_best_response_takes_much_from_q_learning_and_little_from_minimax_q() {
    let sandbox = Sandbox::new();
    let against = |agent| {
        results(
            &sandbox,
            &format!("rps --agent {agent} --against best-response --lanes 100 --steps 200k"),
        )
    };
    // A pure policy loses every throw but those in which it explores.
    assert_figures(&against("q-learning:epsilon=0.2")[0], &[("shortfall", 0.8)], 0.03);
    assert_figures(&against("minimax-q")[0], &[("shortfall", 0.0), ("final_value", 0.0)], 0.01);
}

#[test]
fn the_classical_learners_find_what_theory_says_they_do() {
    let sandbox = Sandbox::new();
    let row =
        &results(&sandbox, "markov-soccer --agent q-learning --against uniform --steps 10M")[0];
    assert_figures(row, &[("final_value", 0.62405)], 0.02);
    let run = sandbox.json("run big-match --p1 minimax-q --p2 minimax-q --steps 1M --lanes 1000");
    assert_figures(&run, &[("value", 5.0), ("nash_conv", 0.0)], 0.05);
}

#[test]
fn the_classical_learners_play_alike_whatever_the_rewards_unit() {
    let sandbox = Sandbox::new();
    let policies = ["3,-1\n-2,1\n", "3072,-1024\n-2048,1024\n"].map(|payoffs| {
        sandbox.write("game.csv", payoffs);
        let run = sandbox.json("run game.csv --p1 minimax-q --p2 q-learning --lanes 10 --steps 5k");
        sandbox.policies(run["folder"].as_str().unwrap())
    });
    assert_eq!(policies[0], policies[1]);
}

#[test]
fn the_learners_regret_falls_as_the_steps_grow() {
    let sandbox = Sandbox::new();
    for (game, against) in [("biased-rps", "switching:every=10k"), ("markov-soccer", "uniform")] {
        let row = &results(&sandbox, &format!("{game} --against {against} --steps 10M"))[0];
        assert!(row["exact"] == true && row["regret_low"] == row["regret_high"], "{row}");
        let curve = sandbox.metrics(row["folder"].as_str().unwrap());
        let early = curve.iter().find(|line| number(line, "steps") >= 1e6).unwrap();
        assert!(number(row, "regret_high") < 0.6 * number(early, "regret_high"), "{row} {early}");
    }
}

#[test]
fn every_opponent_takes_either_seat_and_the_seats_are_alike_in_a_symmetric_game() {
    let sandbox = Sandbox::new();
    sandbox.json("solve biased-rps --out exact");
    for seat in [1, 2] {
        let file = format!("policy:exact/policy-{}.json", 3 - seat);
        let exec = format!("'exec:{} play fixed:rock'", crate::harness::BINARY.display());
        let opponents = [
            "uniform",
            &file,
            &exec,
            "best-response",
            "q-learning",
            "minimax-q",
            "switching",
            "fsp",
        ];
        let against = opponents.map(|opponent| format!("--against {opponent}")).join(" ");
        let line = format!(
            "biased-rps --agent fixed:paper --seat {seat} {against} --lanes 100 --steps 20k"
        );
        let rows = results(&sandbox, &line);
        // Paper earns 25, 0 and −5, and nothing against the equilibrium. `switching` stays with one
        // action for this long, and `fsp` has all but learned scissors.
        let switched = format!("{}/policy-{}.json", rows[6]["folder"].as_str().unwrap(), 3 - seat);
        let played = &serde_json::from_str::<Value>(&sandbox.read(&switched)).unwrap()["policy"];
        let [rock, scissors] = ["rock", "scissors"].map(|action| number(&played["start"], action));
        let values = [20.0 / 3.0, 0.0, 25.0, -5.0, -5.0, -5.0, 25.0 * rock - 5.0 * scissors, -5.0];
        assert_eq!(rows.len(), values.len());
        for (row, value) in rows.iter().zip(values) {
            let tolerance = if row["against"] == "fsp" { 0.01 } else { 1e-9 };
            assert_figures(row, &[("final_value", value)], tolerance);
        }
        assert!(rows.iter().all(|row| row["exact"] == true));
    }
}

#[test]
fn a_regret_run_is_extended_and_repeated_exactly() {
    let sandbox = Sandbox::new();
    let line = "big-match --agent minimax-q --seat 2 --against q-learning --lanes 64";
    let whole = &results(&sandbox, &format!("{line} --steps 20k --out whole"))[0];
    let half = &results(&sandbox, &format!("{line} --steps 9k --out half"))[0];
    let folder = half["folder"].as_str().unwrap();
    let extended = sandbox.json(&format!("resume {folder} --steps 20k"));
    let repeated = &results(&sandbox, &format!("--config {folder}/config.toml"))[0];
    for key in ["steps", "mean_value", "final_value", "regret_low", "regret_high", "shortfall"] {
        assert_eq!([&extended[key], &repeated[key]], [&whole[key]; 2], "{key}");
    }
    assert!(number(whole, "regret_low") < number(whole, "regret_high"));
}

#[test]
fn a_bad_opponent_is_refused_before_the_first_run_begins() {
    let sandbox = Sandbox::new();
    for (bad, why) in [
        ("fixed:lizard", "no action `lizard`"),
        ("minimax-q --blind", "needs the opponent's actions"),
        ("q-learning:epsilon=2", "from 0 to 1"),
        ("exec:./missing", "can't start ./missing"),
        ("best-response --agent best-response", "only one seat"),
    ] {
        sandbox.run(&format!("regret rps --against uniform --against {bad}")).failed(2, &[why]);
    }
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_game_without_a_table_gives_an_estimated_value_and_no_regret() {
    let sandbox = Sandbox::new();
    let line =
        "oshi-zumo:coins=1000,size=3 --agent uniform --against uniform --lanes 100 --steps 50k";
    let row = &results(&sandbox, line)[0];
    // The game is symmetric.
    assert!(number(row, "mean_value_low") < 0.0 && 0.0 < number(row, "mean_value_high"), "{row}");
    assert!(row["exact"] == false && row["regret_low"].is_null() && row["shortfall"].is_null());
    let table = sandbox.run(&format!("regret {line}")).succeeded().stdout;
    assert!(
        ["~", "±", "unknown", "can't be enumerated"].iter().all(|x| table.contains(x)),
        "{table}"
    );
}

#[test]
fn an_interrupt_keeps_the_rows_that_are_done() {
    let sandbox = Sandbox::new();
    let line = "regret rps --against uniform --against remote --against fsp --steps 50k --json";
    let mut regret = sandbox.start(line);
    await_file(&sandbox.path("runs/rps-vs-remote-1/config.toml"));
    signal(regret.id(), libc::SIGINT);
    let printed: Value = serde_json::from_str(&regret.wait().failed(130, &[]).stdout).unwrap();
    assert_eq!(printed["results"].as_array().unwrap().len(), 1);
    assert!(!sandbox.path("runs/rps-vs-fsp-1").exists());
}

#[test]
fn a_figure_that_is_only_rounding_is_0() {
    let (sandbox, size) = (Sandbox::new(), "--steps 80 --lanes 8 --in-process");
    let found = sandbox.json(&format!("regret rps --against uniform {size}"));
    assert_eq!(number(&found["results"][0], "shortfall"), 0.0);
    let theorem = "--p1 fsp:schedule=theorem --p2 fsp:schedule=theorem";
    assert_eq!(number(&sandbox.json(&format!("run rps {theorem} {size}")), "paper_gap"), 0.0);
    let uniform = sandbox.json(&format!("run blotto --p1 uniform --p2 uniform {size}"));
    assert_eq!(number(&uniform, "value"), 0.0);
}
