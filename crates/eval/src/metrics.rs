//! The figures of one evaluation, and their line in `metrics.jsonl`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sparring_core::{Seat, Version};

use crate::{Caveat, Figure, Interval, Regret};

/// `docs/runs.md` lists the figures. Each is absent where the run can't tell it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Line", into = "Line")]
pub struct Metrics {
    pub steps: u64,
    /// Of wall-clock time, over all the stretches that the run was played in.
    pub seconds: f64,
    /// Seat 1's. It and the next four are exact.
    pub value: Option<f64>,
    pub nash_conv: Option<f64>,
    pub gains: Option<[f64; 2]>,
    pub entropy: Option<[f64; 2]>,
    pub uniform_nash_conv: Option<f64>,
    /// Of uniform play without the ruinous actions, in a game that has some.
    pub baseline_nash_conv: Option<f64>,
    pub paper_gap: Option<f64>,
    pub paper_bound: Option<f64>,
    pub value_estimate: Option<Interval>,
    pub nash_conv_lower_bound: Option<Interval>,
    /// What each result earns against uniform play, in its own reward, where nothing is exact.
    pub against_uniform: [Option<Interval>; 2],
    pub regret: Option<Regret>,
    /// The figures that each agent reported, by its own names for them.
    pub reported: [BTreeMap<String, f64>; 2],
}

impl Metrics {
    /// The play that `nash_conv` is best compared with, and its own NashConv.
    pub fn yardstick(&self) -> Option<(&'static str, f64)> {
        let baseline =
            self.baseline_nash_conv.map(|gap| ("uniform play without ruinous actions", gap));
        baseline.or(self.uniform_nash_conv.map(|gap| ("uniform play", gap)))
    }
}

/// The stored form: one flat object of finite numbers. Flags are 1 where they hold.
#[derive(Serialize, Deserialize)]
struct Line {
    version: Version<1>,
    steps: u64,
    seconds: f64,
    value: Option<f64>,
    nash_conv: Option<f64>,
    #[serde(flatten)]
    others: BTreeMap<String, f64>,
}

/// The flag that every regret run has: whether none of its figures is an estimate.
const EXACT: &str = "exact";

fn flag(caveat: Caveat) -> String {
    format!("caveat/{}", caveat.name())
}

impl From<Metrics> for Line {
    fn from(mut metrics: Metrics) -> Line {
        let (value, nash_conv) = (metrics.value.take(), metrics.nash_conv.take());
        let columns = metrics.columns().into_iter();
        let mut others: BTreeMap<_, _> = columns.map(|c| (c.name, c.value)).collect();
        if let Some(regret) = &metrics.regret {
            others.insert(EXACT.to_owned(), regret.is_exact().into());
            others.extend(regret.caveats.iter().map(|&caveat| (flag(caveat), 1.0)));
        }
        let Metrics { steps, seconds, .. } = metrics;
        Line { version: Version, steps, seconds, value, nash_conv, others }
    }
}

impl From<Line> for Metrics {
    fn from(Line { steps, seconds, value, nash_conv, others, .. }: Line) -> Metrics {
        let get = |figure: Figure| others.get(&figure.name()).copied();
        let both =
            |figure: fn(Seat) -> Figure| Some([get(figure(Seat::One))?, get(figure(Seat::Two))?]);
        let ends = |figure: Figure| figure.interval_names().map(|name| others.get(&name).copied());
        let interval = |figure: Figure| {
            let [low, high] = ends(figure.clone());
            Some(Interval { estimate: get(figure)?, low: low?, high: high? })
        };
        let [mean_value_low, mean_value_high] = ends(Figure::MeanValue);
        let regret = others.contains_key(EXACT).then(|| Regret {
            mean_value: get(Figure::MeanValue),
            mean_value_low,
            mean_value_high,
            final_value: get(Figure::FinalValue),
            regret_low: get(Figure::RegretLow),
            regret_high: get(Figure::RegretHigh),
            regret_margin: get(Figure::RegretMargin),
            shortfall: get(Figure::Shortfall),
            mean_reward: get(Figure::MeanReward),
            caveats: Caveat::all().filter(|&caveat| others.contains_key(&flag(caveat))).collect(),
        });
        let reported = Seat::BOTH.map(|seat| {
            let prefix = Figure::Reported(seat, String::new()).name();
            let own = |(name, &x): (&String, &f64)| Some((name.strip_prefix(&prefix)?.into(), x));
            others.iter().filter_map(own).collect()
        });
        Metrics {
            steps,
            seconds,
            value,
            nash_conv,
            gains: both(Figure::Gain),
            entropy: both(Figure::Entropy),
            uniform_nash_conv: get(Figure::UniformNashConv),
            baseline_nash_conv: get(Figure::BaselineNashConv),
            paper_gap: get(Figure::PaperGap),
            paper_bound: get(Figure::PaperBound),
            value_estimate: interval(Figure::ValueEstimate),
            nash_conv_lower_bound: interval(Figure::NashConvLowerBound),
            against_uniform: Seat::BOTH.map(|seat| interval(Figure::AgainstUniform(seat))),
            regret,
            reported,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_figure_of_a_stored_line_is_read_and_written_again() {
        let mut line = json!({"version": 1, "steps": 5, "seconds": 0.5, "exact": 0.0});
        let names = "value nash_conv gain_1 gain_2 entropy_1 entropy_2 uniform_nash_conv paper_gap \
            paper_bound value_estimate value_estimate_low value_estimate_high nash_conv_lower_bound \
            nash_conv_lower_bound_low nash_conv_lower_bound_high mean_value mean_value_low \
            mean_value_high final_value regret_low regret_high regret_margin shortfall mean_reward \
            p1/loss p2/loss_low p2/p1/x against_uniform_2 against_uniform_2_low \
            against_uniform_2_high baseline_nash_conv";
        names.split(' ').zip(1..).for_each(|(name, n)| line[name] = f64::from(n).into());
        Caveat::all().for_each(|caveat| line[flag(caveat)] = 1.0.into());

        let metrics: Metrics = serde_json::from_value(line.clone()).unwrap();
        assert_eq!((metrics.gains, metrics.reported[1]["loss_low"]), (Some([3.0, 4.0]), 26.0));
        assert_eq!(serde_json::to_value(&metrics).unwrap(), line);
    }

    #[test]
    fn a_figure_that_is_not_finite_is_left_out() {
        let mut metrics = Metrics { paper_gap: Some(f64::NAN), ..Metrics::default() };
        metrics.reported[0].insert("loss".to_owned(), f64::INFINITY);
        let expected =
            json!({"version": 1, "steps": 0, "seconds": 0.0, "value": null, "nash_conv": null});
        assert_eq!(serde_json::to_value(metrics).unwrap(), expected);
    }
}
