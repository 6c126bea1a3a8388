//! Peers that fail, as real processes under real signals.

use std::time::Duration;

use crate::harness::{Process, Sandbox, TOKENS, eventually, number};
use crate::processes::{is_running, players, signal};

const MATCH: &str = "random:states=10 --lanes 500";
/// A total that no test reaches: they end the run themselves.
const ENDLESS: &str = "--steps 1e12 --checkpoint-every 1ms --out run";

fn served(sandbox: &Sandbox, more: &str) -> (Process, String, [Process; 2]) {
    let (server, address) = sandbox.serve(&format!("{MATCH} {ENDLESS} {more}"));
    let players = [1, 2].map(|seat| sandbox.play("fsp", seat, &address));
    sandbox.next_checkpoint("run");
    (server, address, players)
}

/// The run goes on, and where it is stopped its result is that of one that nothing happened to.
fn assert_recovers(sandbox: &Sandbox, mut server: Process) {
    // One may have been on its way before the fault.
    (0..3).for_each(|_| sandbox.next_checkpoint("run"));
    signal(server.id(), libc::SIGTERM);
    server.wait().failed(130, &[]);
    let steps = number(&serde_json::from_str(&sandbox.read("run/summary.json")).unwrap(), "steps");
    sandbox.json(&format!("run {MATCH} --steps {steps} --in-process --out calm"));
    assert_eq!(sandbox.policies("run"), sandbox.policies("calm"));
}

#[test]
fn a_player_that_dies_or_freezes_ends_the_run_and_leaves_it_resumable() {
    for (cause, phrase) in [(libc::SIGKILL, "disconnected"), (libc::SIGSTOP, "was too slow")] {
        let sandbox = Sandbox::new();
        let mut server = sandbox.start(&format!("run {MATCH} {ENDLESS} --deadline 3s"));
        let children = players(&server);
        sandbox.next_checkpoint("run");
        signal(children[1], cause);
        server.wait().failed(1, &[&format!("seat 2 {phrase}"), "sparring resume run"]);
        assert!(!children.into_iter().any(is_running));
        assert_recovers(&sandbox, sandbox.start("resume run"));
    }
}

#[test]
fn an_agent_that_exits_before_it_connects_is_named_and_takes_its_own_children_along() {
    let sandbox = Sandbox::new();
    sandbox.write("agent.sh", "sleep 1000 & echo $! > straggler; echo chatter; exit 3");
    let ended = sandbox.run("run rps --p2 'exec:sh agent.sh' --json");
    assert_eq!(ended.failed(1, &["seat 2", "before it connected", "status: 3"]).stdout, "");
    let straggler = sandbox.read("straggler").trim().parse().unwrap();
    eventually("the agent's child to end", || (!is_running(straggler)).then_some(()));
}

#[test]
fn a_server_waits_for_a_replacement_and_continues_from_its_checkpoint() {
    let sandbox = Sandbox::new();
    let (server, address, [mut one, two]) = served(&sandbox, "");
    signal(two.id(), libc::SIGKILL);
    server.word_after("seat 2 disconnected:");
    sandbox.play("uniform --patience 0s", 2, &address).wait().failed(1, &["an agent like `fsp`"]);
    let _replacement = sandbox.play("fsp", 2, &address);
    assert_recovers(&sandbox, server);
    one.wait().failed(130, &["The server was interrupted"]);
}

#[test]
fn a_player_that_was_too_slow_may_come_back() {
    let sandbox = Sandbox::new();
    let (server, _, [one, _two]) = served(&sandbox, "--deadline 3s");
    signal(one.id(), libc::SIGSTOP);
    server.word_after("seat 1 was too slow:");
    signal(one.id(), libc::SIGCONT);
    assert_recovers(&sandbox, server);
}

#[test]
fn a_replacement_keeps_dialling_until_the_frozen_player_is_dropped() {
    let sandbox = Sandbox::new();
    let (server, address, [_one, two]) = served(&sandbox, "--deadline 3s");
    let replacement = sandbox.play("fsp", 2, &address);
    replacement.word_after("seat 2 is taken; dialling ");
    signal(two.id(), libc::SIGSTOP);
    server.word_after("seat 2 was too slow:");
    assert_recovers(&sandbox, server);
}

#[test]
fn a_server_gives_up_when_no_replacement_comes() {
    let sandbox = Sandbox::new();
    let (mut server, _, [mut one, two]) = served(&sandbox, "--patience 300ms");
    signal(two.id(), libc::SIGKILL);
    server.wait().failed(1, &["no replacement", "error: seat 2 disconnected"]);
    one.wait().failed(1, &["the server ended the match: seat 2 disconnected"]);
}

#[test]
fn players_dial_again_until_a_killed_server_is_resumed() {
    let sandbox = Sandbox::new();
    let (mut server, address, players) = served(&sandbox, "");
    signal(server.id(), libc::SIGKILL);
    server.wait();
    players.iter().for_each(|player| drop(player.word_after("dialling for up to ")));
    let config = sandbox.read("run/config.toml").replace("127.0.0.1:0", &address);
    sandbox.write("run/config.toml", config);
    assert_recovers(&sandbox, sandbox.start(&format!("{TOKENS} resume run")));
}

#[test]
fn a_player_gives_up_on_a_server_that_stays_away() {
    let sandbox = Sandbox::new();
    let (mut server, address) = sandbox.serve("rps");
    signal(server.id(), libc::SIGTERM);
    server.wait();
    sandbox.play("fsp --patience 300ms", 1, &address).wait().failed(1, &["no server", &address]);
}

#[test]
fn a_suspended_server_blames_nobody_for_the_time() {
    let sandbox = Sandbox::new();
    let (server, _, _players) = served(&sandbox, "--deadline 3s --patience 0s");
    signal(server.id(), libc::SIGSTOP);
    std::thread::sleep(Duration::from_secs(4));
    signal(server.id(), libc::SIGCONT);
    assert_recovers(&sandbox, server);
}
