//! A stationary policy in an enumerated game.

use serde::{Deserialize, Serialize};

use crate::{Seat, Table};

/// One seat's distribution over its legal actions, in every state of a [`Table`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub seat: Seat,
    /// Indexed by the table's slots.
    pub probabilities: Vec<f64>,
}

impl Policy {
    pub fn uniform(table: &Table, seat: Seat) -> Policy {
        let counts = (0..table.states()).map(|state| table.slots(state, seat).len());
        let probabilities = counts.flat_map(|n| std::iter::repeat_n(1.0 / n as f64, n)).collect();
        Policy { seat, probabilities }
    }

    /// The probabilities of the state's legal actions.
    #[inline]
    pub fn at(&self, table: &Table, state: usize) -> &[f64] {
        &self.probabilities[table.slots(state, self.seat)]
    }
}
