//! What a learner has seen of the rewards, from which its rates take their units.

use sparring_core::numbers::extremes_of_many;
use sparring_core::simulator::Outcome;
use sparring_core::{AgentError, Feedback};

use crate::saved::{self, RETURNS, ensure};

pub struct RewardStats {
    pub discount: f64,
    /// The least and the greatest reward. The end of an episode counts as a reward of 0.
    range: Option<(f64, f64)>,
    /// Some episode has ended by the game's rules, and not by truncation.
    episode_ended: bool,
}

impl RewardStats {
    pub fn new(discount: f64) -> RewardStats {
        RewardStats { discount, range: None, episode_ended: false }
    }

    pub fn observe(&mut self, feedback: &Feedback) {
        self.episode_ended = self.episode_ended || feedback.outcomes.contains(&Outcome::Ended);
        let extremes = (!feedback.rewards.is_empty())
            .then(|| <[_; 2]>::from(extremes_of_many(feedback.rewards)));
        for reward in extremes.into_iter().flatten().chain(self.episode_ended.then_some(0.0)) {
            let (low, high) = self.range.get_or_insert((reward, reward));
            (*low, *high) = (low.min(reward), high.max(reward));
        }
    }

    /// Half the range.
    pub fn scale(&self) -> f64 {
        self.range.map_or(0.0, |(low, high)| high / 2.0 - low / 2.0)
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
        saved::Rewards { range: self.range, episode_ended: self.episode_ended }
    }

    pub fn restore(&mut self, saved: saved::Rewards) -> Result<(), AgentError> {
        let valid = |(low, high)| [*RETURNS.start(), low, high, *RETURNS.end()].is_sorted();
        ensure(saved.range.is_none_or(valid), "its range of rewards is impossible")?;
        (self.range, self.episode_ended) = (saved.range, saved.episode_ended);
        Ok(())
    }
}
