//! What is shown of runs, leagues and attacks: their pages, and a run's curves in TensorBoard.
//! `docs/runs.md` describes both.

mod chart;
pub mod exploit;
pub mod league;
pub mod outcome;
mod page;
mod publisher;
mod tensorboard;
pub mod words;

pub use page::{Report, XAxis};
pub use publisher::Reports;
