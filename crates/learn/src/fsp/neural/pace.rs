//! The networks' schedule. All states share one clock, since they share the weights.

use serde::{Deserialize, Serialize};

use crate::fsp::{Progress, Rates, Rule};

/// The steps over which `τ` grows by 1.
const PERIOD: f64 = 250e3;
/// The `τ` at which the temperature and the share of uniform play stop falling. A network, unlike a
/// table, forgets the actions that are no longer tried.
const COLDEST: f64 = 30.0;
/// Adam's first learning rates, for the critic and for the energy.
const LEARNING_RATES: [f64; 2] = [1.5e-3, 1e-3];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    /// It counts rounds, and its surprise is in units of the rewards' scale.
    pub progress: Progress,
    pub steps: u64,
}

impl Pace {
    pub fn rates(&self, rule: &Rule) -> Rates {
        let (Progress { updates, surprise }, scale) = (self.progress, rule.scale());
        if rule.schedule.theorem.is_some() {
            return rule.schedule.rates(self.progress, scale);
        }
        let cooling = libm::pow(self.tau().min(COLDEST), -0.75);
        let lambda = rule.schedule.lambda.unwrap_or(0.05 * scale * cooling);
        let alpha = (0.2 / (scale * surprise.sqrt())).min(0.5 / lambda);
        Rates {
            alpha: if scale > 0.0 { alpha } else { 0.0 },
            lambda,
            epsilon: 0.15 * cooling,
            weight: libm::pow(updates + 1.0, 7.0),
        }
    }

    pub fn learning_rates(&self) -> [f64; 2] {
        LEARNING_RATES.map(|rate| rate / self.tau().sqrt())
    }

    fn tau(&self) -> f64 {
        1.0 + self.steps as f64 / PERIOD
    }
}
