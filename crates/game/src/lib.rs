//! The rules of a two-player zero-sum game.
//!
//! A [`Model`] states the rules, over a state type of its own. A [`Table`] is a model written out
//! as flat arrays, which is what exact answers are computed from. A [`Simulator`] samples steps in
//! many lanes at once, and is all that a match needs. A [`Game`] holds the three together: start at
//! [`Game::load`] or [`Game::from_model`].

pub mod builtin;
mod check;
mod cursor;
mod features;
mod game;
mod graph;
mod matrix;
mod model;
mod policy;
pub mod repeated;
mod sampler;
mod sequence_form;
mod simulators;
mod table;

pub use check::{Flaw, check_game};
pub use cursor::{Cursor, CursorStep};
pub use game::{Game, GameError, Intractable};
pub use graph::{Components, EndlessPlay, Lists};
pub use matrix::Matrix;
pub use model::{AnyModel, Model, Size, Successors};
pub use policy::Policy;
pub use sequence_form::{Decision, ImperfectRecall, Payoff, SequenceForm};
pub use simulators::{ModelSimulator, TableSimulator};
/// What it takes to write a [`Model`].
pub use sparring_core::{ActionId, Info, Seat, Simulator, ViewKey};
pub use table::{Table, TableError, TooLarge};
