//! How many games a score can afford, when their length is not known beforehand.

use std::ops::RangeInclusive;

/// The limits on the games in each of the matches that make up a score.
const FEWEST_GAMES: usize = 8;
const MOST_GAMES: usize = 1 << 20;
/// Every lane steps until the last game of its match is over, which wastes less with more games in
/// each lane. But fewer lanes take more ticks, and a live game's tick costs as much as 20 steps.
const GAMES_PER_LANE: usize = 3;
/// How many times the games so far a match may have, while those are few.
const GROWTH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MatchSize {
    pub games: usize,
    pub lanes: usize,
}

/// Spends steps on a series of matches. The first is small, and shows what a game costs.
pub struct Budget {
    steps: u64,
    lanes: RangeInclusive<usize>,
    games: usize,
    pub spent: u64,
}

impl Budget {
    pub fn new(steps: u64, lanes: RangeInclusive<usize>) -> Budget {
        Budget { steps, lanes, games: 0, spent: 0 }
    }

    /// `None` once the steps that are left would not pay for a game in each lane.
    pub fn next_match(&self) -> Option<MatchSize> {
        let (fewest, most) = self.lanes.clone().into_inner();
        if self.games == 0 {
            return Some(MatchSize { games: fewest.max(FEWEST_GAMES), lanes: fewest });
        }
        let left = self.steps.saturating_sub(self.spent);
        let affordable = (left as f64 * self.games as f64 / self.spent as f64) as usize;
        // So few games may have missed the rare ones that last long.
        let games =
            if self.games < most { affordable.min(GROWTH * self.games) } else { affordable };
        let lanes = (games / GAMES_PER_LANE).clamp(fewest, most);
        let games = games.min(MOST_GAMES) / lanes * lanes;
        (games > 0).then_some(MatchSize { games, lanes })
    }

    pub fn spend(&mut self, games: usize, steps: u64) {
        self.games += games;
        self.spent += steps;
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;
    use sparring_eval::{Mean, ReturnRange};

    use super::*;

    /// The matches that are played, and their steps, if each game has a `length`.
    fn play(mut budget: Budget, mut length: impl FnMut() -> u64) -> (Vec<MatchSize>, u64) {
        let mut sizes = Vec::new();
        while let Some(size @ MatchSize { games, lanes }) = budget.next_match() {
            let lane = |_| (0..games / lanes).map(|_| length()).sum::<u64>();
            budget.spend(games, lanes as u64 * (0..lanes).map(lane).max().unwrap());
            sizes.push(size);
        }
        (sizes, budget.spent)
    }

    /// A score in a game that is won quickly, or else with this `chance` drawn at the horizon.
    fn score(steps: u64, chance: f64, rng: &mut Rng) -> (Mean, u64) {
        let mut mean = Mean::default();
        let (_, spent) = play(Budget::new(steps, 16..=64), || {
            let is_draw = rng.chance(chance);
            mean.add(if is_draw { 0.0 } else { 1.0 });
            if is_draw { 917 } else { 5 + rng.below(100) as u64 }
        });
        (mean, spent)
    }

    #[test]
    fn short_games_get_all_the_lanes_and_long_ones_few() {
        let lanes = |length| {
            play(Budget::new(60_000, 16..=64), || length).0.iter().map(|size| size.lanes).max()
        };
        assert_eq!([10, 1000].map(lanes), [Some(64), Some(16)]);
    }

    #[test]
    fn a_few_endless_games_do_not_break_the_budget() {
        let mut rng = Rng::new(1);
        for chance in [0.01, 0.1, 0.5, 1.0] {
            let mean = (0..100).map(|_| score(100_000, chance, &mut rng).1).sum::<u64>() / 100;
            assert!((80_000..130_000).contains(&mean), "{chance}: {mean}");
        }
    }

    #[test]
    fn intervals_hold_the_truth_although_the_first_games_decide_how_many_follow() {
        let mut rng = Rng::new(2);
        for steps in [1000, 10_000, 100_000] {
            for chance in [0.01, 0.1, 0.5, 0.9] {
                let holds = |_: &usize| {
                    let found = score(steps, chance, &mut rng).0.interval(ReturnRange::default());
                    (found.low..=found.high).contains(&(1.0 - chance))
                };
                let held = (0..1000).filter(holds).count();
                assert!(held > 920, "{steps} steps at {chance}: {held}");
            }
        }
    }

    #[test]
    fn a_fixed_number_of_lanes_is_kept_and_plays_one_match_at_least() {
        let (sizes, _) = play(Budget::new(40_000, 32..=32), || 10);
        assert!(sizes.len() > 1 && sizes.iter().all(|size| size.lanes == 32));
        assert_eq!(play(Budget::new(0, 32..=32), || 10).0, [MatchSize { games: 32, lanes: 32 }]);
    }
}
