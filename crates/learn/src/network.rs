//! Small dense networks over a game's features: running, fitting, storing and playing them.

mod adam;
mod file;
mod inputs;
mod mlp;
mod player;
mod vectorized;

pub use adam::Trainer;
pub use file::{NetworkError, NetworkPolicy};
pub use inputs::Inputs;
pub use mlp::Mlp;
pub use player::NetworkPlayer;
