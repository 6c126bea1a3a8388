//! The mean discounted return of two frozen policies.
//!
//! The episodes that have finished by some tick are mostly short ones. So a score is taken over
//! several matches, and each match has a cut-off. Every episode that starts before the cut-off is
//! played to its end and counted, so that short episodes are not favoured.

use std::ops::ControlFlow;

use sparring_core::simulator::Outcome;

use super::interval::Mean;

/// An episode is over once the discount has shrunk its rewards to this share, or at this age.
const NEGLIGIBLE: f64 = 1e-4;
const OLDEST_AGE: usize = 10_000;
/// The latest cut-off, in ticks.
const LATEST_CUT_OFF: usize = 1000;
/// Fewer episodes would give no interval to speak of.
const LEAST_EPISODES: usize = 32;
const MOST_LANES: usize = 256;

pub struct Score {
    discount: f64,
    /// The age at which an episode is over.
    horizon: usize,
    /// The tick from which new episodes no longer count.
    cut_off: usize,
    steps_left: usize,
    tick: usize,
    /// The episode in each lane, if it counts.
    lanes: Vec<Option<Episode>>,
    mean: Mean,
}

#[derive(Clone, Copy)]
struct Episode {
    age: usize,
    weight: f64,
    earned: f64,
}

const NEW: Episode = Episode { age: 0, weight: 1.0, earned: 0.0 };

impl Score {
    /// A score from about that many `steps`, in at most that many `lanes`.
    pub fn new(discount: f64, steps: usize, lanes: usize) -> Score {
        let matters = |age: &usize| discount.powi(*age as i32) > NEGLIGIBLE;
        let horizon = (0..OLDEST_AGE).take_while(matters).count();
        let longest = horizon.min(LATEST_CUT_OFF);
        let lanes = (steps / longest).clamp(LEAST_EPISODES, MOST_LANES).min(lanes);
        let (cut_off, lanes) = ((steps / lanes).clamp(1, longest), vec![None; lanes]);
        Score {
            discount,
            horizon,
            cut_off,
            steps_left: steps,
            tick: 0,
            lanes,
            mean: Mean::default(),
        }
    }

    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    /// If another match is needed, the most steps that it can take. Every lane must begin an episode.
    pub fn begin_match(&mut self) -> Option<u64> {
        self.tick = 0;
        self.lanes.fill(Some(NEW));
        let due = self.steps_left > 0 || self.mean.count < LEAST_EPISODES;
        due.then_some((self.lanes() * (self.cut_off + self.horizon)) as u64)
    }

    /// Takes a tick, and breaks if the match is over.
    pub fn add(&mut self, rewards: &[f64], outcomes: &[Outcome]) -> ControlFlow<()> {
        self.tick += 1;
        self.steps_left = self.steps_left.saturating_sub(rewards.len());
        for (lane, (reward, &outcome)) in self.lanes.iter_mut().zip(rewards.iter().zip(outcomes)) {
            if let Some(Episode { age, weight, earned }) = lane {
                (*age, *earned) = (*age + 1, *earned + *weight * reward);
                *weight *= self.discount;
                if outcome != Outcome::Continued || *age == self.horizon {
                    self.mean.add(*earned);
                    *lane = None;
                }
            }
            if outcome != Outcome::Continued && self.tick < self.cut_off {
                *lane = Some(NEW);
            }
        }
        match self.lanes.iter().any(Option::is_some) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    }

    pub fn mean(&self) -> Mean {
        self.mean
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;

    use super::*;

    /// Scores episodes that `draw` their length, and a reward that each of their steps pays.
    fn score(discount: f64, steps: usize, mut draw: impl FnMut() -> (usize, f64)) -> Mean {
        let mut score = Score::new(discount, steps, 256);
        while score.begin_match().is_some() {
            let mut lanes: Vec<_> = (0..score.lanes()).map(|_| draw()).collect();
            loop {
                let step = |lane: &mut (usize, f64)| {
                    let (left, reward) = *lane;
                    *lane = if left > 1 { (left - 1, reward) } else { draw() };
                    (reward, if left > 1 { Outcome::Continued } else { Outcome::Ended })
                };
                let (rewards, outcomes): (Vec<_>, Vec<_>) = lanes.iter_mut().map(step).unzip();
                if score.add(&rewards, &outcomes).is_break() {
                    break;
                }
            }
        }
        score.mean()
    }

    #[test]
    fn long_episodes_count_as_much_as_short_ones() {
        // Half are won at once, and half are lost over more ticks than the steps would pay for.
        let mut rng = Rng::new(1);
        let mut draw = || if rng.chance(0.5) { (1, 1.0) } else { (500, -1.0 / 500.0) };
        let means = (0..200).map(|_| score(1.0, 3200, &mut draw).interval().estimate);
        let mean = means.sum::<f64>() / 200.0;
        assert!(mean.abs() < 0.04, "{mean}");
    }

    #[test]
    fn endless_play_is_worth_its_geometric_series() {
        let mean = score(0.9, 100, || (usize::MAX, 1.0));
        assert!((mean.interval().estimate - 10.0).abs() < 1e-3 && mean.count >= LEAST_EPISODES);
        assert_eq!(score(0.0, 100, || (usize::MAX, 3.0)).interval().estimate, 3.0);
    }
}
