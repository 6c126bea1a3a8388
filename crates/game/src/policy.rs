//! A stationary policy in an enumerated game.

use sparring_core::Seat;

use crate::Table;

/// One seat's distribution over its legal actions, in each of its views of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub seat: Seat,
    /// Indexed by the table's slots.
    pub probabilities: Vec<f64>,
}

impl Policy {
    pub fn uniform(table: &Table, seat: Seat) -> Policy {
        let counts = table.views(seat).masks().map(|legal| legal.count());
        let probabilities = counts.flat_map(|n| std::iter::repeat_n(1.0 / n as f64, n)).collect();
        Policy { seat, probabilities }
    }

    /// Plays each view's slots in proportion to their `counts`, of which every view needs some.
    pub fn from_counts(table: &Table, seat: Seat, counts: &[f64]) -> Policy {
        let rows = (0..table.views(seat).len()).flat_map(|view| {
            let row = &counts[table.view_slots(view, seat)];
            let total: f64 = row.iter().sum();
            row.iter().map(move |count| count / total)
        });
        Policy { seat, probabilities: rows.collect() }
    }

    /// The probabilities of the legal actions in the seat's view of a state.
    #[inline]
    pub fn at(&self, table: &Table, state: usize) -> &[f64] {
        &self.probabilities[table.slots(state, self.seat)]
    }
}
