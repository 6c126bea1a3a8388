//! `critic=exact`: the true marginalized Q of the two policies that were last played.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use sparring_game::{Observations, Policy, Seat, Table};
use sparring_learn::fsp::Rule;
use sparring_learn::fsp::critic::{Critic, Values};
use sparring_learn::{AgentError, Rows, Steps};
use sparring_solve::{marginal_q, own_values};

use crate::Window;

/// It lists the table's states for the learner, whose slots are therefore the table's.
pub(crate) struct ExactCritic {
    table: Arc<Table>,
    seat: Seat,
    window: Window,
    /// By slot, for the current round only.
    q: Vec<f64>,
}

impl ExactCritic {
    pub fn new(table: Arc<Table>, seat: Seat, window: Window) -> ExactCritic {
        ExactCritic { table, seat, window, q: Vec::new() }
    }
}

impl Critic for ExactCritic {
    fn states(&self) -> Option<&Observations> {
        Some(self.table.masks(self.seat))
    }

    fn evaluate(&mut self, policy: &[f64], rule: &Rule) -> bool {
        // Before the first round, nothing has been played.
        let Some(opponent) = self.window.opponent() else { return false };
        let own = Policy { seat: self.seat, probabilities: policy.to_vec() };
        let values = own_values(&self.table, &own, &opponent, |policy| rule.bonus(policy));
        self.q = marginal_q(&self.table, &opponent, &values);
        true
    }

    fn observe(&mut self, _: Steps, _: &Values) -> Result<(), AgentError> {
        Ok(())
    }

    fn estimate(&mut self, rows: &Rows, row: usize, _: &Values, q: &mut [f64]) {
        q.copy_from_slice(&self.q[rows.slots(row)]);
    }

    /// The next round is to answer the policy in the window, which a resumed match does not show.
    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(&self.window.opponent())?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        if let Some(opponent) = postcard::from_bytes(saved)? {
            self.window.show(opponent);
        }
        Ok(())
    }
}
