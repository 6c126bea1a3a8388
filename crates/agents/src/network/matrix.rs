//! Matrices whose rows are whole SIMD vectors, and their products.

use std::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, SimdBase, f32x16};

/// The numbers in one SIMD vector.
pub const VECTOR_LEN: usize = 16;

/// Evaluates `$body` with the best vector instructions of this CPU, so that the binary stays portable.
/// What it calls must be `#[inline(always)]` to get them too.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(super) use vectorized;

/// One SIMD vector in memory, which is one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Vector(pub [f32; VECTOR_LEN]);

impl Vector {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f32x16<S>) {
        value.store_array(&mut self.0);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, value: f32x16<S>) {
        self.store(self.load(value.simd) + value);
    }
}

/// `sum += factor · terms`
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sum: &mut [Vector], factor: f32, terms: &[Vector]) {
    for (sum, term) in sum.iter_mut().zip(terms) {
        sum.add(term.load(simd) * factor);
    }
}

/// Rounds a tiny number to 0. A running mean would otherwise decay to a subnormal, and those are slow.
#[inline(always)]
pub fn flushed(x: f32) -> f32 {
    if x.abs() < 1e-20 { 0.0 } else { x }
}

/// Indexing gives a row, as vectors. Its width is rounded up to whole vectors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    pub vectors: Vec<Vector>,
    /// The vectors in a row.
    stride: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, width: usize) -> Matrix {
        let mut matrix = Matrix::default();
        matrix.resize(rows, width);
        matrix
    }

    /// Keeps the memory, and whatever numbers lie in it.
    pub fn resize(&mut self, rows: usize, width: usize) {
        self.stride = width.div_ceil(VECTOR_LEN);
        self.vectors.resize(rows * self.stride, Vector::default());
    }

    pub fn clear(&mut self) {
        self.numbers_mut().fill(0.0);
    }

    pub fn rows(&self) -> usize {
        self.vectors.len() / self.stride.max(1)
    }

    pub fn width(&self) -> usize {
        self.stride * VECTOR_LEN
    }

    pub fn numbers(&self) -> &[f32] {
        bytemuck::cast_slice(&self.vectors)
    }

    pub fn numbers_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.vectors)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        bytemuck::cast_slice(&self[row])
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self[row])
    }

    /// The top left corner.
    pub fn corner(&self, rows: usize, cols: usize) -> Factor<'_> {
        assert!(rows <= self.rows() && cols <= self.width());
        Factor { numbers: self.numbers(), shape: [rows, cols], strides: [self.width() as isize, 1] }
    }

    pub fn whole(&self) -> Factor<'_> {
        self.corner(self.rows(), self.width())
    }

    /// Sets the top left corner to `a · b`.
    pub fn set_product(&mut self, a: Factor, b: Factor) {
        self.multiply(a, b, false);
    }

    /// Adds `a · b` to the top left corner.
    pub fn add_product(&mut self, a: Factor, b: Factor) {
        self.multiply(a, b, true);
    }

    /// `gemm` is up to twice as fast on these narrow matrices as the libraries with a safe interface.
    #[allow(unsafe_code)]
    fn multiply(&mut self, a: Factor, b: Factor, adds: bool) {
        let ([rows, inner], cols, width) = (a.shape, b.shape[1], self.width());
        assert!(inner == b.shape[0] && rows <= self.rows() && cols <= width);
        let out = self.numbers_mut().as_mut_ptr();
        let ([a_rows, a_cols], [b_rows, b_cols]) = (a.strides, b.strides);
        let (a, b) = (a.numbers.as_ptr(), b.numbers.as_ptr());
        let (gemm, serial) = (gemm_f32::gemm::f32::get_gemm_fn(), gemm_common::Parallelism::None);
        // Its kernels write by columns, so it is asked for the transpose, `bᵀ · aᵀ`.
        // SAFETY: a factor lies within its matrix, the product lies within this one, and this one is
        // borrowed exclusively.
        #[rustfmt::skip]
        unsafe {
            gemm(
                cols, rows, inner,
                out, width as isize, 1, adds,
                b, b_rows, b_cols,
                a, a_rows, a_cols,
                1.0, 1.0, false, false, false, serial,
            );
        };
    }
}

impl Index<usize> for Matrix {
    type Output = [Vector];

    #[inline(always)]
    fn index(&self, row: usize) -> &[Vector] {
        &self.vectors[row * self.stride..][..self.stride]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [Vector] {
        &mut self.vectors[row * self.stride..][..self.stride]
    }
}

/// A part of a [`Matrix`], as one side of a product.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    numbers: &'a [f32],
    shape: [usize; 2],
    strides: [isize; 2],
}

impl Factor<'_> {
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }
}
