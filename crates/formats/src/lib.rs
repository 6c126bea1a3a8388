//! Game and policy files, in and out. `docs/games.md` describes the formats.
//!
//! A [`GameSpec`] is what the command line calls a GAME. [`export`] writes any game as JSON, and a
//! [`PolicyFile`] holds a policy by the names of its views and actions.

mod export;
mod gambit;
mod game_file;
mod game_spec;
mod json;
mod listed;
mod long_table;
mod message;
mod name_set;
mod names;
mod npy;
mod payoff_matrix;
mod payoffs;
mod policy;
mod sheet;
mod syntax;
mod text;

pub use export::export;
pub use game_spec::{GameSpec, LoadError, LoadedGame};
pub use policy::{Misfit, PolicyError, PolicyFile};

/// Inside the readers an error is its message, which names the place in the file.
type Result<T, E = String> = std::result::Result<T, E>;
