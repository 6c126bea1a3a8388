//! Pivots on a tableau that is too large for the cache.
//!
//! A pivot subtracts a column times a row from the whole tableau, and its time goes into fetching
//! that. So the products are saved up, and subtracted in batches. In between, only the few lines that
//! choose the next pivot are brought up to date, and a sketch stands in for the columns' lengths.

use fearless_simd::{Level, Simd, SimdBase, dispatch, f64x8};
use sparring_core::hot::prefetch;
use sparring_core::{Rng, progress};

use super::Tableau;

/// The pivots in a batch.
const BATCH: usize = 32;
/// The rows of the sketch. With fewer, the steepest edge is missed more often.
const SKETCH_ROWS: usize = 64;
/// The numbers in a SIMD vector.
const LANES: usize = 8;
/// How far along a row its entries are asked for, before a batch reaches them.
const AHEAD: usize = 8 * LANES;

/// Whether batches pay for a tableau of this shape.
pub(super) fn pays(rows: usize, columns: usize) -> bool {
    rows >= 2 * SKETCH_ROWS && rows * columns >= 100_000
}

/// Pivots until no column improves the objective, at most `limit` times.
pub(super) fn optimize(tableau: &mut Tableau<f64>, limit: usize) {
    // No multiplication is fused with an addition, so every CPU rounds alike.
    dispatch!(Level::new(), simd => Batched::new(simd, tableau).optimize(limit));
}

/// The true tableau is the stored one, less the product of each pending column with its row.
struct Batched<'a, S> {
    simd: S,
    tableau: &'a mut Tableau<f64>,
    columns: Pending,
    rows: Pending,
    /// Each row of the true tableau is added to one row of the sketch, with a random sign. A column
    /// of the sketch is then about as long as the tableau's (Charikar, Chen and Farach-Colton, 2002).
    sketch: Vec<f32>,
    signs: Vec<f32>,
}

impl<'a, S: Simd> Batched<'a, S> {
    fn new(simd: S, tableau: &'a mut Tableau<f64>) -> Self {
        let (height, width, mut rng) = (tableau.basic.len() + 1, tableau.width, Rng::new(0));
        Batched {
            simd,
            tableau,
            columns: Pending::new(height),
            rows: Pending::new(width),
            sketch: vec![0.0; SKETCH_ROWS * width],
            signs: (0..height).map(|_| if rng.chance(0.5) { 1.0 } else { -1.0 }).collect(),
        }
    }

    #[inline(always)]
    fn optimize(&mut self, limit: usize) {
        let (objective, sides) = (self.tableau.basic.len(), self.tableau.free.len());
        for pivots in 0..limit {
            if pivots.is_multiple_of(BATCH) {
                progress::add(self.rows.count, "pivots");
                self.update_all();
            }
            self.update_row(objective);
            let Some(column) = self.tableau.entering() else { break };
            self.update_column(column);
            self.update_column(sides);
            let Some(row) = self.tableau.leaving(column) else { break };
            self.update_row(row);
            self.pivot(row, column);
        }
        self.update_all();
    }

    /// The pivot's row and column must be up to date. They become pending, and are stored as zeros.
    #[inline(always)]
    fn pivot(&mut self, row: usize, column: usize) {
        let (tableau, width) = (&mut *self.tableau, self.rows.len);
        let sketched = &mut self.sketch[row % SKETCH_ROWS * width..][..width];
        add_scaled(sketched, -self.signs[row], &tableau.entries[row * width..][..width]);
        tableau.begin_pivot(row, column);
        tableau.entries[row * width..][..width].fill(0.0);
        tableau.entries[row * width + column] = -1.0;

        let mut factors = [0.0; SKETCH_ROWS];
        let entries = tableau.entries[column..].iter_mut().step_by(width);
        self.columns.push(entries.zip(&self.signs).enumerate().map(|(i, (entry, sign))| {
            factors[i % SKETCH_ROWS] += sign * *entry as f32;
            std::mem::take(entry)
        }));
        self.rows.push(tableau.pivot_row.iter().copied());
        tableau.lengths.fill(1.0);
        for (sketched, factor) in self.sketch.chunks_exact_mut(width).zip(factors) {
            sketched[column] = 0.0;
            let onward = tableau.pivot_row.iter().zip(&mut tableau.lengths);
            for (entry, (&pivot, length)) in sketched.iter_mut().zip(onward) {
                *entry -= factor * pivot as f32;
                *length += f64::from(*entry * *entry);
            }
        }
    }

