//! What goes into and comes out of a match.

use std::sync::Arc;

use sparring_game::simulator::{Batch, Setup, SimulatorError};
use sparring_game::{ActionId, Observations, Policy, Seat, Simulator, StateKey};
use sparring_learn::{Answer, PolicyKind, Tick, Welcome};

use crate::{Ending, Record};

#[derive(Debug)]
pub enum Event {
    Agent(Seat, Reply),
    Simulator(SimulatorReply),
    /// Nothing happened, but a deadline may have passed.
    Idle,
    /// Take a checkpoint at the next boundary between ticks.
    CheckpointDue,
    /// End the match at the next boundary between ticks, keeping its results.
    Interrupt,
}

#[derive(Debug)]
pub enum Output {
    ToAgent(Seat, Request),
    ToSimulator(SimulatorRequest),
    Record(Record),
    /// The last output.
    End(Box<Ending>),
}

/// To an agent. The first three are answered with a [`Reply`] of the matching kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Observe(Tick),
    Policy(PolicyKind, Observations),
    Fetch(Blob),
    Welcome(Welcome),
    Restore(Vec<u8>),
    Names(Vec<(StateKey, String)>),
    /// The policy that the other seat plays in this round. It goes only to a seat with
    /// [`Insight`](crate::Insight), and has no form on the wire.
    Opponent(Arc<Policy>),
    Finish {
        steps: u64,
        interrupted: bool,
    },
}

impl Request {
    pub fn is_question(&self) -> bool {
        matches!(self, Request::Observe(_) | Request::Policy(..) | Request::Fetch(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blob {
    State,
    Network,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Act(Vec<ActionId>),
    /// Without probabilities, it declines.
    Policy(Answer),
    Blob(Vec<u8>),
}

/// A call of the [`Simulator`] method of the same name. Each is answered.
#[derive(Clone, Debug, PartialEq)]
pub enum SimulatorRequest {
    Start(Setup),
    Step([Vec<ActionId>; 2]),
    Names(Vec<StateKey>),
    Save,
    Restore(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SimulatorReply {
    Batch(Box<Batch>),
    Names(Vec<String>),
    /// Empty if the simulator can't save its lanes.
    Saved(Vec<u8>),
    Restored,
    /// The lanes could not be put back where they were saved.
    Lost,
}

impl SimulatorRequest {
    pub fn put_to(self, simulator: &mut dyn Simulator) -> Result<SimulatorReply, SimulatorError> {
        Ok(match self {
            Self::Start(setup) => SimulatorReply::Batch(simulator.start(&setup)?.into()),
            Self::Step([a, b]) => SimulatorReply::Batch(simulator.step([&a, &b])?.into()),
            Self::Names(keys) => SimulatorReply::Names(simulator.names(&keys)?),
            Self::Save => SimulatorReply::Saved(simulator.save()?),
            Self::Restore(saved) => simulator.restore(&saved).map(|()| SimulatorReply::Restored)?,
        })
    }
}
