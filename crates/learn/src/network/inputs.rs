//! Feature vectors without their zeros, since those of most games are nearly all zeros.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::vectorized::vectorized;

/// Rows of features, each held as its nonzero entries.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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

    /// The root mean square of the rows' Euclidean lengths.
    pub fn typical_length(&self) -> f64 {
        let squares: f64 = self.entries.iter().map(|&(_, x)| f64::from(x) * f64::from(x)).sum();
        (squares / self.ends.len() as f64).sqrt()
    }

    /// Some rows as a matrix, times `gain`, if so few of their entries are 0 that it pays.
    pub(super) fn dense(&self, rows: &[usize], features: usize, gain: f32) -> Option<Array2<f32>> {
        let nonzero: usize = rows.iter().map(|&row| self.row(row).len()).sum();
        (3 * nonzero > rows.len() * features).then(|| {
            let mut matrix = Array2::zeros((rows.len(), features));
            for (mut out, &row) in matrix.rows_mut().into_iter().zip(rows) {
                self.row(row).iter().for_each(|&(position, x)| out[position as usize] = gain * x);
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
