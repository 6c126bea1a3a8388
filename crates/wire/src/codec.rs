//! Between the match's types and the protocol's messages.

pub mod agent;
mod columns;
mod common;
pub mod simulator;

/// What is wrong with a message.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl From<Malformed> for sparring_core::FaultKind {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Malformed(what)
    }
}
