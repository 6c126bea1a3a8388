//! What the network is fitted to, in one decision.

use super::normalizer::Normalizer;
use super::replay::Decision;
use crate::network::{VALUE, advantage, energy};

/// Actions are weighted by their `p`, except for this share, which is spread evenly so that a rare
/// action is fitted too.
const EVEN_SHARE: f32 = 0.15;
/// The cap on a sample's importance weight: its action's weight, divided by `μ`.
const MOST_IMPORTANCE: f32 = 3.0;

/// Squared errors.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    pub critic: f64,
    pub energy: f64,
}

/// What is fixed within an iteration.
#[derive(Clone, Copy)]
pub struct Loss {
    pub alpha: f64,
    pub energy_weight: f32,
    pub normalizer: Normalizer,
}

impl Loss {
    /// Writes the derivatives by the `outputs`, given the return `g` that followed the decision.
    pub fn differentiate(
        self,
        decision: &Decision,
        g: f64,
        outputs: &[f32],
        gradients: &mut [f32],
    ) -> Errors {
        let importance = weight(decision, decision.rank) / decision.played as f32;
        let importance = importance.min(MOST_IMPORTANCE);
        let critic =
            critic(decision, self.normalizer.apply(g) as f32, importance, outputs, gradients);
        let correction = importance * (self.alpha * (g - decision.q)) as f32;
        let energy = energies(decision, correction, self.energy_weight, outputs, gradients);
        Errors { critic: critic.into(), energy: energy.into() }
    }
}

fn weight(decision: &Decision, rank: usize) -> f32 {
    (1.0 - EVEN_SHARE) * decision.prior[rank] + EVEN_SHARE / decision.prior.len() as f32
}

/// Fits the played action's `Q = v + A − Σ p·A` to the return `g`.
fn critic(
    decision: &Decision,
    g: f32,
    importance: f32,
    outputs: &[f32],
    gradients: &mut [f32],
) -> f32 {
    let (legal, played) = (&decision.input.legal, decision.input.legal[decision.rank]);
    let actions = || legal.iter().map(|&action| advantage(action)).zip(&decision.prior);
    let mean: f32 = actions().map(|(output, p)| p * outputs[output]).sum();
    let error = outputs[VALUE] + outputs[advantage(played)] - mean - g;
    gradients[VALUE] = importance * error;
    actions().for_each(|(output, p)| gradients[output] = -importance * error * p);
    gradients[advantage(played)] += importance * error;
    error * error
}

/// Fits the energies to their targets, up to a constant, which changes no policy.
///
/// The targets were made from the network's `Q`, which lags behind the opponent. So the played action's
/// target gains `α·(g − Q)/μ`, which makes it right on average. `correction` is that, times its weight.
fn energies(
    decision: &Decision,
    correction: f32,
    factor: f32,
    outputs: &[f32],
    gradients: &mut [f32],
) -> f32 {
    let legal = &decision.input.legal;
    let terms = || {
        let errors =
            legal.iter().zip(&decision.target).map(|(&a, target)| outputs[energy(a)] - target);
        errors.enumerate().map(|(rank, error)| (weight(decision, rank), error))
    };
    let (shift, mut squares): (f32, _) = (terms().map(|(weight, error)| weight * error).sum(), 0.0);
    for (&action, (weight, error)) in legal.iter().zip(terms()) {
        gradients[energy(action)] = factor * weight * (error - shift + correction);
        squares += weight * (error - shift).powi(2);
    }
    gradients[energy(legal[decision.rank])] -= factor * correction;
    squares
}

#[cfg(test)]
mod tests {
    use sparring_core::{ActionId, Rng};

    use super::*;

    /// The gradients are those of half the weighted squared errors, written out here in full.
    #[test]
    fn both_gradients_agree_with_finite_differences() {
        let (prior, target) = (vec![0.5, 0.3, 0.2], vec![0.0, -1.0, -0.4]);
        let mut decision = Decision { prior, target, rank: 1, ..Decision::default() };
        decision.input.legal = [0, 2, 3].map(ActionId).into();
        let (g, importance, gain, factor) = (0.7, 1.5, 0.25, 2.0);
        let weights = [0, 1, 2].map(|rank| weight(&decision, rank));
        let loss = |x: &[f32]| {
            let q = x[0] + x[6] - (0.5 * x[2] + 0.3 * x[6] + 0.2 * x[8]);
            let errors = [x[1], x[5] + 1.0 - gain, x[7] + 0.4];
            let mean =
                |of: &dyn Fn(f32) -> f32| (0..3).map(|n| weights[n] * of(errors[n])).sum::<f32>();
            (importance * (q - g).powi(2) + factor * (mean(&|e| e * e) - mean(&|e| e).powi(2)))
                / 2.0
        };
        let mut rng = Rng::new(1);
        let (outputs, mut gradients) = ([(); 9].map(|()| rng.unit() as f32), [0.0; 9]);
        critic(&decision, g, importance, &outputs, &mut gradients);
        energies(&decision, weights[1] * gain, factor, &outputs, &mut gradients);
        for (output, gradient) in gradients.into_iter().enumerate() {
            let moved = |step| {
                loss(&std::array::from_fn::<_, 9, _>(|n| {
                    outputs[n] + step * f32::from(n == output)
                }))
            };
            assert!(((moved(0.1) - moved(-0.1)) / 0.2 - gradient).abs() < 1e-4, "output {output}");
        }
    }
}
