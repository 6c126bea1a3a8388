use proptest::prelude::*;
use proptest::sample::select;
use sparring_core::Rng;
use sparring_game::{Seat, Table};
use sparring_solve::{Caveat, Equilibrium, equilibrium, solve, state_values};

use crate::toy::*;
use crate::{assert_near, load, seeded};

#[test]
fn the_built_in_games_have_their_known_values() {
    for (spec, discount, value) in [
        ("markov-soccer", Some(0.99), 0.0),
        ("oshi-zumo:coins=10,size=2,min-bid=1", None, 0.0),
        ("oshi-zumo:coins=20,size=3,min-bid=1", None, 0.0),
        ("tic-tac-toe", None, 0.0),
        ("blotto:coins=10,fields=3", None, 0.0),
        ("biased-rps", None, 0.0),
        ("big-match", None, 5.0),
        ("big-match", Some(0.9999), 5000.0),
    ] {
        assert_near(equilibrium(&load(spec, discount)).unwrap().value, value, 1e-8);
    }
}

#[test]
fn each_start_of_soccer_favors_one_seat() {
    let table = load("markov-soccer", None);
    let solved = equilibrium(&table).unwrap();
    let values = state_values(&table, solved.policies.each_ref(), |_| 0.0);
    assert_near(solved.value, 0.0, 1e-9);
    for &(state, _) in table.start() {
        assert_near(values[state].abs(), 0.21848445, 1e-8);
    }
}

/// Turning the pitch round swaps the seats, so the two starts are worth opposite amounts.
#[test]
fn a_large_pitch_is_solved_to_its_symmetric_value() {
    for discount in [0.9, 0.99] {
        let solved = equilibrium(&load("markov-soccer:rows=6,cols=9", Some(discount))).unwrap();
        assert_near(solved.value, 0.0, 1e-9);
        assert_near(solved.nash_conv, 0.0, 1e-9);
    }
}

/// The first player's chance to win Pig, by Neller and Presser's (2004) equations.
fn pig_by_iteration(target: usize) -> f64 {
    let mut wins = vec![vec![vec![0.5; target]; target]; target];
    for _ in 0..200 {
        for (own, other) in (0..target * target).rev().map(|k| (k / target, k % target)) {
            for turn in (0..target - own).rev() {
                let with = |turn| if own + turn >= target { 1.0 } else { wins[own][other][turn] };
                let roll = (1.0 - wins[other][own][0]
                    + (2..=6).map(|face| with(turn + face)).sum::<f64>())
                    / 6.0;
                wins[own][other][turn] = roll.max(1.0 - wins[other][own + turn][0]);
            }
        }
    }
    wins[0][0][0]
}

#[test]
fn pig_is_won_as_often_as_its_equations_say() {
    let value = equilibrium(&load("pig:target=25", None)).unwrap().value;
    assert_near((1.0 + value) / 2.0, pig_by_iteration(25), 1e-9);
}

#[test]
fn the_number_of_cores_does_not_change_the_answer() {
    for spec in ["random:states=600,actions=3", "pig:target=15"] {
        let table = load(spec, None);
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| equilibrium(&table).unwrap())
        });
        assert_eq!(one, three);
    }
}

#[test]
fn a_game_with_no_optimal_policy_is_approached() {
    // Everett's game is worth 1. Seat 1 comes near that by playing its second row ever more
    // rarely, but never playing it is worth 0.
    let table = Toy(vec![vec![vec![go(0), end(1.0)], vec![end(1.0), end(-1.0)]]]).table(1.0);
    let solved = equilibrium(&table).unwrap();
    assert_near(solved.value, 1.0, 1e-8);
    assert_near(plain_nash_conv(&table, &solved), 0.0, 1e-8);
    let caveat = solve(&table).unwrap().caveat;
    assert!(matches!(caveat, Some(Caveat::NoExactEquilibriumLikely { .. })), "{caveat:?}");
}

#[test]
fn an_exact_equilibrium_has_no_caveat_even_if_it_has_rare_actions() {
    let lopsided = Toy(vec![vec![vec![end(1.0), end(0.0)], vec![end(0.0), end(1e-9)]]]);
    for toy in [lopsided, Toy::walk(20, true)] {
        assert_eq!(solve(&toy.table(1.0)).unwrap().caveat, None);
    }
}

#[test]
fn tiny_probabilities_are_found_where_they_are_needed() {
    let solved = equilibrium(&Toy::purgatory(4).table(1.0)).unwrap();
    assert_near(solved.value, 1.0, 1e-8);
}

#[test]
fn a_game_beyond_the_reach_of_floats_is_reported_with_its_true_gap() {
    let best = solve(&Toy::purgatory(9).table(1.0)).unwrap_err().best;
    assert_near(best.value, 1.0, best.nash_conv + 1e-9);
}

#[test]
fn undiscounted_games_full_of_free_loops_are_solved() {
    for seed in 0..40 {
        let table = Toy::loops(&mut Rng::new(seed), 30).table(1.0);
        assert!(solve(&table).unwrap().equilibrium.nash_conv <= 1e-6, "seed {seed}");
    }
}

#[test]
fn a_tie_in_a_slowly_left_loop_is_not_taken_for_a_gain() {
    // Among these games are replies where a step that is as good as another closes a free loop.
    for seed in [349, 836, 3076, 4500, 8502] {
        let table = Toy::random(&mut Rng::new(seed), 5, false).table(1.0);
        let best = equilibrium(&table).unwrap_or_else(|error| error.best);
        assert_near(best.nash_conv, plain_nash_conv(&table, &best), 1e-9);
    }
}

fn plain_nash_conv(table: &Table, solved: &Equilibrium) -> f64 {
    solved.policies.iter().map(|policy| plain_best_response(table, policy)).sum()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn undiscounted_turn_based_games_have_the_value_that_brute_force_finds(seed: u64) {
        let table = Toy::random(&mut Rng::new(seed), 6, true).table(1.0);
        let floors = pure_policies(&table, Seat::One).into_iter().map(|p| -plain_best_response(&table, &p));
        assert_near(equilibrium(&table).unwrap().value, floors.fold(f64::MIN, f64::max), 1e-9);
    }

    #[test]
    fn no_pure_policy_gains_on_a_discounted_equilibrium(
        seed: u64,
        discount in select(&[0.0, 0.5, 0.99, 0.9999]),
        scale in select(&[1e-9, 1.0, 1e9]),
    ) {
        let table = Toy::random(&mut Rng::new(seed), 5, false).map_rewards(|r| r * scale).table(discount);
        assert_near(plain_nash_conv(&table, &equilibrium(&table).unwrap()), 0.0, 1e-8 * scale);
    }

    #[test]
    fn the_nash_conv_of_an_undiscounted_answer_is_true_and_small(seed: u64) {
        let table = Toy::random(&mut Rng::new(seed), 5, false).table(1.0);
        let best = equilibrium(&table).unwrap_or_else(|error| error.best);
        assert_near(best.nash_conv, plain_nash_conv(&table, &best), 1e-9);
        prop_assert!(best.nash_conv < 1e-7, "{best:?}");
    }
}
