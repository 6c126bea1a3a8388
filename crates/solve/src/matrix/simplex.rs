//! The simplex method for a matrix game, on a dense tableau.

mod batched;

use sparring_core::{Rng, progress};

use crate::number::{BigFloat, DoubleDouble, Number};

/// A kind of number that a tableau can hold, with the tolerances that suit it.
pub(super) trait Entry: Number {
    /// Anything smaller may be rounding.
    const NOISE: f64;
    /// The least weight that an action is given. Rounding noise must not become a probability,
    /// because an opponent could wait for it.
    const LEAST_WEIGHT: f64 = Self::NOISE;
    /// The least entry that may be divided by.
    const PIVOT: f64;
    /// How many pivots to allow per row and column.
    const PIVOTS_PER_LINE: usize;

    /// Pivots until no column improves the objective, at most `limit` times.
    fn optimize(tableau: &mut Tableau<Self>, limit: usize) {
        tableau.pivot_singly(limit);
    }
}

impl Entry for f64 {
    const NOISE: f64 = 1e-14;
    const PIVOT: f64 = 1e-10;
    const PIVOTS_PER_LINE: usize = 8;

    fn optimize(tableau: &mut Tableau<f64>, limit: usize) {
        match batched::pays(tableau.basic.len(), tableau.free.len()) {
            true => batched::optimize(tableau, limit),
            false => tableau.pivot_singly(limit),
        }
    }
}

impl Entry for DoubleDouble {
    const NOISE: f64 = 1e-24;
    // The payoffs are only floats.
    const LEAST_WEIGHT: f64 = f64::EPSILON;
    const PIVOT: f64 = 1e-19;
    const PIVOTS_PER_LINE: usize = 1000;
}

impl<const N: usize> Entry for BigFloat<N> {
    const NOISE: f64 = 1e9 * Self::EPSILON;
    const PIVOT: f64 = 1e17 * Self::EPSILON;
    const PIVOTS_PER_LINE: usize = 50;
}

/// Maximizes `Σy` subject to `(1 + payoffs)·y ≤ 1` and `y ≥ 0`. Normalized, `y` is the column
/// player's strategy, and the constraints' prices are the row player's.
#[derive(Clone, Debug, Default)]
pub(super) struct Tableau<T> {
    /// A row per constraint, then the objective. The last column holds the right-hand sides.
    entries: Vec<T>,
    width: usize,
    /// The variable of each row and of each column: `[0, i]` is the slack of the game's row `i`,
    /// and `[1, j]` the weight of its column `j`.
    basic: Vec<[usize; 2]>,
    free: Vec<[usize; 2]>,
    /// Each column's squared length.
    lengths: Vec<f64>,
    pivot_row: Vec<T>,
}

impl<T: Entry> Tableau<T> {
    /// Writes the best strategies that it finds for payoffs in `[0, 1]`. The caller checks them.
    /// Each constraint is moved at random by up to `perturbation`, which breaks ties.
    pub fn solve(
        &mut self,
        payoffs: &[f64],
        columns: usize,
        perturbation: f64,
        strategies: &mut [Vec<f64>; 2],
    ) {
        self.optimize(payoffs, columns, perturbation);
        if perturbation > f64::EPSILON {
            self.refine(payoffs, columns);
        }
        self.strategies(T::rounded, strategies);
    }

    /// Loads payoffs in `[0, 1]`, and pivots until no column improves the objective.
    pub fn optimize(&mut self, payoffs: &[impl Copy + Into<T>], columns: usize, perturbation: f64) {
        self.load(payoffs, columns, perturbation);
        T::optimize(self, T::PIVOTS_PER_LINE * (self.basic.len() + columns));
    }

    fn pivot_singly(&mut self, limit: usize) {
        for pivots in 1..=limit {
            if pivots.is_multiple_of(64) {
                progress::add(64, "pivots");
            }
            let Some(column) = self.entering() else { break };
            let Some(row) = self.leaving(column) else { break };
            self.pivot(row, column);
        }
    }

    /// Writes both players' strategies, with their weights converted by `convert`.
    pub fn strategies<U: Number>(&self, convert: impl Fn(T) -> U, strategies: &mut [Vec<U>; 2]) {
        let (rows, columns) = (self.basic.len(), self.free.len());
        for (strategy, count) in strategies.iter_mut().zip([rows, columns]) {
            strategy.clear();
            strategy.resize(count, U::default());
        }
        let entry = |row: usize, column: usize| self.entries[row * self.width + column];
        let prices = self.free.iter().enumerate().map(|(j, &name)| (0, name, entry(rows, j)));
        let weights = self.basic.iter().enumerate().map(|(i, &name)| (1, name, entry(i, columns)));
        for (player, [owner, action], weight) in prices.chain(weights) {
            if owner == player && weight.rounded() > T::LEAST_WEIGHT {
                strategies[player][action] = convert(weight);
            }
        }
        for strategy in strategies {
            let sum = strategy.iter().fold(U::default(), |sum, &weight| sum + weight);
            strategy.iter_mut().for_each(|weight| *weight = *weight / sum);
        }
    }

