//! The figures of a regret run. `docs/regret.md` defines them.

use serde::{Serialize, Serializer};

/// In the tested agent's own reward. `None` where the run can't tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Regret {
    pub mean_value: Option<f64>,
    /// A 95% confidence interval, where `mean_value` is an estimate.
    pub mean_value_low: Option<f64>,
    pub mean_value_high: Option<f64>,
    pub final_value: Option<f64>,
    pub regret_low: Option<f64>,
    pub regret_high: Option<f64>,
    /// How far noise may have moved either bound, with 95% confidence, where a policy is estimated.
    pub regret_margin: Option<f64>,
    pub shortfall: Option<f64>,
    /// By step, and only in a game that can't be enumerated.
    pub mean_reward: Option<f64>,
    pub caveats: Vec<Caveat>,
}

/// A reason why some figure is an estimate, or is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    SampledRounds,
    SampledLowEnd,
    RealizedReturns,
    CountedActions,
    EstimatedOpponent,
    AverageBehaviour,
    UnseenViews,
    EstimatedFinal,
    NoModel,
}

const CAVEATS: [(Caveat, &str, &str); 9] = [
    (
        Caveat::SampledRounds,
        "sampled-rounds",
        "The game is large for this many lanes, so a random sample of the rounds was evaluated.",
    ),
    (
        Caveat::SampledLowEnd,
        "sampled-low-end",
        "The low end of the regret is estimated on a sample of the opponent's policies.",
    ),
    (
        Caveat::RealizedReturns,
        "realized-returns",
        "The mean value is estimated from the returns of the episodes played.",
    ),
    (
        Caveat::CountedActions,
        "counted-actions",
        "An agent gave no policy, so the mean value is estimated from the actions played.",
    ),
    (
        Caveat::EstimatedOpponent,
        "estimated-opponent",
        "The opponent gave no policy, so only bounds on the regret are estimated. The lower one \
         counts the weaknesses that play has shown, and the upper one all that play leaves open.",
    ),
    (
        Caveat::AverageBehaviour,
        "average-behaviour",
        "The opponent may remember the episode, so the regret is against its average behaviour.",
    ),
    (
        Caveat::UnseenViews,
        "unseen-views",
        "The opponent was never seen in some of its views. The lower bound takes it to play an \
         equilibrium there, which is a guess, and there is no upper bound.",
    ),
    (
        Caveat::EstimatedFinal,
        "estimated-final",
        "The final value is estimated from the latest play.",
    ),
    (
        Caveat::NoModel,
        "no-model",
        "The game can't be enumerated or lacks perfect recall, so regret and shortfall are unknown.",
    ),
];

impl Caveat {
    pub fn name(self) -> &'static str {
        CAVEATS[self as usize].1
    }

    /// For whoever reads the figures.
    pub fn sentence(self) -> &'static str {
        CAVEATS[self as usize].2
    }

    pub(crate) fn all() -> impl Iterator<Item = Caveat> {
        CAVEATS.into_iter().map(|(caveat, ..)| caveat)
    }
}

impl Serialize for Caveat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Regret {
    /// Nothing is estimated: the values are exact, and the regret surely lies between its ends.
    pub fn is_exact(&self) -> bool {
        self.caveats.is_empty()
    }

    pub fn final_is_estimated(&self) -> bool {
        self.caveats.contains(&Caveat::EstimatedFinal)
    }

    pub fn regret_is_estimated(&self) -> bool {
        self.caveats.iter().any(|&caveat| caveat != Caveat::EstimatedFinal)
    }

    /// With `change` applied to every figure.
    pub(crate) fn map(self, change: impl Fn(f64) -> f64) -> Regret {
        let changed = |figure: Option<f64>| figure.map(&change);
        Regret {
            mean_value: changed(self.mean_value),
            mean_value_low: changed(self.mean_value_low),
            mean_value_high: changed(self.mean_value_high),
            final_value: changed(self.final_value),
            regret_low: changed(self.regret_low),
            regret_high: changed(self.regret_high),
            regret_margin: changed(self.regret_margin),
            shortfall: changed(self.shortfall),
            mean_reward: changed(self.mean_reward),
            caveats: self.caveats,
        }
    }
}
