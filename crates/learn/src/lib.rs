//! Agents that learn from play alone. They never see a model, a socket or the other seat's tables.

mod agent;
mod experience;
pub mod fsp;
mod rows;

pub use agent::{Agent, AgentError, Answer, Feedback, PolicyKind, Profile, Tick, Welcome};
pub use experience::{Experience, Step, Steps};
pub use rows::Rows;
