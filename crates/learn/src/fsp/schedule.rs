//! How fast a state learns, and how long it waits between updates.

use serde::{Deserialize, Serialize};

use super::theorem::Constants;

/// Each state has its own clock. By default no rate depends on the reward's units.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Holds the temperature fixed.
    pub lambda: Option<f64>,
    /// Holds fixed the number of samples that a state waits for.
    pub wait: Option<u32>,
    /// How strongly a table retreats to uniform play when that would have earned more.
    pub caution: f64,
    pub blind: bool,
    /// The paper's schedule, in place of the default.
    pub theorem: Option<Constants>,
}

/// How far a state has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub updates: f64,
    /// `S`: the sum of the squared changes in the advantages.
    pub surprise: f64,
}

/// The constants of one update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    /// The step size.
    pub alpha: f64,
    /// The temperature.
    pub lambda: f64,
    /// The share of uniform play.
    pub epsilon: f64,
    /// The new policy's weight in the average.
    pub weight: f64,
}

impl Progress {
    fn tau(self) -> f64 {
        1.0 + self.updates / 10.0
    }
}

impl Schedule {
    /// `scale` is half the range of the rewards.
    pub fn rates(&self, progress: Progress, scale: f64) -> Rates {
        if let Some(constants) = &self.theorem {
            return constants.rates(progress.updates);
        }
        let lambda = self.lambda.unwrap_or(0.1 * scale / progress.tau());
        let alpha = (1.5 / progress.surprise.sqrt()).min(0.5 / lambda);
        let count = progress.updates + 1.0;
        Rates {
            alpha: if scale > 0.0 { alpha } else { 0.0 },
            lambda,
            epsilon: 0.1 / progress.tau(),
            weight: count * count * count,
        }
    }

    /// How far an energy may lie below the highest. Left alone it sinks in proportion to `1/λ`, so
    /// late in a run an action that is needed again would be missing for thousands of updates.
    pub fn depth(&self, progress: Progress) -> Option<f64> {
        (self.theorem.is_none() && progress.updates >= 6400.0).then_some(20.0)
    }

    /// The number of samples that a state with so many legal actions waits for.
    pub fn wait(&self, progress: Progress, actions: usize) -> u32 {
        let tau = progress.tau();
        let growth = if self.blind { tau } else { tau.sqrt() };
        self.wait.unwrap_or((4.0 * (actions as f64).sqrt() * growth) as u32)
    }
}
