//! Sparse Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::Sum;

use super::TINY;
use crate::number::{BigFloat, Number};

/// A kind of number that a chain can be eliminated in.
pub(crate) trait Probability: Number + PartialOrd + Sum {
    /// A move this much rarer than an exit is made too seldom to show in any total.
    const NEGLIGIBLE: f64;

    /// A number near this positive one that is safe to divide by, even if this one underflowed.
    fn divisor(self) -> Self;
}

impl Probability for f64 {
    const NEGLIGIBLE: f64 = 1e-18;

    fn divisor(self) -> f64 {
        self.max(TINY)
    }
}

impl<const N: usize> Probability for BigFloat<N> {
    const NEGLIGIBLE: f64 = Self::EPSILON;

    fn divisor(self) -> Self {
        self
    }
}

/// The ways to leave one state.
pub(crate) struct Row<T> {
    pub exit: T,
    /// Distinct other states.
    pub targets: Vec<(usize, T)>,
}

impl<T: Number> Row<T> {
    /// Adds to the probability of a target, or of the exit.
    pub fn add(&mut self, target: Option<usize>, chance: T) {
        match (target, self.targets.iter_mut().find(|(to, _)| Some(*to) == target)) {
            (None, _) => self.exit = self.exit + chance,
            (_, Some((_, sum))) => *sum = *sum + chance,
            (Some(to), None) => self.targets.push((to, chance)),
        }
    }
}

/// The states in the order of their elimination.
pub(crate) struct Factors<T>(Vec<Pivot<T>>);

/// A state, with its transitions from and to the states that were eliminated after it.
pub(super) struct Pivot<T> {
    pub state: usize,
    departure: T,
    sources: Vec<(usize, T)>,
    /// This and the targets' probabilities are conditional on leaving the state.
    pub exit: T,
    pub targets: Vec<(usize, T)>,
}

/// An elimination in progress. It takes the states with the fewest transitions first.
pub(super) struct Elimination<T> {
    rows: Vec<Row<T>>,
    /// The states that lead to each state. Some may be eliminated; `degrees` counts the others.
    sources: Vec<Vec<usize>>,
    degrees: Vec<usize>,
    /// The remaining states, by an estimate of what eliminating them costs.
    queue: BinaryHeap<Reverse<(usize, usize)>>,
    pivots: Vec<Pivot<T>>,
    /// Each state's position among the targets of the present pivot, or `ABSENT`.
    position: Vec<u32>,
    operations: usize,
    /// The number of entries that have been added.
    fill: usize,
}

const ABSENT: u32 = u32::MAX;
/// The most entries that elimination may add, at 40 bytes or more each.
const FILL_LIMIT: usize = 20_000_000;

impl<T: Probability> Elimination<T> {
    /// Every state must lead to an exit.
    pub fn new(rows: Vec<Row<T>>) -> Self {
        let count = rows.len();
        let mut sources = vec![Vec::new(); count];
        for (state, row) in rows.iter().enumerate() {
            row.targets.iter().for_each(|&(to, _)| sources[to].push(state));
        }
        let degrees: Vec<_> = sources.iter().map(Vec::len).collect();
        let queue = (0..count)
            .map(|state| Reverse((degrees[state] * rows[state].targets.len(), state)))
            .collect();
        let (pivots, position) = (Vec::with_capacity(count), vec![ABSENT; count]);
        Elimination { rows, sources, degrees, queue, pivots, position, operations: 0, fill: 0 }
    }

    /// Continues until it is done, or has used more than `limit` operations since it began.
    pub fn resume(&mut self, limit: usize) -> Option<Factors<T>> {
        while self.operations <= limit && self.fill <= FILL_LIMIT {
            let Some(Reverse((queued, state))) = self.queue.pop() else {
                return Some(Factors(std::mem::take(&mut self.pivots)));
            };
            let cost = self.degrees[state] * self.rows[state].targets.len();
            if cost > queued {
                self.queue.push(Reverse((cost, state)));
            } else {
                self.eliminate(state);
            }
        }
        None
    }

