//! The best policy found so far for a seat, and its security level: what it earns against a best response.

use sparring_game::{Policy, Seat};

use crate::policy_iteration::{optimize, optimize_thoroughly};
use crate::pure_policy::PurePolicy;
use crate::stage_games::{StageGames, Subgame};
use crate::{Mdp, magnitude};

pub(super) struct SecurityStrategy<'a> {
    game: &'a Subgame,
    discount: f64,
    pub policy: Policy,
    /// The other seat's best response.
    response: PurePolicy,
    /// Whether a policy is adopted only after a thorough best response.
    thorough: bool,
}

impl<'a> SecurityStrategy<'a> {
    /// `response` is where the search for the best response starts.
    pub fn new(game: &'a Subgame, discount: f64, policy: Policy, mut response: PurePolicy) -> Self {
        optimize(&Mdp::facing(game, discount, &policy), &mut response);
        SecurityStrategy { game, discount, policy, response, thorough: false }
    }

    /// Recomputes the bounds by a thorough best response, and does so for every later policy.
    /// Returns false if the game is too large for that.
    pub fn verify(&mut self) -> bool {
        let mdp = Mdp::facing(self.game, self.discount, &self.policy);
        self.thorough = optimize_thoroughly(&mdp, &mut self.response);
        self.thorough
    }

    /// A bound on each state's value: from below for seat 1, and from above for seat 2.
    pub fn bounds(&self) -> impl Iterator<Item = f64> {
        self.response.values.iter().map(|value| self.responder().sign() * value)
    }

    /// Adopts `policy` in the states where its security level is higher. The combination is at
    /// least as good as either of the two.
    pub fn offer(&mut self, policy: Policy) {
        if policy == self.policy {
            return;
        }
        let other = self.with(policy);
        let pairs = other.response.values.iter().zip(&self.response.values);
        let noise = self.noise();
        if pairs.into_iter().all(|(new, old)| *new <= old + noise) {
            self.keep_better(other);
        } else {
            self.patch(&other.policy, other.bounds());
        }
    }

    /// Adopts `policy` in the states where `promises` strictly beats the present bounds. Adopting
    /// it on a tie could close a loop that never collects its value.
    pub fn patch(&mut self, policy: &Policy, promises: impl Iterator<Item = f64>) {
        let (seat, noise, mut patched) = (policy.seat, self.noise(), self.policy.clone());
        for (state, (promise, bound)) in promises.zip(self.bounds()).enumerate() {
            if seat.sign() * (promise - bound) > noise {
                let slots = self.game.slots(state, seat);
                patched.probabilities[slots.clone()].copy_from_slice(&policy.probabilities[slots]);
            }
        }
        if patched != self.policy {
            self.keep_better(self.with(patched));
        }
    }

    fn with(&self, policy: Policy) -> Self {
        SecurityStrategy::new(self.game, self.discount, policy, self.response.clone())
    }

    fn keep_better(&mut self, mut other: Self) {
        if other.beats(self)
            && (self.thorough && other.verify() || other.is_checkable())
            && other.beats(self)
        {
            *self = other;
        }
    }

    fn beats(&self, other: &Self) -> bool {
        let pairs = other.response.values.iter().zip(&self.response.values);
        pairs.map(|(theirs, ours)| theirs - ours).sum::<f64>() > 0.0
    }

    /// Whether a best response in floats can be trusted. Without a discount, the opponent can wait
    /// for several rare actions in a row, and floats miss that if it is rare enough. The search
    /// would be drawn to just such policies.
    fn is_checkable(&self) -> bool {
        let least = |state| {
            let mix = &self.policy.probabilities[self.game.slots(state, self.policy.seat)];
            mix.iter().filter(|&&p| p > 0.0).fold(1.0, |least: f64, &p| least.min(p))
        };
        let mut rarest: Vec<_> = (0..self.game.states()).map(least).collect();
        rarest.sort_by(f64::total_cmp);
        self.discount < 1.0 || rarest.iter().take(5).product::<f64>() > 1e-26
    }

    fn responder(&self) -> Seat {
        self.policy.seat.other()
    }

    fn noise(&self) -> f64 {
        16.0 * f64::EPSILON * magnitude(self.bounds())
    }
}
