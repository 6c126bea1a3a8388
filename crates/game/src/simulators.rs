//! The simulators of games that have a model.

mod model;
mod table;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sparring_core::simulator::SimulatorError;

pub use model::ModelSimulator;
pub use table::TableSimulator;

/// The stored form of a simulator, which checkpoints hold, is in postcard's encoding. It has each
/// lane's state, then the generator, and then the phases of stratified chance if there are any.
fn save_lanes(part: &impl Serialize) -> Result<Vec<u8>, SimulatorError> {
    let unsaved = |error| SimulatorError(format!("the lanes can't be saved: {error}"));
    postcard::to_stdvec(part).map_err(unsaved)
}

/// Reads one part, and returns what follows it too.
pub(crate) fn restore_lanes<Part: DeserializeOwned>(
    saved: &[u8],
) -> Result<(Part, &[u8]), SimulatorError> {
    let unusable = |error| SimulatorError(format!("the saved lanes can't be used: {error}"));
    postcard::take_from_bytes(saved).map_err(unusable)
}
