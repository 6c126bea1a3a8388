//! Giving up a match whose first ticks show that an agent is too slow for its lanes.

use std::time::Duration;

use sparring_core::{Fault, FaultKind, Pace, Peer, Seat};

use super::{DueFromAgent, Match};

/// A trial lasts so many ticks, and judges no agent before it has waited this long for it.
const TRIAL_TICKS: u64 = 64;
const LEAST_WAIT: Duration = Duration::from_secs(2);

impl Match {
    /// Takes the time that has `elapsed` since the last event.
    pub(super) fn check_pace(&mut self, elapsed: Duration) -> Result<(), Fault> {
        let asked = self.pairing.lanes.steps(self.ticks + 1) as f64;
        for seat in Seat::BOTH.into_iter().filter(|_| self.ticks < TRIAL_TICKS && !self.interrupted)
        {
            let state = &mut self.seats[seat];
            if state
                .pending
                .as_ref()
                .is_some_and(|due| matches!(due.expected, DueFromAgent::Actions))
            {
                state.awaited += elapsed;
            }
            let pace = Pace(state.awaited.as_secs_f64() / asked);
            if state.awaited >= LEAST_WAIT
                && self.pairing.settings.trial[seat].is_some_and(|slowest| pace > slowest)
            {
                return Err(FaultKind::Outpaced.by(Peer::Agent(seat)));
            }
        }
        Ok(())
    }
}