    /// Redirects every transition into `state` to where play goes from there.
    fn eliminate(&mut self, state: usize) {
        let mut targets = std::mem::take(&mut self.rows[state].targets);
        let departure = (self.rows[state].exit + targets.iter().map(|t| t.1).sum()).divisor();
        let exit = self.rows[state].exit / departure;
        for (at, (to, chance)) in (0..).zip(&mut targets) {
            *chance = *chance / departure;
            self.degrees[*to] -= 1;
            self.position[*to] = at;
        }
        let mut sources = Vec::with_capacity(self.degrees[state]);
        // For each target, the last source that turned out to lead there already.
        let mut shared_with = vec![state; targets.len()];
        for from in std::mem::take(&mut self.sources[state]) {
            let row = &mut self.rows[from];
            let Some(at) = row.targets.iter().position(|&(to, _)| to == state) else { continue };
            let (_, through) = row.targets.swap_remove(at);
            sources.push((from, through));
            self.operations += row.targets.len() + targets.len();
            row.exit = row.exit + through * exit;
            for (to, sum) in &mut row.targets {
                let at = self.position[*to] as usize;
                if let Some(&(_, chance)) = targets.get(at) {
                    (*sum, shared_with[at]) = (*sum + through * chance, from);
                }
            }
            let negligible = T::from(T::NEGLIGIBLE) * row.exit;
            for (&(to, chance), &source) in targets.iter().zip(&shared_with) {
                if source != from && to != from && through * chance > negligible {
                    row.targets.push((to, through * chance));
                    self.sources[to].push(from);
                    self.degrees[to] += 1;
                    self.fill += 1;
                }
            }
        }
        targets.iter().for_each(|&(to, _)| self.position[to] = ABSENT);
        self.pivots.push(Pivot { state, departure, sources, exit, targets });
    }
}

impl<T: Probability> Factors<T> {
    /// Eliminates all states, taking the operations from `budget`. Gives up when none are left.
    pub fn within(rows: Vec<Row<T>>, budget: &mut usize) -> Option<Self> {
        let mut elimination = Elimination::new(rows);
        let factors = elimination.resume(*budget)?;
        *budget -= elimination.operations;
        Some(factors)
    }

    pub(super) fn pivots(&self) -> &[Pivot<T>] {
        &self.0
    }

    /// The expected reward from each state until play exits, or reaches a state eliminated later.
    pub(super) fn reduced_rewards(&self, rewards: &[T]) -> Vec<T> {
        let mut x = rewards.to_vec();
        for pivot in &self.0 {
            let reward = x[pivot.state] / pivot.departure;
            x[pivot.state] = reward;
            pivot.sources.iter().for_each(|&(from, chance)| x[from] = x[from] + chance * reward);
        }
        x
    }

    /// The expected total reward from each state.
    pub fn totals(&self, rewards: &[T]) -> Vec<T> {
        let mut x = self.reduced_rewards(rewards);
        for pivot in self.0.iter().rev() {
            x[pivot.state] = x[pivot.state] + weighted(&pivot.targets, &x);
        }
        x
    }

    /// The expected number of steps taken in each state.
    pub fn visits(&self, arrivals: &[T]) -> Vec<T> {
        let mut x = arrivals.to_vec();
        for pivot in &self.0 {
            pivot.targets.iter().for_each(|&(to, chance)| x[to] = x[to] + chance * x[pivot.state]);
        }
        for pivot in self.0.iter().rev() {
            x[pivot.state] = (x[pivot.state] + weighted(&pivot.sources, &x)) / pivot.departure;
        }
        x
    }
}

fn weighted<T: Probability>(weights: &[(usize, T)], x: &[T]) -> T {
    weights.iter().map(|&(state, weight)| weight * x[state]).sum()
}
