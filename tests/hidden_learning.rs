//! The built-in learners in games with hidden information.

use serde_json::json;

use crate::harness::{Sandbox, number};

#[test]
fn kuhn_poker_is_learned_with_no_setting() {
    let summary = Sandbox::new().json("run kuhn-poker --steps 5M");
    assert!(number(&summary, "nash_conv") < 0.02, "{summary}");
    assert!((number(&summary, "value") + 1.0 / 18.0).abs() < 0.005, "{summary}");
}

#[test]
fn a_choice_that_is_followed_by_endless_play_is_learned() {
    // Seat 1 chooses once between rewards of 1 and 0 in every later step. The first is worth 9.
    let state = |actions: &[&str], reward: u8, next: &[&str], view: &str| {
        json!({
            "actions": [actions, ["wait"]],
            "reward": vec![[reward]; actions.len()],
            "next": Vec::from_iter(next.iter().map(|state| [state])),
            "views": [view, "nothing"],
        })
    };
    let states = json!({
        "start": state(&["good", "bad"], 0, &["rich", "poor"], "start"),
        "rich": state(&["wait"], 1, &["rich"], "later"),
        "poor": state(&["wait"], 0, &["poor"], "later"),
    });
    let sandbox = Sandbox::new();
    let game = json!({"version": 2, "discount": 0.9, "start": "start", "states": states});
    sandbox.write("game.json", game.to_string());
    assert!(number(&sandbox.json("run game.json --steps 10M"), "value") > 8.8);
}

#[test]
fn a_run_that_is_resumed_amid_its_episodes_equals_an_unbroken_one() {
    const RUN: &str = "run leduc-poker --lanes 500 --p2 q-learning";
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{RUN} --steps 50k --out broken"));
    sandbox.json("resume broken --steps 120k");
    sandbox.json(&format!("{RUN} --steps 120k --in-process --out whole"));
    assert!(sandbox.policies("broken") == sandbox.policies("whole"));
}

#[test]
fn a_network_plays_too() {
    let summary = Sandbox::new().json("run kuhn-poker --p1 fsp:model=mlp,width=8 --steps 20k");
    assert!(number(&summary, "nash_conv").is_finite());
}

#[test]
fn an_agent_that_needs_the_state_is_refused() {
    for agent in ["minimax-q", "fsp:critic=exact", "fsp:schedule=theorem"] {
        let ended = Sandbox::new().run(&format!("run kuhn-poker --p1 {agent}"));
        ended.failed(2, &[agent, "hidden information"]);
    }
}
