//! The networks' schedule. All states share one clock, since they share the weights.

use serde::{Deserialize, Serialize};

use crate::fsp::{Progress, Rates, Rule};

/// The steps over which `τ` grows by 1.
const PERIOD: f64 = 250e3;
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
        let lambda = rule.schedule.lambda.unwrap_or(0.05 * scale * self.decay(0.75));
        let alpha = (0.2 / (scale * surprise.sqrt())).min(0.5 / lambda);
        Rates {
            alpha: if scale > 0.0 { alpha } else { 0.0 },
            lambda,
            epsilon: 0.15 * self.decay(0.75),
            weight: libm::pow(updates + 1.0, 7.0),
        }
    }

    pub fn learning_rates(&self) -> [f64; 2] {
        LEARNING_RATES.map(|rate| rate * self.decay(0.5))
    }

    /// `τ` to the minus `power`.
    fn decay(&self, power: f64) -> f64 {
        libm::pow(1.0 + self.steps as f64 / PERIOD, -power)
    }
}
