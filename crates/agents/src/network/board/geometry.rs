//! From a board's features to the rows of its patterns.

use std::cell::RefCell;

use fearless_simd::{Simd, SimdBase, u16x32};

use super::{Board, REACH};
use crate::network::Input;
use crate::network::matrix::vectorized;

/// The digits in one SIMD vector.
const DIGITS: usize = 32;

/// A board, with what is worked out from it once.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    pub board: Board,
    /// By feature of the board: its position if the features went by plane first.
    by_plane: Vec<u32>,
    /// By cell: its position in a [`Scratch::grid`].
    in_grid: Vec<u16>,
}

#[derive(Default)]
struct Scratch {
    /// By plane and cell.
    values: Vec<f32>,
    /// By cell: the squared distances to one kind and to the nearest so far, and the digit of that.
    distances: Vec<f32>,
    least: Vec<f32>,
    digits: Vec<u16>,
    /// The digits, row after row, within a margin of zeros.
    grid: Vec<u16>,
    /// One table's rows, in the same layout.
    sums: Vec<u16>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The length of a row of the grid, and the position of the first cell. The margin after one row is
/// that before the next.
fn pitch_and_origin(board: &Board) -> (usize, usize) {
    let pitch = board.cols + REACH;
    (pitch, REACH * pitch + REACH)
}

impl Geometry {
    pub fn new(board: Board) -> Geometry {
        let (pitch, origin) = pitch_and_origin(&board);
        let places = (0..board.len()).map(|feature| board.place(feature));
        let by_plane = places.map(|(cell, plane)| (plane * board.cells() + cell) as u32).collect();
        let in_grid =
            (0..board.cells()).map(|cell| origin + cell / board.cols * pitch + cell % board.cols);
        Geometry { by_plane, in_grid: in_grid.map(|position| position as u16).collect(), board }
    }

    /// Fills in the patterns and the deviations of an input.
    pub fn encode(&self, input: &mut Input) {
        SCRATCH.with_borrow_mut(|scratch| {
            vectorized!(simd => {
                self.find_digits(input, scratch);
                self.sum_digits(simd, scratch, &mut input.patterns);
            })
        })
    }

    #[inline(always)]
    fn find_digits(&self, input: &mut Input, scratch: &mut Scratch) {
        let Scratch { values, distances, least, digits, .. } = scratch;
        let (Board { start, kinds, .. }, cells) = (&self.board, self.board.cells());
        reset(values, self.board.len(), 0.0);
        for &(position, x) in &input.features[input.on_board.clone()] {
            values[self.by_plane[position as usize - start] as usize] = x;
        }
        reset(least, cells, f32::INFINITY);
        reset(digits, cells, 1);
        for (digit, kind) in (1..).zip(kinds) {
            reset(distances, cells, 0.0);
            for (plane, &own) in values.chunks_exact(cells).zip(kind) {
                distances.iter_mut().zip(plane).for_each(|(sum, x)| *sum += (x - own) * (x - own));
            }
            for ((nearest, least), &distance) in digits.iter_mut().zip(&mut *least).zip(&*distances)
            {
                *nearest = if distance < *least { digit } else { *nearest };
                *least = if distance < *least { distance } else { *least };
            }
        }
        input.deviations.clear();
        for cell in (0..cells).filter(|&cell| least[cell] != 0.0) {
            let kind = kinds[usize::from(digits[cell]) - 1].iter().enumerate();
            let all = kind.map(|(plane, own)| {
                (cell as u16, plane as u16, values[plane * cells + cell] - own)
            });
            input.deviations.extend(all.filter(|&(.., difference)| difference != 0.0));
        }
    }

    #[inline(always)]
    fn sum_digits<S: Simd>(&self, simd: S, scratch: &mut Scratch, rows: &mut Vec<u16>) {
        let (Scratch { digits, grid, sums, .. }, (pitch, origin)) =
            (scratch, pitch_and_origin(&self.board));
        let end = origin + (self.board.rows * pitch).next_multiple_of(DIGITS);
        reset(grid, end + origin, 0);
        sums.resize(end, 0);
        for (&position, &digit) in self.in_grid.iter().zip(&*digits) {
            grid[usize::from(position)] = digit;
        }
        rows.clear();
        for pattern in &self.board.patterns {
            for first in (origin..end).step_by(DIGITS) {
                let mut sum = u16x32::splat(simd, 0);
                for &(down, right, factor) in pattern {
                    let shift = isize::from(down) * pitch as isize + isize::from(right);
                    let digits = &grid[first.wrapping_add_signed(shift)..][..DIGITS];
                    sum += u16x32::from_slice(simd, digits) * factor;
                }
                sum.store_slice(&mut sums[first..][..DIGITS]);
            }
            rows.extend(self.in_grid.iter().map(|&position| sums[usize::from(position)]));
        }
    }
}

#[inline(always)]
fn reset<T: Copy>(buffer: &mut Vec<T>, len: usize, value: T) {
    buffer.clear();
    buffer.resize(len, value);
}
