//! What a match hands over to be measured and kept.

use std::sync::Arc;

use sparring_core::simulator::{Batch, Outcome};
use sparring_core::{ActionId, PolicyAnswer, Seat, Spool, ViewKey};
use sparring_game::Policy;

use crate::{PlayedGame, SeenViews, ViewIndex};

/// Records come in the order of play.
#[derive(Debug)]
pub enum Record {
    Round(Round),
    /// At an evaluation point before the end.
    Results(Results),
    Checkpoint(Box<MatchState>),
}

/// One round, as far as the match's [`RoundQueries`](crate::RoundQueries) ask for it.
#[derive(Debug)]
pub struct Round {
    /// The policies played, if this round was sampled; in it, `None` for a seat that gave none.
    pub policies: Option<[Option<Arc<Policy>>; 2]>,
    /// Its steps, as a share of those of the largest round.
    pub size: f64,
    /// Its chance of being sampled.
    pub chance: f64,
    pub steps: Option<PlayedSteps>,
}

/// The step that every lane took in one round.
#[derive(Clone, Debug, Default)]
pub struct PlayedSteps {
    /// Every lane began an episode: the match is new, or was resumed without its old episodes.
    pub new_episodes: bool,
    /// What each seat saw before it acted.
    pub views: [Vec<ViewKey>; 2],
    pub actions: [Vec<ActionId>; 2],
    /// Seat 1's.
    pub rewards: Vec<f64>,
    pub outcomes: Vec<Outcome>,
    /// Of the states before the step, if pictures were asked for and the game draws itself.
    pub drawings: Vec<String>,
}

/// What the agents would hand in after some steps.
#[derive(Clone, Debug)]
pub struct Results {
    pub steps: u64,
    /// Over every view of the [`ViewIndex`]; `None` for an agent that gives no policy. Without a
    /// table, policies are asked for only at a pause and at the end. Other answers hold figures alone.
    pub answers: [Option<PolicyAnswer>; 2],
    /// Safetensors files, from the agents whose result is a network. They come at the end, and at a
    /// pause.
    pub networks: [Option<Vec<u8>>; 2],
}

#[derive(Debug)]
pub struct MatchResult {
    pub stop: StopReason,
    pub results: Results,
    pub views: ViewIndex,
    /// Those of the match's [`Deal`](crate::Deal). `None` for a game that was not played to its end.
    pub games: Vec<Option<PlayedGame>>,
}

impl MatchResult {
    /// The seat's result, if the game has a table and the agent gave one.
    pub fn policy(&self, seat: Seat) -> Option<Policy> {
        let answer = self.results.answers[seat].as_ref()?;
        let whole = matches!(self.views, ViewIndex::Table(_));
        whole.then(|| Policy { seat, probabilities: answer.probabilities.clone() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    Finished,
    Interrupted,
    /// Play has reached more views than may be listed.
    TooManyViews,
}

/// A match between two ticks: the simulator has stepped, and the agents have not yet been told.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MatchState {
    pub ticks: u64,
    /// The simulator's latest batch, and the actions that led to it.
    pub batch: Batch,
    pub actions: [Vec<ActionId>; 2],
    pub seen: SeenViews,
    /// What the simulator and each agent saved, if they can.
    pub simulator: Option<Vec<u8>>,
    pub agents: [Option<Spool>; 2],
}
