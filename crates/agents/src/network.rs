//! Small dense networks over a game's features: running, fitting, storing and playing them.

mod adam;
mod agent;
mod file;
mod inputs;
mod mlp;
mod vectorized;

pub use adam::Trainer;
pub(crate) use agent::NetworkAgent;
pub use file::{NetworkError, NetworkPolicy};
pub use inputs::Inputs;
pub use mlp::Mlp;
