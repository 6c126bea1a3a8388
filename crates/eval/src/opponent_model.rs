//! Best responses to an opponent that is known only by its actions, in a game with a table.

use std::sync::Arc;

use sparring_arena::PlayedSteps;
use sparring_core::Seat;
use sparring_game::{Policy, Table};
use sparring_solve::Responder;

/// Counts all that the opponent plays, by its own views.
pub struct OpponentModel {
    table: Arc<Table>,
    seat: Seat,
    /// By slot.
    counts: Vec<f64>,
    responder: Responder,
}

impl OpponentModel {
    /// For an opponent in this seat.
    pub fn new(table: Arc<Table>, seat: Seat) -> OpponentModel {
        let counts = vec![0.0; table.slot_actions(seat).len()];
        OpponentModel { table, seat, counts, responder: Responder::default() }
    }

    pub fn add(&mut self, play: &PlayedSteps) {
        slots_played(&self.table, play, self.seat).for_each(|slot| self.counts[slot] += 1.0);
    }

    /// A best response that explores. It takes each view to have had one more action, drawn uniformly,
    /// which draws it to the views that are least known. It plays uniformly itself with the chance `epsilon`.
    pub fn explorer(&mut self, epsilon: f64) -> Policy {
        let (mut policy, uniform) =
            (self.respond(1.0), Policy::uniform(&self.table, self.seat.other()));
        let both = policy.probabilities.iter_mut().zip(uniform.probabilities);
        both.for_each(|(own, uniform)| *own += epsilon * (uniform - *own));
        policy
    }

    /// A best response to the counts. The opponent is taken to play uniformly where it was never seen.
    pub fn best_response(&mut self) -> Policy {
        self.respond(1e-6)
    }

    fn respond(&mut self, prior: f64) -> Policy {
        let uniform = Policy::uniform(&self.table, self.seat).probabilities;
        let counts = Vec::from_iter(self.counts.iter().zip(uniform).map(|(n, p)| n + prior * p));
        self.responder
            .respond(&self.table, &Policy::from_counts(&self.table, self.seat, &counts))
            .policy
    }
}

/// The slot of the seat's action in each lane.
pub(crate) fn slots_played(
    table: &Table,
    play: &PlayedSteps,
    seat: Seat,
) -> impl Iterator<Item = usize> {
    play.views[seat].iter().zip(&play.actions[seat]).filter_map(move |(view, action)| {
        let state = table.state_in(view.0 as usize, seat);
        Some(table.slots(state, seat).start + table.legal(state, seat).binary_search(action).ok()?)
    })
}
