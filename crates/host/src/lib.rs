//! Runs a match for real: its sockets, child processes, signals and clock, the thread that measures
//! it, and its run folder.

mod check;
mod child;
mod error;
mod estimate;
mod gauge;
mod host;
mod plan;
mod recorder;
mod results;
mod run;
mod saved;
mod showcase;
mod venue;

pub use check::{AgentCheck, Verdict};
pub use error::Error;
pub use host::{Host, Notice};
pub use run::{Resumed, Run};

/// The standard errors on each side of a 95% confidence interval.
const NORMAL_95: f64 = 1.96;
