//! Turning values into the network's outputs, and back.

use crate::fsp::rewards::RewardStats;

/// The outputs do not change if the rewards are multiplied by a factor or, where play never ends, if
/// a constant is added to them.
#[derive(Clone, Copy)]
pub struct Normalizer {
    origin: f64,
    pub scale: f64,
}

impl Normalizer {
    pub fn of(rewards: &RewardStats) -> Normalizer {
        let scale = if rewards.scale() > 0.0 { rewards.scale() } else { 1.0 };
        Normalizer { origin: rewards.prior_value(), scale }
    }

    pub fn apply(self, value: f64) -> f64 {
        (value - self.origin) / self.scale
    }

    pub fn invert(self, output: f64) -> f64 {
        self.origin + self.scale * output
    }
}
