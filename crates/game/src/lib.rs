//! What a two-player zero-sum Markov game is.
//!
//! A [`Model`] states the rules. A [`Table`] is a model written out as flat arrays, which is what
//! exact answers are computed from. A [`Simulator`] samples steps in many lanes at once, and is
//! all that a match needs. A [`Game`] holds the three together: start at [`Game::load`].

pub mod builtin;
mod check;
mod features;
mod file;
mod game;
mod graph;
pub mod hot;
mod ids;
mod matrix;
mod model;
pub mod numbers;
mod observations;
mod policy;
mod repeated;
mod rng;
pub mod simulator;
pub mod spec;
mod table;

pub use check::{Flaw, check_game};
pub use file::{PolicyError, PolicyFile, export};
pub use game::{Game, GameError};
pub use graph::{Components, EndlessPlay};
pub use ids::{ActionId, Seat, StateKey};
pub use model::{Info, Model, REWARD_LIMIT, Size, Successors};
pub use observations::{Mask, Observations};
pub use policy::Policy;
pub use rng::Rng;
pub use simulator::Simulator;
pub use table::{Table, TooLarge};
