//! What is shown of runs: their pages, and their curves in TensorBoard. `docs/reports.md`
//! describes both.

mod chart;
mod page;
mod publisher;
mod tensorboard;
pub mod words;

pub use page::{Across, Report};
pub use publisher::Reports;
