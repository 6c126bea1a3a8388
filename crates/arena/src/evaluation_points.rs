//! When a run is evaluated.

/// Six points in each decade, about evenly spaced on a log scale. The first number of each is its
/// position, in tenths of a power of ten.
///
/// An evaluation costs as much as 3 to 20 steps for each of the game's transitions. So in a large
/// game, a point is skipped until the run has played the second number of steps per transition.
const POINTS: [(u64, u64); 6] = [(10, 4), (15, 400), (20, 400), (30, 50), (50, 400), (70, 400)];

/// Up to this many transitions an evaluation takes milliseconds, and the points are not thinned.
const SMALL: u64 = 100_000;

/// The first evaluation point after `steps`. It does not depend on the length of the run.
pub(crate) fn next_evaluation(steps: u64, transitions: u64) -> u64 {
    let earliest = |cost| transitions.min(SMALL) * 4 + transitions.saturating_sub(SMALL) * cost;
    let powers = std::iter::successors(Some(1u64), |power| power.checked_mul(10));
    let points = powers.flat_map(|power| POINTS.map(|(at, cost)| (at.saturating_mul(power), cost)));
    let mut later = points.filter(|&(point, cost)| point > steps && point >= earliest(cost));
    later.next().map_or(u64::MAX, |(point, _)| point)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(after: u64, transitions: u64) -> [u64; 7] {
        let mut steps = after;
        [(); 7].map(|()| {
            steps = next_evaluation(steps, transitions);
            steps
        })
    }

    #[test]
    fn points_are_round_numbers_on_a_log_scale() {
        assert_eq!(points(999, 10), [1000, 1500, 2000, 3000, 5000, 7000, 10_000]);
    }

    #[test]
    fn a_large_game_is_evaluated_less_often_at_first() {
        let millions = points(0, 1_000_000).map(|steps| steps / 1_000_000);
        assert_eq!(millions, [10, 100, 300, 500, 700, 1000, 1500]);
    }
}
