//! The update of one view.

use sparring_core::{AgentError, Tick};

use super::equations::{
    attract, clip, energy_step, explore, highest, moving_average, normalize, raise_to_depth,
    softmax,
};
use super::rewards::RewardStats;
use super::schedule::{Progress, Rates, Schedule};
use crate::saved;

/// An action is *barred* while it loses more than so many typical rewards.
pub const BAR: f64 = 10.0;
/// No value lies further from 0 than so many typical rewards. A greater one would drown the others in
/// rounding errors.
const VALUE_LIMIT: f64 = 1e6;
/// Advantages below this share of the value are rounding errors.
const ROUNDING: f64 = 1e-14;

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
    /// `μ`, from which the samples were drawn.
    pub played: &'a [f64],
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

    /// Improves the policy in one view from its marginalized Q, which is replaced by the advantages.
    /// `noise` is the variance of one of the samples behind it. Returns the view's value.
    pub fn update(&self, q: &mut [f64], noise: f64, mut row: RowMut) -> f64 {
        let mut value = self.schedule.value_and_advantages(row.policy, q);
        let typical = self.typical_reward();
        if q.len() > 1 {
            let local = typical.map(|_| self.rewards.typical_in(noise.sqrt()));
            if let Some(local) = local {
                self.guard(q, value, local, &mut row);
                row.progress.typical_reward = local;
            }
            self.improve(q, noise, local, &mut row);
        }
        if let Some(typical) = typical {
            value = clip(value, VALUE_LIMIT * typical);
        }
        row.progress.updates += 1.0;
        value
    }

    /// `ρ`, if the schedule guards against outliers and there has been a reward.
    fn typical_reward(&self) -> Option<f64> {
        Some(self.rewards.typical())
            .filter(|&rho| rho > 0.0 && self.schedule.guards_against_outliers())
    }

    /// Keeps rounding errors, and a shock that is over, from steering the view.
    fn guard(&self, advantages: &mut [f64], value: f64, typical: f64, row: &mut RowMut) {
        if advantages.iter().all(|advantage| advantage.abs() <= ROUNDING * value.abs()) {
            advantages.fill(0.0);
        }
        if row.progress.forget_shock(BAR * typical) {
            *row.progress = Progress::default();
            row.advantage.fill(0.0);
            row.energy.fill(0.0);
            row.average.fill(self.schedule.prior_weight() / advantages.len() as f64);
        }
    }

    fn improve(&self, advantages: &[f64], noise: f64, typical: Option<f64>, row: &mut RowMut) {
        let RowMut { progress, energy, advantage: forecast, policy, played, average } = row;
        let before = progress.variation;
        let unbarred = (0..advantages.len()).filter(|&a| policy[a] > 0.0);
        let change = unbarred.map(|a| (played[a], advantages[a] - forecast[a]));
        progress.add_variation(change.map(|(mu, change)| mu * change * change).sum(), noise);

        let rates = self.rates(**progress, progress.tau());
        if rates.rescales && before > 0.0 {
            let shrinkage = (before / progress.variation).sqrt();
            energy.iter_mut().for_each(|energy| *energy *= shrinkage);
        }
        if rates.anchor_weight > 0.0 {
            attract(energy, average, rates.anchor_weight * rates.lambda * rates.alpha);
        }
        self.step(energy, advantages, rates, **progress);
        moving_average(forecast, advantages, rates.smoothing);

        policy.copy_from_slice(energy);
        if rates.lookahead > 0.0 {
            let Rates { alpha, lambda, lookahead, .. } = rates;
            energy_step(policy, forecast, alpha * lookahead, lambda / lookahead);
        }
        if self.schedule.guards_against_outliers() {
            // A probability of 0 marks a barred action, so no other may underflow.
            raise_to_depth(policy, 600.0);
        }
        // Rounding can put every advantage below 0, and one action must stay.
        let best = highest(advantages).min(0.0);
        let bar = typical.map_or(f64::NEG_INFINITY, |typical| best - BAR * typical);
        for a in (0..advantages.len()).filter(|&a| advantages[a] < bar) {
            (policy[a], average[a], forecast[a]) = (f64::NEG_INFINITY, 0.0, advantages[a]);
        }
        softmax(policy);
        average.iter_mut().zip(&**policy).for_each(|(sum, p)| *sum += rates.weight * p);
    }

    /// Adds exploration to what is `played` in a view, given the view's own policy and advantages.
    pub fn explore(
        &self,
        played: &mut [f64],
        policy: &[f64],
        advantage: &[f64],
        progress: Progress,
    ) {
        let latest = Progress { updates: (progress.updates - 1.0).max(0.0), ..progress };
        let epsilon = self.rates(progress, latest.tau()).epsilon
            * self.schedule.exploration_share(played.len());
        if !self.schedule.guards_against_outliers() {
            return explore(played, epsilon);
        }
        // Where the stakes are tiny beside the rewards, exploring costs little and may find a rare prize.
        let typical = self.rewards.typical();
        let stakes = advantage.iter().fold(progress.variation.sqrt(), |most: f64, a| most.max(-a));
        let boost = if stakes > 0.0 { (typical / (300.0 * stakes)).clamp(1.0, 30.0) } else { 1.0 };
        let actions = played.len() as f64;
        let floor = (boost * epsilon).min(0.1) / actions;
        for ((played, &p), a) in played.iter_mut().zip(policy).zip(advantage) {
            *played = match p > 0.0 {
                true => *played * (1.0 - floor * actions) + floor,
                false => epsilon / actions * (BAR * progress.typical_reward / a).powi(2).min(1.0),
            };
        }
        normalize(played);
    }

    pub fn rates(&self, progress: Progress, tau: f64) -> Rates {
        self.schedule.rates(progress, tau, self.rewards.scale())
    }

    /// The paper's step in the energies of one view, within the schedule's bounds.
    #[inline]
    fn step(&self, energy: &mut [f64], advantage: &[f64], rates: Rates, progress: Progress) {
        energy_step(energy, advantage, rates.alpha, rates.lambda);
        self.schedule.limit_energies(energy, progress);
    }

    pub fn restore(&mut self, rewards: saved::Rewards) -> Result<(), AgentError> {
        self.rewards.restore(rewards)?;
        self.schedule.observe_largest_reward(self.rewards.largest());
        Ok(())
    }
}
