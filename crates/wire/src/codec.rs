//! Between the match's types and the protocol's messages.

pub mod agent;
pub mod common;
mod narrow;
pub mod simulator;

/// What is wrong with a message.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl From<Malformed> for sparring_arena::FaultKind {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Malformed(what)
    }
}
