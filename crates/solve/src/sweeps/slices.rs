//! The chain of a pure policy, laid out for many sweeps.
//!
//! Sweeps wait for memory, so they work in single precision. That is enough to find a correction of
//! the values to five digits, and the next correction finds the next five.

use std::array::from_fn;
use std::ops::Range;

use super::Pace;
use crate::chain::Transitions;

/// The states in a slice. They are updated together, with no branch between them.
const WIDTH: usize = 8;
/// The least change, relative to the largest residual, that is worth sweeping for.
const FINEST: f64 = 1e-6;
/// A change that is this small beside its own value may be rounding.
const ROUNDING: f32 = 4.0 * f32::EPSILON;

type Lanes<T> = [T; WIDTH];
/// A number for each state.
type Column = [Lanes<f32>];

/// Probabilities are conditional on leaving the state, so a loop to itself costs no sweeps.
pub(super) struct Slices {
    /// Where each slice's moves are.
    ranges: Vec<Range<usize>>,
    /// A target and a probability for each state of a slice. Short rows are padded with zeros.
    moves: Vec<(Lanes<u32>, Lanes<f32>)>,
    inverse_departures: Vec<Lanes<f32>>,
    exits: Vec<Lanes<f32>>,
    /// What centered sweeps must shrink the error by, each. `None` once they have failed to.
    mixing_rate: Option<f64>,
}

impl Slices {
    /// Each of the states must then [choose](Slices::choose) a row.
    pub fn new(states: usize, least_exit: f64) -> Slices {
        let count = states.div_ceil(WIDTH);
        Slices {
            ranges: vec![0..0; count],
            moves: Vec::new(),
            inverse_departures: vec![[0.0; WIDTH]; count],
            exits: vec![[0.0; WIDTH]; count],
            // Gauss–Seidel sweeps do about as well as the square of the discount.
            mixing_rate: Some((1.0 - least_exit).powi(4).min(0.8)),
        }
    }

    #[inline]
    pub fn choose(&mut self, state: usize, (rows, row): (&Transitions, usize)) {
        let (range, lane) = (&mut self.ranges[state / WIDTH], state % WIDTH);
        let needed = rows.targets(row..row + 1).len();
        if needed > range.len() {
            // Only the last moves have room to grow.
            if range.end != self.moves.len() {
                self.moves.extend_from_within(range.clone());
            }
            let start = self.moves.len() - range.len();
            *range = start..start + needed;
            self.moves.resize(range.end, Default::default());
        }
        let scale = rows.departure(row).recip();
        self.inverse_departures[state / WIDTH][lane] = scale as f32;
        self.exits[state / WIDTH][lane] = (scale * rows.exits[row]) as f32;
        let mut row = rows.row(row);
        for (targets, chances) in &mut self.moves[range.clone()] {
            let (to, chance) = row.next().unwrap_or((state, 0.0));
            (targets[lane], chances[lane]) = (to as u32, (scale * chance) as f32);
        }
    }

    /// Adds to the `values` what their Bellman `residuals` sum to along the chain, until the share
    /// `goal` of the `largest` is left. Returns false, and changes nothing, if that goes too slowly.
    pub fn correct(
        &mut self,
        values: &mut [f64],
        residuals: &[f64],
        largest: f64,
        goal: f64,
    ) -> bool {
        let (unit, goal) = (largest.max(f64::MIN_POSITIVE), goal.max(FINEST));
        let mut scaled = self.inverse_departures.clone();
        let pairs = scaled.as_flattened_mut().iter_mut().zip(residuals);
        pairs.for_each(|(scaled, residual)| *scaled *= (residual * unit.recip()) as f32);

        let centered = self.mixing_rate.and_then(|rate| self.centered(&scaled, goal, rate));
        self.mixing_rate.take_if(|_| centered.is_none());
        let found = centered.or_else(|| Some((self.gauss_seidel(&scaled, goal)?, 0.0)));
        let Some((steps, common)) = found else { return false };
        let pairs = values.iter_mut().zip(steps.as_flattened());
        pairs.for_each(|(value, &step)| *value += unit * (common + f64::from(step)));
        true
    }

