//! The match: its state, and the events that move it.
//!
//! A match works through an agenda of [`Stage`]s. A stage puts at most one question to each peer,
//! and the next stage begins when all are answered, so the order of the answers changes nothing.

mod replies;
mod settings;
mod stages;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use sparring_game::simulator::Batch;
use sparring_game::{ActionId, Policy, Seat, Table};
use sparring_learn::Answer;

pub use settings::{Insight, Settings, Watch};
use stages::Stage;

use crate::survey::Survey;
use crate::{
    Blob, Checkpoint, Directory, Event, Fault, FaultKind, Output, Peer, Request, SimulatorRequest,
    Stop,
};

/// A simulator may have to play its lanes' episodes again to restore them, which takes many ticks.
const RESTORE_DEADLINES: u32 = 20;

pub struct Match {
    settings: Settings,
    directory: Directory,
    agenda: VecDeque<Stage>,
    outbox: VecDeque<Output>,
    now: Duration,
    chairs: [Chair; 2],
    simulator_owes: Option<Debt<SimulatorQuestion>>,
    saved_lanes: Option<Vec<u8>>,
    ticks: u64,
    /// The simulator's latest answer.
    batch: Batch,
    /// The actions that led to it.
    actions: [Vec<ActionId>; 2],
    next_evaluation: u64,
    checkpoint_due: bool,
    interrupted: bool,
    /// Set at the boundary before the last tick.
    stop: Option<Stop>,
}

/// What the match holds for one seat.
#[derive(Default)]
struct Chair {
    owes: Option<Debt<Question>>,
    /// How many of the directory's states the agent has been told the names of.
    names_told: usize,
    /// Its actions for the coming step.
    chosen: Vec<ActionId>,
    played: Option<Arc<Policy>>,
    result: Option<Answer>,
    state: Option<Vec<u8>>,
    network: Option<Vec<u8>>,
}

/// A question that a peer has yet to answer.
struct Debt<Q> {
    question: Q,
    asked_at: Duration,
}

enum Question {
    Act,
    Policy(Box<Survey>),
    Blob(Blob),
}

enum SimulatorQuestion {
    Start,
    Step,
    Names,
    Save,
    Restore,
}

impl Match {
    /// A match at time zero, from its beginning or from a checkpoint that was taken with the same
    /// settings. The `table` must be the simulator's own.
    pub fn new(settings: Settings, table: Option<Arc<Table>>, from: Option<Checkpoint>) -> Match {
        let mut this = Match {
            settings,
            directory: table.map_or_else(|| Directory::Census(Box::default()), Directory::Table),
            agenda: VecDeque::new(),
            outbox: VecDeque::new(),
            now: Duration::ZERO,
            chairs: Default::default(),
            simulator_owes: None,
            saved_lanes: None,
            ticks: 0,
            batch: Batch::default(),
            actions: Default::default(),
            next_evaluation: 0,
            checkpoint_due: false,
            interrupted: false,
            stop: None,
        };
        this.open(from.unwrap_or_default());
        this
    }

    /// The steps played so far, over all lanes.
    pub fn steps(&self) -> u64 {
        self.ticks * self.settings.lanes as u64
    }

    /// The steps that will have been played at the end.
    pub fn total_steps(&self) -> u64 {
        self.settings.steps.next_multiple_of(self.settings.lanes as u64)
    }

    /// The next thing to send or record.
    pub fn poll(&mut self) -> Option<Output> {
        self.outbox.pop_front()
    }

    /// Takes what happened at the time `now`. A fault ends the match.
    pub fn handle(&mut self, event: Event, now: Duration) -> Result<(), Fault> {
        self.now = now;
        match event {
            Event::Agent(seat, reply) => {
                self.hear_agent(seat, reply).map_err(|kind| kind.by(Peer::Agent(seat)))?;
            }
            Event::Simulator(reply) => {
                self.hear_simulator(reply).map_err(|kind| kind.by(Peer::Simulator))?;
            }
            Event::Idle => self.check_deadlines()?,
            Event::CheckpointDue => self.checkpoint_due = true,
            Event::Interrupt => self.interrupted = true,
        }
        while self.debts().next().is_none()
            && let Some(stage) = self.agenda.pop_front()
        {
            self.begin(stage)?;
        }
        Ok(())
    }

    /// The peers that owe an answer, and since when.
    fn debts(&self) -> impl Iterator<Item = (Peer, Duration)> {
        let agent = |seat| Some((Peer::Agent(seat), self.chairs[seat].owes.as_ref()?.asked_at));
        let simulator = self.simulator_owes.as_ref().map(|debt| (Peer::Simulator, debt.asked_at));
        Seat::BOTH.into_iter().filter_map(agent).chain(simulator)
    }

    fn check_deadlines(&self) -> Result<(), Fault> {
        let deadline = match self.simulator_owes {
            Some(Debt { question: SimulatorQuestion::Restore, .. }) => {
                self.settings.deadline.saturating_mul(RESTORE_DEADLINES)
            }
            _ => self.settings.deadline,
        };
        let late = self.debts().find(|&(_, since)| self.now.saturating_sub(since) > deadline);
        late.map_or(Ok(()), |(peer, _)| Err(FaultKind::TooSlow(deadline).by(peer)))
    }

    fn tell(&mut self, seat: Seat, request: Request) {
        self.outbox.push_back(Output::ToAgent(seat, request));
    }

    fn ask(&mut self, seat: Seat, question: Question, request: Request) {
        self.chairs[seat].owes = Some(Debt { question, asked_at: self.now });
        self.tell(seat, request);
    }

    fn ask_simulator(&mut self, request: SimulatorRequest) {
        let question = match request {
            SimulatorRequest::Start(_) => SimulatorQuestion::Start,
            SimulatorRequest::Step(_) => SimulatorQuestion::Step,
            SimulatorRequest::Names(_) => SimulatorQuestion::Names,
            SimulatorRequest::Save => SimulatorQuestion::Save,
            SimulatorRequest::Restore(_) => SimulatorQuestion::Restore,
        };
        self.simulator_owes = Some(Debt { question, asked_at: self.now });
        self.outbox.push_back(Output::ToSimulator(request));
    }

    fn continue_survey(&mut self, seat: Seat, mut survey: Box<Survey>) {
        let request = survey.next_question(&self.directory);
        self.ask(seat, Question::Policy(survey), request);
    }
}
