//! A multilayer perceptron with ReLU between its layers, and its backward pass.
//!
//! `matrixmultiply` picks the vector instructions of the products at run time, and `vectorized!`
//! those of the loops here.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize};
use sparring_game::Rng;

use super::Inputs;
use super::vectorized::vectorized;

/// The rows that go through the layers together, so that they stay in the cache.
const CHUNK: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    /// The width of the input, of each hidden layer and of the output.
    pub(super) widths: Vec<usize>,
    /// Each layer in turn: a row of weights for each of its inputs, then a row of biases.
    pub parameters: Vec<f32>,
    /// A fixed factor on the inputs.
    pub gain: f32,
}

/// A matrix for each layer, with a row for each state of a batch.
#[derive(Clone, Debug, Default)]
pub(super) struct Activity(pub Vec<Vec<f32>>);

impl Mlp {
    /// Its outputs start at 0. A hidden weight starts with a variance of 1 over its layer's inputs,
    /// which for the first layer count as the square of their Euclidean length.
    pub fn new(widths: Vec<usize>, input_length: f32, rng: &mut Rng) -> Mlp {
        let mut parameters = Vec::new();
        for (layer, &[inputs, outputs]) in widths.array_windows().enumerate() {
            let fan_in = if layer == 0 { input_length * input_length } else { inputs as f32 };
            let bound = if layer + 2 == widths.len() { 0.0 } else { (3.0 / fan_in).sqrt() };
            let uniform = |_| bound * (2.0 * rng.unit() as f32 - 1.0);
            parameters.extend((0..inputs * outputs).map(uniform));
            parameters.resize(parameters.len() + outputs, 0.0);
        }
        Mlp { widths, parameters, gain: 1.0 }
    }

    pub fn outputs(&self) -> usize {
        self.widths[self.layers()]
    }

    pub fn is_finite(&self) -> bool {
        self.parameters.iter().fold(true, |finite, parameter| finite & parameter.is_finite())
    }

    /// Calls `visit` with each of the `rows` of the inputs, and the outputs for it.
    pub fn evaluate(&self, inputs: &Inputs, rows: &[usize], mut visit: impl FnMut(usize, &[f32])) {
        let mut activity = Activity::default();
        for rows in rows.chunks(CHUNK) {
            let outputs = self.forward(inputs, rows, &mut activity).chunks(self.outputs());
            rows.iter().zip(outputs).for_each(|(&row, outputs)| visit(row, outputs));
        }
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
        Activity(activity): &'a mut Activity,
    ) -> &'a [f32] {
        activity.resize(self.layers(), Vec::new());
        for layer in 0..self.layers() {
            let ((weights, biases), width) = (self.layer(layer), self.widths[layer + 1]);
            let (below, [out, ..]) = activity.split_at_mut(layer) else { unreachable!() };
            out.clear();
            rows.iter().for_each(|_| out.extend_from_slice(biases));
            match below.last_mut() {
                None if let Some(dense) = inputs.dense(rows, self.widths[0], self.gain) => {
                    general_mat_mul(1.0, &dense, &weights, 1.0, &mut matrix_mut(out, width));
                }
                None => vectorized!(gather(&self.parameters, inputs, rows, self.gain, out, width)),
                Some(below) => {
                    vectorized!(rectify(below));
                    let below = matrix(below, self.widths[layer]);
                    general_mat_mul(1.0, &below, &weights, 1.0, &mut matrix_mut(out, width));
                }
            }
        }
        &activity[self.layers() - 1]
    }

    /// Adds a loss's gradient to `gradient`. The last of the `slopes` holds the loss's derivatives
    /// by the outputs of the forward pass that left the `activity`.
    pub(super) fn backward(
        &self,
        inputs: &Inputs,
        rows: &[usize],
        Activity(activity): &Activity,
        Activity(slopes): &mut Activity,
        gradient: &mut [f32],
    ) {
        for layer in (0..self.layers()).rev() {
            let (before, width) = (self.widths[layer], self.widths[layer + 1]);
            let (weights, biases) = gradient[self.span(layer)].split_at_mut(before * width);
            let (below, [slope, ..]) = slopes.split_at_mut(layer) else { unreachable!() };
            vectorized!(add_rows(slope, biases));
            let Some(below) = below.last_mut() else {
                return match inputs.dense(rows, before, self.gain) {
                    Some(dense) => general_mat_mul(
                        1.0,
                        &dense.t(),
                        &matrix(slope, width),
                        1.0,
                        &mut matrix_mut(weights, width),
                    ),
                    None => vectorized!(scatter(slope, inputs, rows, self.gain, weights, width)),
                };
            };
            let (slope, input) = (matrix(slope, width), matrix(&activity[layer - 1], before));
            general_mat_mul(1.0, &input.t(), &slope, 1.0, &mut matrix_mut(weights, width));
            below.resize(input.len(), 0.0);
            let transposed = self.layer(layer).0.reversed_axes();
            general_mat_mul(1.0, &slope, &transposed, 0.0, &mut matrix_mut(below, before));
            vectorized!(keep_active(below, &activity[layer - 1]));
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

/// `out += gain · inputs · weights`
#[inline(always)]
fn gather(
    weights: &[f32],
    inputs: &Inputs,
    rows: &[usize],
    gain: f32,
    out: &mut [f32],
    width: usize,
) {
    for (&row, out) in rows.iter().zip(out.chunks_exact_mut(width)) {
        for &(position, x) in inputs.row(row) {
            add_scaled(out, gain * x, &weights[position as usize * width..][..width]);
        }
    }
}

/// `out += gain · inputsᵀ · slopes`
#[inline(always)]
fn scatter(
    slopes: &[f32],
    inputs: &Inputs,
    rows: &[usize],
    gain: f32,
    out: &mut [f32],
    width: usize,
) {
    for (&row, slopes) in rows.iter().zip(slopes.chunks_exact(width)) {
        for &(position, x) in inputs.row(row) {
            add_scaled(&mut out[position as usize * width..][..width], gain * x, slopes);
        }
    }
}

#[inline(always)]
fn add_rows(matrix: &[f32], sum: &mut [f32]) {
    for row in matrix.chunks_exact(sum.len()) {
        add_scaled(sum, 1.0, row);
    }
}

/// Unlike `max`, this keeps a NaN, so that it reaches the loss.
#[inline(always)]
fn rectify(activity: &mut [f32]) {
    for x in activity {
        *x = if *x < 0.0 { 0.0 } else { *x };
    }
}

#[inline(always)]
fn keep_active(slopes: &mut [f32], activity: &[f32]) {
    for (slope, &x) in slopes.iter_mut().zip(activity) {
        *slope = if x > 0.0 { *slope } else { 0.0 };
    }
}
