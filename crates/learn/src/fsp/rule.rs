//! The update of one state, which every store shares.

use serde::{Deserialize, Serialize};
use sparring_game::simulator::Outcome;

use super::equations::{energy_step, expectation, explore, softmax};
use super::{Progress, Rates, Schedule};
use crate::Feedback;

/// The update rule, with what it has seen of the rewards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub schedule: Schedule,
    pub discount: f64,
    /// The least and the greatest reward. The end of an episode counts as 0.
    range: Option<(f64, f64)>,
    /// Some episode has really ended.
    ends: bool,
}

/// What a store keeps for one state. The slices run over its legal actions.
pub struct Site<'a> {
    pub progress: &'a mut Progress,
    pub energy: &'a mut [f64],
    /// `Q − V` at the previous update.
    pub advantage: &'a mut [f64],
    /// `π`
    pub policy: &'a mut [f64],
    /// `μ`, which adds exploration.
    pub played: &'a mut [f64],
    /// The weighted sum of the policies so far.
    pub average: &'a mut [f64],
}

impl Rule {
    pub fn new(schedule: Schedule, discount: f64) -> Rule {
        Rule { schedule, discount, range: None, ends: false }
    }

    pub(super) fn observe(&mut self, feedback: &Feedback) {
        self.ends = self.ends || feedback.outcomes.contains(&Outcome::Ended);
        for &reward in feedback.rewards.iter().chain(self.ends.then_some(&0.0)) {
            let (low, high) = self.range.get_or_insert((reward, reward));
            if reward < *low || reward > *high {
                (*low, *high) = (low.min(reward), high.max(reward));
            }
        }
    }

    /// Half the range of the rewards seen.
    pub fn scale(&self) -> f64 {
        self.range.map_or(0.0, |(low, high)| high / 2.0 - low / 2.0)
    }

    /// The value of a state about which nothing is known. Where play never ends it moves with the
    /// rewards, so that adding a constant to them changes nothing.
    pub fn prior_value(&self) -> f64 {
        match self.range {
            Some((low, _)) if !self.ends && self.discount < 1.0 => {
                (low + self.scale()) / (1.0 - self.discount)
            }
            _ => 0.0,
        }
    }

    /// Improves the policy in one state from its marginalized Q, and returns the state's value.
    pub fn update(&self, q: &[f64], site: Site) -> f64 {
        let Site { progress, energy, advantage, policy, played, average } = site;
        let value = expectation(policy, q);
        if q.len() > 1 {
            for ((advantage, q), played) in advantage.iter_mut().zip(q).zip(&*played) {
                let change = q - value - *advantage;
                progress.surprise += played * change * change;
                *advantage = q - value;
            }
            let Rates { alpha, lambda, epsilon, weight } =
                self.schedule.rates(*progress, self.scale());
            energy_step(energy, advantage, alpha, lambda);

            // Optimism: play as if the next update had already brought the same advantages.
            policy.copy_from_slice(energy);
            energy_step(policy, advantage, alpha, lambda);
            softmax(policy);

            played.iter_mut().zip(explore(policy, epsilon)).for_each(|(old, new)| *old = new);
            average.iter_mut().zip(&*policy).for_each(|(sum, p)| *sum += weight * p);
        }
        progress.updates += 1.0;
        value
    }
}
