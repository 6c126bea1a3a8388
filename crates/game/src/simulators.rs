//! The simulators of games that have a model.

mod model;
mod table;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sparring_core::Rng;
use sparring_core::simulator::SimulatorError;

pub use model::ModelSimulator;
pub use table::TableSimulator;

/// The stored form of a simulator, which checkpoints hold: each lane's state and then the
/// generator, in postcard's encoding.
fn save_lanes<State: Serialize>(lanes: &[State], rng: &Rng) -> Result<Vec<u8>, SimulatorError> {
    let unsaved = |error| SimulatorError(format!("the lanes can't be saved: {error}"));
    postcard::to_stdvec(&(lanes, rng)).map_err(unsaved)
}

fn restore_lanes<State: DeserializeOwned>(
    saved: &[u8],
) -> Result<(Vec<State>, Rng), SimulatorError> {
    let unusable = |error| SimulatorError(format!("the saved lanes can't be used: {error}"));
    postcard::from_bytes(saved).map_err(unusable)
}
