//! Which seat is clearly ahead at the end of a run.

use sparring_core::Seat;
use sparring_game::Table;

use crate::baseline::median_reward;
use crate::{Interval, Metrics, RoundingNoise};

/// An exact lead below this share of the game's median reward names no winner, if it is also
/// smaller than the NashConv. The error that is left in the policies then decides its sign.
const SMALL_LEAD: f64 = 0.01;

impl Metrics {
    /// The seat that is clearly ahead, by the best figure at hand. `draw_return` is seat 1's return
    /// in a drawn episode.
    pub fn winner(&self, table: Option<&Table>, draw_return: f64) -> Option<Seat> {
        let exact = self.value.map(|value| Interval::around(value, self.resolution(table)));
        let lead = match exact.or(self.value_estimate).or(self.mean_return) {
            Some(value) => value.plus(Interval::exact(-draw_return)),
            None => self.tally?.lead(),
        };
        Seat::BOTH.into_iter().find(|&seat| lead.for_seat(seat).low > 0.0)
    }

    /// The largest difference in the exact value that counts as none.
    fn resolution(&self, table: Option<&Table>) -> f64 {
        let Some((table, nash_conv)) = table.zip(self.nash_conv) else { return 0.0 };
        let small = SMALL_LEAD * median_reward(table).unwrap_or(0.0);
        nash_conv.min(small).max(RoundingNoise::of(table).size())
    }
}

#[cfg(test)]
mod tests {
    use sparring_game::Game;

    use super::*;

    /// In a game whose rewards are ±1.
    fn winner(value: f64, nash_conv: f64) -> Option<Seat> {
        let metrics =
            Metrics { value: Some(value), nash_conv: Some(nash_conv), ..Metrics::default() };
        metrics.winner(Some(Game::load("rps", None).unwrap().table().unwrap()), 0.0)
    }

    #[test]
    fn a_small_lead_within_the_error_of_the_policies_names_no_winner() {
        assert_eq!([winner(-1.497e-9, 2.8e-5), winner(0.004, 0.3), winner(1e-15, 0.0)], [None; 3]);
    }

    #[test]
    fn a_lead_counts_if_it_is_large_or_the_policies_are_closer_than_that_to_an_equilibrium() {
        assert_eq!([winner(-0.2, 1.5), winner(1e-4, 1e-6)], [Some(Seat::Two), Some(Seat::One)]);
    }
}
