//! What an agent that [drives](sparring_core::Profile::drives) may ask in place of an action.

use sparring_core::{ActionId, Fault, FaultKind, Peer, Seat};

use super::Match;
use crate::StopReason;

impl Match {
    /// Takes a driver's answer. It gives actions that are checked like any agent's, with a legal one
    /// in each lane that it skips, or else `None` if it has ended the match.
    pub(super) fn take_skips(
        &mut self,
        seat: Seat,
        mut actions: Vec<ActionId>,
    ) -> Option<Vec<ActionId>> {
        if actions.is_empty() {
            self.end_within_tick(StopReason::Finished);
            return None;
        }
        self.skips.clear();
        for (lane, (action, legal)) in
            actions.iter_mut().zip(self.batch.now[seat].masks()).enumerate()
        {
            if matches!(*action, ActionId::HOLD | ActionId::ABANDON) {
                self.skips.push((lane, std::mem::replace(action, legal.nth(0))));
            }
        }
        Some(actions)
    }

    /// Puts the driver's skips into the joint actions of the coming step.
    pub(super) fn apply_skips(&mut self) -> Result<(), Fault> {
        let profiles = &self.pairing.profiles;
        let is_unaware = |&seat: &Seat| !profiles[seat].drives && !profiles[seat].skipped_lanes;
        if let Some(seat) =
            Seat::BOTH.into_iter().find(is_unaware).filter(|_| !self.skips.is_empty())
        {
            let why = "its opponent must hold or abandon a lane, as a Gymnasium environment does, and \
                       its hello does not say `skipped_lanes`";
            return Err(FaultKind::Failed(why.to_owned()).by(Peer::Agent(seat)));
        }
        for (lane, skip) in self.skips.drain(..) {
            (self.actions[0][lane], self.actions[1][lane]) = (ActionId::HOLD, skip);
        }
        Ok(())
    }
}
