//! Sparse Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{TINY, Transitions};

/// The states in the order of their elimination.
pub(super) struct Factors(Vec<Pivot>);

/// A state, with its transitions from and to the states that were still there when it was eliminated.
struct Pivot {
    state: usize,
    departure: f64,
    sources: Vec<(usize, f64)>,
    /// Chances given that the state is left.
    targets: Vec<(usize, f64)>,
}

impl Factors {
    /// The most entries that elimination may add, at about 40 bytes each.
    const FILL: usize = 20_000_000;

    /// Eliminates the states with the fewest transitions first. Gives up after `budget` operations.
    pub fn within(rows: &Transitions, mut budget: usize) -> Option<Factors> {
        const ABSENT: usize = usize::MAX;
        // A move this much rarer than an exit is made too seldom to show in any total.
        const NEGLIGIBLE: f64 = 1e-18;
        let count = rows.len();
        let mut exits = rows.exits.clone();
        let mut targets: Vec<Vec<_>> = (0..count).map(|state| rows.row(state).collect()).collect();
        // May name states that are gone; `degrees` counts the others.
        let mut sources = vec![Vec::new(); count];
        for (state, row) in targets.iter().enumerate() {
            row.iter().for_each(|&(to, _)| sources[to].push(state));
        }
        let mut degrees: Vec<_> = sources.iter().map(Vec::len).collect();
        let mut queue: BinaryHeap<_> = (0..count)
            .map(|state| Reverse((degrees[state] * targets[state].len(), state)))
            .collect();
        let (mut pivots, mut room) = (Vec::with_capacity(count), Factors::FILL);
        let mut position = vec![ABSENT; count];
        while let Some(Reverse((queued, state))) = queue.pop() {
            let cost = degrees[state] * targets[state].len();
            if cost > queued {
                queue.push(Reverse((cost, state)));
                continue;
            }
            let mut onward = std::mem::take(&mut targets[state]);
            let departure = (exits[state] + onward.iter().map(|t| t.1).sum::<f64>()).max(TINY);
            for (to, chance) in &mut onward {
                *chance /= departure;
                degrees[*to] -= 1;
            }
            let mut inward = Vec::with_capacity(degrees[state]);
            for from in std::mem::take(&mut sources[state]) {
                let row = &mut targets[from];
                let Some(at) = row.iter().position(|&(to, _)| to == state) else { continue };
                let (_, through) = row.swap_remove(at);
                inward.push((from, through));
                budget = budget.checked_sub(row.len() + onward.len())?;
                exits[from] += through * (exits[state] / departure);
                row.iter().enumerate().for_each(|(at, &(to, _))| position[to] = at);
                for &(to, chance) in onward.iter().filter(|&&(to, _)| to != from) {
                    if position[to] != ABSENT {
                        row[position[to]].1 += through * chance;
                    } else if through * chance > NEGLIGIBLE * exits[from] {
                        room = room.checked_sub(1)?;
                        row.push((to, through * chance));
                        sources[to].push(from);
                        degrees[to] += 1;
                    }
                }
                row.iter().for_each(|&(to, _)| position[to] = ABSENT);
            }
            pivots.push(Pivot { state, departure, sources: inward, targets: onward });
        }
        Some(Factors(pivots))
    }

    /// The expected total reward from each state.
    pub fn totals(&self, rewards: &[f64]) -> Vec<f64> {
        let mut x = rewards.to_vec();
        for pivot in &self.0 {
            x[pivot.state] /= pivot.departure;
            pivot.sources.iter().for_each(|&(from, chance)| x[from] += chance * x[pivot.state]);
        }
        for pivot in self.0.iter().rev() {
            x[pivot.state] += weighted(&pivot.targets, &x);
        }
        x
    }

    /// The expected number of steps taken in each state.
    pub fn visits(&self, arrivals: &[f64]) -> Vec<f64> {
        let mut x = arrivals.to_vec();
        for pivot in &self.0 {
            pivot.targets.iter().for_each(|&(to, chance)| x[to] += chance * x[pivot.state]);
        }
        for pivot in self.0.iter().rev() {
            x[pivot.state] = (x[pivot.state] + weighted(&pivot.sources, &x)) / pivot.departure;
        }
        x
    }
}

fn weighted(weights: &[(usize, f64)], x: &[f64]) -> f64 {
    weights.iter().map(|&(state, weight)| weight * x[state]).sum()
}
