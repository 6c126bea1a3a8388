//! The networks' default schedule. All views share one clock, since they share the weights.

use crate::fsp::schedule::{Progress, Rates, Schedule};

/// The steps over which `τ` grows by 1.
const PERIOD: f64 = 250e3;
/// The `τ` at which the temperature and the share of uniform play stop falling. A network, unlike a
/// table, forgets the actions that are no longer tried.
const FINAL_TAU: f64 = 30.0;
/// Adam's first learning rates, for the critic and for the energy.
const LEARNING_RATES: [f64; 2] = [1.5e-3, 1e-3];

pub struct NetworkSchedule {
    /// Holds the temperature fixed.
    pub lambda: Option<f64>,
}

impl Schedule for NetworkSchedule {
    fn rates(&self, progress: Progress, tau: f64, scale: f64) -> Rates {
        let decay = libm::pow(tau.min(FINAL_TAU), -0.75);
        let lambda = self.lambda.unwrap_or(0.05 * scale * decay);
        let alpha = (0.2 / (scale * progress.variation.sqrt())).min(0.5 / lambda);
        Rates {
            alpha: if scale > 0.0 { alpha } else { 0.0 },
            lambda,
            epsilon: 0.15 * decay,
            weight: libm::pow(progress.updates + 1.0, 7.0),
            lookahead: 1.0,
            ..Rates::default()
        }
    }
}

/// The networks' clock after that many steps.
pub fn tau(steps: u64) -> f64 {
    1.0 + steps as f64 / PERIOD
}

/// For the critic and for the energy, on any schedule.
pub fn learning_rates(steps: u64) -> [f64; 2] {
    LEARNING_RATES.map(|rate| rate / tau(steps).sqrt())
}
