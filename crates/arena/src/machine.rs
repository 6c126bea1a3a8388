//! The match: its state, and the events that move it.
//!
//! A match works through a queue of [`Stage`]s. A stage sends at most one request that needs a
//! reply to each peer. The next stage begins when all have replied, so the order of the replies
//! changes nothing.

mod abandon;
mod driver;
mod outbox;
mod replies;
mod stages;
#[cfg(test)]
mod tests;
mod trial;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use sparring_core::simulator::Batch;
use sparring_core::{
    ActionId, Blob, Fault, FaultKind, Peer, PolicyAnswer, Reply, Request, Seat, SimulatorReply,
    SimulatorRequest, Spool,
};
use sparring_game::Policy;

use crate::policy_query::PolicyQuery;
use crate::scorecard::Scorecard;
use crate::{
    MatchResult, MatchState, Pairing, PlayedSteps, Record, Results, SeenViews, StopReason,
    ViewIndex,
};
pub use abandon::INTERRUPT_GRACE;
use outbox::Queued;
use stages::Stage;

/// A simulator may have to replay its lanes' episodes to restore them, so it gets this many
/// deadlines for that.
const RESTORE_DEADLINES: u32 = 20;

#[derive(Debug)]
pub enum Event {
    Agent(Seat, Reply),
    Simulator(SimulatorReply),
    /// Nothing happened, but a deadline may have passed.
    Idle,
    /// Take a checkpoint at the next boundary between ticks.
    CheckpointDue,
    /// End the match at the next boundary between ticks, keeping its results.
    Stop,
    /// The same, but it does not wait long for a peer whose answer it can do without.
    Interrupt,
    /// The pause is over, and the simulator is the match's again.
    Resume,
}

