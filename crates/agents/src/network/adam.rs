//! Fitting a network with Adam (Kingma and Ba, 2015).

use sparring_core::AgentError;

use super::mlp::Activations;
use super::vectorized::vectorized;
use super::{Inputs, Mlp};
use crate::saved::{self, check_column};

/// `β₂`
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
const BLOCK: usize = 256;

/// A network, and the state of its optimizer.
#[derive(Clone, Debug)]
pub struct Trainer {
    pub network: Mlp,
    /// `β₁`
    momentum: f32,
    /// `β₁ᵗ` and `β₂ᵗ`
    beta_powers: [f32; 2],
    /// By parameter, the running means of the gradient and of its square.
    means: Vec<f32>,
    squares: Vec<f32>,
    scratch: Scratch,
}

#[derive(Clone, Debug, Default)]
struct Scratch {
    activations: Activations,
    /// Of the loss by each layer's outputs.
    gradients: Activations,
    /// All 0 between steps.
    parameter_gradients: Vec<f32>,
}

impl Trainer {
    pub fn new(network: Mlp, momentum: f32) -> Trainer {
        let zeros = vec![0.0; network.parameters.len()];
        let (means, squares, scratch) = (zeros.clone(), zeros, Scratch::default());
        Trainer { network, momentum, beta_powers: [1.0; 2], means, squares, scratch }
    }

    /// Takes one step down the squared error of some `rows` of the inputs, and returns that error.
    /// Given a row and its outputs, `loss` returns the row's part of it, and adds the derivatives of
    /// half of that to a slice of zeros.
    ///
    /// Adam moves at its `rate` however near the targets are, and so would oscillate around them.
    /// The step is therefore capped at Polyak's, which to first order removes the whole loss.
    pub fn step(
        &mut self,
        inputs: &Inputs,
        rows: &[usize],
        rate: f32,
        loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> f64 {
        let error = self.differentiate(inputs, rows, loss);
        self.beta_powers =
            [self.beta_powers[0] * self.momentum, self.beta_powers[1] * SQUARE_DECAY];
        let Trainer { network, momentum, beta_powers, means, squares, scratch } = self;
        let correction = (1.0 - beta_powers[1]).sqrt();
        let descent_rate = vectorized!(adam_direction(
            &mut scratch.parameter_gradients,
            means,
            squares,
            *momentum,
            EPSILON * correction
        ));
        let length =
            (rate * correction).min(error as f32 / 2.0 / descent_rate) / (1.0 - beta_powers[0]);
        vectorized!(descend(&mut network.parameters, &mut scratch.parameter_gradients, length));
        error
    }

    pub(crate) fn save(&self) -> saved::Trainer<'_> {
        saved::Trainer {
            weights: self.network.save(),
            first_moments: (&self.means).into(),
            second_moments: (&self.squares).into(),
            beta_powers: self.beta_powers,
        }
    }

    pub(crate) fn restore(&mut self, saved: saved::Trainer) -> Result<(), AgentError> {
        check_column("first moments", &saved.first_moments, self.means.len(), ..)?;
        check_column("second moments", &saved.second_moments, self.squares.len(), 0.0..)?;
        check_column("powers of beta", &saved.beta_powers, 2, 0.0..=1.0)?;
        self.means = saved.first_moments.into_owned();
        self.squares = saved.second_moments.into_owned();
        self.beta_powers = saved.beta_powers;
        self.network.restore(saved.weights)
    }

    fn differentiate(
        &mut self,
        inputs: &Inputs,
        rows: &[usize],
        mut loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> f64 {
        let (network, Scratch { activations, gradients, parameter_gradients }) =
            (&self.network, &mut self.scratch);
        parameter_gradients.resize(network.parameters.len(), 0.0);
        gradients.0.resize(network.layers(), Vec::new());

        let outputs = network.forward(inputs, rows, activations);
        let last = &mut gradients.0[network.layers() - 1];
        last.clear();
        last.resize(outputs.len(), 0.0);
        let pairs = outputs.chunks(network.outputs()).zip(last.chunks_mut(network.outputs()));
        let total = rows.iter().zip(pairs).map(|(&row, (out, g))| loss(row, out, g)).sum();
        network.backward(inputs, rows, activations, gradients, parameter_gradients);
        total
    }
}

/// Updates the moments, and turns the gradient into Adam's direction. Returns how fast the loss
/// would fall in that direction if there were no momentum.
#[inline(always)]
fn adam_direction(
    gradient: &mut [f32],
    means: &mut [f32],
    squares: &mut [f32],
    momentum: f32,
    epsilon: f32,
) -> f32 {
    // The moments of an idle weight would decay into subnormal numbers, which are slow.
    let flush = |x: f32| if x.abs() < 1e-30 { 0.0 } else { x };
    // Separate sums can be added side by side, and in the same order on any CPU.
    let mut partial_sums = [0.0; BLOCK];
    let moments = means.chunks_mut(BLOCK).zip(squares.chunks_mut(BLOCK));
    for (gradient, (means, squares)) in gradient.chunks_mut(BLOCK).zip(moments) {
        let moments = means.iter_mut().zip(squares);
        for ((g, sum), (mean, square)) in gradient.iter_mut().zip(&mut partial_sums).zip(moments) {
            *mean = flush(momentum * *mean + (1.0 - momentum) * *g);
            *square = flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * *g * *g);
            let inverse = (square.sqrt() + epsilon).recip();
            *sum += *g * *g * inverse;
            *g = *mean * inverse;
        }
    }
    partial_sums.iter().sum()
}

