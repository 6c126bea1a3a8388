//! Fitting a network with Adam (Kingma and Ba, 2015).

use serde::{Deserialize, Serialize};

use super::mlp::Activity;
use super::vectorized::vectorized;
use super::{Inputs, Mlp};

const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
const BLOCK: usize = 256;

/// A network, and the state of its optimizer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trainer {
    pub network: Mlp,
    /// `β₁`
    momentum: f32,
    /// `β₁ᵗ` and `β₂ᵗ`
    decayed: [f32; 2],
    means: Vec<f32>,
    squares: Vec<f32>,
    #[serde(skip)]
    scratch: Scratch,
}

#[derive(Clone, Debug, Default)]
struct Scratch {
    activity: Activity,
    slopes: Activity,
    /// All 0 between steps.
    gradient: Vec<f32>,
}

impl Trainer {
    pub fn new(network: Mlp, momentum: f32) -> Trainer {
        let zeros = vec![0.0; network.parameters.len()];
        let (means, squares, scratch) = (zeros.clone(), zeros, Scratch::default());
        Trainer { network, momentum, decayed: [1.0; 2], means, squares, scratch }
    }

    /// Takes one step down the squared error of some `rows` of the inputs, and returns that error.
    /// Given a row and its outputs, `loss` returns the row's part of it, and adds the derivatives of
    /// half of that to a slice of zeros.
    ///
    /// Adam would move at its `rate` however near the targets are, and so dance around them. The
    /// step is therefore no longer than Polyak's, whose first-order gain is the whole loss.
    pub fn step(
        &mut self,
        inputs: &Inputs,
        rows: &[usize],
        rate: f32,
        loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> f64 {
        let error = self.differentiate(inputs, rows, loss);
        self.decayed = [self.decayed[0] * self.momentum, self.decayed[1] * SQUARE_DECAY];
        let Trainer { network, momentum, decayed, means, squares, scratch } = self;
        let correction = (1.0 - decayed[1]).sqrt();
        let gain = vectorized!(orient(
            &mut scratch.gradient,
            means,
            squares,
            *momentum,
            EPSILON * correction
        ));
        let length = (rate * correction).min(error as f32 / 2.0 / gain) / (1.0 - decayed[0]);
        vectorized!(descend(&mut network.parameters, &mut scratch.gradient, length));
        error
    }

    fn differentiate(
        &mut self,
        inputs: &Inputs,
        rows: &[usize],
        mut loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> f64 {
        let (network, Scratch { activity, slopes, gradient }) = (&self.network, &mut self.scratch);
        gradient.resize(network.parameters.len(), 0.0);
        slopes.0.resize(network.layers(), Vec::new());

        let outputs = network.forward(inputs, rows, activity);
        let last = &mut slopes.0[network.layers() - 1];
        last.clear();
        last.resize(outputs.len(), 0.0);
        let pairs = outputs.chunks(network.outputs()).zip(last.chunks_mut(network.outputs()));
        let total = rows.iter().zip(pairs).map(|(&row, (out, slope))| loss(row, out, slope)).sum();
        network.backward(inputs, rows, activity, slopes, gradient);
        total
    }
}

/// Updates the moments, and turns the gradient into Adam's direction. Returns how fast the loss
/// would fall in that direction if there were no momentum.
#[inline(always)]
fn orient(
    gradient: &mut [f32],
    means: &mut [f32],
    squares: &mut [f32],
    momentum: f32,
    epsilon: f32,
) -> f32 {
    // The moments of an idle weight would decay into subnormal numbers, which are slow.
    let flush = |x: f32| if x.abs() < 1e-30 { 0.0 } else { x };
    // Separate sums can be added side by side, and in the same order on any CPU.
    let mut gains = [0.0; BLOCK];
    let moments = means.chunks_mut(BLOCK).zip(squares.chunks_mut(BLOCK));
    for (gradient, (means, squares)) in gradient.chunks_mut(BLOCK).zip(moments) {
        let moments = means.iter_mut().zip(squares);
        for ((slope, gain), (mean, square)) in gradient.iter_mut().zip(&mut gains).zip(moments) {
            *mean = flush(momentum * *mean + (1.0 - momentum) * *slope);
            *square = flush(SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * *slope * *slope);
            let inverse = (square.sqrt() + epsilon).recip();
            *gain += *slope * *slope * inverse;
            *slope = *mean * inverse;
        }
    }
    gains.iter().sum()
}

/// Uses up the direction, and leaves zeros.
#[inline(always)]
fn descend(parameters: &mut [f32], direction: &mut [f32], length: f32) {
    for (parameter, direction) in parameters.iter_mut().zip(direction) {
        *parameter -= length * std::mem::take(direction);
    }
}

#[cfg(test)]
mod tests {
    use sparring_game::Rng;

    use super::*;

    /// The squared distance of each output from its position.
    fn loss(_: usize, outputs: &[f32], slopes: &mut [f32]) -> f64 {
        for (position, (output, slope)) in outputs.iter().zip(&mut *slopes).enumerate() {
            *slope = output - position as f32;
        }
        slopes.iter().map(|&slope| f64::from(slope).powi(2)).sum()
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        const NUDGE: f32 = 1e-3;
        for (seed, widths) in [vec![70, 9, 6, 3], vec![4, 5, 2], vec![3, 2]].into_iter().enumerate()
        {
            let mut rng = Rng::new(seed as u64);
            let mut network = Mlp { gain: 0.5, ..Mlp::new(widths.clone(), 1.0, &mut rng) };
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

            for (index, &derivative) in trainer.scratch.gradient.iter().enumerate() {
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
                    "parameter {index} of {widths:?}: {derivative} against {difference}"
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
            trainer.step(&inputs, &[0], 0.1, |_, _, slopes| {
                slopes[0] = gradient;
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
            trainer.step(&inputs, &[0], 0.1, |_, outputs, slopes| {
                slopes[0] = outputs[0] - 0.008;
                slopes[0].powi(2).into()
            });
            assert!((trainer.network.parameters[1] - expected).abs() < 1e-7, "{trainer:?}");
        }
    }
}
