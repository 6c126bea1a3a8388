//! Means of independent episodes, and their 95% confidence intervals by the normal approximation.

use serde::{Deserialize, Serialize};
use sparring_core::Seat;

use crate::NORMAL_95;

/// In place of [`NORMAL_95`], for three intervals that must hold together (Bonferroni).
const THREE_INTERVALS: f64 = 2.394;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Seat 1's return, as that of the given seat.
    pub fn for_seat(self, seat: Seat) -> Interval {
        let Interval { estimate, low, high } = self;
        [self, Interval { estimate: -estimate, low: -high, high: -low }][seat]
    }
}

/// A running mean, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    pub count: usize,
    mean: f64,
    squares: f64,
}

impl Mean {
    pub fn add(&mut self, sample: f64) {
        let surprise = sample - self.mean;
        self.count += 1;
        self.mean += surprise / self.count as f64;
        self.squares += surprise * (sample - self.mean);
    }

    /// That of the mean, not of a sample.
    fn variance(self) -> f64 {
        self.squares / (self.count as f64 * (self.count as f64 - 1.0))
    }

    pub fn interval(self) -> Interval {
        around(self.mean, NORMAL_95 * self.variance().sqrt())
    }
}

fn around(estimate: f64, margin: f64) -> Interval {
    Interval { estimate, low: estimate - margin, high: estimate + margin }
}

/// What two responses show of NashConv, from seat 1's return with its own response (`most`), with
/// neither (`value`), and against seat 2's (`least`). A seat whose response does worse than its
/// result can keep the result, so the bound is the largest of three differences and 0.
pub fn lower_bound(most: Mean, value: Mean, least: Mean) -> Interval {
    let differences = [(most, least), (most, value), (value, least)].map(|(a, b)| {
        around(a.mean - b.mean, THREE_INTERVALS * (a.variance() + b.variance()).sqrt())
    });
    differences.into_iter().fold(around(0.0, 0.0), |a, b| Interval {
        estimate: a.estimate.max(b.estimate),
        low: a.low.max(b.low),
        high: a.high.max(b.high),
    })
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;

    use super::*;

    /// The mean of 200 games that pay ±1, with that expectation.
    fn games(expectation: f64, rng: &mut Rng) -> Mean {
        let mut mean = Mean::default();
        (0..200)
            .for_each(|_| mean.add(if rng.chance(0.5 + expectation / 2.0) { 1.0 } else { -1.0 }));
        mean
    }

    #[test]
    fn intervals_hold_the_truth_about_19_times_in_20() {
        let mut rng = Rng::new(1);
        let holds = |interval: Interval, truth| (interval.low..=interval.high).contains(&truth);
        let held = (0..2000).filter(|_| holds(games(0.2, &mut rng).interval(), 0.2)).count();
        assert!((1860..1930).contains(&held), "{held}");
        // Both responses gain; neither does; and one loses, which must not hide the other's gain.
        for (values, truth) in [([0.5, 0.0, -0.3], 0.8), ([0.0; 3], 0.0), ([0.4, 0.0, 0.6], 0.4)] {
            let mut trial = || {
                let [most, value, least] = values.map(|expectation| games(expectation, &mut rng));
                lower_bound(most, value, least)
            };
            let held = (0..2000).filter(|_| holds(trial(), truth)).count();
            assert!((1900..1995).contains(&held), "{values:?}: {held}");
        }
    }
}
