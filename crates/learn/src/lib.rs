//! Agents that learn from play alone. They never see a model, a socket or the other seat's tables.

mod agent;
pub mod classical;
mod experience;
mod exploiter;
pub mod fsp;
pub mod network;
mod replay;
mod rows;
mod scripted;

pub use agent::{Agent, AgentError, Answer, Feedback, PolicyKind, Profile, Tick, Welcome};
pub use experience::{Experience, Step, Steps};
pub use exploiter::Exploiter;
pub use replay::Replay;
pub use rows::Rows;
pub use scripted::{Script, Scripted};
