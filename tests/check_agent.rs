//! `check-agent` on the built-in agents. Flawed agents are in python/tests.

use crate::harness::Sandbox;

#[test]
fn our_own_agents_pass_every_check() {
    for agent in ["fsp", "uniform", "switching:every=100", "best-response"] {
        let ended = Sandbox::new().run(&format!("check-agent {agent}")).succeeded();
        for check in ["turn-taking", "truncation", "policy", "saving"] {
            assert!(ended.stdout.contains(&format!("ok       {check}\n")), "{ended:?}");
        }
    }
}

#[test]
fn an_agent_for_one_game_is_checked_on_that_game() {
    let sandbox = Sandbox::new();
    sandbox.run("check-agent fixed:rock").failed(2, &["no action `rock`"]);
    sandbox.run("check-agent fixed:rock --game rps").succeeded();
}

#[test]
fn a_program_that_is_no_agent_fails_and_a_missing_one_is_bad_input() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run("check-agent exec:true").failed(1, &["hello"]);
    assert!(ended.stdout.contains("exited before it connected"), "{ended:?}");
    sandbox.run("check-agent exec:./missing").failed(2, &["can't start ./missing"]);
}
