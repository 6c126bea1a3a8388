//! Draws actions so that the lanes in one state cover its policy evenly.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sparring_game::hot::{prefetch, warm};
use sparring_game::{Rng, Seat};

/// Randomized quasi-Monte Carlo. The visits to a row walk round the unit circle in equal strides,
/// and the circle is turned by a fresh random shift in every tick. So each lane's action has
/// exactly the policy's distribution, whatever the opponent has seen, but the counts of the actions
/// are far less noisy than with independent draws.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sampler {
    stride: u32,
    /// By row.
    dials: Vec<Dial>,
    /// The thresholds that do not fit on their rows' dials.
    further: Vec<u32>,
}

/// All that most draws touch, in half a cache line. A *threshold* is the first point of the circle,
/// in units of 2⁻³¹, that lies beyond a slot's share. A row's last slot needs none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(align(32))]
struct Dial {
    /// Where the walk is, in units of 2⁻³².
    phase: u32,
    /// Those that a short row lacks are never reached.
    thresholds: [u32; 4],
    /// Where the others begin and end.
    further: [u32; 2],
}

impl Dial {
    fn further(&self) -> Range<usize> {
        self.further[0] as usize..self.further[1] as usize
    }
}

const TURN: f64 = (1u64 << 32) as f64;

impl Sampler {
    pub fn new(seat: Seat) -> Sampler {
        // 1/ρ and 1/ρ², where ρ³ = ρ + 1. Together they cover the joint actions evenly as well.
        let stride = [0.754_877_666_246_693, 0.569_840_290_998_053][seat];
        Sampler { stride: (stride * TURN) as u32, dials: Vec::new(), further: Vec::new() }
    }

    /// Adds the next row.
    pub fn push(&mut self, policy: &[f64]) {
        let (row, thresholds, start) = (self.dials.len(), [u32::MAX; 4], self.further.len());
        self.further.resize(start + policy.len().saturating_sub(thresholds.len() + 1), 0);
        self.dials.push(Dial {
            phase: Rng::derive(row as u64, self.stride.into()).bits() as u32,
            thresholds,
            further: [start as u32, self.further.len() as u32],
        });
        self.set(row, policy);
    }

    pub fn set(&mut self, row: usize, policy: &[f64]) {
        let (dial, mut sum) = (&mut self.dials[row], 0.0);
        let further = &mut self.further[dial.further()];
        let leading = &policy[..policy.len().saturating_sub(1)];
        for (threshold, probability) in dial.thresholds.iter_mut().chain(further).zip(leading) {
            sum += probability;
            *threshold = (sum * TURN / 2.0) as u32;
        }
    }

    pub fn prefetch(&self, row: usize) {
        prefetch(&self.dials, row);
    }

    /// The draws of one tick in so many lanes: given a row, the rank of one of its slots.
    pub fn draws(&mut self, lanes: usize, rng: &mut Rng) -> impl FnMut(usize) -> usize + use<'_> {
        let (stride, shift) = (self.stride, rng.bits() as u32);
        let (dials, further) = (&mut self.dials[..], &self.further[..]);
        warm(dials, lanes);
        move |row| {
            let dial = &mut dials[row];
            dial.phase = dial.phase.wrapping_add(stride);
            let point = dial.phase.wrapping_add(shift) >> 1;
            let passed = |&threshold: &u32| threshold <= point;
            let rank = dial.thresholds.iter().filter(|threshold| passed(threshold)).count();
            match dial.further().is_empty() {
                true => rank,
                false => rank + further[dial.further()].partition_point(passed),
            }
        }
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
        let (mut one, mut two) = (one.draws(1, &mut rng), two.draws(1, &mut rng));
        // Independent draws would have a standard deviation of up to 137.
        assert!(worst_error((0..100_000).map(|_| (one(0), two(0)))) < 30.0);
    }

    #[test]
    fn a_row_of_any_length_draws_its_slots_by_their_probabilities() {
        let (mut sampler, mut rng) = (Sampler::new(Seat::One), Rng::new(1));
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
