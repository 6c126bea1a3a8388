//! The least and the most that an episode can pay.

use sparring_core::numbers::extremes;

use super::Table;

/// The most sweeps, and the transitions that they may pass over together: under a second's worth.
const MOST_SWEEPS: usize = 5000;
const BUDGET: usize = 100_000_000;

impl Table {
    /// Seat 1's return in a drawn game. It is 0, unless all rewards have one sign, as win rates do. It
    /// is then halfway between the lowest and the highest return.
    pub fn draw_return(&self) -> f64 {
        let has_both_signs =
            [1.0, -1.0].iter().all(|sign| self.rewards.iter().any(|r| sign * r > 0.0));
        let range = (!has_both_signs).then(|| self.return_range()).flatten();
        range.map_or(0.0, |[low, high]| low.midpoint(high))
    }

    /// Seat 1's lowest and highest discounted return from the start, over all play and all luck. It
    /// is `None` where luck can pay without limit, or where finding them would take too long.
    pub fn return_range(&self) -> Option<[f64; 2]> {
        let mut ranges = vec![[0.0; 2]; self.end() + 1];
        let settled = 1e-9 * (1.0 - self.discount()) * self.largest_reward();
        for _ in 0..MOST_SWEEPS.min(BUDGET / self.transitions()) {
            let mut change = 0f64;
            // States are numbered breadth first, so most successors come before their states here.
            for state in (0..self.states()).rev() {
                let ([low, high], [old_low, old_high]) =
                    (self.backup(state, &ranges), ranges[state]);
                change = change.max((low - old_low).abs()).max((high - old_high).abs());
                ranges[state] = [low, high];
            }
            if change <= settled {
                return Some(
                    extremes(self.start.iter().flat_map(|&(state, _)| ranges[state])).into(),
                );
            }
        }
        None
    }

    /// A state's range of returns, given those of its successors.
    fn backup(&self, state: usize, ranges: &[[f64; 2]]) -> [f64; 2] {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for cell in self.cells(state) {
            for &next in self.successors(cell).0 {
                let returns =
                    ranges[next as usize].map(|x| self.rewards[cell] + self.discount() * x);
                low = if returns[0] < low { returns[0] } else { low };
                high = if returns[1] > high { returns[1] } else { high };
            }
        }
        [low, high]
    }
}

#[cfg(test)]
mod tests {
    use crate::Game;

    #[test]
    fn the_range_is_that_of_whole_episodes() {
        // Leduc's largest pot takes 1 + 4 + 8 chips from each. The Big Match can pay 1 for ever.
        for (game, expected) in [("leduc-poker", [-13.0, 13.0]), ("big-match", [0.0, 10.0])] {
            let found = Game::load(game, None).unwrap().table().unwrap().return_range().unwrap();
            assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-6), "{found:?}");
        }
    }
}
