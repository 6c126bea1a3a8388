//! Figures from play: exact ones, regret, scores with their intervals, and ratings.
//!
//! An [`Evaluator`] is shown a match's records, and turns each evaluation point into [`Metrics`].
//! A [`Figure`] names one number of those, and a [`Reading`] says how far it can be trusted.

mod baseline;
mod evaluator;
mod figure;
mod interval;
pub mod league;
mod metrics;
mod noise;
mod opponent_model;
mod regret;
pub mod samples;
mod stored;
mod tally;
mod theorem_gap;
mod winner;

pub use evaluator::{Evaluated, Evaluator};
pub use figure::{Column, Figure, Reading};
pub use interval::{Interval, Mean, ReturnRange};
pub use metrics::{Metrics, SideScores};
pub use noise::RoundingNoise;
pub use opponent_model::OpponentModel;
pub use regret::{Caveat, Regret, RegretTest};
pub use stored::SavedEvaluator;
pub use tally::Tally;

/// The standard errors on each side of a 95% confidence interval.
const NORMAL_95: f64 = 1.96;
