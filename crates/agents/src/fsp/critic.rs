//! The critics of a table, which estimate the marginalized Q from sampled transitions.

mod blind;
mod sighted;
#[cfg(test)]
mod tests;

use sparring_core::AgentError;

pub use blind::BlindCritic;
pub use sighted::SightedCritic;

use super::counts::Counts;
use super::rewards::RewardStats;
use crate::saved;
use crate::transitions::Transitions;
use crate::views::{END, KnownViews};

pub trait Critic: Send {
    fn observe(
        &mut self,
        views: &KnownViews,
        transitions: Transitions,
        values: &Values,
    ) -> Result<(), AgentError>;

    /// Writes the marginalized Q of the row's slots, against the opponent's play since the row's
    /// last estimate. The row has had at least one transition since then. In the row's `policy`,
    /// only a barred action has the probability 0.
    fn estimate(
        &mut self,
        views: &KnownViews,
        row: usize,
        values: &Values,
        policy: &[f64],
        q: &mut [f64],
    ) -> SampleStats;

    /// Begins to load what the next estimates will read. Their rows are `coming`, in this order.
    fn prefetch(&self, _views: &KnownViews, _coming: &[usize]) {}

    /// The fewest samples that the row should wait for, so that the work per step stays bounded.
    fn least_wait(&self, _row: usize) -> u32 {
        0
    }

    /// The model of the game that it keeps, if it keeps one.
    fn counts(&mut self) -> Option<&mut Counts> {
        None
    }

    fn save(&self) -> saved::Critic<'_>;

    fn restore(&mut self, saved: saved::Critic, views: &KnownViews) -> Result<(), AgentError>;
}

/// The samples behind an estimate.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleStats {
    pub samples: f64,
    /// The mean square of `r + γ·V(s') − V(s)`, under the player's policy.
    pub noise: f64,
}

/// The value of every row, which a critic bootstraps from.
#[derive(Default)]
pub struct Values {
    /// By row; NaN until its first update.
    learned: Vec<f64>,
    prior: f64,
    discount: f64,
    smallest_reward: f64,
}

impl Values {
    /// Makes room for new rows, and brings the value of rows without an update up to date.
    pub fn refresh(&mut self, views: &KnownViews, rewards: &RewardStats) {
        self.learned.resize(views.row_count(), f64::NAN);
        self.learned[END] = 0.0;
        (self.prior, self.discount) = (rewards.prior_value(), rewards.discount);
        self.smallest_reward = rewards.smallest();
    }

    pub fn set(&mut self, row: usize, value: f64) {
        self.learned[row] = value;
    }

    /// The value from the row's latest update.
    #[inline]
    pub fn learned(&self, row: usize) -> Option<f64> {
        Some(self.learned[row]).filter(|value| !value.is_nan())
    }

    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        self.learned(row).unwrap_or(self.prior)
    }

    /// `γ·V(next)`
    #[inline]
    fn discounted(&self, next: usize) -> f64 {
        self.discount * self.get(next)
    }
}
