//! The best policy found so far for a seat, and what it is sure to earn.

use sparring_core::Seat;
use sparring_game::Policy;

use crate::improve::Plan;
use crate::stages::{Stages, Subgame};
use crate::{Process, magnitude};

pub(super) struct Guarantee<'a> {
    game: &'a Subgame,
    discount: f64,
    pub policy: Policy,
    /// The other seat's best response.
    reply: Plan,
}

impl<'a> Guarantee<'a> {
    /// `reply` is where the search for the best response starts.
    pub fn new(game: &'a Subgame, discount: f64, policy: Policy, mut reply: Plan) -> Self {
        reply.optimize(&Process::facing(game, discount, &policy));
        Guarantee { game, discount, policy, reply }
    }

    /// A bound on each state's value: from below for seat 1, and from above for seat 2.
    pub fn bounds(&self) -> impl Iterator<Item = f64> {
        self.reply.values.iter().map(|value| self.replier().sign() * value)
    }

    /// Takes the policy in the states where it is sure of more. Such a patchwork is at least as
    /// good as either of its sources.
    pub fn offer(&mut self, policy: Policy) {
        if policy == self.policy {
            return;
        }
        let other = self.with(policy);
        let pairs = other.reply.values.iter().zip(&self.reply.values);
        let noise = self.noise();
        if pairs.into_iter().all(|(new, old)| *new <= old + noise) {
            self.keep_better(other);
        } else {
            self.patch(&other.policy, other.bounds());
        }
    }

    /// Takes the policy in the states where it promises to beat the present bounds. Elsewhere it
    /// might only look as good, and go round in circles.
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
        Guarantee::new(self.game, self.discount, policy, self.reply.clone())
    }

    fn keep_better(&mut self, other: Self) {
        let gains = self.reply.values.iter().zip(&other.reply.values).map(|(old, new)| old - new);
        if gains.sum::<f64>() > 0.0 && other.is_checkable() {
            *self = other;
        }
    }

    /// Without a discount, a reply can wait for several rare actions in a row, however long that
    /// takes, but a best response sees only so small a chance. A search would find that blind spot.
    fn is_checkable(&self) -> bool {
        let least = |state| {
            let mix = &self.policy.probabilities[self.game.slots(state, self.policy.seat)];
            mix.iter().filter(|&&p| p > 0.0).fold(1.0, |least: f64, &p| least.min(p))
        };
        let mut rarest: Vec<_> = (0..self.game.states()).map(least).collect();
        rarest.sort_by(f64::total_cmp);
        self.discount < 1.0 || rarest.iter().take(5).product::<f64>() > 1e-26
    }

    fn replier(&self) -> Seat {
        self.policy.seat.other()
    }

    fn noise(&self) -> f64 {
        16.0 * f64::EPSILON * magnitude(self.bounds())
    }
}
