//! Matrix games. The row player receives the payoff, and the column player pays it.

mod simplex;

use crate::number::{BigFloat, DoubleDouble};
use crate::{dot, extremes, magnitude};
use simplex::Tableau;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Solution {
    pub value: f64,
    /// Optimal distributions over the rows and over the columns.
    pub strategies: [Vec<f64>; 2],
}

/// Solves a game whose finite `payoffs` are stored by rows.
pub fn solve(payoffs: &[f64], columns: usize) -> Solution {
    let mut solver = Solver::default();
    solver.solve(payoffs, columns);
    solver.solution
}

/// The value and both optimal strategies, in high precision.
pub(crate) fn solve_precisely<const N: usize>(
    payoffs: &[BigFloat<N>],
    columns: usize,
) -> (BigFloat<N>, [Vec<BigFloat<N>>; 2]) {
    let largest = BigFloat::magnitude(payoffs.iter().copied());
    let half = BigFloat::from(0.5);
    let shrink = if largest > BigFloat::ZERO { half / largest } else { half };
    let scaled = Vec::from_iter(payoffs.iter().map(|&payoff| half + payoff * shrink));
    let (mut tableau, mut strategies) =
        (Tableau::<BigFloat<N>>::default(), <[Vec<_>; 2]>::default());
    tableau.optimize(&scaled, columns, 0.0);
    tableau.strategies(|weight| weight, &mut strategies);
    let [rows, mix] = &strategies;
    let earned = |row: &[BigFloat<N>]| row.iter().zip(mix).map(|(&payoff, &q)| payoff * q).sum();
    (payoffs.chunks_exact(columns).zip(rows).map(|(row, &p)| p * earned(row)).sum(), strategies)
}

/// Solves one matrix after another in the same memory. No answer depends on the ones before.
#[derive(Clone, Debug, Default)]
pub struct Solver {
    solution: Solution,
    /// The payoffs, moved into `[0, 1]`.
    scaled: Vec<f64>,
    /// One number per column.
    scratch: Vec<f64>,
    tableau: Tableau<f64>,
}

impl Solver {
    /// What both players together may gain by leaving the answer, relative to the payoffs' range.
    const TOLERANCE: f64 = 1e-13;

    pub fn solve(&mut self, payoffs: &[f64], columns: usize) -> &Solution {
        assert!(!payoffs.is_empty() && payoffs.len().is_multiple_of(columns), "not a matrix");
        if !self.find_saddle_point(payoffs, columns) {
            self.mix(payoffs, columns);
        }
        &self.solution
    }

    fn find_saddle_point(&mut self, payoffs: &[f64], columns: usize) -> bool {
        let ceilings = &mut self.scratch;
        ceilings.clear();
        ceilings.resize(columns, f64::NEG_INFINITY);
        let (mut floor, mut row) = (f64::NEG_INFINITY, 0);
        for (i, payoffs) in payoffs.chunks_exact(columns).enumerate() {
            let mut least = f64::INFINITY;
            for (ceiling, &payoff) in ceilings.iter_mut().zip(payoffs) {
                (*ceiling, least) = (ceiling.max(payoff), least.min(payoff));
            }
            if least > floor {
                (floor, row) = (least, i);
            }
        }
        let Some(column) = ceilings.iter().position(|&ceiling| ceiling <= floor) else {
            return false;
        };
        self.solution.value = floor;
        let pure = [(row, payoffs.len() / columns), (column, columns)];
        for (strategy, (chosen, count)) in self.solution.strategies.iter_mut().zip(pure) {
            strategy.clear();
            strategy.extend((0..count).map(|action| f64::from(action == chosen)));
        }
        true
    }

    fn mix(&mut self, payoffs: &[f64], columns: usize) {
        // Halving keeps the range from overflowing, but would round the tiniest payoffs together.
        let shrink = if magnitude(payoffs.iter().copied()) > 1.0 { 0.5 } else { 1.0 };
        let (low, high) = extremes(payoffs.iter().map(|payoff| payoff * shrink));
        self.scaled.clear();
        self.scaled.extend(payoffs.iter().map(|payoff| (payoff * shrink - low) / (high - low)));
        // Rounding grows with the size of a matrix, and far more where it is nearly singular.
        let size = (payoffs.len() as f64 / 1e3).max(1.0);
        // Ties can stall a large tableau, but a perturbation misleads where payoffs differ by less than it.
        let perturbations: &[f64] = if size > 1.0 { &[1e-9, 1e-12, 0.0] } else { &[0.0] };
        let solved = perturbations.iter().any(|&perturbation| {
            self.tableau.solve(&self.scaled, columns, perturbation, &mut self.solution.strategies);
            let (floor, ceiling) = self.guarantees(columns);
            (ceiling - floor).abs() <= Solver::TOLERANCE * size
        });
        if !solved {
            let strategies = &mut self.solution.strategies;
            Tableau::<DoubleDouble>::default().solve(&self.scaled, columns, 1e-17, strategies);
        }
        let [rows, mix] = &self.solution.strategies;
        let played = payoffs.chunks_exact(columns).zip(rows).filter(|&(_, &p)| p > 0.0);
        self.solution.value = played.map(|(row, p)| p * dot(row, mix)).sum();
    }

    /// The least that the row strategy earns and the most that the column strategy pays, scaled.
    fn guarantees(&mut self, columns: usize) -> (f64, f64) {
        let [rows, mix] = &self.solution.strategies;
        self.scratch.fill(0.0);
        let (_, ceiling) = extremes(self.scaled.chunks_exact(columns).zip(rows).map(|(row, p)| {
            self.scratch.iter_mut().zip(row).for_each(|(sum, payoff)| *sum += p * payoff);
            dot(row, mix)
        }));
        (extremes(self.scratch.iter().copied()).0, ceiling)
    }
}
