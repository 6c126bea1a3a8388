//! The rules of a game.

use serde::{Deserialize, Serialize};

use crate::{ActionId, Seat, StateKey};

/// The largest reward in absolute value. It leaves room for a learner to sum and square rewards.
pub const REWARD_LIMIT: f64 = 1e100;

/// What everyone may know about a game before it starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Info {
    pub name: String,
    pub discount: f64,
    /// Each seat's action names, indexed by [`ActionId`].
    pub actions: [Vec<String>; 2],
    /// The length of a state's feature vector; 0 if the game has none.
    pub features: usize,
}

/// An upper bound on the size of a game, known without enumerating it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub states: f64,
    /// Triples of a state, a joint action and a successor.
    pub transitions: f64,
}

/// Where a step may lead, with probabilities. `None` ends the episode. A successor may be listed
/// more than once.
pub type Successors = Vec<(Option<StateKey>, f64)>;

/// A game whose states and transitions can be listed.
///
/// Methods with an `out` argument append to it, so that callers can reuse one buffer.
pub trait Model: Send + Sync {
    fn info(&self) -> Info;

    fn size(&self) -> Size;

    /// The distribution of an episode's first state.
    fn start(&self) -> Vec<(StateKey, f64)>;

    /// The seat's legal actions, in ascending order. There is at least one: in a turn-based game
    /// the waiting seat has exactly one.
    fn legal(&self, state: StateKey, seat: Seat, out: &mut Vec<ActionId>);

    /// Lists the successors of a legal joint action, and returns seat 1's reward for it.
    fn step(&self, state: StateKey, actions: [ActionId; 2], out: &mut Successors) -> f64;

    /// The state's name in files. It is unique, and never `end`.
    fn state_name(&self, state: StateKey) -> String;

    /// Writes the state's features into `out`, which holds [`Info::features`] zeros.
    fn features(&self, state: StateKey, out: &mut [f32]);

    /// States that belong to the game even if play never reaches them. They are numbered first.
    fn listed_states(&self) -> Vec<StateKey> {
        Vec::new()
    }

    /// A picture of the state, as lines of text.
    fn draw(&self, _state: StateKey) -> Option<String> {
        None
    }
}
