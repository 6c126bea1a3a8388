//! The stored form of records that are still to be evaluated.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sparring_core::simulator::Outcome;
use sparring_core::{ActionId, ViewKey};
use sparring_eval::Interval;

#[derive(Serialize, Deserialize)]
pub enum Pending {
    Round {
        policies: Option<[Option<Vec<f64>>; 2]>,
        size: f64,
        chance: f64,
        steps: Option<Box<SavedSteps>>,
    },
    Evaluation {
        steps: u64,
        seconds: f64,
        answers: [Option<SavedAnswer>; 2],
        against_uniform: [Option<Interval>; 2],
        #[serde(default)]
        against_earlier: Option<Interval>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct SavedSteps {
    pub new_episodes: bool,
    pub views: [Vec<ViewKey>; 2],
    pub actions: [Vec<ActionId>; 2],
    pub rewards: Vec<f64>,
    pub outcomes: Vec<Outcome>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedAnswer {
    pub probabilities: Vec<f64>,
    pub figures: BTreeMap<String, f64>,
}
