use proptest::prelude::*;
use proptest::sample::select;
use sparring_core::Rng;
use sparring_solve::matrix::{self, Solution};

use crate::{assert_near, seeded};

/// Solves the game, and checks by the minimax inequalities that the answer is right.
#[track_caller]
fn certified(payoffs: &[f64], columns: usize, tolerance: f64) -> f64 {
    let Solution { value, strategies: [x, y] } = matrix::solve(payoffs, columns);
    for strategy in [&x, &y] {
        assert!(strategy.iter().all(|&p| p >= 0.0));
        assert_near(strategy.iter().sum(), 1.0, 1e-14);
    }
    let row = |i: usize| (0..columns).map(|j| payoffs[i * columns + j] * y[j]).sum::<f64>();
    let column = |j: usize| (0..x.len()).map(|i| payoffs[i * columns + j] * x[i]).sum::<f64>();
    assert_near((0..x.len()).map(row).fold(f64::MIN, f64::max), value, tolerance);
    assert_near((0..columns).map(column).fold(f64::MAX, f64::min), value, tolerance);
    value
}

#[test]
fn degenerate_matrices_have_their_known_values() {
    assert_eq!(certified(&[0.0], 1, 0.0), 0.0);
    let saddle = [[-1, -1, -1], [0, 0, 0], [-1, -1, -10_000]].map(|row| row.map(f64::from));
    assert_eq!(certified(saddle.as_flattened(), 3, 0.0), 0.0);
    let skew = [[0, 1, 0, -1], [-1, 0, 1, 1], [0, -1, 0, 1], [1, -1, -1, 0]];
    assert_near(certified(skew.map(|row| row.map(f64::from)).as_flattened(), 4, 1e-14), 0.0, 1e-14);
    let near_tie = [
        [-100., 0., 0., -100.],
        [0., 0., 0., -100.],
        [-100., 0., 0., 0.],
        [0., 0., 0., -33.3333333],
    ];
    assert_near(certified(near_tie.as_flattened(), 4, 1e-11), -24.99999998, 1e-8);
}

#[test]
fn payoffs_may_span_all_floats() {
    assert_near(certified(&[1e308, -1e308, -1e308, 1e308], 2, 1e294), 0.0, 1e294);
}

#[test]
fn large_matrices_are_solved_even_when_nearly_singular() {
    // Only the larger one is pivoted in batches.
    [120, 330].into_iter().for_each(solve_nearly_singular_matrices);
}

#[test]
fn large_matrices_of_any_shape_are_solved_with_and_without_ties() {
    let mut rng = Rng::new(2);
    for (rows, columns) in [(128, 1001), (1003, 135), (407, 399)] {
        let kinds: [fn(&mut Rng) -> f64; 3] =
            [Rng::unit, |rng| rng.below(3) as f64, |rng| f64::from(rng.chance(0.05))];
        for payoff in kinds {
            let payoffs = Vec::from_iter((0..rows * columns).map(|_| payoff(&mut rng)));
            certified(&payoffs, columns, 1e-12);
        }
    }
}

fn solve_nearly_singular_matrices(size: usize) {
    let mut rng = Rng::new(1);
    let mut noise = |_, _| rng.unit();
    let games: [&mut dyn FnMut(f64, f64) -> f64; 5] = [
        &mut noise,
        &mut |i, j| f64::from(i == j),
        &mut |i, j| ((i - j) / 120.0).powi(2),
        &mut |i, j| (-((i - j) / 12.0).powi(2)).exp(),
        &mut |i, j| 1.0 / (1.0 + ((i - j) / 30.0).powi(2)),
    ];
    for payoff in games {
        let payoffs: Vec<_> =
            (0..size * size).map(|k| payoff((k / size) as f64, (k % size) as f64)).collect();
        certified(&payoffs, size, 1e-11);
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn matrices_with_ties_and_near_ties_are_solved(
        seed: u64,
        rows in 1..14usize,
        columns in 1..14usize,
        levels in 2..5usize,
        blur in select(&[0.0, 0.0, 1e-16, 1e-14, 1e-12, 1e-10, 1e-8, 1e-5]),
        scale in select(&[1e-9, 1.0, 1e9]),
    ) {
        let mut rng = Rng::new(seed);
        let payoff = |_| scale * (rng.below(levels) as f64 + blur * rng.below(3) as f64);
        certified(&(0..rows * columns).map(payoff).collect::<Vec<_>>(), columns, 5e-13 * scale);
    }
}
