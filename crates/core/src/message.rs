//! What a match sends to its peers, and what they answer.
//!
//! A request borrows the match's own columns. One that is answered in every tick also hands over
//! the buffer for its answer, and the reply hands it back. So a tick allocates nothing.

use crate::simulator::{Batch, Setup, SimulatorError};
use crate::{
    ActionId, Observations, PolicyAnswer, PolicyKind, Seat, Simulator, Spool, States, Tick,
    ViewKey, Welcome,
};

/// To an agent. The first three are answered with a [`Reply`] of the matching kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Request<'a> {
    /// With the buffer for the actions.
    Act(Tick<'a>, Vec<ActionId>),
    Policy(PolicyKind, &'a Observations),
    Fetch(Blob),
    Welcome(Welcome),
    Restore(Vec<u8>),
    Names(Vec<(ViewKey, String)>),
    /// For [`Agent::observe_opponent`](crate::Agent::observe_opponent). It has no form on the wire.
    OpponentPolicy(&'a [f64]),
    /// For [`Agent::observe_states`](crate::Agent::observe_states). It has none either.
    States(States<'a>),
    Finish {
        steps: u64,
        interrupted: bool,
    },
}

impl Request<'_> {
    pub fn expects_reply(&self) -> bool {
        matches!(self, Request::Act(..) | Request::Policy(..) | Request::Fetch(_))
    }
}

/// Something large that an agent hands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blob {
    State,
    Network,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Act(Vec<ActionId>),
    /// An answer without probabilities declines.
    Policy(PolicyAnswer),
    Blob(Spool),
}

/// A call of the [`Simulator`] method of the same name. Each is answered.
#[derive(Clone, Debug, PartialEq)]
pub enum SimulatorRequest<'a> {
    Start(Setup),
    /// With the number of new lanes, and the buffer for the batch.
    Step([&'a [ActionId]; 2], usize, Box<Batch>),
    Names(Seat, Vec<ViewKey>),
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

impl SimulatorRequest<'_> {
    pub fn call(self, simulator: &mut dyn Simulator) -> Result<SimulatorReply, SimulatorError> {
        Ok(match self {
            Self::Start(setup) => {
                let mut batch = Box::default();
                simulator.start(&setup, &mut batch)?;
                SimulatorReply::Batch(batch)
            }
            Self::Step(actions, new_lanes, mut batch) => {
                simulator.step(actions, new_lanes, &mut batch)?;
                SimulatorReply::Batch(batch)
            }
            Self::Names(seat, keys) => SimulatorReply::Names(simulator.names(seat, &keys)?),
            Self::Save => SimulatorReply::Saved(simulator.save()?),
            Self::Restore(saved) => simulator.restore(&saved).map(|()| SimulatorReply::Restored)?,
        })
    }
}
