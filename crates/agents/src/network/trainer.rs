//! Gradient steps on any number of threads.
//!
//! The threads first share the views, in shards of a fixed size, and then the matrices. Each sum is
//! thus made by one thread in one order, so the result does not depend on the number of threads.

use rayon::prelude::*;

use super::architecture::Part;
use super::matrix::Matrix;
use super::model::Pass;
use super::optimizer::{Optimizer, StepSize, descend_family};
use super::{Input, Network, SHARD};

/// The rate rises over so many steps, while the optimizers learn the size of the gradients.
const WARM_UP: u64 = 20;

/// A network, and the state of its optimizers.
pub struct Trainer {
    pub network: Network,
    /// One for each matrix.
    pub(super) optimizers: Vec<Optimizer>,
    pub(super) steps: u64,
    passes: Vec<Pass>,
}

impl Trainer {
    pub fn new(network: Network) -> Trainer {
        let parts = network.architecture.parts().into_iter().zip(&network.weights);
        let optimizers = parts.map(|(part, weights)| Optimizer::new(part, weights)).collect();
        Trainer { network, optimizers, steps: 0, passes: Vec::new() }
    }

    /// Takes one step down a loss over some views, and returns what `loss` gave for each. Given a view's
    /// number and its outputs, `loss` writes the derivatives by those into a slice of zeros.
    pub fn step<T: Send>(
        &mut self,
        inputs: &[&Input],
        rate: f32,
        loss: impl Fn(usize, &[f32], &mut [f32]) -> T + Sync,
    ) -> Vec<T> {
        let losses = self.differentiate(inputs, loss);
        let step = StepSize {
            rate: rate * ((self.steps + 1) as f32 / WARM_UP as f32).min(1.0),
            number: self.steps,
        };
        let Trainer { network: Network { architecture, weights }, optimizers, .. } = self;
        let tables = architecture.board().map_or(0, |board| board.patterns.len());
        let others = weights.len() - tables;
        let ((weights, tables), (optimizers, of_tables)) =
            (weights.split_at_mut(others), optimizers.split_at_mut(others));
        let families = tables.as_chunks_mut().0.par_iter_mut().zip(of_tables.as_chunks_mut().0);
        rayon::join(
            || families.for_each(|(tables, optimizers)| descend_family(tables, optimizers, step)),
            || {
                optimizers
                    .par_iter_mut()
                    .zip(weights)
                    .for_each(|(own, weights)| own.descend(weights, step))
            },
        );
        self.steps += 1;
        losses
    }

    /// Leaves each matrix's gradient with its optimizer.
    pub(super) fn differentiate<T: Send>(
        &mut self,
        inputs: &[&Input],
        loss: impl Fn(usize, &[f32], &mut [f32]) -> T + Sync,
    ) -> Vec<T> {
        let Trainer { network, optimizers, steps, passes } = self;
        passes.resize_with(inputs.len().div_ceil(SHARD), Pass::default);
        let shards = passes.par_iter_mut().zip(inputs.par_chunks(SHARD)).enumerate();
        let losses = shards.map(|(shard, (pass, inputs))| {
            inputs.iter().for_each(|input| input.prefetch());
            let mut losses = Vec::with_capacity(SHARD);
            network.differentiate(inputs, pass, |view, outputs, gradients| {
                losses.push(loss(shard * SHARD + view, outputs, gradients));
            });
            losses
        });
        let losses = losses.collect::<Vec<_>>().into_iter().flatten().collect();

        optimizers.par_iter_mut().zip(network.architecture.parts()).with_max_len(1).for_each(
            |(optimizer, part)| {
                optimizer.gradient.clear();
                for (inputs, pass) in inputs.chunks(SHARD).zip(&*passes) {
                    network.add_gradient(part, inputs, pass, &mut optimizer.gradient);
                }
                match (part, &mut optimizer.whitening) {
                    (Part::Dense(0), Some(whitening)) => {
                        whitening.observe(
                            *steps,
                            inputs.chunks(SHARD).map(|inputs| dense_inputs(network, inputs)),
                        );
                    }
                    (Part::Dense(layer), Some(whitening)) => {
                        whitening.observe(
                            *steps,
                            passes.iter().map(|pass| pass.activations.hidden(layer - 1)),
                        );
                    }
                    _ => {}
                }
            },
        );
        losses
    }
}

/// What the first dense layer takes, with its zeros.
fn dense_inputs(network: &Network, inputs: &[&Input]) -> Matrix {
    let mut matrix = Matrix::zeros(inputs.len(), network.weights[0].rows());
    for (view, input) in inputs.iter().enumerate() {
        network.architecture.dense_inputs(input).for_each(|(row, x)| matrix.row_mut(view)[row] = x);
    }
    matrix
}
