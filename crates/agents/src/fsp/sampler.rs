//! Draws actions so that the lanes in one view cover its policy evenly.

use std::ops::Range;

use sparring_core::hot::{prefetch, warm};
use sparring_core::{Rng, Seat};

/// Randomized quasi-Monte Carlo. Each row has a point on a circle of length 1, which moves on by
/// a fixed stride at every draw, and selects an action through the cumulative distribution. All
/// points get a fresh random shift in every tick. So each lane's action has exactly the policy's
/// distribution, whatever the opponent has seen, but the counts of the actions are far less noisy
/// than with independent draws.
///
/// Against an opponent that does not try to predict it, the shift stays the same. The counts are then
/// even over many ticks, too.
#[derive(Clone, Debug)]
pub struct ActionSampler {
    stride: u32,
    fixed_shift: Option<u32>,
    rows: Vec<RowCdf>,
    /// The thresholds of the rows with more than five slots, beyond the first four of each.
    overflow: Vec<u32>,
}

/// A row's point and its cumulative distribution, in half a cache line. A *threshold* is the
/// cumulative probability up to and including a slot, in units of 2⁻³¹. The last slot needs none.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct RowCdf {
    /// Where the point is, in units of 2⁻³².
    phase: u32,
    /// A short row is padded with thresholds that are never reached.
    thresholds: [u32; 4],
    /// Where its part of [`ActionSampler::overflow`] begins and ends.
    overflow: [u32; 2],
}

impl RowCdf {
    fn overflow(&self) -> Range<usize> {
        self.overflow[0] as usize..self.overflow[1] as usize
    }
}

/// The length of the circle, in the units of a phase.
const CIRCLE: f64 = (1u64 << 32) as f64;

impl ActionSampler {
    pub fn new(seat: Seat, fixed_shift: Option<u32>) -> ActionSampler {
        // 1/ρ and 1/ρ², where ρ³ = ρ + 1. Together they cover the joint actions evenly as well.
        let stride = [0.754_877_666_246_693, 0.569_840_290_998_053][seat];
        ActionSampler {
            stride: (stride * CIRCLE) as u32,
            fixed_shift,
            rows: Vec::new(),
            overflow: Vec::new(),
        }
    }

    /// Adds the next row.
    pub fn push(&mut self, policy: &[f64]) {
        let (row, thresholds, start) = (self.rows.len(), [u32::MAX; 4], self.overflow.len());
        self.overflow.resize(start + policy.len().saturating_sub(thresholds.len() + 1), 0);
        self.rows.push(RowCdf {
            phase: Rng::derive(row as u64, self.stride.into()).bits() as u32,
            thresholds,
            overflow: [start as u32, self.overflow.len() as u32],
        });
        self.set(row, policy);
    }

    pub fn set(&mut self, row: usize, policy: &[f64]) {
        let (cdf, mut sum) = (&mut self.rows[row], 0.0);
        let overflow = &mut self.overflow[cdf.overflow()];
        let leading = &policy[..policy.len().saturating_sub(1)];
        for (threshold, probability) in cdf.thresholds.iter_mut().chain(overflow).zip(leading) {
            sum += probability;
            *threshold = (sum * CIRCLE / 2.0) as u32;
        }
    }

    pub fn phase(&self, row: usize) -> u32 {
        self.rows[row].phase
    }

    /// Replaces all rows, given the policy and the phase of each.
    pub fn restore<'a>(&mut self, rows: impl Iterator<Item = (&'a [f64], u32)>) {
        self.rows.clear();
        self.overflow.clear();
        for (row, (policy, phase)) in rows.enumerate() {
            self.push(policy);
            self.rows[row].phase = phase;
        }
    }

    pub fn prefetch(&self, row: usize) {
        prefetch(&self.rows, row);
    }

    /// The draws of one tick in so many lanes: given a row, the rank of one of its slots.
    pub fn draws(&mut self, lanes: usize, rng: &mut Rng) -> impl FnMut(usize) -> usize + use<'_> {
        let (stride, shift) = (self.stride, self.fixed_shift.unwrap_or_else(|| rng.bits() as u32));
        let (rows, overflow) = (&mut self.rows[..], &self.overflow[..]);
        warm(rows, lanes);
        move |row| {
            let cdf = &mut rows[row];
            cdf.phase = cdf.phase.wrapping_add(stride);
            let point = cdf.phase.wrapping_add(shift) >> 1;
            let passed = |&threshold: &u32| threshold <= point;
            let rank = cdf.thresholds.iter().filter(|threshold| passed(threshold)).count();
            match cdf.overflow().is_empty() {
                true => rank,
                false => rank + overflow[cdf.overflow()].partition_point(passed),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: [f64; 4] = [0.2, 0.0, 0.5, 0.3];

    fn sampler(seat: Seat) -> ActionSampler {
        let mut sampler = ActionSampler::new(seat, None);
        sampler.push(&POLICY);
        sampler
    }

    /// The largest distance of a count of pairs from what independent draws give on average.
    fn worst_error(pairs: impl ExactSizeIterator<Item = (usize, usize)>) -> f64 {
        let mut errors = POLICY.map(|p| POLICY.map(|q| p * q * pairs.len() as f64));
        pairs.for_each(|(a, b)| errors[a][b] -= 1.0);
        errors.as_flattened().iter().fold(0.0, |worst, error| error.abs().max(worst))
    }

    #[test]
    fn one_tick_covers_the_joint_actions_evenly() {
        let ([mut one, mut two], mut rng) = (Seat::BOTH.map(sampler), Rng::new(1));
        let (mut one, mut two) = (one.draws(1, &mut rng), two.draws(1, &mut rng));
        // Independent draws would have a standard deviation of up to 137.
        assert!(worst_error((0..100_000).map(|_| (one(0), two(0)))) < 30.0);
    }

    #[test]
    fn a_row_of_any_length_draws_its_slots_by_their_probabilities() {
        let (mut sampler, mut rng) = (ActionSampler::new(Seat::One, None), Rng::new(1));
        for (row, length) in (1..=9).enumerate() {
            let total = length * (length + 1) / 2;
            let policy = Vec::from_iter((1..=length).map(|share| share as f64 / total as f64));
            sampler.push(&policy);
            let (mut draw, mut counts) = (sampler.draws(1, &mut rng), vec![0usize; length]);
            (0..1000 * total).for_each(|_| counts[draw(row)] += 1);
            assert!(
                (1..).zip(&counts).all(|(n, count)| count.abs_diff(1000 * n) < 30),
                "{counts:?}"
            );
        }
    }

    #[test]
    fn an_action_says_nothing_about_the_next() {
        let (mut sampler, mut rng) = (sampler(Seat::One), Rng::new(1));
        let mut tick = || sampler.draws(1, &mut rng)(0);
        assert!(worst_error((0..100_000).map(|_| (tick(), tick()))) < 500.0);
    }
}
