//! The totals of the games between two agents. A repeat of an earlier game counts as a win, draw or
//! loss, but not towards an interval.

use std::collections::{HashMap, HashSet};

use super::{GamePair, Schedule, SprtResult};
use crate::{Interval, Mean, NORMAL_95, ReturnRange};

/// In place of [`NORMAL_95`] after a sequential test, which stops when the mean is far from the middle.
const SPRT_STANDARD_ERRORS: f64 = 2.5;
/// A block with so many different game pairs does not come twice in a row by chance.
const TOO_VARIED_FOR_CHANCE: usize = 4;
/// A test is given up after this many game pairs, if at most one in `GIVE_UP_RATIO` was new.
const GIVE_UP_PAIRS: usize = 64;
const GIVE_UP_RATIO: usize = 8;

/// The totals of one pair of agents. Add its blocks in order.
#[derive(Clone, Debug)]
pub struct PairTally {
    schedule: Schedule,
    /// The first agent's results in all games.
    pub wins: usize,
    pub draws: usize,
    pub losses: usize,
    largest_return: f64,
    all: Evidence,
    /// The first game pair from each start, and its course.
    distinct: Evidence,
    courses: HashMap<u64, u64>,
    /// The same start has led to different games, so play is random.
    varies: bool,
    last_block: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    returns: Mean,
    scores: Mean,
    /// The game pairs that gave 0, ½, 1, 1½ and 2 points.
    pentanomial: [usize; 5],
}

impl PairTally {
    pub fn new(schedule: Schedule) -> PairTally {
        PairTally {
            schedule,
            wins: 0,
            draws: 0,
            losses: 0,
            largest_return: 0.0,
            all: Evidence::default(),
            distinct: Evidence::default(),
            courses: HashMap::new(),
            varies: false,
            last_block: Vec::new(),
        }
    }

    pub fn add(&mut self, block: &[GamePair]) {
        // An agent that seeds its generator with a constant plays the same block again and again.
        let courses = Vec::from_iter(block.iter().map(|pair| pair.course));
        let is_copy = self.last_block.starts_with(&courses)
            && HashSet::<&u64>::from_iter(&courses).len() >= TOO_VARIED_FOR_CHANCE;
        self.last_block = courses;
        for &GamePair { returns, start, course } in block {
            for earned in returns {
                *[&mut self.losses, &mut self.draws, &mut self.wins][half_points(earned)] += 1;
                self.largest_return = self.largest_return.max(earned.abs());
            }
            if is_copy {
                continue;
            }
            self.all.add(returns);
            if !self.varies {
                match self.courses.insert(start, course) {
                    Some(earlier) => self.varies = earlier != course,
                    None => self.distinct.add(returns),
                }
            }
        }
    }

    /// The games that count towards intervals. If the start fixes the whole game, each start counts
    /// once. The game's own random starts, such as deals, are an exception: their counts show how
    /// likely each is.
    fn evidence(&self) -> &Evidence {
        let counts_once = !self.varies && (self.schedule.openings > 0 || self.courses.len() == 1);
        if counts_once { &self.distinct } else { &self.all }
    }

    pub fn games(&self) -> usize {
        self.wins + self.draws + self.losses
    }

    /// The number of games without the repeats.
    pub fn counted_games(&self) -> usize {
        2 * self.evidence().returns.count
    }

    /// The first agent's mean return, given the `range` of seat 1's.
    pub fn mean(&self, range: ReturnRange) -> Option<Interval> {
        self.interval(self.evidence().returns, range.of_both_seats().plausible(self.largest_return))
    }

    /// Its share of the points, where a draw gives half a point.
    pub fn score(&self) -> Option<Interval> {
        self.interval(self.evidence().scores, [0.0, 1.0])
    }

    fn interval(&self, mean: Mean, range: [f64; 2]) -> Option<Interval> {
        let errors = if self.schedule.sprt.is_some() { SPRT_STANDARD_ERRORS } else { NORMAL_95 };
        (mean.count > 0).then(|| mean.interval_of(errors, range))
    }

    pub fn test(&self) -> Option<SprtResult> {
        Some(self.schedule.sprt?.judge(self.evidence().pentanomial))
    }

    /// Whether a test has its answer, or can't get one since the games only repeat.
    pub fn is_settled(&self) -> bool {
        let repeats = self.games() / 2 >= GIVE_UP_PAIRS
            && self.games() >= GIVE_UP_RATIO * self.counted_games();
        self.test().is_some_and(|test| test.accepted.is_some() || repeats)
    }
}

fn half_points(earned: f64) -> usize {
    usize::from(earned > 0.0) + usize::from(earned >= 0.0)
}

impl Evidence {
    fn add(&mut self, [first, second]: [f64; 2]) {
        let points = half_points(first) + half_points(second);
        self.returns.add(first.midpoint(second));
        self.scores.add(points as f64 / 4.0);
        self.pentanomial[points] += 1;
    }
}
