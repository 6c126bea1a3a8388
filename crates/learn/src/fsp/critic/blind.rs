//! The critic of a player that never sees the opponent's actions.

use serde::{Deserialize, Serialize};

use super::{Critic, Values};
use crate::{AgentError, Rows, Steps};

/// Averages `r + γ·V(s')` over each action's samples since the last estimate. The mean of all
/// the state's samples counts as one more, which calms the estimates of rare actions.
#[derive(Default, Serialize, Deserialize)]
pub struct Blind {
    /// By slot.
    returns: Vec<Returns>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Returns {
    sum: f64,
    count: f64,
}

impl Critic for Blind {
    fn observe(&mut self, steps: Steps, values: &Values) -> Result<(), AgentError> {
        self.returns.resize(steps.rows.slot_actions().len(), Returns::default());
        for step in steps.iter() {
            let returns = &mut self.returns[step.slot];
            returns.sum += step.reward + values.discounted(step.next);
            returns.count += 1.0;
        }
        Ok(())
    }

    fn estimate(&mut self, rows: &Rows, row: usize, _values: &Values, q: &mut [f64]) {
        let returns = &mut self.returns[rows.slots(row)];
        let (sum, count) =
            returns.iter().fold((0.0, 0.0), |all, r| (all.0 + r.sum, all.1 + r.count));
        for (q, returns) in q.iter_mut().zip(returns) {
            *q = (returns.sum + sum / count) / (returns.count + 1.0);
            *returns = Returns::default();
        }
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(self)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        *self = postcard::from_bytes(saved)?;
        Ok(())
    }
}
