//! Ending an interrupted match without the answer of a slow peer.
//!
//! That loses nothing if the peer is the simulator, or an agent that saves no state: a resumed match
//! then begins new episodes, and every agent keeps all that it has learned.

use std::time::Duration;

use sparring_core::Peer;

use super::{DueFromSimulator, Match, PendingReply, Stage};
use crate::StopReason;

/// How long an interrupted match waits for such an answer, from when it asked.
pub const INTERRUPT_GRACE: Duration = Duration::from_secs(1);

impl Match {
    pub(super) fn abandon_slow_peers(&mut self) {
        let is_slow = |asked_at| self.now.saturating_sub(asked_at) > INTERRUPT_GRACE;
        let all_slow = || self.pending().all(|(peer, at)| is_slow(at) && self.can_do_without(peer));
        if !self.interrupted || self.pending().next().is_none() || !all_slow() {
            return;
        }
        self.abandoned.extend(Vec::from_iter(self.pending().map(|(peer, _)| peer)));
        self.seats.iter_mut().for_each(|seat| seat.pending = None);
        self.simulator_pending = None;
        self.end_within_tick(StopReason::Interrupted);
    }

    /// The tick's actions are never played, so the checkpoint is one that begins new episodes.
    pub(super) fn end_within_tick(&mut self, reason: StopReason) {
        self.saved_lanes = None;
        let is_saving = self.stages.iter().any(|stage| matches!(stage, Stage::RecordCheckpoint));
        let is_saved = self.stop.replace(reason).is_some() && !is_saving;
        self.stages.clear();
        if self.pairing.settings.queries.checkpoints && !is_saved {
            self.stages.extend([Stage::SaveAgents, Stage::RecordCheckpoint]);
        }
        self.plan_finish();
    }

    fn can_do_without(&self, peer: Peer) -> bool {
        match (peer, &self.simulator_pending) {
            (Peer::Agent(seat), _) => !self.pairing.profiles[seat].saves,
            (_, Some(PendingReply { expected, .. })) => {
                matches!(expected, DueFromSimulator::NextBatch | DueFromSimulator::Saved)
            }
            _ => false,
        }
    }
}
