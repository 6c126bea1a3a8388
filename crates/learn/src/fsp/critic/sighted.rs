//! The critic of a player that sees the opponent's actions.

use serde::{Deserialize, Serialize};

use super::tallies::{Tallies, Tally, Transition};
use super::{Critic, Values};
use crate::{AgentError, Rows, Steps};

/// Learns what each joint action leads to, which never changes, from all its samples. Only the
/// opponent's frequencies come from the samples since the last estimate.
#[derive(Default, Serialize, Deserialize)]
pub struct Sighted {
    /// By row.
    tallies: Vec<Tallies>,
    transitions: usize,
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
        marginalize(self.tallies[row].sorted(), rows.slots(row).start, values.get(row), values, q);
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

/// `Q(a) = Σ_b f(b)·q(a, b)`, where `f` is the opponent's frequencies since the last call. A joint
/// action that was never seen is worth `prior`.
fn marginalize(
    tallies: &mut [Tally],
    first_slot: usize,
    prior: f64,
    values: &Values,
    q: &mut [f64],
) {
    q.fill(0.0);
    let mut samples = 0.0;
    for column in tallies.chunk_by_mut(|x, y| x.transition.opponent() == y.transition.opponent()) {
        let recent: f64 = column.iter().map(|tally| tally.count - tally.counted).sum();
        if recent == 0.0 {
            continue;
        }
        samples += recent;
        for cell in column.chunk_by_mut(|x, y| x.transition.slot() == y.transition.slot()) {
            let (mut sum, mut count) = (0.0, 0.0);
            for tally in cell.iter_mut() {
                sum += tally.reward_sum + tally.count * values.discounted(tally.transition.next());
                count += tally.count;
                tally.counted = tally.count;
            }
            q[cell[0].transition.slot() - first_slot] += recent * (sum / count - prior);
        }
    }
    q.iter_mut().for_each(|q| *q = prior + *q / samples);
}
