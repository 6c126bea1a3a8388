//! With `--resume`, a supervisor may start one command again and again.

use crate::harness::{Sandbox, await_file, number};

const MATCH: &str = "run big-match --lanes 100 --seed 2";

#[test]
fn the_same_command_begins_a_run_continues_it_and_then_leaves_it_alone() {
    let sandbox = Sandbox::new();
    let command = format!("{MATCH} --out run --resume");
    let first = sandbox.start(&format!("{command} --steps 1e12 --checkpoint-every 1ms"));
    await_file(&sandbox.path("run/checkpoint/state"));
    drop(first);
    let before = sandbox.read("run/metrics.jsonl");

    // The next evaluation point is less than twice the last.
    let reached = before.lines().rev().find_map(|line| serde_json::from_str(line).ok());
    let steps = 2.0 * reached.map_or(0.0, |line| number(&line, "steps")) + 20_000.0;
    let summary = sandbox.json(&format!("{command} --steps {steps}"));
    sandbox.json(&format!("{MATCH} --steps {steps} --out unbroken"));
    assert_eq!(sandbox.policies("run"), sandbox.policies("unbroken"));
    assert_eq!(sandbox.json(&command), summary);
}

#[test]
fn a_command_that_never_began_to_play_can_be_mended_and_given_again() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run("run rps --p2 exec:false --out run");
    assert!(!ended.failed(1, &["before it connected"]).stderr.contains("resume"));
    assert!(!sandbox.path("run").exists());

    std::fs::create_dir(sandbox.path("mine")).unwrap();
    sandbox.run("run rps --p2 exec:false --out mine").failed(1, &[]);
    assert!(sandbox.path("mine").exists());
    sandbox.json("run rps --steps 1k --out mine");
}

#[test]
fn players_go_home_only_once_the_results_are_written() {
    // The first ends with a slow evaluation, and the second with an estimate.
    for game in
        ["random:states=20000", "random:states=1000000000 --lanes 100 --estimate-steps 100k"]
    {
        let sandbox = Sandbox::new();
        let (_server, address) = sandbox.serve(&format!("{game} --steps 1k --out run"));
        let mut players = [1, 2].map(|seat| sandbox.play("fsp", seat, &address));
        players[0].wait().succeeded();
        assert!(sandbox.read("run/summary.json").contains("finished"));
    }
}

#[test]
fn an_extension_keeps_what_was_played() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{MATCH} --out run --resume --steps 5k"));
    let earliest = sandbox.metrics("run").remove(0);
    sandbox.json(&format!("{MATCH} --out run --resume --steps 10k"));
    // A run that began anew would have other `seconds`.
    assert_eq!(sandbox.metrics("run")[0], earliest);
}

#[test]
fn another_run_is_neither_continued_nor_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{MATCH} --steps 1k --out run"));
    let contents = || (sandbox.read("run/config.toml"), sandbox.policies("run"));
    let before = contents();
    for (command, phrase) in [
        ("run rps --seed 2", "`game` is big-match, not rps"),
        ("run big-match", "`seed` is 2, not 0"),
        ("run big-match --seed 2 --lanes 50", "`lanes` is 100, not 50"),
        ("serve big-match --seed 2", "`p1` is fsp, not remote"),
    ] {
        sandbox.run(&format!("{command} --out run --resume")).failed(2, &[phrase]);
        assert_eq!(contents(), before);
    }
    sandbox.run("run rps --resume").failed(2, &["--out"]);
}
