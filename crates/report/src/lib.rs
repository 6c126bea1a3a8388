//! The run folder, and what is shown of it. `docs/runs.md` describes its files, and
//! `docs/reports.md` its pages.

mod atomic;
mod chart;
mod checkpoint;
mod config;
mod error;
mod folder;
mod metrics;
mod page;
mod reading;
mod regret;
mod snapshot;
mod tensorboard;
mod version;
pub mod words;

pub use atomic::write_atomically;
pub use config::Config;
pub use error::FolderError;
pub use folder::{LiveFolder, RunFolder, page_path, policy_path};
pub use metrics::{Figures, Metrics, Status, Summary};
pub use page::{Across, Report};
pub use regret::{Caveat, Regret};
pub use snapshot::{Episode, Frame, Mix, Role, Scene, Snapshot, State, StatePolicies};
pub use version::Version;
