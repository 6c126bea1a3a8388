//! Draws actions so that the lanes in one state cover its policy evenly.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sparring_game::{Rng, Seat};

/// Randomized quasi-Monte Carlo. The visits to a row walk round the unit circle in equal strides,
/// and the circle is turned by a fresh random shift in every tick. So each lane's action has
/// exactly the policy's distribution, whatever the opponent has seen, but the counts of the actions
/// are far less noisy than with independent draws.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampler {
    stride: u32,
    /// By row: where its walk is, in units of 2⁻³².
    phases: Vec<u32>,
    /// By slot: the last point, in units of 2⁻³¹, at which it or an earlier slot is drawn.
    thresholds: Vec<i32>,
}

const TURN: f64 = (1u64 << 32) as f64;

impl Sampler {
    pub fn new(seat: Seat) -> Sampler {
        // 1/ρ and 1/ρ², where ρ³ = ρ + 1. Together they cover the joint actions evenly as well.
        let stride = [0.754_877_666_246_693, 0.569_840_290_998_053][seat];
        Sampler { stride: (stride * TURN) as u32, phases: Vec::new(), thresholds: Vec::new() }
    }

    /// Adds the next row.
    pub fn push(&mut self, policy: &[f64]) {
        self.phases.push(Rng::derive(self.phases.len() as u64, self.stride.into()).bits() as u32);
        let first = self.thresholds.len();
        self.thresholds.resize(first + policy.len(), 0);
        self.set(first..first + policy.len(), policy);
    }

    pub fn set(&mut self, slots: Range<usize>, policy: &[f64]) {
        let mut sum = 0.0;
        for (threshold, probability) in self.thresholds[slots].iter_mut().zip(policy) {
            sum += probability;
            *threshold = (sum * TURN / 2.0) as i32 - 1;
        }
    }

    /// The draws of one tick: given a row and its slots, one of the slots.
    pub fn draws(&mut self, rng: &mut Rng) -> impl FnMut(usize, Range<usize>) -> usize + use<'_> {
        let (stride, shift) = (self.stride, rng.bits() as u32);
        let (phases, thresholds) = (&mut self.phases[..], &self.thresholds[..]);
        move |row, slots| {
            phases[row] = phases[row].wrapping_add(stride);
            let point = phases[row].wrapping_add(shift) >> 1;
            slots.start + passed(&thresholds[slots.start..], slots.len(), point as i32)
        }
    }
}

/// How many of the first `length` thresholds lie below the point.
#[inline]
fn passed(thresholds: &[i32], length: usize, point: i32) -> usize {
    // Where five or fewer actions are legal, four comparisons are one vector instruction.
    match thresholds.first_chunk::<4>() {
        Some(few) if length <= 5 => {
            let below =
                few.iter().zip(1..).map(|(&t, n)| u32::from((t < point) & (n < length as i32)));
            below.sum::<u32>() as usize
        }
        _ => thresholds[..length - 1].partition_point(|&threshold| threshold < point),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: [f64; 4] = [0.2, 0.0, 0.5, 0.3];

    fn sampler(seat: Seat) -> Sampler {
        let mut sampler = Sampler::new(seat);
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
        let (mut one, mut two) = (one.draws(&mut rng), two.draws(&mut rng));
        // Independent draws would have a standard deviation of up to 137.
        assert!(worst_error((0..100_000).map(|_| (one(0, 0..4), two(0, 0..4)))) < 30.0);
    }

    #[test]
    fn comparing_several_thresholds_at_once_stops_at_the_end_of_the_row() {
        let thresholds = [-1, 10, 20, 3, 4];
        for (point, expected) in [(0, 1), (10, 1), (11, 2), (i32::MAX, 2)] {
            let both = [&thresholds[..], &thresholds[..3]].map(|all| passed(all, 3, point));
            assert_eq!(both, [expected; 2]);
        }
    }

    #[test]
    fn an_action_says_nothing_about_the_next() {
        let (mut sampler, mut rng) = (sampler(Seat::One), Rng::new(1));
        let mut tick = || sampler.draws(&mut rng)(0, 0..4);
        assert!(worst_error((0..100_000).map(|_| (tick(), tick()))) < 500.0);
    }
}
