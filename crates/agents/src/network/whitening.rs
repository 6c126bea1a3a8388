//! Preconditioning a dense layer by the inverse covariance of its inputs. A step then changes the
//! outputs for the views of its batch, and little for others.

use std::borrow::Borrow;

use super::matrix::{Matrix, add_scaled, flushed, vectorized};

/// The share of the old covariance in the new one.
const DECAY: f32 = 0.9;
/// Added to the covariance's diagonal, as a share of its mean.
const DAMPING: f32 = 0.1;

#[derive(Clone, Debug)]
pub struct Whitening {
    pub covariance: Matrix,
    pub inverse: Matrix,
    /// A buffer for a whitened gradient.
    direction: Matrix,
}

impl Whitening {
    pub fn new(inputs: usize) -> Whitening {
        let zeros = Matrix::zeros(inputs, inputs);
        Whitening { covariance: zeros.clone(), inverse: zeros, direction: Matrix::default() }
    }

    pub fn apply(&mut self, gradient: &Matrix) -> &Matrix {
        let inputs = gradient.rows();
        self.direction.resize(inputs, gradient.width());
        self.direction.set_product(self.inverse.corner(inputs, inputs), gradient.whole());
        &self.direction
    }

    /// Updates the covariance and its inverse at some steps, more often early on. `step` counts from 0.
    /// `batch` gives matrices with a row of inputs for each view.
    pub fn observe<M: Borrow<Matrix>>(&mut self, step: u64, batch: impl Iterator<Item = M>) {
        let inputs = self.covariance.rows();
        if step < 8 || step.is_multiple_of(8) {
            self.covariance.numbers_mut().iter_mut().for_each(|x| *x = flushed(*x * DECAY));
            for views in batch {
                let views = views.borrow().corner(views.borrow().rows(), inputs);
                self.covariance.add_product(views.transposed(), views);
            }
        }
        if [0, 3, 8, 16].contains(&step) || step.is_multiple_of(40) {
            self.invert();
        }
    }

    /// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
    fn invert(&mut self) {
        let (size, matrix) = (self.covariance.rows(), &mut self.inverse);
        matrix.clone_from(&self.covariance);
        let mean = (0..size).map(|row| matrix.row(row)[row]).sum::<f32>() / size as f32;
        matrix.numbers_mut().iter_mut().for_each(|x| *x /= mean);
        (0..size).for_each(|row| matrix.row_mut(row)[row] += DAMPING);
        let mut pivot_row = Vec::new();
        vectorized!(simd => for pivot in 0..size {
            let scale = std::mem::replace(&mut matrix.row_mut(pivot)[pivot], 1.0).recip();
            matrix.row_mut(pivot).iter_mut().for_each(|x| *x *= scale);
            matrix[pivot].clone_into(&mut pivot_row);
            for row in (0..size).filter(|&row| row != pivot) {
                let factor = std::mem::take(&mut matrix.row_mut(row)[pivot]);
                add_scaled(simd, &mut matrix[row], -factor, &pivot_row);
            }
        });
    }
}
