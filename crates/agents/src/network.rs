//! Networks over a game's features: running, fitting, storing and playing them.
//!
//! | module | its job |
//! |---|---|
//! | `architecture` | which matrices a network has, and how a view becomes its input |
//! | `board` | the part of an architecture that shares weights across the cells of a board |
//! | `model` | the forward and the backward pass |
//! | `trainer`, `optimizer` | a gradient step, on any number of threads |
//! | `storage` | a network in a checkpoint |
//! | `policy`, `file`, `agent` | a result: its probabilities, its safetensors file, and its player |

mod agent;
mod architecture;
mod board;
mod file;
mod matrix;
mod model;
mod optimizer;
mod policy;
mod storage;
#[cfg(test)]
mod tests;
mod trainer;
mod whitening;

pub(crate) use agent::NetworkAgent;
pub(crate) use architecture::{Architecture, Input};
pub(crate) use board::{Board, Move};
pub(crate) use model::{Activations, Network, SHARD, VALUE, advantage, energy};
pub(crate) use policy::Readout;
pub use policy::{NetworkError, NetworkPolicy};
pub(crate) use trainer::Trainer;
