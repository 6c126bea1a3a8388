//! Schedules: the rates of an update, and all else in which the paper differs from the default.

use sparring_core::numbers::dot;

use super::equations::raise_to_depth;

/// The provided methods are what the default schedules do, for tables and for networks alike.
/// The paper's schedule, [`TheoremConstants`](super::theorem::TheoremConstants), overrides them all.
pub trait Schedule: Send {
    /// `tau` is the clock `τ`, which grows from 1, and `scale` is half the range of the rewards.
    fn rates(&self, progress: Progress, tau: f64, scale: f64) -> Rates;

    /// Returns the value `V` of a view in which `policy` is played, and replaces each `Q` by its
    /// *advantage*: what the action's energy moves by. By default that is `Q − V`.
    fn value_and_advantages(&self, policy: &[f64], q: &mut [f64]) -> f64 {
        let value = dot(policy, q);
        q.iter_mut().for_each(|q| *q -= value);
        value
    }

    /// What playing `policy` adds to a step's reward.
    fn entropy_bonus(&self, _policy: &[f64]) -> f64 {
        0.0
    }

    /// Keeps an estimated value within bounds.
    fn limit_value(&self, value: f64) -> f64 {
        value
    }

    /// Keeps a view's energies within bounds, after a step.
    fn limit_energies(&self, _energy: &mut [f64], _progress: Progress) {}

    /// Told the largest absolute reward seen so far.
    fn observe_largest_reward(&mut self, _largest: f64) {}
}

/// How far the learning of one view, or of a network, has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub updates: f64,
    /// `S`: the sum, over the updates, of the squared changes in the advantages.
    pub variation: f64,
}

impl Progress {
    /// The clock of a view in a table.
    pub fn tau(self) -> f64 {
        1.0 + self.updates / 10.0
    }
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
    /// Whether to play as if the next update had already brought the same advantages.
    pub optimistic: bool,
}

/// The default schedule of a table. No rate depends on the reward's units.
pub struct TableSchedule {
    /// Holds the temperature fixed.
    pub lambda: Option<f64>,
}

impl Schedule for TableSchedule {
    fn rates(&self, progress: Progress, tau: f64, scale: f64) -> Rates {
        let lambda = self.lambda.unwrap_or(0.1 * scale / tau);
        let alpha = (1.5 / progress.variation.sqrt()).min(0.5 / lambda);
        let count = progress.updates + 1.0;
        Rates {
            alpha: if scale > 0.0 { alpha } else { 0.0 },
            lambda,
            epsilon: 0.1 / tau,
            weight: count * count * count,
            optimistic: true,
        }
    }

    /// A bad action's energy sinks in proportion to `1/λ`. Without a floor, an action that is needed
    /// again late in a run would be missing for thousands of updates.
    fn limit_energies(&self, energy: &mut [f64], progress: Progress) {
        if progress.updates >= 6400.0 {
            raise_to_depth(energy, 20.0);
        }
    }
}