    /// The corrections, and a constant to add to all of them.
    ///
    /// The slowest part of the error is that constant. Before each sweep, this takes out the one that
    /// makes the residuals sum to 0. The error then falls as fast as the chain mixes.
    fn centered(&self, residuals: &Column, goal: f64, rate: f64) -> Option<(Vec<Lanes<f32>>, f64)> {
        let sum = |column: &Column| -> f64 {
            column.iter().map(|lanes| f64::from(lanes.iter().sum::<f32>())).sum()
        };
        let (mut residuals, mut next) = (residuals.to_vec(), residuals.to_vec());
        let (mut steps, mut common) = (vec![[0.0; WIDTH]; residuals.len()], 0.0);
        let (exits, mut pace) = (sum(&self.exits), Pace::new(rate, 4.0));
        loop {
            let (shift, mut error) = ((sum(&residuals) / exits) as f32, 0.0f32);
            common += f64::from(shift);
            for ((residual, exit), step) in residuals.iter_mut().zip(&self.exits).zip(&mut steps) {
                *residual = from_fn(|lane| flushed(residual[lane] - shift * exit[lane]));
                *step = from_fn(|lane| step[lane] + residual[lane]);
                error = error.max(greatest(residual.map(f32::abs)));
            }
            if f64::from(error) <= goal {
                return Some((steps, common));
            }
            if !pace.is_kept_by(error.into()) {
                return None;
            }
            for (slice, next) in next.iter_mut().enumerate() {
                *next = self.plus_onward([0.0; WIDTH], slice, &residuals);
            }
            std::mem::swap(&mut residuals, &mut next);
        }
    }

    /// The corrections, by sweeps that go back and forth.
    fn gauss_seidel(&self, residuals: &Column, goal: f64) -> Option<Vec<Lanes<f32>>> {
        let (mut steps, count) = (residuals.to_vec(), residuals.len());
        let (mut pace, mut backward) = (Pace::new(0.95, 32.0), true);
        loop {
            let mut change = 0.0f32;
            for slice in (0..count).map(|i| if backward { count - 1 - i } else { i }) {
                let new = self.plus_onward(residuals[slice], slice, &steps).map(flushed);
                let old = std::mem::replace(&mut steps[slice], new);
                let beyond_rounding = |i: usize| (new[i] - old[i]).abs() - ROUNDING * new[i].abs();
                change = change.max(greatest(from_fn(beyond_rounding)));
            }
            if f64::from(change) <= goal {
                return Some(steps);
            }
            if !pace.is_kept_by(change.into()) {
                return None;
            }
            backward = !backward;
        }
    }

    /// Adds to each of a slice's `sums` the mean of the `column` over where its state leads.
    #[inline(always)]
    fn plus_onward(&self, mut sums: Lanes<f32>, slice: usize, column: &Column) -> Lanes<f32> {
        let column = column.as_flattened();
        for (targets, chances) in &self.moves[self.ranges[slice].clone()] {
            let onward = targets.map(|to| column[to as usize]);
            sums = from_fn(|lane| sums[lane] + chances[lane] * onward[lane]);
        }
        sums
    }
}

/// What decays for ever would become a subnormal number, and those are slow.
#[inline(always)]
fn flushed(x: f32) -> f32 {
    if x.abs() < 1e-20 { 0.0 } else { x }
}

/// The greatest of the numbers and 0. Positive floats sort as their bits do, which compare faster.
#[inline(always)]
fn greatest(numbers: Lanes<f32>) -> f32 {
    f32::from_bits(numbers.map(|x| x.to_bits() as i32).into_iter().fold(0, i32::max) as u32)
}
