//! The rules of a game.

use std::hash::Hash;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sparring_core::{ActionId, Info, Seat, Simulator, ViewKey};

use crate::cursor::ModelCursor;
use crate::{Cursor, Flaw, ModelSimulator, Table, TableError, check};

/// An upper bound on the size of a game, known without enumerating it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub states: f64,
    /// Triples of a state, a joint action and a successor.
    pub transitions: f64,
}

/// Where a step may lead, with probabilities. `None` ends the episode. A successor may be listed
/// more than once.
pub type Successors<State> = Vec<(Option<State>, f64)>;

/// A game whose states and transitions can be listed.
///
/// Methods with an `out` argument append to it, so that callers can reuse one buffer.
pub trait Model: Send + Sync + 'static {
    /// All that the future depends on. It is serialized in the checkpoints of a game that is too
    /// large for a [`Table`].
    type State: Clone + Eq + Hash + Send + Sync + Serialize + DeserializeOwned;

    fn info(&self) -> Info;

    fn size(&self) -> Size;

    /// The distribution of an episode's first state.
    fn start(&self) -> Vec<(Self::State, f64)>;

    /// The seat's legal actions, in ascending order. There is at least one: in a turn-based game
    /// the waiting seat has exactly one.
    fn legal(&self, state: &Self::State, seat: Seat, out: &mut Vec<ActionId>);

    /// Lists the successors of a legal joint action, and returns seat 1's reward for it.
    fn step(
        &self,
        state: &Self::State,
        actions: [ActionId; 2],
        out: &mut Successors<Self::State>,
    ) -> f64;

    /// The state's name in game files. It is unique, and never `end`.
    fn state_name(&self, state: &Self::State) -> String;

    /// What the seat knows in this state, as a name. States with the same view must have the same
    /// legal actions and features for that seat. For exact figures, the view must also recall all
    /// that the seat has seen and chosen in the episode.
    ///
    /// Give it in every state or in none. By default there is none, and both seats see the state.
    fn view(&self, _state: &Self::State, _seat: Seat) -> Option<String> {
        None
    }

    /// The key of the seat's view. By default it is a hash of the view's name. Packing the view into
    /// 64 bits is much faster, in a game with views or one that is too large for a [`Table`].
    fn view_key(&self, state: &Self::State, seat: Seat) -> ViewKey {
        ViewKey::of_name(&view_name(self, state, seat))
    }

    /// Writes the features of the seat's view into `out`, which holds [`Info::features`] zeros.
    fn features(&self, state: &Self::State, seat: Seat, out: &mut [f32]);

    /// States that belong to the game even if play never reaches them. They are numbered first.
    fn listed_states(&self) -> Vec<Self::State> {
        Vec::new()
    }

    /// The state's position in [`Model::listed_states`], if that is known without a search. It
    /// only makes enumeration faster.
    fn listed_position(&self, _state: &Self::State) -> Option<usize> {
        None
    }

    /// A picture of the state, as lines of text.
    fn draw(&self, _state: &Self::State) -> Option<String> {
        None
    }
}

/// The name by which policy files know the seat's view.
pub(crate) fn view_name<M: Model + ?Sized>(model: &M, state: &M::State, seat: Seat) -> String {
    model.view(state, seat).unwrap_or_else(|| model.state_name(state))
}

pub(crate) fn has_views(model: &impl Model) -> bool {
    model.start().iter().any(|(state, _)| model.view(state, Seat::One).is_some())
}

/// A [`Model`] with any type of state. Every model is one.
pub trait AnyModel: Send + Sync {
    /// Its [`Model::info`] and [`Model::size`].
    fn describe(&self) -> (Info, Size);

    /// Lists the model's own states and all that play can reach, breadth first. The table has
    /// this `info`, which may differ from the model's in its name and discount.
    fn enumerate(self: Arc<Self>, info: Info) -> Result<Table, TableError>;

    /// A simulator that asks the model at every step.
    fn simulator(self: Arc<Self>) -> Box<dyn Simulator>;

    /// A cursor over the lanes of that simulator.
    fn cursor(self: Arc<Self>) -> Box<dyn Cursor>;

    /// The part of [`check_game`](crate::check_game) that walks the model's own states.
    fn check_rules(&self) -> Result<(), Flaw>;
}

impl<M: Model> AnyModel for M {
    fn describe(&self) -> (Info, Size) {
        (Info { hidden_information: has_views(self), ..self.info() }, self.size())
    }

    fn enumerate(self: Arc<Self>, info: Info) -> Result<Table, TableError> {
        Table::enumerate(self, info)
    }

    fn simulator(self: Arc<Self>) -> Box<dyn Simulator> {
        Box::new(ModelSimulator::new(self))
    }

    fn cursor(self: Arc<Self>) -> Box<dyn Cursor> {
        Box::new(ModelCursor::new(self))
    }

    fn check_rules(&self) -> Result<(), Flaw> {
        check::rules(self)
    }
}
