//! The paper as written: `fsp:schedule=theorem` and `critic=exact`.

use serde_json::{Value, json};

use crate::harness::{Sandbox, await_file, number};

const WEAKLY_COUPLED: &str = "random:states=10,actions=3,coupling=0.001 --discount 0.5";

fn both(parameters: &str) -> String {
    format!("--p1 fsp:schedule=theorem,{parameters} --p2 fsp:schedule=theorem,{parameters}")
}

fn write_matrix(sandbox: &Sandbox, reward: Value) {
    let names = &["a", "b", "c"][..reward.as_array().unwrap().len()];
    let next = vec![vec!["end"; names.len()]; names.len()];
    let state = json!({"actions": [names, names], "reward": reward, "next": next});
    let game =
        json!({"version": 1, "name": "m", "discount": 1, "start": "s", "states": {"s": state}});
    sandbox.write("matrix.json", game.to_string());
}

/// Actions move a reward by at most `2·coupling`, and a transition by as much in the 1-norm.
#[test]
fn the_gap_stays_under_the_bound_in_a_weakly_coupled_game() {
    let (sandbox, agents) = (Sandbox::new(), both("lambda=0.1,iota=0.002,critic=exact"));
    let line = format!("run {WEAKLY_COUPLED} {agents} --lanes 10 --steps 50k --out run");
    let said = sandbox.run(&line).succeeded().stdout;
    assert!(said.contains("Paper's gap") && said.contains("its bound is"), "{said}");

    let metrics = sandbox.metrics("run");
    let [gaps, bounds] = ["paper_gap", "paper_bound"]
        .map(|key| Vec::from_iter(metrics.iter().map(|line| number(line, key))));
    assert!(
        gaps.len() > 5 && gaps.iter().zip(&bounds).all(|(gap, bound)| 0.0 < *gap && gap < bound)
    );
    let bias = 2.0 * 0.1 * 3f64.ln() / 0.5;
    assert!(bounds.is_sorted_by(|a, b| a > b) && bounds[bounds.len() - 1] > bias, "{bounds:?}");
}

/// The saddle point is (a, a), and each seat loses 1 by playing b. So the gap is the sum of their
/// chances of b, which is 1/2 at first and `1/(1 + e^(1/λ))` ever after.
#[test]
fn the_gap_and_the_bound_of_a_game_with_dominant_actions_are_as_worked_out() {
    let sandbox = Sandbox::new();
    write_matrix(&sandbox, json!([[0, 1], [-1, 0]]));
    let agents = both("lambda=0.5,critic=exact");
    let run = sandbox.json(&format!("run matrix.json {agents} --lanes 1 --steps 10"));
    let gap = (1.0 + 9.0 * 2.0 / (1.0 + 2f64.exp())) / 10.0;
    let bias = 0.5 * 2f64.ln();
    let bound = 2.0 * (4.0 * (1.0 + bias).powi(2) / 0.5 * (1.0 + 10f64.ln()) / 10.0 + bias);
    assert!((number(&run, "paper_gap") - gap).abs() < 1e-12, "{run}");
    assert!((number(&run, "paper_bound") - bound).abs() < 1e-12, "{run}");
}

#[test]
fn every_critic_reaches_the_logit_equilibrium() {
    let sandbox = Sandbox::new();
    let rows = [[0.0, -3.0, 3.0], [3.0, 0.0, -1.0], [-3.0, 1.0, 0.0]];
    write_matrix(&sandbox, json!(rows.map(|row| row.map(|x| (x + 3.0) / 6.0))));
    let critics = [("exact", "critic=exact"), ("sighted", ""), ("blind", "")];
    for (run, critic) in critics {
        let agents = both(&format!("lambda=0.2,{critic}"));
        let blind = if run == "blind" { "--blind" } else { "" };
        let options = format!("--in-process --lanes 1000 --steps 5M {blind} --out {run}");
        let summary = sandbox.json(&format!("run matrix.json {agents} {options}"));
        // Against the logit equilibrium, b earns the most: (3·0.2236 − 0.2984)/6 for either seat.
        assert!((number(&summary, "nash_conv") - 0.12419).abs() < 0.005, "{run}: {summary}");
        assert_eq!(summary.get("paper_bound").is_some(), run == "exact");
        let file: Value = serde_json::from_str(&sandbox.policies(run)[0]).unwrap();
        for (action, logit) in [("a", 0.22364492), ("b", 0.47798817), ("c", 0.29836691)] {
            assert!((number(&file["policy"]["s"], action) - logit).abs() < 0.005, "{run}: {file}");
        }
    }
}

