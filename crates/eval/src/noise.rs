//! The one rule for telling a figure from rounding noise.

use sparring_game::Table;

/// The size below which a figure of one game is only rounding.
#[derive(Clone, Copy, Debug)]
pub struct RoundingNoise(f64);

impl RoundingNoise {
    /// It goes by the smallest reward, since a far larger one may never be played.
    pub fn of(table: &Table) -> RoundingNoise {
        let sizes = table.rewards().iter().map(|reward| reward.abs()).filter(|&size| size > 0.0);
        RoundingNoise(1e-12 * sizes.fold(table.largest_reward(), f64::min))
    }

    pub(crate) fn size(self) -> f64 {
        self.0
    }

    /// The figure, or 0 if it is only rounding.
    pub fn clean(self, figure: f64) -> f64 {
        if figure.abs() < self.0 { 0.0 } else { figure }
    }
}
