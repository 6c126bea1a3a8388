//! The protocol of `proto/sparring/v1` over gRPC: the server's end, and an agent's.
//!
//! This crate carries messages, and knows no rules of play.

mod client;
mod codec;
mod server;
mod token;

pub use client::{ClientError, ConnectOptions, Finished, play};
pub use codec::simulator::WorkerGame;
pub use server::{
    AgentConnection, CloseReason, NewPeer, Server, ServerError, Tls, Tokens, WorkerConnection,
};
pub use token::{Token, TokenError};

/// The generated messages and services.
#[allow(clippy::large_enum_variant)]
pub mod proto {
    include!("generated/sparring.v1.rs");
}

/// A whole tick fits in a frame or two, and never waits for a flow-control window.
const FRAME_SIZE: u32 = 1 << 20;
const WINDOW_SIZE: u32 = 2 * sparring_core::MESSAGE_LIMIT as u32;

/// The deepest cause of a transport error, which is the one that says what happened.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

fn describe(status: &tonic::Status) -> String {
    std::error::Error::source(status).map_or_else(|| status.message().to_owned(), root_cause)
}