/// Moves the parameters apartial_sumst the direction, which it resets to zeros.
#[inline(always)]
fn descend(parameters: &mut [f32], direction: &mut [f32], length: f32) {
    for (parameter, direction) in parameters.iter_mut().zip(direction) {
        *parameter -= length * std::mem::take(direction);
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;

    use super::*;

    /// The squared distance of each output from its position.
    fn loss(_: usize, outputs: &[f32], gradients: &mut [f32]) -> f64 {
        for (position, (output, g)) in outputs.iter().zip(&mut *gradients).enumerate() {
            *g = output - position as f32;
        }
        gradients.iter().map(|&g| f64::from(g).powi(2)).sum()
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        const NUDGE: f32 = 1e-3;
        for (seed, widths) in [vec![70, 9, 6, 3], vec![4, 5, 2], vec![3, 2]].into_iter().enumerate()
        {
            let mut rng = Rng::new(seed as u64);
            let mut network = Mlp { input_scale: 0.5, ..Mlp::new(widths.clone(), 1.0, &mut rng) };
            network.parameters.fill_with(|| rng.unit() as f32 - 0.5);
            let mut inputs = Inputs::default();
            // The first case takes the sparse path, and the others the dense one.
            let zeros = if seed == 0 { 0.85 } else { 0.1 };
            for _ in 0..4 {
                let feature =
                    |_| if rng.chance(zeros) { 0.0 } else { 2.0 * rng.unit() as f32 - 1.0 };
                inputs.push(&Vec::from_iter((0..widths[0]).map(feature)));
            }
            let rows = [3, 0, 2];
            let mut trainer = Trainer::new(network.clone(), 0.9);
            trainer.differentiate(&inputs, &rows, loss);

            for (index, &derivative) in trainer.scratch.parameter_gradients.iter().enumerate() {
                let [up, down] = [NUDGE, -NUDGE].map(|nudge| {
                    let (mut nudged, mut total) = (network.clone(), 0.0);
                    nudged.parameters[index] += nudge;
                    nudged.evaluate(&inputs, &rows, |row, outputs| {
                        total += loss(row, outputs, &mut outputs.to_vec());
                    });
                    total
                });
                let difference = (up - down) as f32 / 2.0 / (2.0 * NUDGE);
                assert!(
                    (derivative - difference).abs() < 2e-3,
                    "parameter {index} of {widths:?}: {derivative} apartial_sumst {difference}"
                );
            }
        }
    }

    #[test]
    fn the_steps_are_adams() {
        // Only the bias counts, and its gradients are 4 and then -2. By the paper's Algorithm 1 the
        // steps are 0.1 and 0.1 · (0.16 / 0.19) / √(0.019984 / 0.001999).
        let mut inputs = Inputs::default();
        inputs.push(&[0.0]);
        let mut trainer = Trainer::new(Mlp::new(vec![1, 1], 1.0, &mut Rng::new(0)), 0.9);
        for (gradient, expected) in [(4.0, -0.1), (-2.0, -0.126_634)] {
            trainer.step(&inputs, &[0], 0.1, |_, _, gradients| {
                gradients[0] = gradient;
                f64::INFINITY
            });
            assert!((trainer.network.parameters[1] - expected).abs() < 1e-5, "{trainer:?}");
        }
    }

    #[test]
    fn a_near_target_is_approached_and_never_passed() {
        let mut inputs = Inputs::default();
        inputs.push(&[0.0]);
        let mut trainer = Trainer::new(Mlp::new(vec![1, 1], 1.0, &mut Rng::new(0)), 0.0);
        // On a parabola, Polyak's step goes half the way.
        for expected in [0.004, 0.006, 0.007] {
            trainer.step(&inputs, &[0], 0.1, |_, outputs, gradients| {
                gradients[0] = outputs[0] - 0.008;
                gradients[0].powi(2).into()
            });
            assert!((trainer.network.parameters[1] - expected).abs() < 1e-7, "{trainer:?}");
        }
    }
}
