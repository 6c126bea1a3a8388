//! A network's weights, and its forward and backward pass.
//!
//! Dense layers with ReLU between them give a value, and an energy and an advantage for each action.
//! A board adds a layer of its own, which feeds the first hidden layer and the outputs.

use fearless_simd::{Select, Simd, SimdBase, f32x16};
use rayon::prelude::*;
use sparring_core::{ActionId, Rng};

use super::architecture::{INPUT_LENGTH, Part};
use super::board::BoardLayer;
use super::matrix::{Matrix, add_scaled, vectorized};
use super::{Architecture, Input};

/// The views that one thread takes through the layers together, so that they stay in its cache.
pub const SHARD: usize = 64;

/// Where the value, an action's energy and its advantage lie among the outputs.
pub const VALUE: usize = 0;

#[inline(always)]
pub fn energy(action: ActionId) -> usize {
    1 + 2 * action.index()
}

#[inline(always)]
pub fn advantage(action: ActionId) -> usize {
    2 + 2 * action.index()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub architecture: Architecture,
    /// One for each of the architecture's parts.
    pub(super) weights: Vec<Matrix>,
}

/// What each layer gave, or the gradients of a loss by that. A matrix has a row for each view.
#[derive(Clone, Debug, Default)]
pub struct Activations {
    cells: Matrix,
    /// A hidden layer is followed by a 1, which takes the next layer's biases into the product.
    layers: Vec<Matrix>,
}

impl Activations {
    /// Only those of the view's legal actions have a meaning.
    pub fn outputs(&self, view: usize) -> &[f32] {
        self.layers[self.layers.len() - 1].row(view)
    }

    pub(super) fn hidden(&self, layer: usize) -> &Matrix {
        &self.layers[layer]
    }
}

/// Some views that have been taken forward and backward.
#[derive(Clone, Debug, Default)]
pub(super) struct Pass {
    pub activations: Activations,
    gradients: Activations,
}

impl Network {
    pub(super) fn zeros(architecture: Architecture) -> Network {
        let shapes = architecture.parts().into_iter().map(|part| architecture.shape(part));
        let weights = shapes.map(|[rows, cols]| Matrix::zeros(rows, cols)).collect();
        Network { architecture, weights }
    }

    /// Its outputs start at 0, so it plays uniformly.
    pub fn random(architecture: Architecture, rng: &mut Rng) -> Network {
        let mut network = Network::zeros(architecture);
        let Network { architecture, weights } = &mut network;
        for (part, matrix) in architecture.parts().into_iter().zip(weights.iter_mut()) {
            let [rows, cols] = architecture.shape(part);
            let (rows, deviation) = match part {
                Part::Dense(0) if architecture.geometry.is_some() => continue,
                Part::Dense(0) => (rows - 1, INPUT_LENGTH.recip()),
                Part::Dense(layer) if layer < architecture.widths.len() => {
                    let inputs = architecture.widths[layer - 1];
                    (inputs, (inputs as f32).sqrt().recip())
                }
                Part::Trunk => (rows, (rows as f32).sqrt().recip()),
                Part::Planes => (rows, 0.03),
                Part::Patterns(_) => (rows, 0.01),
                Part::Cells => {
                    matrix.numbers_mut().fill(0.1);
                    continue;
                }
                Part::Dense(_) | Part::Filters => continue,
            };
            for row in 0..rows {
                let uniform = || deviation * 3f32.sqrt() * (2.0 * rng.unit() as f32 - 1.0);
                matrix.row_mut(row)[..cols].fill_with(uniform);
            }
        }
        network
    }

    fn dense(&self) -> &[Matrix] {
        &self.weights[..=self.architecture.widths.len()]
    }

