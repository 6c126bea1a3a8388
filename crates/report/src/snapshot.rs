//! `snapshot.json`: what a run's page shows beyond the settings and the metrics, so that the page
//! needs neither the game nor the agents.

use serde::{Deserialize, Serialize};

use crate::Version;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub version: Version<1>,
    /// What stopped the run, unless it is going or ended in order.
    pub failure: Option<String>,
    /// From the first evaluation that was shown onwards.
    pub scene: Option<Scene>,
}

/// The game and the agents' results, at one evaluation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub steps: u64,
    pub game: String,
    /// What the agents call themselves.
    pub agents: [String; 2],
    /// The number of states, in a game that can be enumerated.
    pub states: Option<usize>,
    /// For seat 1, in a game that is cheap to solve.
    pub equilibrium_value: Option<f64>,
    pub policies: Vec<StatePolicies>,
    pub episode: Option<Episode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub name: String,
    pub drawing: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatePolicies {
    pub state: State,
    pub role: Role,
    /// `None` for an agent that gives no policy.
    pub seats: [Option<Mix>; 2],
}

/// Why a state is shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// An episode begins in it with this probability.
    Start(f64),
    /// It has this share of an episode's discounted steps.
    Visited(f64),
    /// Play reached it early, in a game that can't be enumerated.
    Early,
}

/// A distribution over actions, cut down to the likeliest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mix {
    pub likeliest: Vec<(String, f64)>,
    /// The number of other legal actions.
    pub others: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    pub frames: Vec<Frame>,
    /// Otherwise it was cut short.
    pub ended: bool,
}

/// A state, and the step that was taken from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub state: State,
    /// Each seat's action, with the probability that it had.
    pub actions: [(String, f64); 2],
    /// Seat 1's.
    pub reward: f64,
}
