//! The main job: two learners reach an equilibrium, however they are spread over processes.

use crate::harness::{Sandbox, await_file, number};

#[test]
fn soccer_reaches_an_equilibrium_over_the_wire() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run("run markov-soccer --steps 40M").succeeded();
    assert!(ended.stdout.contains("runs/markov-soccer-1"), "{ended:?}");

    let run = "runs/markov-soccer-1";
    let summary = serde_json::from_str(&sandbox.read(&format!("{run}/summary.json"))).unwrap();
    assert!(number(&summary, "nash_conv") <= 0.005 && number(&summary, "value").abs() <= 0.005);
    let again =
        sandbox.json(&format!("eval markov-soccer {run}/policy-1.json {run}/policy-2.json"));
    assert!((number(&again, "nash_conv") - number(&summary, "nash_conv")).abs() < 1e-12);

    let metrics = sandbox.metrics(run);
    assert!(
        metrics.len() > 10 && metrics.is_sorted_by(|a, b| number(a, "steps") < number(b, "steps"))
    );
    assert!(number(&metrics[0], "nash_conv") > 20.0 * number(&summary, "nash_conv"));
}

#[test]
fn one_seed_gives_the_same_policies_by_every_route() {
    let (sandbox, settings) = (Sandbox::new(), "markov-soccer --steps 500k --lanes 1000 --seed 7");
    let printed = sandbox.json(&format!("run {settings} --out wire"));
    assert_eq!(printed.to_string(), sandbox.read("wire/summary.json").trim());
    sandbox.json(&format!("run {settings} --in-process --out inside"));
    sandbox.json("run --config wire/config.toml --out repeated");
    sandbox.json("run --config wire/config.toml --seed 8 --out other");

    let mut server = sandbox.start(&format!(
        "SPARRING_TOKEN_2=two serve {settings} --listen 127.0.0.1:0 --out by-hand"
    ));
    let (token, address) = (server.word_after("SPARRING_TOKEN="), server.word_after("--connect "));
    await_file(&sandbox.path("by-hand/config.toml"));
    let mut players = [("two", 2), (&token, 1)].map(|(token, seat)| {
        sandbox.start(&format!("SPARRING_TOKEN={token} play fsp --connect {address} --seat {seat}"))
    });
    server.wait().succeeded();
    players.iter_mut().for_each(|player| drop(player.wait().succeeded()));

    for run in ["inside", "repeated", "by-hand"] {
        assert!(sandbox.policies(run) == sandbox.policies("wire"), "{run}");
    }
    assert!(sandbox.policies("other") != sandbox.policies("wire"));
}

#[test]
fn another_game_does_not_inherit_the_discount_of_a_config_file() {
    let sandbox = Sandbox::new();
    sandbox.json("run big-match --steps 10 --lanes 5 --out first");
    let other = sandbox.json("run tic-tac-toe --config first/config.toml");
    assert!((number(&other, "uniform_nash_conv") - 1.9196593915).abs() < 1e-9);
}

#[test]
fn an_exported_game_is_the_same_game() {
    let sandbox = Sandbox::new();
    sandbox.write("game.json", sandbox.run("export markov-soccer").succeeded().stdout);
    let uniform = sandbox.json("eval game.json uniform uniform");
    assert!((number(&uniform, "nash_conv") - 1.2480988544).abs() < 1e-9);
    assert!(number(&sandbox.json("run game.json --steps 5M"), "nash_conv") < 0.1);
}

#[test]
fn a_solved_policy_can_take_a_seat_and_holds_the_value() {
    let sandbox = Sandbox::new();
    assert!((number(&sandbox.json("solve big-match --out exact"), "value") - 5.0).abs() < 1e-7);
    let run = sandbox
        .json("run big-match --p1 policy:exact/policy-1.json --p2 best-response --steps 50k");
    assert!((number(&run, "value") - 5.0).abs() < 1e-7);
}

#[test]
fn eval_takes_any_agent_with_a_fixed_policy() {
    let sandbox = Sandbox::new();
    // Paper would win 1 against rock, and nothing gains against the equilibrium.
    let found = sandbox.json("eval rps fixed:rock equilibrium");
    assert!((number(&found, "nash_conv") - 1.0).abs() < 1e-9, "{found}");
    sandbox.run("eval rps fsp uniform").failed(2, &["fsp has no fixed policy"]);
}
