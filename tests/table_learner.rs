//! The default learner needs few samples, and no scale of rewards stalls it.

use serde_json::{Value, json};

use crate::harness::{Sandbox, number};

/// Its value is 0, and uniform play has a NashConv of 1/3.
const BIASED_RPS: [[f64; 3]; 3] = [[0.0, -0.5, 1.0], [0.5, 0.0, -0.1], [-1.0, 0.1, 0.0]];

/// A state that ends the game.
fn one_shot(rewards: impl IntoIterator<Item = [f64; 3]>) -> Value {
    let rewards = Vec::from_iter(rewards);
    let names = [rewards.len(), 3].map(|n| Vec::from_iter((0..n).map(|i| format!("a{i}"))));
    json!({"actions": names, "next": vec![["end"; 3]; rewards.len()], "reward": rewards})
}

fn write_game(sandbox: &Sandbox, states: Value) {
    let game = json!({"version": 1, "discount": 1, "start": "s0", "states": states});
    sandbox.write("game.json", game.to_string());
}

fn share_of_uniform(summary: &Value) -> f64 {
    number(summary, "nash_conv") / number(summary, "uniform_nash_conv")
}

#[test]
fn a_huge_reward_that_does_not_matter_stalls_nothing() {
    let sandbox = Sandbox::new();
    let changed = |change: &dyn Fn(f64) -> f64| one_shot(BIASED_RPS.map(|row| row.map(change)));
    for size in [1e3, 1e12] {
        for states in [
            json!({"s0": one_shot(BIASED_RPS.into_iter().chain([[-size; 3]]))}),
            json!({"s0": changed(&|reward| reward + size)}),
            json!({"s0": one_shot(BIASED_RPS), "far": changed(&|reward| reward * size)}),
        ] {
            write_game(&sandbox, states.clone());
            let unplanned = "--steps 30M --p1 fsp:planning=off --p2 fsp:planning=off";
            for mode in ["--steps 3M", "--steps 3M --blind", unplanned] {
                let run = sandbox.json(&format!("run game.json --in-process {mode}"));
                assert!(number(&run, "nash_conv") < 0.02, "{mode} {states}: {run}");
            }
        }
    }
}

#[test]
fn a_ruinous_action_does_not_flatter_the_result() {
    let sandbox = Sandbox::new();
    write_game(&sandbox, json!({"s0": one_shot(BIASED_RPS.into_iter().chain([[-1e3; 3]]))}));
    let ended = sandbox.run("run game.json --steps 16 --out short").succeeded();
    assert!(ended.stdout.contains("without ruinous actions has 0.333"), "{ended:?}");
    assert!(number(sandbox.metrics("short").last().unwrap(), "uniform_nash_conv") > 200.0);
}

#[test]
fn a_huge_penalty_that_comes_a_step_later_stalls_nothing_and_flatters_nothing() {
    let sandbox = Sandbox::new();
    let mut start = one_shot(BIASED_RPS.into_iter().chain([[0.0; 3]]));
    start["next"][3] = json!(["pit", "pit", "pit"]);
    let pit = json!({"actions": [["fall"], ["wait"]], "reward": [[-1e9]], "next": [["end"]]});
    write_game(&sandbox, json!({"s0": start, "pit": pit}));
    for mode in ["--steps 100k", "--steps 30M --blind"] {
        let run = sandbox.json(&format!("run game.json --in-process {mode}"));
        assert!(number(&run, "nash_conv") < 0.02, "{mode}: {run}");
        assert!((number(&run, "baseline_nash_conv") - 1.0 / 3.0).abs() < 1e-9, "{run}");
    }
}

#[test]
fn a_rare_prize_is_preferred_to_a_smaller_sure_one() {
    let sandbox = Sandbox::new();
    let lottery = json!({"win": 0.001, "end": 0.999});
    let choice = json!({
        "actions": [["sure", "bet"], ["wait"]], "reward": [[0.5], [0]], "next": [["end"], [lottery]]
    });
    write_game(&sandbox, json!({"s0": choice, "win": one_shot([[1000.0; 3]])}));
    for mode in ["", "--blind"] {
        let run = sandbox.json(&format!("run game.json --steps 10M --in-process {mode}"));
        assert!(number(&run, "value") > 0.95, "{mode}: {run}");
    }
}

#[test]
fn a_short_run_plays_about_its_steps_and_is_no_worse_than_uniform_play() {
    let sandbox = Sandbox::new();
    for game in ["big-match", "biased-rps", "tic-tac-toe", "blotto", "markov-soccer"] {
        for steps in [1000.0, 10_000.0] {
            let run = sandbox.json(&format!("run {game} --steps {steps} --in-process"));
            assert!((1.0..1.04).contains(&(number(&run, "steps") / steps)), "{run}");
            assert!(share_of_uniform(&run) <= 1.05, "{game}: {run}");
        }
    }
}

#[test]
fn planning_makes_far_more_of_few_samples() {
    let sandbox = Sandbox::new();
    let [with, without] = ["on", "off"].map(|planning| {
        let agent = format!("fsp:planning={planning},chance=independent");
        let line = format!("run markov-soccer --steps 200k --p1 {agent} --p2 {agent}");
        share_of_uniform(&sandbox.json(&line))
    });
    assert!(with < 0.1 && 2.0 * with < without, "{with} and {without}");
}

#[test]
fn a_run_with_growing_lanes_is_extended_exactly() {
    let sandbox = Sandbox::new();
    for (name, game) in [("a", "markov-soccer"), ("b", "big-match --blind"), ("c", "leduc-poker")] {
        sandbox.json(&format!("run {game} --steps 100k --in-process --out {name}-whole"));
        sandbox.json(&format!("run {game} --steps 1024 --out {name}"));
        for steps in ["9k", "100k"] {
            sandbox.json(&format!("resume {name} --steps {steps}"));
        }
        assert!(sandbox.policies(name) == sandbox.policies(&format!("{name}-whole")), "{game}");
    }
}

#[test]
fn against_a_fixed_opponent_the_result_is_a_best_response() {
    let run = Sandbox::new().json("run markov-soccer --p2 uniform --steps 3M --in-process");
    // Half of uniform play's NashConv, by OpenSpiel.
    assert!((number(&run, "value") - 1.2480988544 / 2.0).abs() < 0.005, "{run}");
}

#[test]
fn without_planning_a_game_without_chance_does_not_level_off() {
    let agents = "--p1 fsp:planning=off --p2 fsp:planning=off";
    let line = format!("run oshi-zumo:coins=10,size=2,min-bid=1 {agents} --steps 10M --in-process");
    assert!(share_of_uniform(&Sandbox::new().json(&line)) < 0.005);
}

#[test]
fn caution_limits_what_a_predictor_takes() {
    let [bold, cautious] = ["fsp:wait=1", "fsp:wait=1,caution=1"].map(|agent| {
        let options = "--against best-response --lanes 1 --steps 1000";
        let all = Sandbox::new().json(&format!("regret rps:memory=1 --agent {agent} {options}"));
        number(&all["results"][0], "shortfall")
    });
    assert!(0.0 < cautious && cautious < 0.5 * bold, "{cautious} against {bold}");
}
