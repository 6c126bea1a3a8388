//! One seat's constants, and the schedule and the bound that follow from them.

use sparring_core::numbers::{dot, entropy};
use sparring_core::theorem::AgreedConstants;
use sparring_core::{AgentError, Welcome};

use crate::fsp::equations::clip;
use crate::fsp::schedule::{Progress, Rates, Schedule};

/// The paper's rewards lie in [−1, 1]. Here its 1 is `largest_reward`, so that `lambda`, `coupling`
/// and `margin` are in the reward's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TheoremConstants {
    pub lambda: f64,
    /// `M`
    pub coupling: f64,
    /// The least `λ − M` of the seats on this schedule.
    pub margin: f64,
    /// In absolute value. Where the game does not tell it, the largest seen so far.
    pub largest_reward: f64,
    /// 0 in a one-shot game.
    pub discount: f64,
    pub actions: usize,
}

impl TheoremConstants {
    /// The part that the server sends in the seat's welcome.
    pub fn agreed(&self) -> AgreedConstants {
        let TheoremConstants { coupling, margin, largest_reward, discount, .. } = *self;
        AgreedConstants { coupling, margin, largest_reward, discount }
    }

    pub(in crate::fsp) fn from_welcome(
        lambda: f64,
        welcome: &Welcome,
    ) -> Result<TheoremConstants, AgentError> {
        let Some(AgreedConstants { coupling, margin, largest_reward, discount }) = welcome.theorem
        else {
            return Err(AgentError("the server sent no constants for schedule=theorem".to_owned()));
        };
        let actions = welcome.game.actions[welcome.seat].len();
        Ok(TheoremConstants { lambda, coupling, margin, largest_reward, discount, actions })
    }

    /// Proposition C.1: the most that the entropy bonus adds to a value.
    pub fn bias(&self) -> f64 {
        self.lambda * libm::log(self.actions as f64) / (1.0 - self.discount)
    }

    /// `Qmax`, which is `Vmax` too.
    pub fn q_max(&self) -> f64 {
        self.largest_reward / (1.0 - self.discount) + self.bias()
    }

    /// `Emax`, of Lemma B.2.
    pub fn energy_max(&self) -> f64 {
        self.q_max() / (self.lambda - self.coupling)
    }

    /// The seat's part of the bracket that turns `ι` into `M`.
    pub(super) fn sensitivity(&self, zeta: f64) -> f64 {
        self.largest_reward + self.q_max() * (1.0 + zeta) / (1.0 - self.discount)
    }

    /// The step size of iteration `t`, from 0.
    pub(super) fn alpha(&self, t: f64) -> f64 {
        1.0 / ((t + 1.0) * self.margin)
    }

    /// The seat's part of the bound on the gap after some iterations with an exact critic (C.11).
    /// Against an opponent on any other schedule, it bounds the seat's regret (Appendix J).
    pub fn bound(&self, iterations: u64) -> f64 {
        let (count, q_max) = (iterations as f64, self.q_max());
        let ratio = self.lambda / (self.lambda - self.coupling);
        let steps = (2.0 + 2.0 * ratio * ratio) * q_max * q_max / self.margin;
        let errors = self.margin * self.clipping_error(iterations);
        (errors + steps * (1.0 + libm::log(count))) / ((1.0 - self.discount) * count) + self.bias()
    }

    /// An upper bound on `σ = Σ (t + 1)·(ε + ε')` where only the energy's clip causes errors. It
    /// can act only in the seat with the larger `λ − M`, and only while `λα > 1`.
    fn clipping_error(&self, iterations: u64) -> f64 {
        let overshoots = (0..iterations).map(|t| {
            let alpha = self.alpha(t as f64);
            let energy = if t == 0 { 0.0 } else { self.energy_max() };
            let reach = (1.0 - self.lambda * alpha).abs() * energy + alpha * self.q_max();
            (t as f64, alpha, (reach - self.energy_max()).max(0.0))
        });
        let early = overshoots.take_while(|&(_, alpha, _)| self.lambda * alpha > 1.0);
        early.map(|(t, _, cut)| (t + 1.0) * (cut * cut + 2.0 * cut)).sum()
    }
}

impl Schedule for TheoremConstants {
    fn rates(&self, progress: Progress, _tau: f64, _scale: f64) -> Rates {
        let alpha = self.alpha(progress.updates);
        Rates { alpha, lambda: self.lambda, weight: 1.0, ..Rates::default() }
    }

    /// The value is that of F.2. The energies move by the clipped Q, with nothing subtracted.
    fn value_and_advantages(&self, policy: &[f64], q: &mut [f64]) -> f64 {
        let q_max = self.q_max();
        q.iter_mut().for_each(|q| *q = clip(*q, q_max));
        dot(policy, q) + self.entropy_bonus(policy)
    }

    /// `λ·H(π)`
    fn entropy_bonus(&self, policy: &[f64]) -> f64 {
        self.lambda * entropy(policy)
    }

    fn limit_value(&self, value: f64) -> f64 {
        clip(value, self.q_max())
    }

    fn limit_energies(&self, energy: &mut [f64], _: Progress) {
        let energy_max = self.energy_max();
        energy.iter_mut().for_each(|energy| *energy = clip(*energy, energy_max));
    }

    fn observe_largest_reward(&mut self, largest: f64) {
        self.largest_reward = self.largest_reward.max(largest);
    }
}
