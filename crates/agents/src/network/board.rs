//! A board among the features: its cells, the patterns around each, and the cells of each action.

mod detect;
mod geometry;
mod layer;

use serde::{Deserialize, Serialize};

pub use detect::Move;
pub(super) use geometry::Geometry;
pub(super) use layer::BoardLayer;

use super::matrix::VECTOR_LEN;

/// The numbers that stand for a cell in the network: one SIMD vector.
pub const CHANNELS: usize = VECTOR_LEN;
/// Patterns come in families: one shape, turned in so many directions.
pub const DIRECTIONS: usize = 4;
/// The furthest that a pattern reaches from its cell.
const REACH: usize = 3;
const MAX_CELLS: usize = 1024;
const MAX_KINDS: usize = 16;

/// Policy files and checkpoints store it as it is. `docs/networks.md` describes the fields too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Board {
    /// The position of its first feature.
    pub start: usize,
    pub rows: usize,
    pub cols: usize,
    pub planes: usize,
    /// Its features go by plane, row and column, and not by row, column and plane.
    pub planes_first: bool,
    /// What cells hold, such as nothing or a stone of either seat, as a value for each plane. A
    /// cell's *digit* is the number from 1 of the nearest kind. Off the board it is 0.
    pub kinds: Vec<Vec<f32>>,
    /// For each table, some offsets in rows and columns, each with a factor. A cell's row in that
    /// table is the sum of the digits at those offsets, each times its factor.
    pub patterns: Vec<Vec<(i8, i8, u16)>>,
    /// For each action, the cells that it is read from, each with the number of its filter.
    pub taps: Vec<Vec<(u32, u32)>>,
}

impl Board {
    pub fn cells(&self) -> usize {
        self.rows * self.cols
    }

    /// The number of its features.
    pub(super) fn len(&self) -> usize {
        self.cells() * self.planes
    }

    pub(super) fn table_rows(&self, table: usize) -> usize {
        let factors = self.patterns[table].iter().map(|&(.., factor)| usize::from(factor));
        1 + self.kinds.len() * factors.sum::<usize>()
    }

    pub(super) fn filters(&self) -> usize {
        self.taps.iter().flatten().map(|&(_, filter)| filter as usize + 1).max().unwrap_or(0)
    }

    /// The cell and the plane of a feature, counted from the board's first.
    fn place(&self, feature: usize) -> (usize, usize) {
        match self.planes_first {
            true => (feature % self.cells(), feature / self.cells()),
            false => (feature / self.planes, feature % self.planes),
        }
    }

    /// Whether a stored board fits a game with so many features and actions.
    pub fn fits(&self, features: usize, actions: usize) -> bool {
        let Board { start, rows, cols, planes, ref kinds, ref patterns, ref taps, .. } = *self;
        let is_near = |&(down, right, _): &(i8, i8, u16)| {
            usize::from(down.unsigned_abs().max(right.unsigned_abs())) <= REACH
        };
        [rows, cols, rows.saturating_mul(cols)].iter().all(|n| (1..=MAX_CELLS).contains(n))
            && (1..=features.min(1 << 16)).contains(&planes)
            && start.saturating_add(self.len()) <= features
            && (1..=MAX_KINDS).contains(&kinds.len())
            && kinds.iter().all(|kind| kind.len() == planes)
            && patterns.len() % DIRECTIONS == 0
            && patterns.iter().flatten().all(is_near)
            && (0..patterns.len()).all(|table| {
                let rows = self.table_rows(table);
                rows <= 1 << 16 && rows == self.table_rows(table - table % DIRECTIONS)
            })
            && taps.len() == actions
            && taps.iter().flatten().all(|&(cell, _)| (cell as usize) < self.cells())
            && self.filters() <= taps.iter().map(Vec::len).sum()
    }
}
