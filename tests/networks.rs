//! `fsp` with a network, and the files that hold one.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Sandbox, number};

const SMALL: &str = "--p1 fsp:model=mlp,width=32 --p2 fsp:model=mlp,width=32";

fn networks(sandbox: &Sandbox, run: &str) -> [Vec<u8>; 2] {
    [1, 2].map(|seat| fs::read(sandbox.path(&format!("{run}/policy-{seat}.safetensors"))).unwrap())
}

/// Seat 1 gets `offset + factor·[[3, -1], [-2, 1]]`. At equilibrium it plays `up` 3 times in 7.
fn two_by_two(offset: f64, factor: f64, next: &str) -> String {
    let reward = [[3.0, -1.0], [-2.0, 1.0]].map(|row| row.map(|r| offset + factor * r));
    let actions = [["up", "down"], ["left", "right"]];
    let state = json!({"actions": actions, "reward": reward, "next": [[next, next], [next, next]]});
    json!({"version": 1, "name": "g", "discount": 0.5, "start": "s", "states": {"s": state}})
        .to_string()
}

fn probability(sandbox: &Sandbox, run: &str, action: &str) -> f64 {
    let policy: Value = serde_json::from_str(&sandbox.policies(run)[0]).unwrap();
    number(&policy["policy"]["s"], action)
}

#[test]
fn networks_learn_soccer_and_their_files_hold_the_result() {
    let sandbox = Sandbox::new();
    let agents = "--p1 fsp:model=mlp --p2 fsp:model=mlp";
    let run = sandbox.json(&format!("run markov-soccer {agents} --steps 400k --out run"));
    assert!(number(&run, "nash_conv") < 0.5, "uniform play has 1.248: {run}");
    let last = sandbox.metrics("run").pop().unwrap();
    for figure in ["p1/critic_error", "p1/energy_error", "p2/critic_error", "p2/energy_error"] {
        assert!(number(&last, figure) > 0.0);
    }

    let [one, two] = [1, 2].map(|seat| format!("run/policy-{seat}.safetensors"));
    for command in [
        format!("eval markov-soccer {one} {two}"),
        format!("eval markov-soccer run/policy-1.json {two}"),
        format!("run markov-soccer --p1 policy:{one} --p2 policy:{two} --steps 10k"),
    ] {
        let again = sandbox.json(&command);
        assert!(
            (number(&again, "nash_conv") - number(&run, "nash_conv")).abs() < 1e-4,
            "{command}"
        );
    }
}

#[test]
fn the_rewards_units_do_not_matter_and_blind_play_learns_too() {
    let sandbox = Sandbox::new();
    let cases = [(0.0, 1e-9, "end", ""), (1e12, 1e9, "s", ""), (0.0, 1.0, "end", "--blind")];
    for (run, (offset, factor, next, blind)) in cases.into_iter().enumerate() {
        sandbox.write("game.json", two_by_two(offset, factor, next));
        sandbox.json(&format!("run game.json {SMALL} {blind} --steps 600k --out {run}"));
        let up = probability(&sandbox, &run.to_string(), "up");
        assert!((up - 3.0 / 7.0).abs() < 0.03, "case {run}: {up}");
    }
}

/// Seat 1's `tails` fixes its reward for ever. Matching a fixed opponent earns 1 in every step.
#[test]
fn a_choice_that_is_followed_by_no_other_is_learned() {
    let sandbox = Sandbox::new();
    for opponent in ["heads", "tails"] {
        let run = sandbox.json(&format!(
            "run big-match --p1 fsp:model=mlp,width=32 --p2 fixed:{opponent} --steps 200k"
        ));
        assert!((number(&run, "value") - 10.0).abs() < 0.2, "{run}");
    }
}

