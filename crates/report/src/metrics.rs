//! The lines of `metrics.jsonl`, and `summary.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Version;

/// Finite numbers, by name. `docs/runs.md` lists them.
pub type Figures = BTreeMap<String, f64>;

/// One evaluation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub version: Version<1>,
    pub steps: u64,
    /// Of wall-clock time, over all the stretches that the run was played in.
    pub seconds: f64,
    /// Seat 1's. Like `nash_conv`, it is exact or else absent.
    pub value: Option<f64>,
    pub nash_conv: Option<f64>,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Metrics {
    /// Adds a figure, unless it is not finite, which JSON can't hold.
    pub fn set(&mut self, name: impl Into<String>, figure: f64) {
        if figure.is_finite() {
            self.figures.insert(name.into(), figure);
        }
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.figures.get(name).copied()
    }
}

/// How a run ended, with its last evaluation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub metrics: Metrics,
    pub status: Status,
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Finished,
    Interrupted,
    TooManyStates,
}
