//! What a learner has seen of the rewards, from which its rates take their units.

use sparring_core::numbers::extremes_of_many;
use sparring_core::simulator::Outcome;
use sparring_core::{AgentError, Feedback};

use crate::saved::{self, NON_NEGATIVE, RETURNS, check_column, ensure};

pub struct RewardStats {
    pub discount: f64,
    /// The least and the greatest reward. The end of an episode counts as a reward of 0.
    range: Option<(f64, f64)>,
    /// The least size of a reward other than 0.
    smallest: Option<f64>,
    /// Some episode has ended by the game's rules, and not by truncation.
    episode_ended: bool,
    /// `ρ`, from the latest whole block of steps. It is 0 before there is one.
    typical: f64,
    block: saved::RewardBlock,
}

/// A block of steps ends with the tick in which it has so many rewards other than 0.
const BLOCK: f64 = 256.0;
/// So many lanes of a tick are enough for a block.
const SAMPLED_LANES: usize = 1024;

impl RewardStats {
    pub fn new(discount: f64) -> RewardStats {
        RewardStats {
            discount,
            range: None,
            smallest: None,
            episode_ended: false,
            typical: 0.0,
            block: Default::default(),
        }
    }

    pub fn observe(&mut self, feedback: &Feedback) {
        if feedback.steps() < feedback.outcomes.len() {
            let steps = feedback.rewards.iter().zip(feedback.outcomes);
            let (rewards, outcomes): (Vec<_>, Vec<_>) = steps.filter(|(_, o)| o.is_step()).unzip();
            return self.observe(&Feedback { rewards: &rewards, outcomes: &outcomes, ..*feedback });
        }
        self.episode_ended = self.episode_ended || feedback.outcomes.contains(&Outcome::Ended);
        let extremes = (!feedback.rewards.is_empty())
            .then(|| <[_; 2]>::from(extremes_of_many(feedback.rewards)));
        for reward in extremes.into_iter().flatten().chain(self.episode_ended.then_some(0.0)) {
            let (low, high) = self.range.get_or_insert((reward, reward));
            (*low, *high) = (low.min(reward), high.max(reward));
        }

        let (block, mut smallest) = (&mut self.block, self.smallest.unwrap_or(f64::INFINITY));
        for (reward, &outcome) in feedback.rewards.iter().zip(feedback.outcomes).take(SAMPLED_LANES)
        {
            smallest =
                if *reward != 0.0 && reward.abs() < smallest { reward.abs() } else { smallest };
            block.sum += reward.abs();
            block.payments += f64::from(*reward != 0.0);
            block.episodes += if outcome == Outcome::Ended { 1.0 } else { 1.0 - self.discount };
        }
        self.smallest = Some(smallest).filter(|size| size.is_finite());
        if block.payments >= BLOCK {
            self.typical = std::mem::take(block).typical();
        }
    }

    /// `ρ`: the size of the rewards of late. Unlike their range, it forgets a huge one that no longer
    /// occurs.
    pub fn typical(&self) -> f64 {
        if self.typical > 0.0 { self.typical } else { self.block.typical() }
    }

    /// `ρ` in a view whose returns vary by that `deviation`. Where the rewards are of very different
    /// sizes, `ρ` may come from huge ones that good play avoids. The view's own noise then tells.
    pub fn typical_in(&self, deviation: f64) -> f64 {
        self.typical().min((10.0 * deviation).max(100.0 * self.smallest()))
    }

    /// In absolute value, among those that are not 0.
    pub fn smallest(&self) -> f64 {
        self.smallest.unwrap_or(0.0)
    }

    /// Half the range.
    pub fn scale(&self) -> f64 {
        self.range.map_or(0.0, |(low, high)| high / 2.0 - low / 2.0)
    }

    pub fn highest(&self) -> f64 {
        self.range.map_or(0.0, |(_, high)| high)
    }

    /// In absolute value.
    pub fn largest(&self) -> f64 {
        self.range.map_or(0.0, |(low, high)| high.max(-low))
    }

    /// The value of a view about which nothing is known. Where play never ends it moves with the
    /// rewards, so that adding a constant to them changes nothing.
    pub fn prior_value(&self) -> f64 {
        match self.range {
            Some((low, _)) if !self.episode_ended && self.discount < 1.0 => {
                (low + self.scale()) / (1.0 - self.discount)
            }
            _ => 0.0,
        }
    }

    pub fn save(&self) -> saved::Rewards {
        let RewardStats { range, smallest, episode_ended, typical, block, .. } = *self;
        saved::Rewards { range, smallest, episode_ended, typical, block }
    }

    pub fn restore(&mut self, saved: saved::Rewards) -> Result<(), AgentError> {
        let valid = |(low, high)| [*RETURNS.start(), low, high, *RETURNS.end()].is_sorted();
        ensure(saved.range.is_none_or(valid), "its range of rewards is impossible")?;
        let saved::Rewards { range, smallest, episode_ended, typical, block } = saved;
        let sizes = [smallest.unwrap_or(0.0), typical, block.sum, block.payments, block.episodes];
        check_column("sizes of rewards", &sizes, sizes.len(), NON_NEGATIVE)?;
        *self =
            RewardStats { discount: self.discount, range, smallest, episode_ended, typical, block };
        Ok(())
    }
}

impl saved::RewardBlock {
    /// The mean size of a reward other than 0 or, if an episode has many, of an episode's rewards.
    fn typical(self) -> f64 {
        self.sum / self.payments.min(self.episodes).max(1.0)
    }
}
