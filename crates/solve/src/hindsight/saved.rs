//! What a checkpoint holds of a [`Hindsight`](super::Hindsight).
//!
//! These types are a stored format, in which each field goes by its name. To change one, give the
//! checkpoint a new version and convert the old.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::Rng;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedHindsight {
    /// The sum of the rounds' weights. The sums below are weighted by them.
    pub weight: f64,
    /// Of the rounds' values to the tested seat.
    pub earned: f64,
    /// Of the values of the rounds' best responses. It stays 0 where the value is bilinear.
    pub attainable: f64,
    /// Of each seat's policies by slot, or with hidden information of its realization plans.
    pub strategy_sums: [Vec<f64>; 2],
    /// In the order of their first rounds. None is kept where the value is bilinear.
    pub opponent_policies: Vec<PlayedPolicy>,
    /// Neighbors among those merge up to this weight. It is 0 while all are kept.
    pub merge_weight: f64,
    pub merge_rng: Rng,
    /// Where the next round's value and best response start from.
    pub last_evaluation: WarmStart,
    pub last_response: WarmStart,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayedPolicy {
    pub packed: Arc<PackedPolicy>,
    /// Of the rounds that it stands for.
    pub weight: f64,
    /// The value of a best response.
    pub best: f64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum PackedPolicy {
    /// The position of each state's action among the legal ones.
    Pure(Vec<u16>),
    /// By slot.
    Mixed(Vec<f64>),
}

/// As in [`Responder::warm_start`](crate::Responder::warm_start).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WarmStart {
    pub choices: Vec<usize>,
    pub values: Vec<f64>,
}
