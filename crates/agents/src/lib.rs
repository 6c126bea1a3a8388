//! Every built-in agent, and the specs that name them.
//!
//! An [`AgentSpec`] is parsed from text. Loading a [`BuiltinSpec`] gives a [`BuiltinAgent`], which
//! makes the [`Player`](sparring_core::Player) that takes a seat. The main learner is [`fsp`].
//!
//! The agents keep their numbers in flat arrays, and share these words:
//!
//! | word | meaning |
//! |---|---|
//! | row | the number that an agent has given to a view. Row 0 stands for the end of an episode |
//! | slot | the number of one legal action in one view. A row's slots are consecutive |
//! | rank | an action's position among the legal actions of its view |
//! | decision | a turn with more than one legal action |
//! | transition | view, actions, reward and successor in one lane: of one step or, with hidden information, from one decision to the next |

mod best_response;
mod classical;
mod collector;
mod decisions;
mod exploiter;
pub mod fsp;
mod human;
mod mcts;
pub mod network;
mod opponent;
mod policy_agent;
mod registry;
mod saved;
mod scripted;
mod spec;
mod table_agent;
mod transitions;
mod views;

pub use exploiter::Exploiter;
pub use registry::BuiltinAgent;
pub use spec::{AgentSpec, BuiltinSpec, policy_files, policy_stem};
pub use table_agent::TableAgent;
