//! Feature vectors without their zeros, since those of most games are nearly all zeros.

use std::ops::Range;

use ndarray::Array2;
use sparring_core::AgentError;

use super::vectorized::vectorized;
use crate::saved::{self, check_column};

/// Rows of features, each held as its nonzero entries.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Positions and values.
    entries: Vec<(u32, f32)>,
    /// Where each row's entries end.
    ends: Vec<usize>,
}

impl Inputs {
    pub fn push(&mut self, features: &[f32]) {
        vectorized!(push_nonzero(&mut self.entries, features));
        self.ends.push(self.entries.len());
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.ends.clear();
    }

    /// Over all rows.
    pub(crate) fn sum_of_squares(&self) -> f64 {
        self.entries.iter().map(|&(_, x)| f64::from(x) * f64::from(x)).sum()
    }

    pub(crate) fn save(&self, rows: Range<usize>) -> saved::Features {
        let counts = rows.clone().map(|row| self.row(row).len() as u32).collect();
        let (positions, values) = rows.flat_map(|row| self.row(row)).copied().unzip();
        saved::Features { counts, positions, values }
    }

    /// Appends that many saved `rows`, each from a vector of that many `features`.
    pub(crate) fn append_saved(
        &mut self,
        saved: saved::Features,
        rows: usize,
        features: usize,
    ) -> Result<(), AgentError> {
        let total = saved.counts.iter().map(|&count| count as usize).sum();
        check_column("feature counts", &saved.counts, rows, ..)?;
        check_column("feature positions", &saved.positions, total, ..features as u32)?;
        check_column("features", &saved.values, total, ..)?;
        let mut entries = saved.positions.into_iter().zip(saved.values);
        for count in saved.counts {
            self.entries.extend(entries.by_ref().take(count as usize));
            self.ends.push(self.entries.len());
        }
        Ok(())
    }

    /// Some rows as a matrix, times `scale`, if they are dense enough for that to be faster.
    pub(super) fn dense(&self, rows: &[usize], features: usize, scale: f32) -> Option<Array2<f32>> {
        let nonzero: usize = rows.iter().map(|&row| self.row(row).len()).sum();
        (3 * nonzero > rows.len() * features).then(|| {
            let mut matrix = Array2::zeros((rows.len(), features));
            for (mut out, &row) in matrix.rows_mut().into_iter().zip(rows) {
                self.row(row).iter().for_each(|&(position, x)| out[position as usize] = scale * x);
            }
            matrix
        })
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[(u32, f32)] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start..self.ends[row]]
    }
}

/// A block of zeros is passed over at once.
#[inline(always)]
fn push_nonzero(entries: &mut Vec<(u32, f32)>, features: &[f32]) {
    const BLOCK: usize = 64;
    for (start, block) in (0..).step_by(BLOCK).zip(features.chunks(BLOCK)) {
        if block.iter().fold(0, |bits, x| bits | x.to_bits()) == 0 {
            continue;
        }
        // Every entry is written and only some are kept: a branch would be mispredicted.
        let (mut kept, mut count) = ([(0, 0.0); BLOCK], 0);
        for (position, &x) in (start..).zip(block) {
            kept[count] = (position, x);
            count += usize::from(x != 0.0);
        }
        entries.extend_from_slice(&kept[..count]);
    }
}
