//! The update of one view.

use sparring_core::{AgentError, Tick};

use super::equations::{attract, energy_step, explore, moving_average, softmax};
use super::rewards::RewardStats;
use super::schedule::{Progress, Rates, Schedule};
use crate::saved;

/// A schedule, and the statistics of the rewards that it depends on.
pub struct Rule {
    pub schedule: Box<dyn Schedule>,
    pub rewards: RewardStats,
}

/// What a table keeps for one view. The slices run over its legal actions.
pub struct RowMut<'a> {
    pub progress: &'a mut Progress,
    pub energy: &'a mut [f64],
    /// The forecast of the next advantages: those of the previous update, or their moving average.
    pub advantage: &'a mut [f64],
    /// `π`
    pub policy: &'a mut [f64],
    /// `μ`, which adds exploration.
    pub played: &'a mut [f64],
    /// The weighted sum of the policies so far.
    pub average: &'a mut [f64],
}

impl Rule {
    pub fn new(schedule: Box<dyn Schedule>, discount: f64) -> Rule {
        Rule { schedule, rewards: RewardStats::new(discount) }
    }

    pub fn observe(&mut self, tick: &Tick) {
        if let Some(feedback) = &tick.feedback {
            self.rewards.observe(feedback);
            self.schedule.observe_largest_reward(self.rewards.largest());
        }
    }

    /// Improves the policy in one view from its marginalized Q, which is overwritten. Returns the
    /// view's value.
    pub fn update(&self, q: &mut [f64], row: RowMut) -> f64 {
        let RowMut { progress, energy, advantage, policy, played, average } = row;
        let value = self.schedule.value_and_advantages(policy, q);
        if q.len() > 1 {
            let before = progress.variation;
            for ((forecast, new), played) in advantage.iter().zip(&*q).zip(&*played) {
                let change = new - forecast;
                progress.variation += played * change * change;
            }
            let rates = self.rates(*progress, progress.tau());
            if rates.rescales && before > 0.0 {
                let shrinkage = (before / progress.variation).sqrt();
                energy.iter_mut().for_each(|energy| *energy *= shrinkage);
            }
            if rates.magnet > 0.0 {
                attract(energy, average, rates.magnet * rates.lambda * rates.alpha);
            }
            self.step(energy, q, rates, *progress);
            moving_average(advantage, q, rates.smoothing);

            policy.copy_from_slice(energy);
            if rates.lookahead > 0.0 {
                let Rates { alpha, lambda, lookahead, .. } = rates;
                energy_step(policy, advantage, alpha * lookahead, lambda / lookahead);
            }
            softmax(policy);

            let epsilon = rates.epsilon * self.schedule.exploration_share(policy.len());
            played.iter_mut().zip(explore(policy, epsilon)).for_each(|(old, new)| *old = new);
            average.iter_mut().zip(&*policy).for_each(|(sum, p)| *sum += rates.weight * p);
        }
        progress.updates += 1.0;
        value
    }

    pub fn rates(&self, progress: Progress, tau: f64) -> Rates {
        self.schedule.rates(progress, tau, self.rewards.scale())
    }

    /// The paper's step in the energies of one view, within the schedule's bounds.
    #[inline]
    pub fn step(&self, energy: &mut [f64], advantage: &[f64], rates: Rates, progress: Progress) {
        energy_step(energy, advantage, rates.alpha, rates.lambda);
        self.schedule.limit_energies(energy, progress);
    }

    pub fn restore(&mut self, rewards: saved::Rewards) -> Result<(), AgentError> {
        self.rewards.restore(rewards)?;
        self.schedule.observe_largest_reward(self.rewards.largest());
        Ok(())
    }
}
