//! How many lanes a match has in each tick.

/// Agents learn between ticks, so a short run needs small ticks. A long one needs large ticks to be
/// fast. Growing lanes serve both, and do not depend on the length of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneSchedule {
    pub most: usize,
    /// It begins with few lanes, and doubles them whenever the steps have doubled.
    pub grows: bool,
}

const FIRST_LANES: u64 = 16;
/// The ticks from one doubling to the next. The first doubling takes twice as many.
const PERIOD: u64 = 32;

impl LaneSchedule {
    pub fn fixed(lanes: usize) -> LaneSchedule {
        LaneSchedule { most: lanes, grows: false }
    }

    /// The lanes of the tick that follows so many `ticks`.
    pub fn lanes(self, ticks: u64) -> usize {
        let doublings = (ticks / PERIOD).saturating_sub(1).min(32);
        match self.grows {
            true => (FIRST_LANES << doublings).min(self.most as u64) as usize,
            false => self.most,
        }
    }

    /// The steps of the first `ticks`.
    pub fn steps(self, ticks: u64) -> u64 {
        let (mut done, mut steps) = (0, 0);
        while ticks - done > PERIOD && self.lanes(done) < self.most {
            (done, steps) = (done + PERIOD, steps + PERIOD * self.lanes(done) as u64);
        }
        steps + (ticks - done) * self.lanes(done) as u64
    }

    /// The steps of the fewest whole ticks that hold so many `steps`.
    pub fn round_up(self, steps: u64) -> u64 {
        let mut ticks = 0;
        while self.lanes(ticks) < self.most && self.steps(ticks + PERIOD) < steps {
            ticks += PERIOD;
        }
        let done = self.steps(ticks);
        done + (steps - done).next_multiple_of(self.lanes(ticks) as u64)
    }
}

/// The most lanes that a run of so many `steps` gets by default, if they can't grow. It then has
/// ticks enough for whole episodes.
pub fn lanes_for_short_run(steps: u64) -> usize {
    const LEAST_TICKS: u64 = 256;
    usize::try_from(steps.div_ceil(LEAST_TICKS)).unwrap_or(usize::MAX)
}

/// The seconds that a slow agent takes for one step in one lane.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Pace(pub f64);

impl Pace {
    /// An agent that is faster than this needs no smaller defaults.
    pub const SLOW: Pace = Pace(1e-4);

    /// The lanes with which a tick takes up to a quarter of a second. Like [`Pace::steps`] it is a
    /// round number, so that a measured pace seldom changes it.
    pub fn lanes(self) -> usize {
        1 << ((0.25 / self.0) as usize).max(1).ilog2()
    }

    /// The steps that take up to so many `seconds`: 1, 2 or 5 times a power of ten, and at least 100.
    pub fn steps(self, seconds: f64) -> u64 {
        let steps = ((seconds / self.0) as u64).max(100);
        let power = 10u64.pow(steps.ilog10());
        power * [1, 2, 2, 2, 5][(steps / power).min(5) as usize - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pace_gives_round_numbers_that_fit_the_time() {
        let given =
            [5e-3, 2e-4, 30.0].map(|seconds| (Pace(seconds).lanes(), Pace(seconds).steps(60.0)));
        assert_eq!(given, [(32, 10_000), (1024, 200_000), (1, 100)]);
    }

    #[test]
    fn steps_are_the_sum_of_the_lanes_and_a_total_is_overshot_by_little() {
        for (most, grows) in [(1, true), (17, true), (5000, true), (16_384, true), (100, false)] {
            let (schedule, mut steps) = (LaneSchedule { most, grows }, 0);
            for ticks in 0..500 {
                assert_eq!([schedule.steps(ticks), schedule.round_up(steps)], [steps; 2]);
                let lanes = schedule.lanes(ticks) as u64;
                assert!(!grows || lanes <= (steps / 32).max(16));
                assert_eq!(schedule.round_up(steps + 1), steps + lanes);
                steps += lanes;
            }
            assert_eq!(schedule.lanes(500), most);
        }
    }
}
