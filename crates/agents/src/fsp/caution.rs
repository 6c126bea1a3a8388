//! A guard against opponents that predict a learner which updates after every few steps.

use sparring_core::numbers::dot;

/// Mixes more uniform play in for as long as uniform play would have earned more. It is one number
/// for all views, since a single view has too few samples to tell being predicted from bad luck.
pub struct Caution {
    /// The parameter `caution`; 0 switches the guard off.
    pub strength: f64,
    /// `D`: what uniform play would have earned beyond what was earned, over all updates.
    pub deficit: f64,
}

impl Caution {
    pub fn record(&mut self, played: &[f64], q: &[f64]) {
        if self.strength > 0.0 {
            self.deficit += q.iter().sum::<f64>() / q.len() as f64 - dot(played, q);
        }
    }

    /// Keeps a share `1/(1 + caution·D/scale)` of the policy, and spreads the rest evenly.
    pub fn mix_in_uniform(&self, played: &mut [f64], scale: f64) {
        if self.deficit > 0.0 {
            let kept = scale / (scale + self.strength * self.deficit);
            let floor = (1.0 - kept) / played.len() as f64;
            played.iter_mut().for_each(|p| *p = kept * *p + floor);
        }
    }
}
