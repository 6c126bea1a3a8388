//! What a match hands over to be measured and kept.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sparring_game::simulator::{Batch, Outcome};
use sparring_game::{ActionId, Policy, Seat, StateKey};
use sparring_learn::Answer;

use crate::{Census, Directory};

/// Records come in the order of play.
#[derive(Debug)]
pub enum Record {
    Round(Round),
    /// At an evaluation point before the end.
    Results(Results),
    Checkpoint(Box<Checkpoint>),
}

/// One round, as far as the match's [`Watch`](crate::Watch) asks for it.
#[derive(Debug)]
pub struct Round {
    /// The policies played, if this round was sampled; in it, `None` for a seat that gave none.
    pub policies: Option<[Option<Arc<Policy>>; 2]>,
    /// How many rounds those policies stand for: 1 over their chance of being sampled.
    pub weight: f64,
    pub play: Option<Play>,
}

/// The step that every lane took.
#[derive(Debug)]
pub struct Play {
    /// Every lane began an episode: the match is new, or was resumed without its old episodes.
    pub afresh: bool,
    pub states: Vec<StateKey>,
    pub actions: [Vec<ActionId>; 2],
    /// Seat 1's.
    pub rewards: Vec<f64>,
    pub outcomes: Vec<Outcome>,
}

/// What the agents would hand in after some steps.
#[derive(Debug)]
pub struct Results {
    pub steps: u64,
    /// Over every state of the [`Directory`]; `None` for an agent that gives no policy. A census is
    /// asked for only at the end, so before that its answers hold figures alone.
    pub answers: [Option<Answer>; 2],
}

#[derive(Debug)]
pub struct Ending {
    pub stop: Stop,
    pub results: Results,
    /// Safetensors files, from the agents whose result is a network.
    pub networks: [Option<Vec<u8>>; 2],
    pub directory: Directory,
}

impl Ending {
    /// The seat's result, if the game has a table and the agent gave one.
    pub fn policy(&self, seat: Seat) -> Option<Policy> {
        let answer = self.results.answers[seat].as_ref()?;
        let whole = matches!(self.directory, Directory::Table(_));
        whole.then(|| Policy { seat, probabilities: answer.probabilities.clone() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    Interrupted,
    /// The game has reached more states than may be listed.
    TooManyStates(usize),
}

/// A match between two ticks: the simulator has stepped, and the agents have not yet been told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub ticks: u64,
    pub(crate) batch: Batch,
    pub(crate) actions: [Vec<ActionId>; 2],
    pub(crate) census: Census,
    pub(crate) simulator: Option<Vec<u8>>,
    pub(crate) agents: [Option<ByteBuf>; 2],
}