#[test]
fn a_resumed_run_has_the_same_policies_gap_and_bound() {
    let sandbox = Sandbox::new();
    let line = format!("run random:states=10 {} --lanes 10", both("lambda=0.5,M=0.1,critic=exact"));
    let whole = sandbox.json(&format!("{line} --steps 900 --out whole"));
    sandbox.json(&format!("{line} --steps 400 --out broken"));
    let resumed = sandbox.json("resume broken --steps 900");
    assert!(sandbox.policies("whole") == sandbox.policies("broken"));
    for key in ["paper_gap", "paper_bound"] {
        assert_eq!(number(&whole, key), number(&resumed, key));
    }
}

#[test]
fn players_that_dial_in_are_told_the_same_constants() {
    let (sandbox, settings) = (Sandbox::new(), format!("{WEAKLY_COUPLED} --lanes 100 --steps 9k"));
    let agents = ["lambda=0.2,iota=0.002", "lambda=0.3,m=0.01"]
        .map(|given| format!("fsp:schedule=theorem,{given}"));
    let [one, two] = &agents;
    let local = sandbox.json(&format!("run {settings} --p1 {one} --p2 {two} --in-process --out a"));

    let mut server = sandbox.start(&format!(
        "SPARRING_TOKEN_2=two serve {settings} --listen 127.0.0.1:0 --out b --json"
    ));
    let (token, address) = (server.word_after("SPARRING_TOKEN="), server.word_after("--connect "));
    await_file(&sandbox.path("b/config.toml"));
    let _players = [(&*token, one, 1), ("two", two, 2)].map(|(token, agent, seat)| {
        sandbox.start(&format!(
            "SPARRING_TOKEN={token} play {agent} --connect {address} --seat {seat}"
        ))
    });
    assert_eq!(number(&server.wait().json(), "paper_gap"), number(&local, "paper_gap"));
    assert!(sandbox.policies("a") == sandbox.policies("b"));
}

#[test]
fn one_seat_alone_learns_the_soft_best_response() {
    let sandbox = Sandbox::new();
    let agents = "--p1 fixed:rock --p2 fsp:schedule=theorem,lambda=0.5,critic=exact";
    let run = sandbox.json(&format!("run rps {agents} --lanes 1 --steps 50"));
    let (win, lose) = (2f64.exp(), (-2f64).exp());
    assert!((number(&run, "value") + (win - lose) / (win + 1.0 + lose)).abs() < 1e-12, "{run}");
    assert!(run.get("paper_gap").is_none());
}

#[test]
fn a_game_that_can_end_has_no_bound_and_one_without_a_table_no_gap() {
    let (sandbox, options) = (Sandbox::new(), "--lanes 100 --steps 1k");
    let soccer = sandbox.json(&format!("run markov-soccer {} {options}", both("critic=exact")));
    assert!(number(&soccer, "paper_gap") > 0.0 && soccer.get("paper_bound").is_none());
    let vast = sandbox.json(&format!("run random:states=100000000 {} {options}", both("")));
    assert!(vast.get("paper_gap").is_none());
}

#[test]
fn what_the_theorem_does_not_cover_is_refused_before_a_folder_is_made() {
    let sandbox = Sandbox::new();
    for (game, parameters, cause) in [
        ("rps", "lambda=0.5,M=0.3", "lambda is 0.5 and 2M is 0.6"),
        ("markov-soccer", "lambda=0.5,iota=0.1", "lambda is 0.5 and 2M is 144.7"),
        ("tic-tac-toe", "", "discount below 1"),
        ("random:states=100000000", "iota=0", "give M instead"),
        ("random:states=100000000", "critic=exact", "can be enumerated"),
    ] {
        sandbox.run(&format!("run {game} {} --out run", both(parameters))).failed(2, &[cause]);
        assert!(!sandbox.path("run").exists());
    }
    sandbox.run("play fsp:critic=exact --seat 1").failed(2, &["only the server"]);
}
