//! Figures from play: exact ones, regret, and scores with their intervals.
//!
//! An [`Evaluator`] is shown a match's records, and turns each evaluation point into [`Metrics`].
//! A [`Figure`] names one number of those, and a [`Reading`] says how far it can be trusted.

mod baseline;
mod evaluator;
mod figure;
mod interval;
mod metrics;
mod noise;
mod regret;
pub mod samples;
mod score;
mod stored;
mod theorem_gap;

pub use evaluator::{Evaluated, Evaluator};
pub use figure::{Column, Figure, Reading};
pub use interval::{Interval, Mean, lower_bound};
pub use metrics::Metrics;
pub use noise::RoundingNoise;
pub use regret::{Caveat, Regret, RegretTest};
pub use score::Score;
pub use stored::SavedEvaluator;

/// The standard errors on each side of a 95% confidence interval.
const NORMAL_95: f64 = 1.96;
