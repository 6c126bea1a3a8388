//! The passes through a board's layer, for one view. `cells` holds each cell's channels.

use fearless_simd::{Select, Simd, SimdBase, f32x16};

use super::{DIRECTIONS, Geometry};
use crate::network::Input;
use crate::network::architecture::Part;
use crate::network::matrix::{Matrix, Vector};
use crate::network::model::{VALUE, advantage, energy};

/// Where a filter has its weights for the energy or the value, and for the advantage.
const ENERGY: usize = 0;
const ADVANTAGE: usize = 1;

/// A board and its weights.
#[derive(Clone, Copy)]
pub struct BoardLayer<'a> {
    pub geometry: &'a Geometry,
    /// The factor on the planes.
    pub scale: f32,
    pub trunk: &'a Matrix,
    pub biases: &'a Matrix,
    pub planes: &'a Matrix,
    pub filters: &'a Matrix,
    pub tables: &'a [Matrix],
}

impl BoardLayer<'_> {
    #[inline(always)]
    pub fn embed<S: Simd>(self, simd: S, input: &Input, cells: &mut [Vector]) {
        let count = cells.len();
        cells.copy_from_slice(&self.biases.vectors);
        let families = self.tables.as_chunks::<DIRECTIONS>().0.iter();
        for (tables, rows) in families.zip(input.patterns.chunks_exact(DIRECTIONS * count)) {
            let tables = tables.each_ref().map(|table| &table.vectors[..]);
            for (cell, channels) in cells.iter_mut().enumerate() {
                let mut sum = channels.load(simd);
                for (direction, table) in tables.iter().enumerate() {
                    sum += table[usize::from(rows[direction * count + cell])].load(simd);
                }
                channels.store(sum);
            }
        }
        for &(cell, plane, x) in &input.deviations {
            cells[usize::from(cell)]
                .add(self.planes.vectors[usize::from(plane)].load(simd) * (self.scale * x));
        }
        for channels in cells {
            channels.store(channels.load(simd).max(0.0));
        }
    }

    /// Adds what the filters read to the value, and to the outputs of the legal actions.
    #[inline(always)]
    pub fn read<S: Simd>(self, simd: S, input: &Input, cells: &[Vector], outputs: &mut [f32]) {
        for action in &input.legal {
            let mut sums = [f32x16::splat(simd, 0.0); 2];
            for &(cell, filter) in &self.geometry.board.taps[action.index()] {
                let (channels, filter) =
                    (cells[cell as usize].load(simd), &self.filters[filter as usize]);
                sums[ENERGY] += channels * filter[ENERGY].load(simd);
                sums[ADVANTAGE] += channels * filter[ADVANTAGE].load(simd);
            }
            outputs[energy(*action)] += sums[ENERGY].reduce_sum();
            outputs[advantage(*action)] += sums[ADVANTAGE].reduce_sum();
        }
        outputs[VALUE] += (self.pool(simd, cells) * self.value_filter(simd)).reduce_sum();
    }

    /// Given the gradient by the `outputs`, it adds the filters' share to the gradient by the cells,
    /// and takes that back through the ReLU.
    #[inline(always)]
    pub fn backward<S: Simd>(
        self,
        simd: S,
        input: &Input,
        cells: &[Vector],
        outputs: &[f32],
        gradient: &mut [Vector],
    ) {
        for action in &input.legal {
            let (by_energy, by_advantage) = (outputs[energy(*action)], outputs[advantage(*action)]);
            for &(cell, filter) in &self.geometry.board.taps[action.index()] {
                let filter = &self.filters[filter as usize];
                gradient[cell as usize].add(
                    filter[ENERGY].load(simd) * by_energy
                        + filter[ADVANTAGE].load(simd) * by_advantage,
                );
            }
        }
        let by_value = self.value_filter(simd) * (outputs[VALUE] / self.pool_divisor());
        for (gradient, channels) in gradient.iter_mut().zip(cells) {
            let is_active = channels.load(simd).simd_gt(0.0);
            gradient
                .store(is_active.select(gradient.load(simd) + by_value, f32x16::splat(simd, 0.0)));
        }
    }

    /// Adds the view's share to the gradient by a `part` that is no dense layer.
    #[inline(always)]
    pub fn add_gradient<S: Simd>(
        self,
        simd: S,
        part: Part,
        input: &Input,
        [cells, by_cells]: [&[Vector]; 2],
        by_outputs: &[f32],
        sum: &mut Matrix,
    ) {
        match part {
            Part::Dense(_) | Part::Trunk => unreachable!("these gradients are matrix products"),
            Part::Cells => {
                for (sum, gradient) in sum.vectors.iter_mut().zip(by_cells) {
                    sum.add(gradient.load(simd));
                }
            }
            Part::Planes => {
                for &(cell, plane, x) in &input.deviations {
                    sum.vectors[usize::from(plane)]
                        .add(by_cells[usize::from(cell)].load(simd) * (self.scale * x));
                }
            }
            Part::Patterns(table) => {
                let sum = &mut sum.vectors[..];
                for (&row, gradient) in input.patterns[table * cells.len()..].iter().zip(by_cells) {
                    sum[usize::from(row)].add(gradient.load(simd));
                }
            }
            Part::Filters => {
                for &action in &input.legal {
                    for taps in self.geometry.board.taps[action.index()].chunk_by(|a, b| a.1 == b.1)
                    {
                        let mut channels = f32x16::splat(simd, 0.0);
                        for &(cell, _) in taps {
                            channels += cells[cell as usize].load(simd);
                        }
                        let sum = &mut sum[taps[0].1 as usize];
                        sum[ENERGY].add(channels * by_outputs[energy(action)]);
                        sum[ADVANTAGE].add(channels * by_outputs[advantage(action)]);
                    }
                }
                sum[self.filters.rows() - 1][ENERGY]
                    .add(self.pool(simd, cells) * by_outputs[VALUE]);
            }
        }
    }

    #[inline(always)]
    fn value_filter<S: Simd>(self, simd: S) -> f32x16<S> {
        self.filters[self.filters.rows() - 1][ENERGY].load(simd)
    }

    /// The sum of the cells' channels, divided by the board's width.
    #[inline(always)]
    fn pool<S: Simd>(self, simd: S, cells: &[Vector]) -> f32x16<S> {
        let mut sum = f32x16::splat(simd, 0.0);
        for channels in cells {
            sum += channels.load(simd);
        }
        sum * self.pool_divisor().recip()
    }

    #[inline(always)]
    fn pool_divisor(self) -> f32 {
        self.geometry.board.cols as f32
    }
}