#[derive(Debug)]
pub enum Output<'a> {
    ToAgent(Seat, Request<'a>),
    ToSimulator(SimulatorRequest<'a>),
    Record(Record),
    /// The match waits for [`Event::Resume`]. Until then its simulator may play other matches.
    Pause(Results, &'a ViewIndex),
    /// The last output.
    End(Box<MatchResult>),
}

pub struct Match {
    pairing: Pairing,
    views: ViewIndex,
    stages: VecDeque<Stage>,
    outbox: VecDeque<Queued>,
    now: Duration,
    seats: [SeatState; 2],
    simulator_pending: Option<PendingReply<DueFromSimulator>>,
    saved_lanes: Option<Vec<u8>>,
    ticks: u64,
    /// The simulator's latest answer. The simulator has it while it steps.
    batch: Box<Batch>,
    /// The actions that led to it.
    actions: [Vec<ActionId>; 2],
    /// The lanes that a driver skips in the coming step, and how.
    skips: Vec<(usize, ActionId)>,
    /// The batch's rewards, as seat 2 receives them.
    negated_rewards: Vec<f64>,
    /// What is known so far of the step under way, if steps are recorded.
    stepping: Option<PlayedSteps>,
    scorecard: Option<Scorecard>,
    next_evaluation: u64,
    checkpoint_due: bool,
    next_pause: u64,
    paused: bool,
    stop_requested: bool,
    interrupted: bool,
    /// The peers that an interrupt stopped waiting for.
    abandoned: Vec<Peer>,
    /// Set at the boundary before the last tick.
    stop: Option<StopReason>,
}

/// What the match holds for one seat.
#[derive(Default)]
struct SeatState {
    pending: Option<PendingReply<DueFromAgent>>,
    /// How many of its views the agent has been told the names of.
    names_told: usize,
    /// Its actions for the coming step.
    chosen: Vec<ActionId>,
    played: Option<Arc<Policy>>,
    result: Option<PolicyAnswer>,
    saved: Option<Spool>,
    network: Option<Vec<u8>>,
    /// How long the match has waited for its actions.
    awaited: Duration,
}

struct PendingReply<Expected> {
    expected: Expected,
    asked_at: Duration,
}

/// What the match expects from an agent.
enum DueFromAgent {
    Actions,
    Policy(Box<PolicyQuery>),
    Blob(Blob),
}

/// What the match expects from the simulator.
enum DueFromSimulator {
    FirstBatch,
    NextBatch,
    Names(Seat),
    Saved,
    Restored,
}

impl Match {
    /// A match at time zero, from its beginning or from a checkpoint of the same pairing.
    pub fn new(pairing: Pairing, from: Option<MatchState>) -> Match {
        let mut from = from.unwrap_or_default();
        if from.seen.is_empty() {
            from.seen = SeenViews::empty(pairing.game.hidden_information);
        }
        let seen = || ViewIndex::Seen(std::mem::take(&mut from.seen).into());
        let scorecard = |deal| Scorecard::new(deal, pairing.lanes.most, pairing.game.discount);
        let mut this = Match {
            scorecard: pairing.settings.deal.map(scorecard),
            views: pairing.table.clone().map_or_else(seen, ViewIndex::Table),
            pairing,
            stages: VecDeque::new(),
            outbox: VecDeque::new(),
            now: Duration::ZERO,
            seats: Default::default(),
            simulator_pending: None,
            saved_lanes: None,
            ticks: from.ticks,
            batch: Box::default(),
            actions: Default::default(),
            skips: Vec::new(),
            negated_rewards: Vec::new(),
            stepping: None,
            next_evaluation: 0,
            checkpoint_due: false,
            next_pause: 0,
            paused: false,
            stop_requested: false,
            interrupted: false,
            abandoned: Vec::new(),
            stop: None,
        };
        this.open(from);
        this
    }

    /// The steps played so far, over all lanes.
    pub fn steps(&self) -> u64 {
        self.pairing.lanes.steps(self.ticks)
    }

    /// The steps that will have been played at the end.
    pub fn total_steps(&self) -> u64 {
        self.pairing.lanes.round_up(self.pairing.settings.steps)
    }

    /// Takes what happened at the time `now`. A fault ends the match.
    pub fn handle(&mut self, event: Event, now: Duration) -> Result<(), Fault> {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.now, now));
        match event {
            Event::Agent(seat, _) if self.abandoned.contains(&Peer::Agent(seat)) => {}
            Event::Simulator(_) if self.abandoned.contains(&Peer::Simulator) => {}
            Event::Agent(seat, reply) => {
                self.take_agent_reply(seat, reply).map_err(|kind| kind.by(Peer::Agent(seat)))?;
            }
            Event::Simulator(reply) => {
                self.take_simulator_reply(reply).map_err(|kind| kind.by(Peer::Simulator))?;
            }
            Event::Idle => {
                self.abandon_slow_peers();
                self.check_deadlines()?;
                self.check_pace(elapsed)?;
            }
            Event::CheckpointDue => self.checkpoint_due = true,
            Event::Stop => self.stop_requested = true,
            Event::Interrupt => (self.stop_requested, self.interrupted) = (true, true),
            Event::Resume => self.paused = false,
        }
        while !self.paused
            && self.pending().next().is_none()
            && let Some(stage) = self.stages.pop_front()
        {
            self.begin(stage)?;
        }
        Ok(())
    }

    /// Whether the simulator's next reply completes a tick.
    pub fn is_stepping(&self) -> bool {
        let pending = self.simulator_pending.as_ref();
        pending.is_some_and(|pending| matches!(pending.expected, DueFromSimulator::NextBatch))
    }

    /// A peer that the match has been waiting for since `since`, or longer.
    pub fn awaited_since(&self, since: Duration) -> Option<Peer> {
        self.pending().find(|&(_, asked_at)| asked_at <= since).map(|(peer, _)| peer)
    }

    /// The peers that have yet to reply, and when they were asked.
    fn pending(&self) -> impl Iterator<Item = (Peer, Duration)> {
        let agent = |seat| Some((Peer::Agent(seat), self.seats[seat].pending.as_ref()?.asked_at));
        let simulator = self.simulator_pending.as_ref().map(|p| (Peer::Simulator, p.asked_at));
        Seat::BOTH.into_iter().filter_map(agent).chain(simulator)
    }

    fn check_deadlines(&self) -> Result<(), Fault> {
        let usual = self.pairing.settings.deadline;
        let deadline = match self.simulator_pending {
            Some(PendingReply { expected: DueFromSimulator::Restored, .. }) => {
                usual.saturating_mul(RESTORE_DEADLINES)
            }
            _ => usual,
        };
        let late = self.pending().find(|&(_, since)| self.now.saturating_sub(since) > deadline);
        late.map_or(Ok(()), |(peer, _)| Err(FaultKind::TooSlow(deadline).by(peer)))
    }
}
