//! When a run is evaluated.

/// Tenths of a power of ten: six points in each decade, about evenly spaced on a log scale.
const POINTS: [u64; 6] = [10, 15, 20, 30, 50, 70];

/// The first evaluation point after `steps`. It does not depend on the length of the run.
pub(crate) fn next_evaluation(steps: u64) -> u64 {
    let powers = std::iter::successors(Some(1u64), |power| power.checked_mul(10));
    let mut points = powers.flat_map(|power| POINTS.map(|point| point.saturating_mul(power)));
    points.find(|&point| point > steps).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_round_numbers_on_a_log_scale() {
        let points = std::iter::successors(Some(999), |&steps| Some(next_evaluation(steps)));
        let expected = [1000, 1500, 2000, 3000, 5000, 7000, 10_000, 15_000];
        assert_eq!(points.skip(1).take(8).collect::<Vec<_>>(), expected);
    }
}
