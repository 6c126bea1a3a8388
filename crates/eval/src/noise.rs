//! The one rule for telling a figure from rounding noise.

use sparring_game::Table;

/// The size below which a figure of one game is only rounding.
#[derive(Clone, Copy, Debug)]
pub struct RoundingNoise(f64);

impl RoundingNoise {
    pub fn of(table: &Table) -> RoundingNoise {
        RoundingNoise(1e-12 * table.largest_reward())
    }

    /// The figure, or 0 if it is only rounding.
    pub fn clean(self, figure: f64) -> f64 {
        if figure.abs() < self.0 { 0.0 } else { figure }
    }
}
