//! The other seat's policy, for an agent that is shown it.

use std::borrow::Cow;

use sparring_core::{AgentError, Seat};
use sparring_game::{Policy, Table};

use crate::saved::check_policy;

/// The latest policy that was shown. It has no probabilities before the first.
pub struct OpponentPolicy(Policy);

impl OpponentPolicy {
    /// For an opponent in that seat.
    pub fn new(seat: Seat) -> OpponentPolicy {
        OpponentPolicy(Policy { seat, probabilities: Vec::new() })
    }

    pub fn get(&self) -> Option<&Policy> {
        Some(&self.0).filter(|policy| !policy.probabilities.is_empty())
    }

    pub fn set(&mut self, probabilities: &[f64]) -> &Policy {
        probabilities.clone_into(&mut self.0.probabilities);
        &self.0
    }

    pub fn save(&self) -> Option<Cow<'_, [f64]>> {
        self.get().map(|policy| (&policy.probabilities).into())
    }

    pub fn restore(&mut self, saved: Option<Cow<[f64]>>, table: &Table) -> Result<(), AgentError> {
        if let Some(policy) = &saved {
            let action_counts = table.views(self.0.seat).masks().map(|legal| legal.count());
            check_policy("opponent's policy", policy, action_counts)?;
        }
        self.0.probabilities = saved.unwrap_or_default().into_owned();
        Ok(())
    }
}
