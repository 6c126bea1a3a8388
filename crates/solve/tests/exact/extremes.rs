//! Games whose numbers leave the range of floats, or whose play lasts longer than floats can count.

use sparring_core::Rng;
use sparring_game::Table;
use sparring_solve::{Equilibrium, best_response, equilibrium, evaluate, matrix};

use crate::toy::*;
use crate::{assert_near, uniform};

#[track_caller]
fn solved(table: &Table) -> Equilibrium {
    let found = equilibrium(table).unwrap();
    for (policy, state) in
        found.policies.iter().flat_map(|p| (0..table.states()).map(move |s| (p, s)))
    {
        assert_near(policy.at(table, state).iter().sum(), 1.0, 1e-12);
    }
    found
}

#[test]
fn the_least_float_is_a_payoff_like_any_other() {
    let least = 5e-324;
    for strategy in matrix::solve(&[least, 0.0, 0.0, least], 2).strategies {
        assert_near(strategy[0], 0.5, 1e-15);
    }
    let toy = Toy(vec![vec![vec![end(3.0 * least), end(0.0)], vec![end(0.0), end(least)]]]);
    for policy in solved(&toy.table(1.0)).policies {
        assert_near(policy.probabilities[0], 0.25, 1e-15);
    }
}

#[test]
fn scaling_the_rewards_scales_the_answers() {
    for (seed, discount) in (0..30).zip([0.5, 0.9999, 1.0].into_iter().cycle()) {
        let toy = Toy::random(&mut Rng::new(seed), 5, false);
        let answers = |scale: f64| {
            let table = toy.clone().map_rewards(|reward| reward * scale).table(discount);
            [solved(&table).value, evaluate(&table, uniform(&table).each_ref()).nash_conv]
        };
        let plain = answers(1.0);
        for scale in [1e-320, 1e-305, 1e-149, 1e99] {
            for (found, plain) in answers(scale).into_iter().zip(plain) {
                assert_near(found, plain * scale, 1e-7 * scale + 2e-323);
            }
        }
    }
}

#[test]
fn long_symmetric_walks_are_worth_nothing() {
    for (length, discount) in [(1000, 0.3), (5000, 0.9), (3000, 0.9999), (2000, 1.0)] {
        for may_stay in [false, true] {
            assert_near(solved(&Toy::walk(length, may_stay).table(discount)).value, 0.0, 1e-9);
        }
    }
}

#[test]
fn a_lucky_streak_of_any_length_is_worth_waiting_for() {
    // Seat 1 may settle for 0.5 at any time. Or it tosses a coin: heads climbs, tails starts over.
    for height in [100, 1500] {
        let rung = |s: usize| vec![vec![end(0.5)], vec![(0.0, vec![(0, 0.5), (s + 1, 0.5)])]];
        let toy = Toy((0..height).map(rung).chain([vec![vec![end(1.0)]]]).collect());
        assert_near(solved(&toy.table(1.0)).value, 1.0, 1e-12);
    }
}

/// A line with `2 * half + 1` places and ends that pay ±1. Off the middle, each of seat 1's actions
/// moves the token inward with one of the probabilities `inward`, and otherwise outward.
fn trap(half: usize, inward: &[f64]) -> Table {
    // Odd states lie above the middle, and even ones below.
    let place = |s: usize| {
        let step = |&p: &f64| {
            let (sign, outer) = ([-1.0, 1.0][s % 2], if s + 2 > 2 * half { END } else { s + 2 });
            let reward = if outer == END { sign * (1.0 - p) } else { 0.0 };
            vec![(reward, vec![(s.saturating_sub(2), p), (outer, 1.0 - p)])]
        };
        inward.iter().map(step).collect()
    };
    let middle = vec![vec![(0.0, vec![(1, 0.75), (2, 0.25)])]];
    Toy([middle].into_iter().chain((1..=2 * half).map(place)).collect()).table(1.0)
}

#[test]
fn a_walk_that_drifts_away_from_both_ends_still_reaches_one() {
    // An escape is as likely on either side, so the ends are reached as 3 to 1, like the sides.
    for half in [30, 2000] {
        let table = trap(half, &[0.75]);
        let found = evaluate(&table, uniform(&table).each_ref());
        assert_near(found.value, 0.5, 1e-10);
        // The middle has a third of the steps, by detailed balance.
        assert_near(found.occupancy[0], 1.0 / 3.0, 1e-8);
    }
}

#[test]
fn a_best_response_steers_a_walk_that_hardly_ever_ends() {
    // Seat 1 can make an escape above exponentially likelier than one below.
    let table = trap(2000, &[0.75, 0.625, 0.875]);
    assert_near(best_response(&table, &uniform(&table)[1]).value, 1.0, 1e-10);
    assert_near(solved(&table).value, 1.0, 1e-10);
}
