//! `summary.json` and `snapshot.json`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sparring_core::{Seat, Version};
use sparring_eval::Metrics;
use sparring_eval::samples::Samples;

/// How a run ended, with its last evaluation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The seat that is clearly ahead, if one is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub winner: Option<Seat>,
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
    /// One line on how the game was read, from its file or by its workers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// What a live game calls the seats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seats: Option<[String; 2]>,
    /// `None` until the page has shown an evaluation.
    #[serde(rename = "scene")]
    pub samples: Option<Samples>,
}
