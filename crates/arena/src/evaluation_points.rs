//! When a run is evaluated.

/// Six points in each decade, about evenly spaced on a log scale. The first number of each is its
/// position, in tenths of a power of ten.
///
/// An evaluation costs as much as 3 to 20 steps for each of the game's transitions. So in a large
/// game, a point is skipped until the run has played the second number of steps per transition.
const POINTS: [(u64, u64); 6] = [(10, 4), (15, 400), (20, 400), (30, 50), (50, 400), (70, 400)];

/// Up to this many transitions an evaluation takes milliseconds, and the points are not thinned.
const SMALL: u64 = 100_000;

/// Up to this many transitions an evaluation takes seconds at most. So that a run of usual length has
/// a curve, these points are then never skipped.
const MEDIUM: u64 = 10_000_000;
const CURVE: [u64; 4] = [1_000_000, 3_000_000, 10_000_000, 30_000_000];

/// The steps before the first pause. Until then a pause would cost more than the play.
const FIRST_PAUSE: u64 = 5000;

/// The first evaluation point after `steps`. It does not depend on the length of the run.
pub(crate) fn next_evaluation(steps: u64, transitions: u64) -> u64 {
    let earliest = |cost| transitions.min(SMALL) * 4 + transitions.saturating_sub(SMALL) * cost;
    let for_curve = |point| transitions <= MEDIUM && CURVE.contains(&point);
    let points =
        powers_of_ten().flat_map(|p| POINTS.map(|(at, cost)| (at.saturating_mul(p), cost)));
    let mut kept = points.filter(|&(point, cost)| point >= earliest(cost) || for_curve(point));
    kept.find(|&(point, _)| point > steps).map_or(u64::MAX, |(point, _)| point)
}

/// The first evaluation point after `steps` at which a match without a table may pause.
pub(crate) fn next_pause(steps: u64) -> u64 {
    let mut points = powers_of_ten().flat_map(|power| [1, 2, 5].map(|n| power.saturating_mul(n)));
    points.find(|&point| point > steps && point >= FIRST_PAUSE).unwrap_or(u64::MAX)
}

fn powers_of_ten() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(1u64), |power| power.checked_mul(10))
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
        let millions = |transitions| points(0, transitions).map(|steps| steps / 1_000_000);
        assert_eq!(millions(1_000_000), [1, 3, 10, 30, 100, 300, 500]);
        assert_eq!(millions(20_000_000)[..3], [100, 1000, 3000]);
    }
}
