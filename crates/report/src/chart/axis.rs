//! Where numbers lie along an axis, and where its ticks are.

use sparring_core::numbers::extremes;

use crate::words;

/// As many labels as fit across a phone.
const TICKS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Linear,
    /// Zeros lie on a line of their own, below the decades. Numbers that are all zero, or
    /// well below it, get a linear axis after all.
    Log,
}

#[derive(Debug)]
pub struct Axis {
    scale: Scale,
    /// On a log scale, these are exponents.
    ends: [f64; 2],
    /// Each label, with its place from 0 to 1.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Spans all `numbers`, with round ends.
    pub fn new(scale: Scale, numbers: &[f64]) -> Axis {
        let (least, most) = extremes(numbers.iter().copied());
        match scale {
            Scale::Log if (1e-280..1e280).contains(&most) && least >= -0.1 * most => {
                // Twelve decades below the largest number lies only rounding.
                let clear = numbers.iter().copied().filter(|&number| number > 1e-12 * most);
                let lowest = extremes(clear).0;
                let below = if least < -1e-12 * most { "≤ 0" } else { "0" };
                Axis::log(lowest, most, (least < lowest).then_some(below))
            }
            _ if numbers.is_empty() => Axis::linear(0.0, 1.0),
            _ => Axis::linear(least, most),
        }
    }

    /// From 0 to 1.
    pub fn place(&self, number: f64) -> f64 {
        self.share(if self.scale == Scale::Log { number.max(0.0).log10() } else { number })
    }

    fn share(&self, position: f64) -> f64 {
        let [from, to] = self.ends.map(|end| end / 2.0); // Halves can't overflow.
        ((position / 2.0 - from) / (to - from)).clamp(0.0, 1.0)
    }

    /// `below` labels the line for numbers that are too small for the decades, if there are any.
    fn log(least: f64, most: f64, below: Option<&str>) -> Axis {
        let [least, most] = [least, most].map(f64::log10);
        let decades = least.floor() as i32 - 1..=most.ceil() as i32 + 1;
        let marks = |digits: &[f64], stride: usize| -> Vec<f64> {
            let decades = decades.clone().filter(|decade| decade % stride as i32 == 0);
            decades.flat_map(|n| digits.iter().map(move |d| f64::from(n) + d.log10())).collect()
        };
        // A run's last point often lies a hair past a round number, which deserves no more room.
        let round = marks(&[1.0, 2.0, 5.0], 1);
        let top = round.partition_point(|&at| at < most - 0.02);
        let [low, high] = [round.partition_point(|&at| at <= least).min(top) - 1, top];
        let [low, high] = [round[low], round[high]];

        let room = TICKS - usize::from(below.is_some());
        let finer = [marks(&[1.0, 2.0, 5.0], 1), marks(&[1.0, 3.0], 1)].into_iter();
        let choices = finer.chain((1..).map(|stride| marks(&[1.0], stride)));
        let inside = |marks: Vec<f64>| marks.into_iter().filter(|at| (low..=high).contains(at));
        let ticks = choices.map(|marks| inside(marks).collect()).find(|t: &Vec<_>| t.len() <= room);

        let floor = low - below.map_or(0.0, |_| (high - low) / 5.0);
        let mut axis = Axis { scale: Scale::Log, ends: [floor, high.max(most)], ticks: Vec::new() };
        let tick = |at: f64| (axis.share(at), label(10f64.powf(at)));
        axis.ticks = ticks.into_iter().flatten().map(tick).collect();
        axis.ticks.extend(below.map(|label| (0.0, label.to_owned())));
        axis
    }

    fn linear(least: f64, most: f64) -> Axis {
        let [least, most] = [least, most].map(|end| end.clamp(-1e300, 1e300));
        let size = least.abs().max(most.abs());
        // A flat line gets room around it, and so does one that only rounding moves.
        let margin = match most - least {
            _ if size < 1e-12 => 1.0,
            spread if spread < 1e-3 * size => 0.01 * size,
            _ => 0.0,
        };
        let (least, most) = (least - margin, most + margin);
        let power = 10f64.powf(((most - least) / TICKS as f64).log10().floor());
        // The slack keeps rounding in the numbers from adding a tick.
        let multiples = |step: f64| [(least / step + 1e-6).floor(), (most / step - 1e-6).ceil()];
        let fits = |&step: &f64| multiples(step)[1] - multiples(step)[0] < TICKS as f64;
        let step = [1.0, 2.0, 5.0, 10.0].map(|n| n * power).into_iter().find(fits);
        let step = step.unwrap_or(20.0 * power);
        let [first, last] = multiples(step);
        let ends = [first * step, last * step];
        let mut axis = Axis { scale: Scale::Linear, ends, ticks: Vec::new() };
        let ticks = (first as i64..=last as i64).map(|n| n as f64 * step);
        axis.ticks = ticks.map(|at| (axis.share(at), label(at))).collect();
        axis
    }
}

fn label(number: f64) -> String {
    let thousands = number.abs().round() as u64;
    let count = words::count(thousands);
    match number {
        // A count has three digits, which close ticks may share.
        1e3..1e15 if thousands.to_string().trim_end_matches('0').len() <= 3 => count,
        _ => words::rounded(number, 5),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn labels(scale: Scale, numbers: &[f64]) -> Vec<String> {
        let mut ticks = Axis::new(scale, numbers).ticks;
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(
            labels(Scale::Log, &[16_384.0, 100_007_936.0]),
            ["10k", "100k", "1M", "10M", "100M"]
        );
        assert_eq!(labels(Scale::Linear, &[-0.07, 0.3]), ["-0.1", "0", "0.1", "0.2", "0.3"]);
    }

    #[test]
    fn zeros_lie_below_the_decades_of_a_log_axis() {
        let numbers = [0.5, 0.02, 1e-17, 0.0];
        assert_eq!(labels(Scale::Log, &numbers), ["0", "0.02", "0.05", "0.1", "0.2", "0.5"]);
        assert_eq!(Axis::new(Scale::Log, &numbers).place(0.0), 0.0);
        assert_eq!(labels(Scale::Log, &[0.0]), ["-1", "-0.5", "0", "0.5", "1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_finite_numbers_get_distinct_ticks_and_keep_their_order(
            mut numbers in prop::collection::vec(prop_oneof![any::<f64>(),
                -2.0..2.0, 999.0..1003.0], 0..4),
            log: bool,
        ) {
            let scale = if log { Scale::Log } else { Scale::Linear };
            let labels = labels(scale, &numbers);
            prop_assert!((2..=TICKS).contains(&labels.len()), "{labels:?}");
            prop_assert!(labels.windows(2).all(|pair| pair[0] != pair[1]), "{labels:?}");
            numbers.sort_by(f64::total_cmp);
            let axis = Axis::new(scale, &numbers);
            let places = numbers.iter().map(|&number| axis.place(number));
            prop_assert!([0.0].into_iter().chain(places).chain([1.0]).is_sorted());
        }
    }
}
