//! Means of independent games, and their 95% confidence intervals.
//!
//! The normal approximation fails where a result is rare: a hundred wins in a row would give "1 to 1".
//! So each end is found as if one more game had had the worst or the best result. For wins and losses
//! that comes close to Clopper and Pearson's interval.

use serde::{Deserialize, Serialize};
use sparring_core::Seat;
use sparring_game::Table;

use crate::NORMAL_95;

/// A possible result is ignored if it is this many times as large as any that was seen. A ruinous
/// action that nobody plays would otherwise widen every interval.
const LARGEST_SURPRISE: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn exact(value: f64) -> Interval {
        Interval { estimate: value, low: value, high: value }
    }

    pub fn around(estimate: f64, margin: f64) -> Interval {
        Interval { estimate, low: estimate - margin, high: estimate + margin }
    }

    /// Seat 1's return, as that of the given seat.
    pub fn for_seat(self, seat: Seat) -> Interval {
        let Interval { estimate, low, high } = self;
        [self, Interval { estimate: 0.0 - estimate, low: 0.0 - high, high: 0.0 - low }][seat]
    }

    /// For the sum of two independent figures. The margins on each side add as standard errors do.
    pub fn plus(self, other: Interval) -> Interval {
        let estimate = self.estimate + other.estimate;
        let below = (self.estimate - self.low).hypot(other.estimate - other.low);
        let above = (self.high - self.estimate).hypot(other.high - other.estimate);
        Interval { estimate, low: estimate - below, high: estimate + above }
    }

    pub fn within(self, [least, most]: [f64; 2]) -> Interval {
        let [estimate, low, high] =
            [self.estimate, self.low, self.high].map(|x| x.max(least).min(most));
        Interval { estimate, low, high }
    }
}

/// The least and the most that a game can pay, if that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReturnRange(pub Option<[f64; 2]>);

impl ReturnRange {
    /// The range of seat 1's return.
    pub fn of(table: Option<&Table>) -> ReturnRange {
        ReturnRange(table.and_then(Table::return_range))
    }

    /// The range of an agent's mean over two games, one in each seat.
    pub fn of_both_seats(self) -> ReturnRange {
        ReturnRange(self.0.map(|[low, high]| [(low - high) / 2.0, (high - low) / 2.0]))
    }

    /// An interval for seat 1's return, cut down to what is possible.
    pub fn limit(self, interval: Interval) -> Interval {
        self.0.map_or(interval, |range| interval.within(range))
    }

    /// The range of results that an interval allows for, given the size of the `largest` that was
    /// seen.
    pub fn plausible(self, largest: f64) -> [f64; 2] {
        match (self.0, largest) {
            (Some(range), 0.0) => range,
            (Some(range), _) => {
                range.map(|end| end.clamp(-LARGEST_SURPRISE * largest, LARGEST_SURPRISE * largest))
            }
            (None, 0.0) => [-1.0, 1.0],
            (None, _) => [-largest, largest],
        }
    }
}

/// A running mean, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    pub count: usize,
    pub mean: f64,
    squares: f64,
    /// The size of the largest sample.
    largest: f64,
}

impl Mean {
    pub fn add(&mut self, sample: f64) {
        let deviation = sample - self.mean;
        self.count += 1;
        self.mean += deviation / self.count as f64;
        self.squares += deviation * (sample - self.mean);
        self.largest = self.largest.max(sample.abs());
    }

    pub fn interval(self, range: ReturnRange) -> Interval {
        self.interval_of(NORMAL_95, range.plausible(self.largest))
    }

    /// An interval of this many standard `errors` on each side, for samples from `least` to `most`.
    pub(crate) fn interval_of(self, errors: f64, [least, most]: [f64; 2]) -> Interval {
        let end = |extreme: f64, side: f64| {
            let mut more = self;
            more.add(extreme);
            let count = more.count as f64;
            more.mean + side * errors * (more.squares / (count * (count + 1.0))).sqrt()
        };
        let (low, high) = (end(least, -1.0).max(least), end(most, 1.0).min(most));
        Interval { estimate: self.mean, low: low.min(self.mean), high: high.max(self.mean) }
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;

    use super::*;

    const WIN_OR_LOSS: ReturnRange = ReturnRange(Some([-1.0, 1.0]));

    fn games(count: usize, chance: f64, rng: &mut Rng) -> Interval {
        let mut mean = Mean::default();
        (0..count).for_each(|_| mean.add(if rng.chance(chance) { 1.0 } else { -1.0 }));
        mean.interval(WIN_OR_LOSS)
    }

    fn coverage(truth: f64, mut trial: impl FnMut() -> Interval) -> f64 {
        let holds = |Interval { low, high, .. }| (low..=high).contains(&truth);
        (0..2000).filter(|_| holds(trial())).count() as f64 / 2000.0
    }

    #[test]
    fn intervals_hold_the_truth_even_for_few_games_and_rare_results() {
        let mut rng = Rng::new(1);
        for count in [1, 3, 10, 100] {
            for chance in [0.5, 0.7, 0.9, 0.97, 0.99, 0.999] {
                let held = coverage(2.0 * chance - 1.0, || games(count, chance, &mut rng));
                assert!(held > 0.93, "{count} games at {chance}: {held}");
            }
        }
    }

    #[test]
    fn intervals_and_their_sums_are_not_too_wide() {
        let mut rng = Rng::new(2);
        let single = coverage(0.2, || games(1000, 0.6, &mut rng));
        let sum = coverage(0.8, || games(1000, 0.6, &mut rng).plus(games(300, 0.8, &mut rng)));
        assert!([single, sum].iter().all(|held| (0.94..0.975).contains(held)), "{single} {sum}");
    }

    #[test]
    fn nothing_but_wins_leaves_room_for_three_losses() {
        // The rule of three.
        let Interval { low, high, .. } = games(1000, 1.0, &mut Rng::new(3));
        assert!(high == 1.0 && (low - (1.0 - 2.0 * 3.0 / 1000.0)).abs() < 2e-4, "{low}");
    }
}
