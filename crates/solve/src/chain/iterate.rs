//! Gauss–Seidel iteration in a strongly connected chain, with bounds on the remaining error.

use super::{TINY, Transitions};
use crate::{dot, extremes};

/// Sums the rewards of a chain, sweep by sweep.
///
/// Each sweep adds some reward to a state's total, and accounts for some of its chance to exit.
/// Every later sweep averages those increments, so reward per exit stays between its present
/// extremes, and that brackets the rest of the sum. The bracket closes as fast as the chain mixes,
/// even if it hardly ever exits. (Compare Quatmann and Katoen, *Sound Value Iteration*, 2018.)
pub(super) struct Totals<'a> {
    rows: &'a Transitions,
    /// The rewards, until the first sweep has taken them in.
    rewards: Option<&'a [f64]>,
    tolerance: f64,
    inverse_departures: Vec<f64>,
    /// The last increments of reward and of exit, and the chance not yet accounted for before them.
    last: Vec<[f64; 3]>,
    totals: Vec<f64>,
}

impl<'a> Totals<'a> {
    pub fn new(rows: &'a Transitions, rewards: &'a [f64], tolerance: f64) -> Totals<'a> {
        Totals {
            rows,
            rewards: Some(rewards),
            tolerance,
            inverse_departures: inverse_departures(rows),
            last: vec![[0.0, 0.0, 1.0]; rows.len()],
            totals: vec![0.0; rows.len()],
        }
    }

    /// Returns the totals once they are within the tolerance.
    pub fn sweep(&mut self) -> Option<Vec<f64>> {
        let first = self.rewards.take();
        let (mut low, mut high, mut open, mut size) = (f64::MAX, f64::MIN, 0.0f64, 0.0f64);
        for state in 0..self.rows.len() {
            let mut sums = first.map_or([0.0; 3], |r| [r[state], self.rows.exits[state], 0.0]);
            for (to, chance) in self.rows.row(state) {
                let last = self.last[to];
                sums = std::array::from_fn(|i| sums[i] + chance * last[i]);
            }
            let [reward, exit, rest] = sums.map(|sum| sum * self.inverse_departures[state]);
            self.last[state] = [reward, exit, rest];
            self.totals[state] += reward;
            // `min` and `max` pass over the NaN of 0/0, where any ratio fits.
            (low, high) = (low.min(reward / exit), high.max(reward / exit));
            (open, size) = (open.max(rest), size.max(self.totals[state].abs()));
        }
        let middle = low.midpoint(high);
        let rounding = 16.0 * f64::EPSILON * (size + open * middle.abs());
        let error = if open == 0.0 { 0.0 } else { open * (high - low) / 2.0 };
        (error.is_finite() && error <= self.tolerance.max(rounding)).then(|| {
            let rest =
                self.last.iter().map(|last| if open == 0.0 { 0.0 } else { middle * last[2] });
            self.totals.iter().zip(rest).map(|(total, rest)| total + rest).collect()
        })
    }
}

/// Pushes probability through a chain, and counts the steps that it takes.
pub(super) struct Visits<'a> {
    rows: &'a Transitions,
    inverse_departures: Vec<f64>,
    waiting: Vec<f64>,
    last: Vec<f64>,
    visits: Vec<f64>,
}

impl<'a> Visits<'a> {
    pub fn new(rows: &'a Transitions, arrivals: &[f64]) -> Visits<'a> {
        Visits {
            rows,
            inverse_departures: inverse_departures(rows),
            waiting: arrivals.to_vec(),
            last: vec![0.0; rows.len()],
            visits: vec![0.0; rows.len()],
        }
    }

    /// Returns the visits once the rest is negligible, or shrinks at one rate in every state.
    pub fn sweep(&mut self) -> Option<Vec<f64>> {
        let (low, high) = extremes((0..self.rows.len()).rev().map(|state| {
            let steps = std::mem::take(&mut self.waiting[state]) * self.inverse_departures[state];
            self.rows.row(state).for_each(|(to, chance)| self.waiting[to] += steps * chance);
            self.visits[state] += steps;
            steps / std::mem::replace(&mut self.last[state], steps)
        }));
        let sum = |numbers: &[f64]| numbers.iter().sum::<f64>();
        // All waiting probability must exit in the end. Extrapolate the last sweep until it has.
        let to_come = sum(&self.waiting) / dot(&self.last, &self.rows.exits).max(TINY);
        let error = sum(&self.last) * (high / (1.0 - high) - low / (1.0 - low));
        let total = sum(&self.visits) + to_come * sum(&self.last);
        let converged = high < 1.0 && error <= 1e-10 * total || (high - low).abs() <= 1e-14;
        converged
            .then(|| self.visits.iter().zip(&self.last).map(|(v, l)| v + to_come * l).collect())
    }
}

fn inverse_departures(rows: &Transitions) -> Vec<f64> {
    (0..rows.len()).map(|state| rows.departure(state).max(TINY).recip()).collect()
}
