//! The energy step in one view, on a network's outputs.

use sparring_core::hot::refill;
use sparring_core::numbers::{dot, quantile};

use super::normalizer::Normalizer;
use super::replay::Decision;
use crate::fsp::equations::{energy_step, highest, softmax};
use crate::fsp::schedule::{Progress, Rates, Schedule};
use crate::network::{Readout, VALUE, advantage, energy};

/// What is fixed within a tick.
#[derive(Clone, Copy)]
pub struct Decider<'a> {
    pub schedule: &'a dyn Schedule,
    pub rates: Rates,
    pub normalizer: Normalizer,
}

/// Buffers, by legal action.
#[derive(Default)]
pub struct Scratch {
    energies: Vec<f64>,
    q: Vec<f64>,
    policy: Vec<f64>,
}

impl Decider<'_> {
    /// The policy that is played looks ahead: it is the softmax of the energies after a longer step.
    pub fn played(self) -> Readout {
        let alpha = self.rates.alpha * self.rates.lookahead;
        Readout {
            energy: 1.0 - self.rates.lambda * alpha,
            advantage: alpha * self.normalizer.scale,
        }
    }

    /// The played policy, sharpened.
    pub fn result(self) -> Readout {
        let (Readout { energy, advantage }, factor) = (self.played(), 1.0 + self.rates.sharpening);
        Readout { energy: factor * energy, advantage: factor * advantage }
    }

    /// Fills in a decision from the network's `outputs`, and draws its action by a `uniform` number.
    pub fn decide(
        self,
        decision: &mut Decision,
        outputs: &[f32],
        uniform: f64,
        scratch: &mut Scratch,
    ) {
        let (Scratch { energies, q, policy }, legal) = (scratch, &decision.input.legal);
        let Rates { alpha, lambda, lookahead, epsilon, .. } = self.rates;
        refill(energies, legal.iter().map(|&action| f64::from(outputs[energy(action)])));
        refill(q, legal.iter().map(|&action| f64::from(outputs[advantage(action)])));

        // Q = v + A − Σ p·A, where p is the softmax of the energies.
        policy.clone_from(energies);
        softmax(policy);
        refill(&mut decision.prior, policy.iter().map(|&p| p as f32));
        let baseline = f64::from(outputs[VALUE]) - dot(policy, q);
        q.iter_mut().for_each(|q| *q = self.normalizer.invert(baseline + *q));
        decision.residual = residual(policy, energies, q, lambda);

        policy.clone_from(energies);
        energy_step(policy, q, alpha * lookahead, lambda);
        softmax(policy);
        let rank = match uniform / epsilon {
            share if share < 1.0 => (share * policy.len() as f64) as usize,
            _ => quantile(policy, (uniform - epsilon) / (1.0 - epsilon)),
        };
        (decision.rank, decision.q) = (rank, q[rank]);
        decision.played = (1.0 - epsilon) * policy[rank] + epsilon / policy.len() as f64;
        decision.trace = (policy[rank] / decision.played).min(1.0);
        decision.value = self.schedule.limit_value(self.schedule.value_and_advantages(policy, q));

        energy_step(energies, q, alpha, lambda);
        self.schedule.limit_energies(energies, Progress::default());
        let top = highest(energies);
        refill(&mut decision.target, energies.iter().map(|energy| (energy - top) as f32));
    }
}

/// The variance of `Q − λ·E` under a policy, which is 0 at a fixed point of the energy step. A rare
/// action whose energy would fall further is left out, since the floor under the energies holds it.
fn residual(policy: &[f64], energies: &[f64], q: &[f64], lambda: f64) -> f64 {
    const RARE: f64 = 0.06;
    let (mean, rare) = (dot(policy, q) - lambda * dot(policy, energies), RARE * highest(policy));
    let distances = q.iter().zip(energies).map(|(q, energy)| q - lambda * energy - mean);
    let counted = distances.zip(policy).filter(|&(distance, &p)| p > rare || distance > 0.0);
    counted.map(|(distance, p)| p * distance * distance).sum()
}
