//! The critic of a player that sees the opponent's actions.

use serde::{Deserialize, Serialize};

use super::tallies::{Tallies, Tally, Transition};
use super::{Critic, Values};
use crate::{AgentError, Rows, Steps};

/// Learns what each joint action leads to, which never changes, from all its samples. Only the
/// opponent's frequencies come from the samples since the last estimate:
/// `Q(a) = Σ_b f(b)·q(a, b)`. A joint action that was never seen is taken to be as good as the best
/// known reply to `b`, and no worse than the state's value, which gets it tried.
#[derive(Default, Serialize, Deserialize)]
pub struct Sighted {
    /// By row.
    tallies: Vec<Tallies>,
    transitions: usize,
    #[serde(skip)]
    column: Vec<(usize, f64)>,
}

impl Sighted {
    /// The most distinct transitions that it counts.
    pub const LIMIT: usize = 100_000_000;
}

impl Critic for Sighted {
    fn observe(&mut self, steps: Steps, _values: &Values) -> Result<(), AgentError> {
        self.tallies.resize_with(steps.rows.count(), Tallies::default);
        for step in steps.iter() {
            let transition = Transition::new(step.opponent, step.slot, step.next);
            self.transitions += usize::from(self.tallies[step.row].add(transition, step.reward));
        }
        if self.transitions > Sighted::LIMIT {
            let limit = Sighted::LIMIT;
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {limit} transitions"
            )));
        }
        Ok(())
    }

    fn estimate(&mut self, rows: &Rows, row: usize, values: &Values, q: &mut [f64]) {
        let (first_slot, column) = (rows.slots(row).start, &mut self.column);
        let (mut samples, mut optimistic) = (0.0, 0.0);
        q.fill(0.0);
        let same_opponent =
            |x: &Tally, y: &Tally| x.transition.opponent() == y.transition.opponent();
        for tallies in self.tallies[row].sorted().chunk_by_mut(same_opponent) {
            let recent: f64 = tallies.iter_mut().map(Tally::take_recent).sum();
            if recent == 0.0 {
                continue;
            }
            column.clear();
            column.extend(joint_q(tallies, values));
            // Every action is credited with that optimistic value, and then corrected if it was tried.
            let best = column.iter().fold(values.get(row), |best, &(_, q)| best.max(q));
            column.iter().for_each(|&(slot, seen)| q[slot - first_slot] += recent * (seen - best));
            optimistic += recent * best;
            samples += recent;
        }
        q.iter_mut().for_each(|q| *q = (optimistic + *q) / samples);
    }

    fn least_wait(&self, row: usize) -> u32 {
        (self.tallies[row].count() / 16) as u32
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(self)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        *self = postcard::from_bytes(saved)?;
        self.tallies.iter_mut().for_each(Tallies::reindex);
        Ok(())
    }
}

/// For each slot that was tried against one action of the opponent, the mean of `r + γ·V(s')`.
fn joint_q(tallies: &[Tally], values: &Values) -> impl Iterator<Item = (usize, f64)> {
    tallies.chunk_by(|x, y| x.transition.slot() == y.transition.slot()).map(|cell| {
        let (mut sum, mut count) = (0.0, 0.0);
        for tally in cell {
            sum += tally.reward_sum + tally.count * values.discounted(tally.transition.next());
            count += tally.count;
        }
        (cell[0].transition.slot(), sum / count)
    })
}
