//! The run folder, and what is shown of it. `docs/runs.md` describes its files.

mod checkpoint;
mod config;
mod error;
mod folder;
mod metrics;
mod regret;
mod version;

pub use config::Config;
pub use error::FolderError;
pub use folder::{LiveFolder, RunFolder, policy_path, write_atomically};
pub use metrics::{Figures, Metrics, Status, Summary};
pub use regret::{Caveat, Regret};
pub use version::Version;
