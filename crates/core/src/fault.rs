//! Every way in which a peer can fail a match.

use std::fmt;
use std::time::Duration;

use crate::Seat;

/// Someone whom a match waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Agent(Seat),
    Simulator,
    /// One of the processes that make up the simulator, numbered from 0.
    Worker(usize),
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Peer::Agent(seat) => seat.fmt(f),
            Peer::Simulator => f.write_str("the simulator"),
            Peer::Worker(index) => write!(f, "worker {}", index + 1),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{peer} {kind}")]
pub struct Fault {
    pub peer: Peer,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FaultKind {
    #[error("disconnected: {0}")]
    Disconnected(String),
    #[error("was too slow: no answer within the deadline of {0:?}")]
    TooSlow(Duration),
    /// Only a match whose settings have a trial fails so.
    #[error("is too slow for this many lanes")]
    Outpaced,
    #[error("played the illegal action {action} in {place} (lane {lane})")]
    IllegalAction { action: String, place: String, lane: usize },
    #[error("sent a malformed message: {0}")]
    Malformed(String),
    #[error("declined to give its policy, which the other seat's agent needs")]
    WithheldPolicy,
    #[error("failed: {0}")]
    Failed(String),
}

impl FaultKind {
    pub fn by(self, peer: Peer) -> Fault {
        Fault { peer, kind: self }
    }
}
