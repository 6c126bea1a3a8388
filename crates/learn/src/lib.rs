//! Agents that learn from play alone. They never see a model, a socket or the other seat's tables.

mod agent;

pub use agent::{Agent, AgentError, Answer, Feedback, PolicyKind, Profile, Tick, Welcome};
