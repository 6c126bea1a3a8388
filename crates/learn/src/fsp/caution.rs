//! A guard against opponents that predict a learner which updates after every few steps.

use serde::{Deserialize, Serialize};
use sparring_game::numbers::dot;

use super::Rule;

/// One state has too few samples to tell being outguessed from bad luck, but all states together
/// have enough. While uniform play would have earned more, the learner mixes more of it in.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Caution {
    /// `D`: what uniform play would have earned beyond what was earned, over all updates.
    deficit: f64,
}

impl Caution {
    pub fn record(&mut self, rule: &Rule, played: &[f64], q: &[f64]) {
        if rule.schedule.caution > 0.0 {
            self.deficit += q.iter().sum::<f64>() / q.len() as f64 - dot(played, q);
        }
    }

    /// Keeps a share `1/(1 + caution·D/scale)` of the policy, and spreads the rest evenly.
    pub fn retreat(self, rule: &Rule, played: &mut [f64]) {
        if self.deficit > 0.0 {
            let kept = rule.scale() / (rule.scale() + rule.schedule.caution * self.deficit);
            let floor = (1.0 - kept) / played.len() as f64;
            played.iter_mut().for_each(|p| *p = kept * *p + floor);
        }
    }
}
