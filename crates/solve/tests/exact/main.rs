//! The solver's answers, held against mathematics, OpenSpiel and brute force.

mod equilibria;
mod extremes;
mod hidden;
mod hidden_toy;
mod hindsight;
mod matrices;
mod responses;
mod toy;

use std::sync::Arc;

use sparring_game::{Game, Policy, Seat, Table};

fn load(spec: &str, discount: Option<f64>) -> Arc<Table> {
    Game::load(spec, discount).unwrap().table().unwrap().clone()
}

fn uniform(table: &Table) -> [Policy; 2] {
    Seat::BOTH.map(|seat| Policy::uniform(table, seat))
}

/// The two policies in the order of their seats.
fn seated<'a>(a: &'a Policy, b: &'a Policy) -> [&'a Policy; 2] {
    [[a, b], [b, a]][a.seat]
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

/// Property tests that try the same cases every time.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
