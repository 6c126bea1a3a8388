//! The equilibrium of a symmetric matrix game that has the most entropy.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{
    DefaultSettings, DefaultSolver, ExponentialConeT, IPSolver, NonnegativeConeT, ZeroConeT,
};

use crate::magnitude;

/// What a row may gain against the answer, as a share of the largest payoff. With none, the program
/// would have no interior.
const SLACK: f64 = 1e-9;
/// A smaller probability is what that slack and the method's rounding leave of 0.
const NEGLIGIBLE: f64 = 1e-5;

/// For an antisymmetric matrix with so many `rows`. Equal rows get equal shares, and together
/// what one of them would get alone, if it has only one equilibrium (Balduzzi et al., 2018).
///
/// It maximizes `Σt` subject to `Σp = 1`, `Ap ≤ 0` and `t ≤ −p·ln p`, which is an exponential cone.
pub fn max_entropy_equilibrium(payoffs: &[f64], rows: usize) -> Vec<f64> {
    let unit = magnitude(payoffs.iter().copied()).max(f64::MIN_POSITIVE);
    // The columns are `p`, then `t`. Each cone has three rows: `t`, `p` and 1.
    let (first_gain, first_cone) = (1, 1 + rows);
    let gains =
        payoffs.iter().enumerate().map(|(n, x)| (first_gain + n / rows, n % rows, x / unit));
    let others = (0..rows).flat_map(|n| {
        [(0, n, 1.0), (first_cone + 3 * n, rows + n, -1.0), (first_cone + 3 * n + 1, n, -1.0)]
    });
    let (i, j, entries) = gains.chain(others).collect();
    let constraints = CscMatrix::new_from_triplets(1 + 4 * rows, 2 * rows, i, j, entries);
    let limits = [vec![1.0], vec![SLACK; rows], [0.0, 0.0, 1.0].repeat(rows)].concat();
    let costs = [vec![0.0; rows], vec![-1.0; rows]].concat();
    let mut cones = vec![ZeroConeT(1), NonnegativeConeT(rows)];
    cones.resize(2 + rows, ExponentialConeT());

    let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
    let quadratic = CscMatrix::zeros((2 * rows, 2 * rows));
    let mut solver =
        DefaultSolver::new(&quadratic, &costs, &constraints, &limits, &cones, settings)
            .expect("the dimensions agree");
    solver.solve();
    let kept = solver.solution.x[..rows].iter().map(|&p| if p < NEGLIGIBLE { 0.0 } else { p });
    let total: f64 = kept.clone().sum();
    kept.map(|p| p / total).collect()
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;

    use super::*;
    use crate::dot;

    #[test]
    fn clones_share_their_weight_and_a_loser_has_none() {
        // Rock twice, paper, scissors, and a move that loses to all.
        let beats = |a: usize, b: usize| a != 3 && (b == 3 || a == (b + 1) % 3);
        let moves = [0, 0, 1, 2, 3];
        let payoffs = moves.map(|a| moves.map(|b| f64::from(beats(a, b)) - f64::from(beats(b, a))));
        let found = max_entropy_equilibrium(payoffs.as_flattened(), 5);
        let sixths = found.iter().zip([1.0, 1.0, 2.0, 2.0, 0.0]);
        assert!(sixths.into_iter().all(|(p, due)| (6.0 * p - due).abs() < 1e-3), "{found:?}");
    }

    #[test]
    fn no_row_gains_against_the_answer() {
        let mut rng = Rng::new(1);
        for rows in (2..40).chain([2; 20]) {
            // Payoffs of very different sizes, with ties.
            let mut payoffs = vec![0.0; rows * rows];
            for (a, b) in (0..rows).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let payoff = (rng.below(5) as f64 - 2.0) * 0.1f64.powi(rng.below(4) as i32);
                (payoffs[a * rows + b], payoffs[b * rows + a]) = (payoff, -payoff);
            }
            let found = max_entropy_equilibrium(&payoffs, rows);
            assert!(payoffs.chunks(rows).all(|row| dot(row, &found) < 1e-4), "{payoffs:?}");
        }
    }
}
