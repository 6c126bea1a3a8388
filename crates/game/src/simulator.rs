//! Sampling steps of a game, in many lanes at once.

mod direct;
mod tabular;

use std::sync::Arc;

use bytemuck::{CheckedBitPattern, NoUninit};
use serde::{Deserialize, Serialize};

pub use direct::ModelSimulator;
pub use tabular::TableSimulator;

use crate::{ActionId, Observations, StateKey};

/// Plays copies of one game, called lanes, in lock-step. A lane whose episode is over begins the
/// next one at once.
pub trait Simulator: Send {
    /// Begins an episode in every lane, and forgets all that came before.
    fn start(&mut self, setup: &Setup) -> Result<Batch, SimulatorError>;

    /// Plays one legal joint action in every lane.
    fn step(&mut self, actions: [&[ActionId]; 2]) -> Result<Batch, SimulatorError>;

    /// The names of states that are in the latest batch.
    fn names(&mut self, keys: &[StateKey]) -> Result<Vec<String>, SimulatorError>;

    /// The state of every lane and generator.
    fn save(&mut self) -> Result<Vec<u8>, SimulatorError>;

    /// Continues, after a [`Simulator::start`] with the same setup, from what was saved.
    fn restore(&mut self, saved: &[u8]) -> Result<(), SimulatorError>;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SimulatorError(pub String);

impl From<postcard::Error> for SimulatorError {
    fn from(error: postcard::Error) -> SimulatorError {
        SimulatorError(format!("the saved lanes can't be used: {error}"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub lanes: usize,
    pub seed: u64,
    pub exploring: Exploring,
    /// Whether each seat's observations carry features.
    pub features: [bool; 2],
}

/// How play is spread over states that the policies would not reach. The default is not at all:
/// whole episodes, from the game's own start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exploring {
    /// The probability that an episode is truncated after a step.
    pub restart: f64,
    /// The probability that an episode begins in a random state, or after a prefix of random play
    /// where the simulator can't be put in a state.
    pub scatter: f64,
}

impl Exploring {
    /// For agents whose policies depend on the state alone.
    pub const STANDARD: Exploring = Exploring { restart: 0.1, scatter: 0.6 };
}

/// What a step did to a lane's episode.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit, Serialize, Deserialize,
)]
#[repr(u8)]
pub enum Outcome {
    Continued = 0,
    /// The episode is over, and nothing follows.
    Ended = 1,
    /// The episode was cut short by a time limit or a restart. The step has a true successor.
    Truncated = 2,
}

/// The result of one tick. After [`Simulator::start`] only `now` has rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Seat 1's reward, by lane.
    pub rewards: Vec<f64>,
    pub outcomes: Vec<Outcome>,
    /// By seat, the state that each lane is in: a new episode's first unless the old continued.
    pub now: [Arc<Observations>; 2],
    /// By seat, the true successors of the truncated lanes, in the order of the lanes.
    pub cut: [Arc<Observations>; 2],
}
