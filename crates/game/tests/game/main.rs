//! The built-in games, and the checker of games.

mod builtin;
mod checker;

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use sparring_game::{Game, Table};

fn table(spec: &str) -> Arc<Table> {
    Game::load(spec, None).unwrap().table().unwrap().clone()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "expected: {cause}\n     got: {message}");
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
