//! How each matrix of a network follows its gradient: by RMSProp, in three forms. None has momentum,
//! which would lag behind the opponent and make play cycle.

use fearless_simd::{Simd, SimdBase, f32x16};
use rayon::prelude::*;

use super::architecture::Part;
use super::board::DIRECTIONS;
use super::matrix::{Matrix, VECTOR_LEN, Vector, add_scaled, flushed, vectorized};
use super::whitening::Whitening;

/// The share of the old mean square in the new one: as a rule, and for a whitened layer.
const DECAY: f32 = 0.99;
const WHITENED_DECAY: f32 = 0.9;
/// Added to the root of a mean square. Gradients are sums over a batch, not means.
const EPSILON: f32 = 1e-6;
/// Whitening a layer with more inputs would take longer than the forward and backward pass.
const MOST_WHITENED: usize = 300;
/// The factors on the learning rate of a whitened layer and of a table of patterns.
const WHITENED_RATE: f32 = 0.2;
const PATTERN_RATE: f32 = 2.0;
/// The rows of the tables that one thread takes at a time.
const CHUNK: usize = 512;

/// The state of one matrix's optimizer.
#[derive(Clone, Debug)]
pub struct Optimizer {
    pub gradient: Matrix,
    /// The running mean of the squared direction: one for each weight, or one in all for a whitened
    /// layer. A table has two for each row: its own, and in a family's first table that of the family.
    pub squares: Vec<f32>,
    pub whitening: Option<Whitening>,
}

/// The size of one step.
#[derive(Clone, Copy)]
pub struct StepSize {
    pub rate: f32,
    /// From 0.
    pub number: u64,
}

impl StepSize {
    /// The rate, corrected for a running mean of squares that began at 0.
    fn corrected(self, decay: f32) -> f32 {
        self.rate * (1.0 - decay.powf(self.number as f32 + 1.0)).sqrt()
    }
}

impl Optimizer {
    pub fn new(part: Part, weights: &Matrix) -> Optimizer {
        let (squares, whitening) = match part {
            Part::Patterns(_) => (2 * weights.rows(), None),
            Part::Dense(_) if weights.rows() <= MOST_WHITENED => {
                (1, Some(Whitening::new(weights.rows())))
            }
            _ => (weights.numbers().len(), None),
        };
        let gradient = Matrix::zeros(weights.rows(), weights.width());
        Optimizer { gradient, squares: vec![0.0; squares], whitening }
    }

    /// For any matrix but a table of patterns.
    pub fn descend(&mut self, weights: &mut Matrix, step: StepSize) {
        let Optimizer { gradient, squares, whitening } = self;
        vectorized!(simd => match whitening {
            None => {
                let (rate, all) = (step.corrected(DECAY), weights.numbers_mut().iter_mut());
                for ((weight, gradient), square) in all.zip(gradient.numbers()).zip(squares) {
                    *weight -= rate * gradient * normalize(square, gradient * gradient, DECAY);
                }
            }
            Some(whitening) => {
                let direction = whitening.apply(gradient);
                let square = sum_of_squares(simd, &direction.vectors) / direction.numbers().len() as f32;
                let rate = WHITENED_RATE * step.corrected(WHITENED_DECAY);
                let length = rate * normalize(&mut squares[0], square, WHITENED_DECAY);
                add_scaled(simd, &mut weights.vectors, -length, &direction.vectors);
            }
        });
    }
}

/// Adds a `square` to a running `mean`, and returns 1 over the root of that.
#[inline(always)]
fn normalize(mean: &mut f32, square: f32, decay: f32) -> f32 {
    *mean = flushed(decay * *mean + (1.0 - decay) * square);
    (mean.sqrt() + EPSILON).recip()
}

#[inline(always)]
fn sum_of_squares<S: Simd>(simd: S, vectors: &[Vector]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    for vector in vectors {
        sum += vector.load(simd) * vector.load(simd);
    }
    sum.reduce_sum()
}

/// Moves the tables of one family of patterns, with one mean square for each row. A row
/// follows its own gradient, and also the sum of that row's gradients in all directions. So what is
/// learned along one line carries over to the others.
pub fn descend_family(
    tables: &mut [Matrix; DIRECTIONS],
    optimizers: &mut [Optimizer; DIRECTIONS],
    step: StepSize,
) {
    let rate = PATTERN_RATE * step.corrected(DECAY);

    let mut chunks = Vec::from_iter((0..tables[0].rows().div_ceil(CHUNK)).map(|_| Vec::new()));
    for (table, Optimizer { gradient, squares, .. }) in tables.iter_mut().zip(optimizers) {
        let rows = table.vectors.chunks_mut(CHUNK).zip(gradient.vectors.chunks(CHUNK));
        let rows = rows.zip(squares.as_chunks_mut::<2>().0.chunks_mut(CHUNK));
        chunks.iter_mut().zip(rows).for_each(|(chunk, rows)| chunk.push(rows));
    }
    chunks.into_par_iter().for_each(|mut chunk| {
        vectorized!(simd => for row in 0..chunk[0].1.len() {
            let mut sum = f32x16::splat(simd, 0.0);
            for ((_, gradient), _) in &chunk {
                sum += gradient[row].load(simd);
            }
            let shared = normalized(sum, &mut chunk[0].1[row][1]);
            for ((weights, gradient), squares) in &mut chunk {
                let own = normalized(gradient[row].load(simd), &mut squares[row][0]);
                weights[row].add((own + shared) * -rate);
            }
        });
    });
}

#[inline(always)]
fn normalized<S: Simd>(gradient: f32x16<S>, mean: &mut f32) -> f32x16<S> {
    gradient * normalize(mean, (gradient * gradient).reduce_sum() / VECTOR_LEN as f32, DECAY)
}