    #[inline(always)]
    fn update_row(&mut self, row: usize) {
        let entries = self.tableau.entries[row * self.rows.len..][..self.rows.len].iter_mut();
        self.rows.subtract(self.simd, self.columns.take(row), entries);
    }

    #[inline(always)]
    fn update_column(&mut self, column: usize) {
        let entries = self.tableau.entries[column..].iter_mut().step_by(self.rows.len);
        self.columns.subtract(self.simd, self.rows.take(column), entries);
    }

    /// Also makes the sketch afresh, so that rounding does not pile up in it.
    #[inline(always)]
    fn update_all(&mut self) {
        let (simd, width, count) = (self.simd, self.rows.len, self.rows.count);
        self.sketch.fill(0.0);
        let bands = self.tableau.entries.chunks_mut(LANES * width).zip(&self.columns.blocks);
        for (first_row, (band, factors)) in (0..).step_by(LANES).zip(bands) {
            for (first_column, pivots) in (0..).step_by(LANES).zip(&self.rows.blocks) {
                (0..LANES).for_each(|row| prefetch(band, row * width + first_column + AHEAD));
                let mut sums = [f64x8::splat(simd, 0.0); LANES];
                for (factors, pivots) in factors.iter().zip(&pivots[..count]) {
                    let pivots = f64x8::load_array_ref(simd, pivots);
                    for lane in 0..LANES {
                        sums[lane] += pivots * factors[lane];
                    }
                }
                for (row, sum) in band.chunks_exact_mut(width).zip(sums) {
                    match row[first_column..].first_chunk_mut() {
                        Some(part) => (f64x8::load_array_ref(simd, part) - sum).store_array(part),
                        None => subtract_lanes(sum, &mut row[first_column..].iter_mut()),
                    }
                }
            }
            for (i, row) in (first_row..).zip(band.chunks_exact(width)) {
                add_scaled(
                    &mut self.sketch[i % SKETCH_ROWS * width..][..width],
                    self.signs[i],
                    row,
                );
            }
        }
        (self.rows.count, self.columns.count) = (0, 0);
    }
}

/// The rows, or the columns, of the pivots in a batch.
struct Pending {
    /// For each few positions, the entries of all lines there.
    blocks: Vec<[[f64; LANES]; BATCH]>,
    /// The length of a line, and the number of lines.
    len: usize,
    count: usize,
}

impl Pending {
    fn new(len: usize) -> Pending {
        Pending { blocks: vec![[[0.0; LANES]; BATCH]; len.div_ceil(LANES)], len, count: 0 }
    }

    #[inline(always)]
    fn push(&mut self, line: impl Iterator<Item = f64>) {
        for (position, entry) in line.enumerate() {
            self.blocks[position / LANES][self.count][position % LANES] = entry;
        }
        self.count += 1;
    }

    /// Each line's entry at a position. Zeros are left, so that nothing is subtracted twice.
    #[inline(always)]
    fn take(&mut self, position: usize) -> [f64; BATCH] {
        self.blocks[position / LANES]
            .each_mut()
            .map(|line| std::mem::take(&mut line[position % LANES]))
    }

    /// Subtracts each line, times its weight, from the `entries`.
    #[inline(always)]
    fn subtract<'a, S: Simd>(
        &self,
        simd: S,
        weights: [f64; BATCH],
        mut entries: impl Iterator<Item = &'a mut f64>,
    ) {
        let first = weights.iter().take(self.count).take_while(|&&weight| weight == 0.0).count();
        for block in &self.blocks {
            let mut sum = f64x8::splat(simd, 0.0);
            for line in first..self.count {
                sum += f64x8::load_array_ref(simd, &block[line]) * weights[line];
            }
            subtract_lanes(sum, &mut entries);
        }
    }
}

/// Subtracts the lanes from as many of the next `entries`.
#[inline(always)]
fn subtract_lanes<'a, S: Simd>(lanes: f64x8<S>, entries: &mut impl Iterator<Item = &'a mut f64>) {
    for (lane, entry) in lanes.as_slice().iter().zip(entries) {
        *entry -= lane;
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f64]) {
    for (sum, &term) in sums.iter_mut().zip(terms) {
        *sum += factor * term as f32;
    }
}
