//! A multilayer perceptron with ReLU between its layers, and its backward pass.
//!
//! `matrixmultiply` picks the vector instructions of the products at run time, and `vectorized!`
//! those of the loops here.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};
use sparring_core::{AgentError, Rng};

use super::Inputs;
use super::vectorized::vectorized;
use crate::saved::{self, check_column, ensure};

/// The rows that go through the layers together, so that they stay in the cache.
pub(super) const CHUNK: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    /// The width of the input, of each hidden layer and of the output.
    pub(super) widths: Vec<usize>,
    /// Each layer in turn: a row of weights for each of its inputs, then a row of biases.
    pub parameters: Vec<f32>,
    /// A fixed factor on the inputs.
    pub input_scale: f32,
}

/// A matrix for each layer, with a row for each view of a batch.
#[derive(Clone, Debug, Default)]
pub(super) struct Activations(pub Vec<Vec<f32>>);

impl Mlp {
    /// Its outputs start at 0. A hidden layer's weights start with a variance of 1 over its number
    /// of inputs. In the first layer, the square of `input_length` takes the place of that number.
    pub fn new(widths: Vec<usize>, input_length: f32, rng: &mut Rng) -> Mlp {
        let mut parameters = Vec::new();
        for (layer, &[inputs, outputs]) in widths.array_windows().enumerate() {
            let fan_in = if layer == 0 { input_length * input_length } else { inputs as f32 };
            let bound = if layer + 2 == widths.len() { 0.0 } else { (3.0 / fan_in).sqrt() };
            let uniform = |_| bound * (2.0 * rng.unit() as f32 - 1.0);
            parameters.extend((0..inputs * outputs).map(uniform));
            parameters.resize(parameters.len() + outputs, 0.0);
        }
        Mlp { widths, parameters, input_scale: 1.0 }
    }

    pub fn outputs(&self) -> usize {
        self.widths[self.layers()]
    }

    pub fn is_finite(&self) -> bool {
        self.parameters.iter().fold(true, |finite, parameter| finite & parameter.is_finite())
    }

    /// Calls `visit` with each of the `rows` of the inputs, and the outputs for it.
    pub fn evaluate(&self, inputs: &Inputs, rows: &[usize], mut visit: impl FnMut(usize, &[f32])) {
        let mut activations = Activations::default();
        for rows in rows.chunks(CHUNK) {
            let outputs = self.forward(inputs, rows, &mut activations).chunks(self.outputs());
            rows.iter().zip(outputs).for_each(|(&row, outputs)| visit(row, outputs));
        }
    }