#[test]
fn the_papers_schedule_finds_the_smooth_best_response() {
    let sandbox = Sandbox::new();
    sandbox.write("game.json", two_by_two(0.0, 1.0, "s"));
    let agent = "fsp:model=mlp,width=32,schedule=theorem,lambda=4";
    sandbox.json(&format!("run game.json --p1 {agent} --p2 fixed:left --steps 2M --out run"));
    // The rewards of the two actions differ by 5, so their odds are exp(5 / λ).
    let up = probability(&sandbox, "run", "up");
    assert!((up - 1.0 / (1.0 + (-1.25f64).exp())).abs() < 0.02, "{up}");
}

#[test]
fn it_has_little_regret_where_legal_actions_vary() {
    let command = "regret oshi-zumo:coins=5,size=1,min-bid=1 --against uniform --steps 400k";
    let found = Sandbox::new().json(&format!("{command} --agent fsp:model=mlp,width=32"));
    assert!(number(&found["results"][0], "shortfall") < 0.05, "{found}");
}

#[test]
fn neither_transport_nor_a_pause_within_an_iteration_changes_the_networks() {
    let (sandbox, run) = (Sandbox::new(), format!("run tic-tac-toe {SMALL} --lanes 300"));
    sandbox.json(&format!("{run} --steps 30k --out whole"));
    sandbox.json(&format!("{run} --steps 15k --in-process --out parts"));
    assert!(networks(&sandbox, "parts") != networks(&sandbox, "whole"));
    sandbox.json("resume parts --steps 30k");
    assert!(networks(&sandbox, "parts") == networks(&sandbox, "whole"));
}

#[test]
fn connect_four_gets_a_network_that_neither_threads_nor_a_pause_change() {
    let (sandbox, run) = (Sandbox::new(), "run connect-four --estimate-steps 0");
    let whole =
        sandbox.run(&format!("RAYON_NUM_THREADS=1 {run} --steps 40k --out whole")).succeeded();
    assert!(whole.stderr.contains("fsp learns by a network"), "{}", whole.stderr);
    sandbox.json(&format!("RAYON_NUM_THREADS=3 {run} --steps 15k --in-process --out parts"));
    sandbox.json("resume parts --steps 40k");
    assert!(networks(&sandbox, "parts") == networks(&sandbox, "whole"));
}

#[test]
fn a_model_that_is_named_is_kept() {
    let sandbox = Sandbox::new();
    let agents = "--p1 fsp:model=table --p2 fsp:model=mlp";
    sandbox.json(&format!("run connect-four {agents} --steps 5k --estimate-steps 0 --out run"));
    assert!(sandbox.path("run/policy-1.json").exists());
    let file = fs::read(sandbox.path("run/policy-2.safetensors")).unwrap();
    assert!(!String::from_utf8_lossy(&file).contains("board"));
}

#[test]
fn a_board_network_plays_tic_tac_toe_to_a_draw_that_can_not_be_exploited() {
    let agents = "--p1 fsp:model=network --p2 fsp:model=network";
    let run = Sandbox::new().json(&format!("run tic-tac-toe {agents} --steps 500k"));
    assert!(number(&run, "nash_conv") < 0.05 && number(&run, "value").abs() < 0.02, "{run}");
}

#[test]
fn a_network_that_does_not_fit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("run rps {SMALL} --steps 1 --out rps"));
    let (file, [bytes, _]) = ("rps/policy-1.safetensors", networks(&sandbox, "rps"));
    sandbox.write("cut.safetensors", &bytes[..bytes.len() - 1]);
    for (command, cause) in [
        (format!("run rps --p2 policy:{file}"), "for seat 1, not for seat 2"),
        (format!("run markov-soccer --p1 policy:{file}"), "features of rps"),
        (format!("eval blotto {file} uniform"), "actions of rps"),
        ("eval rps cut.safetensors uniform".to_owned(), "cut.safetensors: it is not a whole"),
        ("run rps --p1 fsp:width=8".to_owned(), "width needs model=mlp"),
        ("run rps --p1 fsp:model=mlp,critic=exact".to_owned(), "need model=table"),
    ] {
        sandbox.run(&command).failed(2, &[cause]);
    }
}
