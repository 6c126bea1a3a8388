//! The types and traits that games, agents and matches share.
//!
//! A *state* is all that the game knows. A *view* is what one seat knows of it: a [`ViewKey`], the
//! legal actions, and on request a name and features. Agents and policies deal in views alone. In a
//! Markov game, both seats' views are the state.
//!
//! A *lane* is one copy of the game, and a *tick* is one step in every lane. A [`Simulator`] plays
//! a tick and writes a [`Batch`](simulator::Batch). An [`Agent`] is shown its part of that as a
//! [`Tick`], and chooses the next actions.

mod agent;
mod fault;
pub mod hot;
mod ids;
mod info;
mod lanes;
mod limits;
mod message;
pub mod numbers;
mod observations;
mod player;
pub mod progress;
mod rng;
pub mod simulator;
pub mod spec;
mod spool;
pub mod theorem;
mod version;

pub use agent::{
    Agent, AgentError, Feedback, OpponentAccess, PolicyAnswer, PolicyKind, Profile, StateAccess,
    States, Tick, Welcome,
};
pub use fault::{Fault, FaultKind, Peer};
pub use ids::{ActionId, Seat, ViewKey};
pub use info::{Info, REWARD_LIMIT};
pub use lanes::{LaneSchedule, Pace, lanes_for_short_run};
pub use limits::{
    DEFAULT_LANES, LIVE_LANES, MAX_LANES, MAX_NETWORK_FEATURES, MAX_WORKERS, MESSAGE_LIMIT,
    lanes_that_fit, views_per_query,
};
pub use message::{Blob, Reply, Request, SimulatorReply, SimulatorRequest};
pub use observations::{Mask, Observations};
pub use player::Player;
pub use rng::{Fingerprint, Rng};
pub use simulator::Simulator;
pub use spool::Spool;
pub use version::Version;