    /// Takes the perturbation, and the rounding of many pivots, out of the weights and prices. The tableau
    /// holds the inverse of the matrix of played rows and columns, which turns errors into steps.
    fn refine(&mut self, payoffs: &[f64], columns: usize) {
        let played = |names: &[[usize; 2]], player| -> Vec<_> {
            let named = names.iter().enumerate().filter(|(_, name)| name[0] == player);
            named.map(|(place, name)| (place, name[1])).collect()
        };
        let (prices, weights) = (played(&self.free, 0), played(&self.basic, 1));
        let (objective, width) = (self.basic.len(), self.width);
        let entry = |row, column| 1.0 + payoffs[row * columns + column];
        let paid =
            |row| weights.iter().map(|&(i, c)| entry(row, c) * self.at(i, columns)).sum::<f64>();
        let earned = |column| {
            prices.iter().map(|&(j, r)| entry(r, column) * self.at(objective, j)).sum::<f64>()
        };
        let row_errors: Vec<_> = prices.iter().map(|&(j, row)| (j, 1.0 - paid(row))).collect();
        let column_errors: Vec<_> = weights.iter().map(|&(i, c)| (i, 1.0 - earned(c))).collect();
        for &(i, column_error) in &column_errors {
            for &(j, row_error) in &row_errors {
                let inverse = self.at(i, j);
                for (at, error) in
                    [(i * width + columns, row_error), (objective * width + j, column_error)]
                {
                    self.entries[at] = self.entries[at] + (inverse * error).into();
                }
            }
        }
    }

    fn load(&mut self, payoffs: &[impl Copy + Into<T>], columns: usize, perturbation: f64) {
        let (one, mut rng) = (T::from(1.0), Rng::new(0));
        self.width = columns + 1;
        self.entries.clear();
        self.lengths.clear();
        self.lengths.resize(self.width, 1.0);
        for row in payoffs.chunks_exact(columns) {
            self.entries.extend(row.iter().map(|&payoff| one + payoff.into()));
            self.entries.push(one + (perturbation * rng.unit()).into());
            let entries = row.iter().map(|&payoff| 1.0 + payoff.into().rounded());
            self.lengths.iter_mut().zip(entries).for_each(|(sum, x)| *sum += x * x);
        }
        self.entries.extend((0..columns).map(|_| T::from(-1.0)).chain([T::default()]));
        self.basic.clear();
        self.basic.extend((0..payoffs.len() / columns).map(|i| [0, i]));
        self.free.clear();
        self.free.extend((0..columns).map(|j| [1, j]));
    }

    #[inline]
    fn at(&self, row: usize, column: usize) -> f64 {
        self.entries[row * self.width + column].rounded()
    }

    /// The steepest edge.
    fn entering(&self) -> Option<usize> {
        let costs = (0..self.free.len()).map(|j| (j, self.at(self.basic.len(), j)));
        let slopes =
            costs.filter(|&(_, c)| c < -T::NOISE).map(|(j, c)| (j, c * c / self.lengths[j]));
        slopes.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(j, _)| j)
    }

    /// Of the rows that bind first, give or take rounding, the one with the largest pivot
    /// (Harris, 1973).
    fn leaving(&self, column: usize) -> Option<usize> {
        let side = |i: usize| self.entries[i * self.width + self.free.len()];
        let entry = |i: usize| self.entries[i * self.width + column];
        let rows = (0..self.basic.len()).filter(|&i| self.at(i, column) > T::PIVOT);
        let limits = rows.clone().map(|i| (side(i) + T::NOISE.into()) / entry(i));
        let limit = limits.reduce(|a, b| if (b - a).rounded() < 0.0 { b } else { a })?;
        let binding = rows.filter(|&i| (side(i) / entry(i) - limit).rounded() <= 0.0);
        binding.max_by(|&a, &b| self.at(a, column).total_cmp(&self.at(b, column)))
    }

    /// Exchanges the two variables, and computes the row that replaces the pivot's.
    fn begin_pivot(&mut self, row: usize, column: usize) {
        let old = &mut self.entries[row * self.width..][..self.width];
        // A step back, from a side that rounding took below 0, could undo earlier steps.
        if old[self.free.len()].rounded() < 0.0 {
            old[self.free.len()] = T::default();
        }
        let inverse = T::from(1.0) / std::mem::replace(&mut old[column], T::from(1.0));
        self.pivot_row.clear();
        self.pivot_row.extend(old.iter().map(|&entry| entry * inverse));
        std::mem::swap(&mut self.basic[row], &mut self.free[column]);
    }

    fn pivot(&mut self, row: usize, column: usize) {
        self.begin_pivot(row, column);
        self.lengths.fill(1.0);
        for (i, entries) in self.entries.chunks_exact_mut(self.width).enumerate() {
            let mut factor = std::mem::take(&mut entries[column]);
            if i == row {
                entries.fill(T::default());
                factor = T::from(-1.0);
            }
            for ((entry, &pivot), length) in
                entries.iter_mut().zip(&self.pivot_row).zip(&mut self.lengths)
            {
                *entry = *entry - factor * pivot;
                *length += entry.rounded() * entry.rounded();
            }
        }
    }
}
