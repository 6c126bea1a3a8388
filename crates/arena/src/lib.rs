//! A match between two agents, as a state machine.
//!
//! A [`Match`] takes [`Event`]s and the time, and gives back what to send and what to record. It
//! has no socket and no clock, and can't tell whether a peer is in its own process. The agents
//! that need the model live here too.

mod best_response;
mod directory;
mod exact_critic;
mod fault;
mod limits;
mod local;
mod machine;
mod message;
mod player;
mod record;
mod roster;
mod schedule;
mod survey;
mod terms;

pub use directory::{Census, Directory};
pub use fault::{Fault, FaultKind, Peer};
pub use limits::{
    DEFAULT_LANES, LIVE_LANES, MAX_LANES, MAX_WORKERS, MESSAGE_LIMIT, lanes_that_fit,
};
pub use local::LocalMatch;
pub use machine::{Insight, Match, Settings, Watch};
pub use message::{Blob, Event, Output, Reply, Request, SimulatorReply, SimulatorRequest};
pub use player::{Player, Window};
pub use record::{Checkpoint, Ending, Play, Record, Results, Round, Stop};
pub use roster::{AgentSpec, Own};
pub use terms::Terms;
