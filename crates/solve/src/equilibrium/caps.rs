//! Payoffs that dwarf the others, such as the penalty for a forfeit.
//!
//! Beside them the ordinary payoffs drown in rounding. If no equilibrium plays them, a game in which
//! they are capped has the same equilibria, and is easy. The whole game checks the answer.

/// The least ratio between two neighbouring sizes that sets the larger ones apart.
const GAP: f64 = 1e4;
/// How many times the size below a gap its cap is.
const HEADROOM: f64 = 1e3;
const MOST_CAPS: usize = 3;

/// Sizes at which to cap these payoffs, the largest first. Most games have none.
pub(super) fn caps(payoffs: impl Iterator<Item = f64>) -> Vec<f64> {
    // The largest size with each binary exponent, which stands for all of them.
    let mut sizes = vec![0.0; 2048];
    for size in payoffs.map(f64::abs) {
        let largest = &mut sizes[(size.to_bits() >> 52) as usize];
        *largest = size.max(*largest);
    }
    sizes.retain(|&size| size > 0.0);
    let gaps = sizes.array_windows().rev().filter(|&&[small, large]| large > GAP * small);
    gaps.map(|[small, _]| HEADROOM * small).take(MOST_CAPS).collect()
}

/// Whether an answer with this NashConv could be improved under the cap.
pub(super) fn is_worth_trying(cap: f64, nash_conv: f64) -> bool {
    nash_conv > super::TOLERANCE * cap / HEADROOM
}
