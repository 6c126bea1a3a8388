//! `summary.json` and `snapshot.json`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sparring_core::Version;
use sparring_eval::Metrics;
use sparring_eval::samples::Samples;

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

/// What a run's page shows beyond the settings and the metrics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub version: Version<1>,
    /// What stopped the run, unless it is going or ended in order.
    pub failure: Option<String>,
    /// From the first evaluation that was shown onwards.
    #[serde(rename = "scene")]
    pub samples: Option<Samples>,
}
