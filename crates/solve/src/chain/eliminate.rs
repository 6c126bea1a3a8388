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

impl<T: Probability> Factors<T> {
    /// The most entries that elimination may add, at 40 bytes or more each.
    const FILL: usize = 20_000_000;

    /// Eliminates the states with the fewest transitions first. Every state must lead to an exit.
    /// Operations are taken from `budget`, and it gives up when none are left.
    pub fn within(rows: Vec<Row<T>>, budget: &mut usize) -> Option<Self> {
        const ABSENT: usize = usize::MAX;
        let count = rows.len();
        let (mut exits, mut targets): (Vec<_>, Vec<_>) =
            rows.into_iter().map(|row| (row.exit, row.targets)).unzip();
        // May name states that are gone; `degrees` counts the others.
        let mut sources = vec![Vec::new(); count];
        for (state, row) in targets.iter().enumerate() {
            row.iter().for_each(|&(to, _)| sources[to].push(state));
        }
        let mut degrees: Vec<_> = sources.iter().map(Vec::len).collect();
        let mut queue: BinaryHeap<_> = (0..count)
            .map(|state| Reverse((degrees[state] * targets[state].len(), state)))
            .collect();
        let (mut pivots, mut room) = (Vec::with_capacity(count), Self::FILL);
        let mut position = vec![ABSENT; count];
        while let Some(Reverse((queued, state))) = queue.pop() {
            let cost = degrees[state] * targets[state].len();
            if cost > queued {
                queue.push(Reverse((cost, state)));
                continue;
            }
            let mut onward = std::mem::take(&mut targets[state]);
            let departure = (exits[state] + onward.iter().map(|t| t.1).sum()).divisor();
            let exit = exits[state] / departure;
            for (to, chance) in &mut onward {
                *chance = *chance / departure;
                degrees[*to] -= 1;
            }
            let mut inward = Vec::with_capacity(degrees[state]);
            for from in std::mem::take(&mut sources[state]) {
                let row = &mut targets[from];
                let Some(at) = row.iter().position(|&(to, _)| to == state) else { continue };
                let (_, through) = row.swap_remove(at);
                inward.push((from, through));
                *budget = budget.checked_sub(row.len() + onward.len())?;
                exits[from] = exits[from] + through * exit;
                row.iter().enumerate().for_each(|(at, &(to, _))| position[to] = at);
                for &(to, chance) in onward.iter().filter(|&&(to, _)| to != from) {
                    if position[to] != ABSENT {
                        row[position[to]].1 = row[position[to]].1 + through * chance;
                    } else if through * chance > T::from(T::NEGLIGIBLE) * exits[from] {
                        room = room.checked_sub(1)?;
                        row.push((to, through * chance));
                        sources[to].push(from);
                        degrees[to] += 1;
                    }
                }
                row.iter().for_each(|&(to, _)| position[to] = ABSENT);
            }
            pivots.push(Pivot { state, departure, sources: inward, exit, targets: onward });
        }
        Some(Factors(pivots))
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
