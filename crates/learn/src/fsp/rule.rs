//! The update of one state, which every store shares.

use serde::{Deserialize, Serialize};
use sparring_game::numbers::{entropy, extremes_of_many};
use sparring_game::simulator::Outcome;

use super::equations::{clip, energy_step, explore, raise_to_depth, softmax};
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
    /// `Q − V` at the previous update. The paper's schedule subtracts nothing.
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
        let news = (!feedback.rewards.is_empty())
            .then(|| <[_; 2]>::from(extremes_of_many(&feedback.rewards)));
        for reward in news.into_iter().flatten().chain(self.ends.then_some(0.0)) {
            let (low, high) = self.range.get_or_insert((reward, reward));
            (*low, *high) = (low.min(reward), high.max(reward));
        }
        if let (Some(constants), Some((low, high))) = (&mut self.schedule.theorem, self.range) {
            constants.largest_reward = constants.largest_reward.max(-low).max(high);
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

    /// What playing `policy` adds to a step's reward: `λ·H(π)` in the paper, and by default nothing.
    pub fn bonus(&self, policy: &[f64]) -> f64 {
        self.schedule.theorem.map_or(0.0, |constants| constants.lambda * entropy(policy))
    }

    /// `Qmax` and `Emax`. By default nothing is clipped.
    pub fn limits(&self) -> [f64; 2] {
        self.schedule.theorem.map_or([f64::INFINITY; 2], |c| [c.q_max(), c.energy_max()])
    }

    /// The value of a state in which `policy` is played (F.2).
    pub fn value(&self, policy: &[f64], q: &[f64]) -> f64 {
        let [q_max, _] = self.limits();
        policy.iter().zip(q).map(|(p, &q)| p * clip(q, q_max)).sum::<f64>() + self.bonus(policy)
    }

    /// What an action's energy moves by, given its Q and the state's value.
    #[inline]
    pub fn advantage(&self, q: f64, value: f64) -> f64 {
        self.schedule.theorem.map_or(q - value, |constants| clip(q, constants.q_max()))
    }

    /// The paper's step in the energy of one state.
    #[inline]
    pub fn step(&self, energy: &mut [f64], advantage: &[f64], rates: Rates) {
        let [_, energy_max] = self.limits();
        energy_step(energy, advantage, rates.alpha, rates.lambda);
        energy.iter_mut().for_each(|energy| *energy = clip(*energy, energy_max));
    }

    /// Improves the policy in one state from its marginalized Q, and returns the state's value.
    pub fn update(&self, q: &[f64], site: Site) -> f64 {
        let Site { progress, energy, advantage, policy, played, average } = site;
        let value = self.value(policy, q);
        if q.len() > 1 {
            for ((advantage, &q), played) in advantage.iter_mut().zip(q).zip(&*played) {
                let new = self.advantage(q, value);
                let change = new - std::mem::replace(advantage, new);
                progress.surprise += played * change * change;
            }
            let rates = self.schedule.rates(*progress, self.scale());
            let Rates { alpha, lambda, epsilon, weight } = rates;
            self.step(energy, advantage, rates);
            if let Some(depth) = self.schedule.depth(*progress) {
                raise_to_depth(energy, depth);
            }

            policy.copy_from_slice(energy);
            if self.schedule.theorem.is_none() {
                // Optimism: play as if the next update had already brought the same advantages.
                energy_step(policy, advantage, alpha, lambda);
            }
            softmax(policy);

            played.iter_mut().zip(explore(policy, epsilon)).for_each(|(old, new)| *old = new);
            average.iter_mut().zip(&*policy).for_each(|(sum, p)| *sum += weight * p);
        }
        progress.updates += 1.0;
        value
    }
}