    pub(crate) fn save(&self) -> saved::Weights<'_> {
        let Mlp { widths, parameters, input_scale } = self;
        saved::Weights {
            widths: widths.clone(),
            parameters: parameters.into(),
            input_scale: *input_scale,
        }
    }

    /// Takes the weights of a network with the same shape.
    pub(crate) fn restore(&mut self, saved: saved::Weights) -> Result<(), AgentError> {
        ensure(saved.widths == self.widths, "its network has another shape")?;
        check_column("weights", &saved.parameters, self.parameters.len(), f32::MIN..=f32::MAX)?;
        ensure(saved.input_scale.is_normal(), "the scale of its features is impossible")?;
        (self.parameters, self.input_scale) = (saved.parameters.into_owned(), saved.input_scale);
        Ok(())
    }

    pub(super) fn layers(&self) -> usize {
        self.widths.len() - 1
    }

    /// A layer's weights and its biases.
    pub(super) fn layer(&self, layer: usize) -> (ArrayView2<'_, f32>, &[f32]) {
        let (all, width) = (&self.parameters[self.span(layer)], self.widths[layer + 1]);
        let (weights, biases) = all.split_at(all.len() - width);
        (matrix(weights, width), biases)
    }

    fn span(&self, layer: usize) -> Range<usize> {
        let size = |layer: usize| (self.widths[layer] + 1) * self.widths[layer + 1];
        let start = (0..layer).map(size).sum();
        start..start + size(layer)
    }

    /// Returns the outputs, row after row.
    pub(super) fn forward<'a>(
        &self,
        inputs: &Inputs,
        rows: &[usize],
        Activations(activations): &'a mut Activations,
    ) -> &'a [f32] {
        activations.resize(self.layers(), Vec::new());
        for layer in 0..self.layers() {
            let ((weights, biases), width) = (self.layer(layer), self.widths[layer + 1]);
            let (below, [out, ..]) = activations.split_at_mut(layer) else { unreachable!() };
            out.clear();
            rows.iter().for_each(|_| out.extend_from_slice(biases));
            match below.last_mut() {
                None if let Some(dense) = inputs.dense(rows, self.widths[0], self.input_scale) => {
                    general_mat_mul(1.0, &dense, &weights, 1.0, &mut matrix_mut(out, width));
                }
                None => vectorized!(gather(
                    &self.parameters,
                    inputs,
                    rows,
                    self.input_scale,
                    out,
                    width
                )),
                Some(below) => {
                    vectorized!(rectify(below));
                    let below = matrix(below, self.widths[layer]);
                    general_mat_mul(1.0, &below, &weights, 1.0, &mut matrix_mut(out, width));
                }
            }
        }
        &activations[self.layers() - 1]
    }

    /// Backpropagates through the forward pass that left the `activations`, and adds the result to
    /// `parameter_gradients`. The last layer of `gradients` holds those of the loss by the outputs.
    pub(super) fn backward(
        &self,
        inputs: &Inputs,
        rows: &[usize],
        Activations(activations): &Activations,
        Activations(gradients): &mut Activations,
        parameter_gradients: &mut [f32],
    ) {
        for layer in (0..self.layers()).rev() {
            let (before, width) = (self.widths[layer], self.widths[layer + 1]);
            let (weights, biases) =
                parameter_gradients[self.span(layer)].split_at_mut(before * width);
            let (below, [gradient, ..]) = gradients.split_at_mut(layer) else { unreachable!() };
            vectorized!(add_rows(gradient, biases));
            let Some(below) = below.last_mut() else {
                return match inputs.dense(rows, before, self.input_scale) {
                    Some(dense) => general_mat_mul(
                        1.0,
                        &dense.t(),
                        &matrix(gradient, width),
                        1.0,
                        &mut matrix_mut(weights, width),
                    ),
                    None => vectorized!(scatter(
                        gradient,
                        inputs,
                        rows,
                        self.input_scale,
                        weights,
                        width
                    )),
                };
            };
            let (gradient, input) =
                (matrix(gradient, width), matrix(&activations[layer - 1], before));
            general_mat_mul(1.0, &input.t(), &gradient, 1.0, &mut matrix_mut(weights, width));
            below.resize(input.len(), 0.0);
            let transposed = self.layer(layer).0.reversed_axes();
            general_mat_mul(1.0, &gradient, &transposed, 0.0, &mut matrix_mut(below, before));
            vectorized!(keep_active(below, &activations[layer - 1]));
        }
    }
}

fn matrix(numbers: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((numbers.len() / width, width), numbers).expect("whole rows")
}

fn matrix_mut(numbers: &mut [f32], width: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((numbers.len() / width, width), numbers).expect("whole rows")
}

#[inline(always)]
fn add_scaled(sum: &mut [f32], factor: f32, terms: &[f32]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// `out += scale · inputs · weights`
#[inline(always)]
fn gather(
    weights: &[f32],
    inputs: &Inputs,
    rows: &[usize],
    scale: f32,
    out: &mut [f32],
    width: usize,
) {
    for (&row, out) in rows.iter().zip(out.chunks_exact_mut(width)) {
        for &(position, x) in inputs.row(row) {
            add_scaled(out, scale * x, &weights[position as usize * width..][..width]);
        }
    }
}

/// `out += scale · inputsᵀ · gradients`
#[inline(always)]
fn scatter(
    gradients: &[f32],
    inputs: &Inputs,
    rows: &[usize],
    scale: f32,
    out: &mut [f32],
    width: usize,
) {
    for (&row, gradients) in rows.iter().zip(gradients.chunks_exact(width)) {
        for &(position, x) in inputs.row(row) {
            add_scaled(&mut out[position as usize * width..][..width], scale * x, gradients);
        }
    }
}

#[inline(always)]
fn add_rows(matrix: &[f32], sum: &mut [f32]) {
    for row in matrix.chunks_exact(sum.len()) {
        add_scaled(sum, 1.0, row);
    }
}

/// ReLU. Unlike `max`, this keeps a NaN, so that it reaches the loss.
#[inline(always)]
fn rectify(activations: &mut [f32]) {
    for x in activations {
        *x = if *x < 0.0 { 0.0 } else { *x };
    }
}

/// The backward pass of ReLU.
#[inline(always)]
fn keep_active(gradients: &mut [f32], activations: &[f32]) {
    for (gradient, &x) in gradients.iter_mut().zip(activations) {
        *gradient = if x > 0.0 { *gradient } else { 0.0 };
    }
}