    fn board(&self) -> Option<BoardLayer<'_>> {
        let (geometry, scale) = (self.architecture.geometry.as_ref()?, self.architecture.scales[1]);
        let ([trunk, biases, planes, filters], tables) =
            self.weights[self.dense().len()..].split_first_chunk()?;
        Some(BoardLayer { geometry, scale, trunk, biases, planes, filters, tables })
    }

    pub fn forward(&self, inputs: &[&Input], out: &mut Activations) {
        vectorized!(simd => self.forward_with(simd, inputs, out));
    }

    #[inline(always)]
    fn forward_with<S: Simd>(&self, simd: S, inputs: &[&Input], out: &mut Activations) {
        let (Activations { cells, layers }, dense, board) = (out, self.dense(), self.board());
        let views = inputs.len();
        layers.resize_with(dense.len(), Matrix::default);
        for (layer, weights) in layers.iter_mut().zip(dense) {
            layer.resize(views, weights.width() + 1);
        }
        layers[0].clear();
        for (view, input) in inputs.iter().enumerate() {
            for (row, x) in self.architecture.dense_inputs(input) {
                add_scaled(simd, &mut layers[0][view], x, &dense[0][row]);
            }
        }
        if let Some(board) = board {
            cells.resize(views, board.trunk.rows());
            for (view, input) in inputs.iter().enumerate() {
                board.embed(simd, input, &mut cells[view]);
            }
            layers[0].add_product(cells.whole(), board.trunk.whole());
        }
        for (layer, weights) in dense.iter().enumerate().skip(1) {
            let [below, above] = layers.get_disjoint_mut([layer - 1, layer]).expect("two layers");
            // Unlike `max`, this ReLU keeps a NaN, so that it reaches the loss.
            for units in &mut below.vectors {
                let sums = units.load(simd);
                units.store(sums.simd_lt(0.0).select(f32x16::splat(simd, 0.0), sums));
            }
            (0..views).for_each(|view| below.row_mut(view)[weights.rows() - 1] = 1.0);
            above.set_product(below.corner(views, weights.rows()), weights.whole());
        }
        if let Some(board) = board {
            for (view, input) in inputs.iter().enumerate() {
                board.read(simd, input, &cells[view], layers[dense.len() - 1].row_mut(view));
            }
        }
    }

    /// Takes the `inputs` forward, and the gradient of a loss back to the first layer. Given a view's
    /// number and its outputs, `loss` writes the derivatives by those into a slice of zeros.
    pub(super) fn differentiate(
        &self,
        inputs: &[&Input],
        pass: &mut Pass,
        mut loss: impl FnMut(usize, &[f32], &mut [f32]),
    ) {
        let (Pass { activations, gradients }, dense) = (pass, self.dense());
        self.forward(inputs, activations);
        gradients.layers.resize_with(dense.len(), Matrix::default);
        for (layer, weights) in gradients.layers.iter_mut().zip(dense) {
            layer.resize(inputs.len(), weights.width());
        }
        let by_outputs = &mut gradients.layers[dense.len() - 1];
        by_outputs.clear();
        (0..inputs.len())
            .for_each(|view| loss(view, activations.outputs(view), by_outputs.row_mut(view)));
        vectorized!(simd => self.backward(simd, inputs, activations, gradients));
    }

    #[inline(always)]
    fn backward<S: Simd>(
        &self,
        simd: S,
        inputs: &[&Input],
        activations: &Activations,
        out: &mut Activations,
    ) {
        let (Activations { cells, layers }, views) = (out, inputs.len());
        for (layer, weights) in self.dense().iter().enumerate().skip(1).rev() {
            let [below, above] = layers.get_disjoint_mut([layer - 1, layer]).expect("two layers");
            below.set_product(
                above.whole(),
                weights.corner(below.width(), weights.width()).transposed(),
            );
            for view in 0..views {
                for (gradient, units) in
                    below[view].iter_mut().zip(&activations.layers[layer - 1][view])
                {
                    let is_active = units.load(simd).simd_gt(0.0);
                    gradient.store(is_active.select(gradient.load(simd), f32x16::splat(simd, 0.0)));
                }
            }
        }
        if let Some(board) = self.board() {
            cells.resize(views, board.trunk.rows());
            cells.set_product(layers[0].whole(), board.trunk.whole().transposed());
            for (view, input) in inputs.iter().enumerate() {
                let by_outputs = layers[layers.len() - 1].row(view);
                board.backward(simd, input, &activations.cells[view], by_outputs, &mut cells[view]);
            }
        }
    }

    /// Adds the gradient by one `part`, over the `inputs` of a pass, to the `sum`.
    pub(super) fn add_gradient(
        &self,
        part: Part,
        inputs: &[&Input],
        pass: &Pass,
        sum: &mut Matrix,
    ) {
        let Pass { activations, gradients } = pass;
        match (part, self.board()) {
            (Part::Dense(0), _) => vectorized!(simd => {
                for (view, input) in inputs.iter().enumerate() {
                    for (row, x) in self.architecture.dense_inputs(input) {
                        add_scaled(simd, &mut sum[row], x, &gradients.layers[0][view]);
                    }
                }
            }),
            (Part::Dense(layer), _) => {
                let below = activations.layers[layer - 1].corner(inputs.len(), sum.rows());
                sum.add_product(below.transposed(), gradients.layers[layer].whole());
            }
            (Part::Trunk, _) => {
                sum.add_product(
                    activations.cells.whole().transposed(),
                    gradients.layers[0].whole(),
                );
            }
            (_, Some(board)) => vectorized!(simd => {
                for (view, input) in inputs.iter().enumerate() {
                    let cells = [&activations.cells[view], &gradients.cells[view]];
                    board.add_gradient(simd, part, input, cells, gradients.outputs(view), sum);
                }
            }),
            (_, None) => unreachable!("only a board has such a part"),
        }
    }

    /// Moves every weight by a `share` of the way to that of the `other` network.
    pub fn move_towards(&mut self, other: &Network, share: f32) {
        self.weights.par_iter_mut().zip(&other.weights).for_each(|(own, other)| {
            vectorized!(simd => for (own, other) in own.vectors.iter_mut().zip(&other.vectors) {
                own.add((other.load(simd) - own.load(simd)) * share);
            });
        });
    }
}
