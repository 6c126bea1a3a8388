//! One seat's constants, and the steps, clips and bound that follow from them.

use serde::{Deserialize, Serialize};
use sparring_game::Seat;

use crate::fsp::Rates;
use crate::{AgentError, Welcome};

/// The paper's rewards lie in [−1, 1]. Here its 1 is `largest_reward`, so that `lambda`, `coupling`
/// and `margin` are in the reward's units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constants {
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

impl Constants {
    /// What the seat can't work out alone, as the terms of a welcome.
    pub fn terms(&self, seat: Seat) -> impl Iterator<Item = (String, f64)> + use<> {
        let values = [self.coupling, self.margin, self.largest_reward, self.discount];
        term_names(seat).into_iter().zip(values)
    }

    pub(in crate::fsp) fn told(lambda: f64, welcome: &Welcome) -> Result<Constants, AgentError> {
        let terms = term_names(welcome.seat).map(|name| welcome.terms.get(&name).copied());
        let actions = welcome.game.actions[welcome.seat].len();
        let [Some(coupling), Some(margin), Some(largest_reward), Some(discount)] = terms else {
            return Err(AgentError("the server sent no constants for schedule=theorem".to_owned()));
        };
        Ok(Constants { lambda, coupling, margin, largest_reward, discount, actions })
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

    /// The rates of iteration `t`, from 0.
    pub fn rates(&self, t: f64) -> Rates {
        let alpha = 1.0 / ((t + 1.0) * self.margin);
        Rates { alpha, lambda: self.lambda, epsilon: 0.0, weight: 1.0 }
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
            let alpha = self.rates(t as f64).alpha;
            let energy = if t == 0 { 0.0 } else { self.energy_max() };
            let reach = (1.0 - self.lambda * alpha).abs() * energy + alpha * self.q_max();
            (t as f64, alpha, (reach - self.energy_max()).max(0.0))
        });
        let early = overshoots.take_while(|&(_, alpha, _)| self.lambda * alpha > 1.0);
        early.map(|(t, _, cut)| (t + 1.0) * (cut * cut + 2.0 * cut)).sum()
    }
}

fn term_names(seat: Seat) -> [String; 4] {
    [&format!("M_{}", seat.number()), "margin", "largest_reward", "discount"].map(String::from)
}
