//! Schedules: the rates of an update, and all else in which the paper differs from the default.

use sparring_core::numbers::dot;

use super::equations::raise_to_depth;

/// The provided methods are what the default schedules do, for tables and for networks alike.
/// The paper's schedule, [`TheoremConstants`](super::theorem::TheoremConstants), overrides most of them.
pub trait Schedule: Send + Sync {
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

    /// Whether a table guards against rewards that are far larger than the usual ones: it then bars
    /// actions, and forgets shocks.
    fn guards_against_outliers(&self) -> bool {
        false
    }

    /// The part of [`Rates::epsilon`] that a table takes, in a view with so many legal actions.
    fn exploration_share(&self, _actions: usize) -> f64 {
        1.0
    }

    /// The weight of uniform play in a table's average, before the first update.
    fn prior_weight(&self) -> f64 {
        0.0
    }

    /// Told the largest absolute reward seen so far.
    fn observe_largest_reward(&mut self, _largest: f64) {}

    /// Told by a network whether the seats have been seen to take turns.
    fn observe_turns(&mut self, _takes_turns: bool) {}
}

/// How far the learning of one view, or of a network, has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub updates: f64,
    /// `S`: the sum, over the updates, of the squared changes in the advantages. A network gives its
    /// squared residual here.
    pub variation: f64,
    /// What `S` would be if it had begun when the updates were last a power of two.
    pub recent_variation: f64,
    /// `ρ` in this view, at its latest update.
    pub typical_reward: f64,
}

impl Progress {
    /// The clock of a view in a table.
    pub fn tau(self) -> f64 {
        1.0 + self.updates / 10.0
    }

    /// Adds an update's squared `change` in the advantages, and the `noise` of one of its samples.
    pub fn add_variation(&mut self, change: f64, noise: f64) {
        let window = (self.updates as u64).max(1).ilog2();
        self.variation += change;
        self.recent_variation += change + noise / (1u64 << window) as f64;
    }

    /// Whenever the updates have doubled, `S` forgets a shock that is over, if it was beyond the `usual`
    /// advantages. Returns whether it was so large that the view must begin anew.
    pub fn forget_shock(&mut self, usual: f64) -> bool {
        if !(self.updates as u64).is_power_of_two() {
            return false;
        }
        let recent = std::mem::take(&mut self.recent_variation);
        let excess = self.variation / recent;
        let was_shock = recent > 0.0 && excess > 100.0 && self.variation.sqrt() > usual;
        if was_shock {
            self.variation = recent;
        }
        was_shock && excess > 1e4
    }

    /// The weight of the coming update's policy in a table's average.
    fn cubic_weight(self) -> f64 {
        let count = self.updates + 1.0;
        count * count * count
    }
}

/// The constants of one update.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    /// The step size.
    pub alpha: f64,
    /// The temperature.
    pub lambda: f64,
    /// The share of uniform play.
    pub epsilon: f64,
    /// The new policy's weight in a table's average.
    pub weight: f64,
    /// The policy is played as if so many more updates had already brought the forecast advantages.
    pub lookahead: f64,
    /// The share of the old forecast in the new one. With 0, the forecast is the latest advantages.
    pub smoothing: f64,
    /// Whether the energies shrink as `1/√S` does, so that old steps count no more than new ones.
    pub rescales: bool,
    /// How far the temperature pulls towards the average policy, and not towards uniform play.
    pub anchor_weight: f64,
    /// What a Monte Carlo return gains for each nat of the policy's entropy in a later view.
    pub entropy_weight: f64,
    /// A network's iteration `k` counts in its average as this power of `k`.
    pub recency: f64,
    /// A network's result has its energies multiplied by 1 plus this.
    pub sharpening: f64,
}

/// The default schedule of a table in a Markov game. No rate depends on the reward's units.
pub struct TableSchedule {
    /// Holds the temperature fixed.
    lambda: Option<f64>,
    /// `α·√S`
    step: f64,
    /// `λα·τ`
    decay: f64,
    /// `ε·τ`
    exploration: f64,
    /// No energy lies further below the highest.
    depth: f64,
    prior_weight: f64,
}

/// As much as the first four updates together, which rest on a few samples each.
const CAUTIOUS_PRIOR: f64 = 100.0;

impl TableSchedule {
    pub fn sighted(lambda: Option<f64>) -> TableSchedule {
        TableSchedule {
            lambda,
            step: 1.5,
            decay: 0.07,
            exploration: 0.1,
            depth: 12.0,
            prior_weight: 0.0,
        }
    }

    /// A blind player makes fewer updates, so each goes further. Its critic's optimism does a part of
    /// the exploring.
    pub fn blind(lambda: Option<f64>) -> TableSchedule {
        TableSchedule {
            lambda,
            step: 1.7,
            decay: 0.045,
            exploration: 0.03,
            depth: 20.0,
            prior_weight: CAUTIOUS_PRIOR,
        }
    }
}

impl Schedule for TableSchedule {
    fn rates(&self, progress: Progress, tau: f64, _scale: f64) -> Rates {
        let unit = progress.variation.sqrt();
        let lambda = self.lambda.unwrap_or(self.decay / self.step * unit / tau);
        Rates {
            alpha: if unit > 0.0 { (self.step / unit).min(0.5 / lambda) } else { 0.0 },
            lambda,
            epsilon: self.exploration / tau,
            weight: progress.cubic_weight(),
            lookahead: 1.0,
            rescales: self.lambda.is_none(),
            ..Rates::default()
        }
    }

    fn guards_against_outliers(&self) -> bool {
        self.lambda.is_none()
    }

    fn prior_weight(&self) -> f64 {
        self.prior_weight
    }

    fn limit_energies(&self, energy: &mut [f64], _: Progress) {
        if self.lambda.is_none() {
            raise_to_depth(energy, self.depth);
        }
    }
}

/// The default schedule of a table with hidden information. Monte Carlo returns are noisy, so it
/// takes shorter steps, and looks further ahead by a smoother forecast. Its unit is the view's own `√S`.
pub struct HiddenSchedule;

impl Schedule for HiddenSchedule {
    fn rates(&self, progress: Progress, tau: f64, _scale: f64) -> Rates {
        let unit = progress.variation.sqrt();
        let lambda = 0.28 * unit / tau;
        Rates {
            alpha: if unit > 0.0 { 0.36 / unit } else { 0.0 },
            lambda,
            epsilon: 0.1 / tau.sqrt(),
            weight: progress.cubic_weight(),
            lookahead: 25.0,
            smoothing: 0.9,
            rescales: true,
            anchor_weight: 0.5,
            entropy_weight: 2.0 * lambda,
            ..Rates::default()
        }
    }

    fn guards_against_outliers(&self) -> bool {
        true
    }

    /// Exploring changes the game that the opponent learns, so a view with few actions does little.
    fn exploration_share(&self, actions: usize) -> f64 {
        (actions as f64 / 10.0).min(1.0)
    }

    fn prior_weight(&self) -> f64 {
        CAUTIOUS_PRIOR
    }

    /// A bad action's energy sinks in proportion to `1/λ`. Without a floor, an action that is needed
    /// again late in a run would be missing for thousands of updates.
    fn limit_energies(&self, energy: &mut [f64], progress: Progress) {
        if progress.updates >= 6400.0 {
            raise_to_depth(energy, 20.0);
        }
    }
}
