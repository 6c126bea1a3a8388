//! Estimates of the marginalized Q: the value of one's own action, with the opponent's averaged out.

mod blind;
mod cell_index;
mod probed;
mod sighted;

use serde::{Deserialize, Serialize};
use sparring_game::Observations;

pub use blind::Blind;
pub use sighted::Sighted;

use super::Rule;
use crate::{AgentError, Rows, Steps};

/// The critic of a table.
pub trait Critic: Send {
    fn observe(&mut self, steps: Steps, values: &Values) -> Result<(), AgentError>;

    /// Writes the marginalized Q of the row's slots, against the opponent's play since the last
    /// estimate for that row. The row has had at least one step since then.
    fn estimate(&mut self, rows: &Rows, row: usize, values: &Values, q: &mut [f64]);

    /// Asks for the memory of the rows that will be estimated next, in this order.
    fn prepare(&mut self, _rows: &Rows, _coming: &[usize]) {}

    /// The fewest samples that pay for an estimate of the row, so that the work per step is bounded.
    fn least_wait(&self, _row: usize) -> u32 {
        0
    }

    /// Every state of the game, if the critic needs no samples. They become the rows after
    /// [`Rows::END`], in this order, and [`Critic::evaluate`] decides when they are updated.
    fn states(&self) -> Option<&Observations> {
        None
    }

    /// Evaluates the whole `policy`, which is by slot, and says whether every row has a new estimate.
    fn evaluate(&mut self, _policy: &[f64], _rule: &Rule) -> bool {
        false
    }

    fn save(&self) -> Result<Vec<u8>, AgentError>;

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError>;
}

/// The value of every row, which a critic bootstraps from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Values {
    /// NaN until a row's first update.
    known: Vec<f64>,
    prior: f64,
    discount: f64,
}

impl Values {
    pub(super) fn grow(&mut self, rows: &Rows, rule: &Rule) {
        self.known.resize(rows.count(), f64::NAN);
        self.known[Rows::END] = 0.0;
        (self.prior, self.discount) = (rule.prior_value(), rule.discount);
    }

    pub(super) fn set(&mut self, row: usize, value: f64) {
        self.known[row] = value;
    }

    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        if self.known[row].is_nan() { self.prior } else { self.known[row] }
    }

    /// `γ·V(next)`
    #[inline]
    pub fn discounted(&self, next: usize) -> f64 {
        self.discount * self.get(next)
    }
}
