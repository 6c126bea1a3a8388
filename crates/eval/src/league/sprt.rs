//! The generalized sequential probability ratio test on game pairs (Li, Liu and Ying, 2014), which
//! chess engines are tested by.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sparring_core::spec::SpecError;

use super::elo::expected_score;

/// The chance of accepting either hypothesis where the other holds.
const ERROR_RATE: f64 = 0.05;
const LARGEST_ELO: f64 = 1000.0;

/// Two hypotheses on how many Elo points the first agent is ahead by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sprt {
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hypothesis {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SprtResult {
    #[serde(flatten)]
    pub test: Sprt,
    /// The log-likelihood ratio of `high` over `low`. The test ends when its size reaches the bound.
    pub llr: f64,
    pub bound: f64,
    pub accepted: Option<Hypothesis>,
}

impl Sprt {
    /// Given the numbers of game pairs that gave 0, ½, 1, 1½ and 2 points.
    pub fn judge(self, pentanomial: [usize; 5]) -> SprtResult {
        let [low, high] =
            [self.low, self.high].map(|elo| log_likelihood_gap(pentanomial, expected_score(elo)));
        let (llr, bound) = (low - high, ((1.0 - ERROR_RATE) / ERROR_RATE).ln());
        let favoured = if llr > 0.0 { Hypothesis::High } else { Hypothesis::Low };
        SprtResult { test: self, llr, bound, accepted: (llr.abs() >= bound).then_some(favoured) }
    }

    /// About how many games it takes where one of the hypotheses holds, and no game is drawn.
    pub fn expected_games(self) -> f64 {
        1.3 / (expected_score(self.high) - expected_score(self.low)).powi(2)
    }
}

/// How much less likely the counts are under the best distribution with this mean `score` than under
/// their own. By duality, it is the most of `Σ count·ln(1 + θ·(points − score))` over `θ`.
fn log_likelihood_gap(pentanomial: [usize; 5], score: f64) -> f64 {
    let seen = pentanomial.into_iter().enumerate().filter(|&(_, count)| count > 0);
    let terms = seen.map(|(points, count)| (count as f64, points as f64 / 4.0 - score));
    let (mut least, mut most) = (-1.0 / (1.0 - score), 1.0 / score);
    for _ in 0..50 {
        let theta = least.midpoint(most);
        let slope: f64 = terms.clone().map(|(count, x)| count * x / (1.0 + theta * x)).sum();
        *if slope > 0.0 { &mut least } else { &mut most } = theta;
    }
    terms.map(|(count, x)| count * (least.midpoint(most) * x).ln_1p()).sum()
}

impl FromStr for Sprt {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Sprt, SpecError> {
        let elo =
            |text: &str| text.trim().parse().ok().filter(|elo: &f64| elo.abs() <= LARGEST_ELO);
        match text.split_once(',').map(|(low, high)| (elo(low), elo(high))) {
            Some((Some(low), Some(high))) if low < high => Ok(Sprt { low, high }),
            _ => Err(SpecError(format!(
                "expected two Elo differences of at most {LARGEST_ELO}, the lower first, such as 0,10"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_two_results_the_ratio_is_walds() {
        let (low, high) = (0.5f64, 1.0 / (1.0 + 10f64.powf(-0.25)));
        let wald = 30.0 * (high / low).ln() + 10.0 * ((1.0 - high) / (1.0 - low)).ln();
        let found = Sprt { low: 0.0, high: 100.0 }.judge([10, 0, 0, 0, 30]);
        assert!((found.llr - wald).abs() < 1e-9 && found.accepted == Some(Hypothesis::High));
    }
}
