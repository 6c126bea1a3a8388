//! The figures of one evaluation, and their line in `metrics.jsonl`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sparring_core::{Seat, Version};

use crate::{Caveat, Figure, Interval, Regret, Tally};

/// `docs/runs.md` lists the figures. Each is absent where the run can't tell it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Line", into = "Line")]
pub struct Metrics {
    pub steps: u64,
    /// The wall-clock time played, including that before a resume.
    pub seconds: f64,
    /// Seat 1's expected return. It and the next four figures are exact.
    pub value: Option<f64>,
    pub nash_conv: Option<f64>,
    pub gains: Option<[f64; 2]>,
    pub entropy: Option<[f64; 2]>,
    pub uniform_nash_conv: Option<f64>,
    /// The NashConv of uniform play without the ruinous actions, in a game that has some.
    pub baseline_nash_conv: Option<f64>,
    pub paper_gap: Option<f64>,
    pub paper_bound: Option<f64>,
    pub value_estimate: Option<Interval>,
    pub nash_conv_lower_bound: Option<Interval>,
    /// Attackers were trained, and found nothing. There is then no lower bound.
    pub inconclusive: bool,
    pub scores: SideScores,
    /// Where an agent gives no policy: who won the run's episodes, and seat 1's mean return in them.
    pub tally: Option<Tally>,
    pub mean_return: Option<Interval>,
    pub regret: Option<Regret>,
    /// The figures that each agent reported, by its own names for them.
    pub reported: [BTreeMap<String, f64>; 2],
}

/// The scores that show progress in a run without an exact NashConv.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SideScores {
    /// What each result earns against uniform play, in its own reward.
    pub against_uniform: [Option<Interval>; 2],
    /// What the results earn against those of the previous such evaluation, over both seats.
    pub against_earlier: Option<Interval>,
}

impl Metrics {
    /// The play that `nash_conv` is best compared with, and its own NashConv.
    pub fn baseline(&self) -> Option<(&'static str, f64)> {
        let baseline =
            self.baseline_nash_conv.map(|gap| ("uniform play without ruinous actions", gap));
        baseline.or(self.uniform_nash_conv.map(|gap| ("uniform play", gap)))
    }
}

/// The stored form: one flat object of finite numbers. The flags of regret are 1 where they hold.
#[derive(Serialize, Deserialize)]
struct Line {
    version: Version<1>,
    steps: u64,
    seconds: f64,
    value: Option<f64>,
    nash_conv: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    inconclusive: Option<bool>,
    #[serde(flatten)]
    tally: Option<Tally>,
    #[serde(flatten)]
    others: BTreeMap<String, Option<f64>>,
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
        let mut others: BTreeMap<_, _> = columns.map(|c| (c.name, Some(c.value))).collect();
        if let Some(regret) = &metrics.regret {
            others.insert(EXACT.to_owned(), Some(regret.is_exact().into()));
            others.extend(regret.caveats.iter().map(|&caveat| (flag(caveat), Some(1.0))));
        }
        if metrics.inconclusive {
            let bound = Figure::NashConvLowerBound;
            others.extend(
                bound.interval_names().into_iter().chain([bound.name()]).map(|name| (name, None)),
            );
        }
        let attacked = metrics.inconclusive || metrics.nash_conv_lower_bound.is_some();
        let inconclusive = attacked.then_some(metrics.inconclusive);
        let Metrics { steps, seconds, tally, .. } = metrics;
        Line { version: Version, steps, seconds, value, nash_conv, inconclusive, tally, others }
    }
}

impl From<Line> for Metrics {
    fn from(
        Line { steps, seconds, value, nash_conv, inconclusive, tally, others, .. }: Line,
    ) -> Metrics {
        let others =
            BTreeMap::from_iter(others.into_iter().filter_map(|(name, x)| Some((name, x?))));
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
        // A line without the flag may hold a bound that shows nothing.
        let bound = interval(Figure::NashConvLowerBound);
        let inconclusive = inconclusive.unwrap_or(bound.is_some_and(|bound| bound.low <= 0.0));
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
            nash_conv_lower_bound: bound.filter(|_| !inconclusive),
            inconclusive,
            scores: SideScores {
                against_uniform: Seat::BOTH.map(|seat| interval(Figure::AgainstUniform(seat))),
                against_earlier: interval(Figure::AgainstEarlier),
            },
            tally,
            mean_return: interval(Figure::MeanReturn),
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
        let mut line = json!({"version": 1, "steps": 5, "seconds": 0.5, "exact": 0.0, "inconclusive": false,
 "wins": 3, "draws": 2, "losses": 1, "exploring_starts": true, "reward_per_step": 0.5});
        let names = "value nash_conv gain_1 gain_2 entropy_1 entropy_2 uniform_nash_conv paper_gap \
            paper_bound value_estimate value_estimate_low value_estimate_high nash_conv_lower_bound \
            nash_conv_lower_bound_low nash_conv_lower_bound_high mean_value mean_value_low \
            mean_value_high final_value regret_low regret_high regret_margin shortfall mean_reward \
            p1/loss p2/loss_low p2/p1/x against_uniform_2 against_uniform_2_low \
            against_uniform_2_high baseline_nash_conv against_earlier against_earlier_low \
            against_earlier_high mean_return mean_return_low mean_return_high";
        names.split(' ').zip(1..).for_each(|(name, n)| line[name] = f64::from(n).into());
        Caveat::all().for_each(|caveat| line[flag(caveat)] = 1.0.into());

        let metrics: Metrics = serde_json::from_value(line.clone()).unwrap();
        assert_eq!((metrics.gains, metrics.reported[1]["loss_low"]), (Some([3.0, 4.0]), 26.0));
        assert_eq!(serde_json::to_value(&metrics).unwrap(), line);
    }

    #[test]
    fn a_stored_bound_that_reaches_0_is_inconclusive() {
        let line = |bound: Option<f64>| {
            json!({"version": 1, "steps": 5, "seconds": 0.5, "value": null, "nash_conv": null,
                "nash_conv_lower_bound": bound, "nash_conv_lower_bound_low": bound,
                "nash_conv_lower_bound_high": bound})
        };
        let (metrics, mut expected): (Metrics, _) =
            (serde_json::from_value(line(Some(0.0))).unwrap(), line(None));
        expected["inconclusive"] = true.into();
        assert_eq!(serde_json::to_value(&metrics).unwrap(), expected);
        assert_eq!(serde_json::from_value::<Metrics>(expected).unwrap(), metrics);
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
