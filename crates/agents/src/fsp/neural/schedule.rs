//! A network's default schedule. All views share one clock, since they share the weights.

use crate::fsp::equations::raise_to_depth;
use crate::fsp::schedule::{Progress, Rates, Schedule};

/// The steps over which `τ` grows by 1.
const PERIOD: f64 = 100e3;
/// The first temperature, and the highest. Like all rates here, it is for rewards of ±1.
const LAMBDA: f64 = 0.07;

/// What suits one kind of game.
#[derive(Clone, Copy)]
pub struct Constants {
    /// The decisions that are kept for fitting. Old ones lag behind the opponent, and make mixed
    /// play cycle.
    pub buffer_size: usize,
    /// How much of a later decision's error a return takes over.
    pub retrace_lambda: f64,
    /// The weight of the energies' error, beside that of `Q`.
    pub energy_weight: f32,
    /// The temperature falls as `1/τ` up to this `τ`, but not below this function of the residual.
    final_tau: f64,
    least_lambda: fn(f64) -> f64,
    /// `α`, and the power of `τ` that it falls by.
    alpha: f64,
    alpha_decay: f64,
    /// The `α` of the policy that is played.
    lookahead: f64,
    /// The caps on `α` and on the look-ahead's `α`, each times the residual. Where a few views have
    /// high stakes, a longer step would swing from one pure policy to the next.
    most_change: [f64; 2],
    /// The first share of uniform play. It falls as the root of the temperature.
    epsilon: f64,
    /// No energy lies further below the highest.
    depth: f64,
    /// Iteration `k` counts as this power of `k` in the average.
    recency: f64,
    /// See [`Rates::sharpening`].
    sharpening: f64,
}

/// Where the seats take turns and see all, no move has to be random. The temperature only keeps play
/// varied, and the result does without most of it.
const TURNS: Constants = Constants {
    buffer_size: 16_384,
    retrace_lambda: 0.3,
    energy_weight: 0.2,
    final_tau: 45.0,
    least_lambda: |residual| 1.2 * residual,
    alpha: 1.0,
    alpha_decay: 0.0,
    lookahead: 10.0,
    most_change: [f64::INFINITY; 2],
    epsilon: 0.1,
    depth: 8.0,
    recency: 7.0,
    sharpening: 9.0,
};

/// Play must come to rest at a mix, so the temperature falls, the steps are shorter, and the energies
/// are fitted closely.
const SIMULTANEOUS: Constants = Constants {
    buffer_size: 2560,
    retrace_lambda: 0.15,
    energy_weight: 3.0,
    final_tau: 70.0,
    most_change: [0.02, 0.1],
    epsilon: 0.03,
    least_lambda: |residual| 8.0 * residual * residual,
    alpha: 0.4,
    depth: 5.4,
    recency: 2.0,
    sharpening: 0.0,
    ..TURNS
};

/// Returns are noisy and play cycles slowly, so it takes short steps, and keeps every action within
/// reach. The residual is mostly that noise, and sets no floor under the temperature.
const HIDDEN: Constants = Constants {
    energy_weight: 1.5,
    final_tau: 8.0,
    least_lambda: |_| 0.0,
    most_change: [0.04, 0.25],
    alpha: 0.5,
    alpha_decay: 0.15,
    lookahead: 7.0,
    depth: 3.5,
    sharpening: 0.05,
    ..SIMULTANEOUS
};

impl Constants {
    pub fn of(hidden_information: bool, takes_turns: bool) -> Constants {
        match (hidden_information, takes_turns) {
            (true, _) => HIDDEN,
            (false, true) => TURNS,
            (false, false) => SIMULTANEOUS,
        }
    }
}

pub struct NetworkSchedule {
    /// Holds the temperature fixed.
    lambda: Option<f64>,
    constants: Constants,
    hidden_information: bool,
}

impl NetworkSchedule {
    pub fn new(lambda: Option<f64>, hidden_information: bool) -> NetworkSchedule {
        let constants = Constants::of(hidden_information, false);
        NetworkSchedule { lambda, constants, hidden_information }
    }
}

impl Schedule for NetworkSchedule {
    fn rates(&self, progress: Progress, tau: f64, scale: f64) -> Rates {
        let own = self.constants;
        let unit = if scale > 0.0 { scale } else { 1.0 };
        let residual = progress.variation.sqrt() / unit;
        let falling =
            (LAMBDA / tau.min(own.final_tau)).max((own.least_lambda)(residual)).min(LAMBDA);
        let lambda = self.lambda.unwrap_or(falling * unit);
        let [most, most_ahead] = own.most_change.map(|change| change / residual);
        let alpha = 1.0 / (unit / (own.alpha / libm::pow(tau, own.alpha_decay)).min(most) + lambda);
        Rates {
            alpha,
            lambda,
            epsilon: own.epsilon * (falling / LAMBDA).sqrt(),
            recency: own.recency,
            lookahead: (own.lookahead.min(most_ahead) / unit).min(1.0 / lambda) / alpha,
            sharpening: if self.lambda.is_some() { 0.0 } else { own.sharpening },
            ..Rates::default()
        }
    }

    fn limit_energies(&self, energy: &mut [f64], _: Progress) {
        if self.lambda.is_none() {
            raise_to_depth(energy, self.constants.depth);
        }
    }

    fn observe_turns(&mut self, takes_turns: bool) {
        self.constants = Constants::of(self.hidden_information, takes_turns);
    }
}

/// The clock `τ` after that many steps.
pub fn tau(steps: u64) -> f64 {
    1.0 + steps as f64 / PERIOD
}

/// The optimizer's rate, which is the same under `schedule=theorem`.
pub fn learning_rate(steps: u64) -> f64 {
    0.005 / (1.0 + steps as f64 / 200e3).sqrt()
}
