//! Each figure of an evaluation, and how far it can be trusted, for everything that shows it.

use sparring_core::Seat;

use crate::{Interval, Metrics, Regret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Figure {
    NashConv,
    Value,
    /// What the seat would gain by a best response.
    Gain(Seat),
    Entropy(Seat),
    UniformNashConv,
    BaselineNashConv,
    PaperGap,
    PaperBound,
    ValueEstimate,
    NashConvLowerBound,
    AgainstUniform(Seat),
    AgainstEarlier,
    MeanReturn,
    MeanValue,
    FinalValue,
    RegretLow,
    RegretHigh,
    RegretMargin,
    Shortfall,
    MeanReward,
    /// One that the agent in this seat reported, by the agent's name for it.
    Reported(Seat, String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub value: f64,
    pub estimated: bool,
    /// A 95% confidence interval.
    pub interval: Option<[f64; 2]>,
}

/// One number of a flat listing, such as a line of `metrics.jsonl`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub value: f64,
    pub estimated: bool,
}

impl Figure {
    /// All but those that agents report.
    const OURS: [Figure; 23] = [
        Figure::NashConv,
        Figure::Value,
        Figure::Gain(Seat::One),
        Figure::Gain(Seat::Two),
        Figure::Entropy(Seat::One),
        Figure::Entropy(Seat::Two),
        Figure::UniformNashConv,
        Figure::BaselineNashConv,
        Figure::PaperGap,
        Figure::PaperBound,
        Figure::ValueEstimate,
        Figure::NashConvLowerBound,
        Figure::AgainstUniform(Seat::One),
        Figure::AgainstUniform(Seat::Two),
        Figure::AgainstEarlier,
        Figure::MeanReturn,
        Figure::MeanValue,
        Figure::FinalValue,
        Figure::RegretLow,
        Figure::RegretHigh,
        Figure::RegretMargin,
        Figure::Shortfall,
        Figure::MeanReward,
    ];

    /// Its name in `metrics.jsonl` and in TensorBoard.
    pub fn name(&self) -> String {
        let name = match self {
            Figure::NashConv => "nash_conv",
            Figure::Value => "value",
            Figure::Gain(seat) => return format!("gain_{}", seat.number()),
            Figure::Entropy(seat) => return format!("entropy_{}", seat.number()),
            Figure::UniformNashConv => "uniform_nash_conv",
            Figure::BaselineNashConv => "baseline_nash_conv",
            Figure::PaperGap => "paper_gap",
            Figure::PaperBound => "paper_bound",
            Figure::ValueEstimate => "value_estimate",
            Figure::NashConvLowerBound => "nash_conv_lower_bound",
            Figure::AgainstUniform(seat) => return format!("against_uniform_{}", seat.number()),
            Figure::AgainstEarlier => "against_earlier",
            Figure::MeanReturn => "mean_return",
            Figure::MeanValue => "mean_value",
            Figure::FinalValue => "final_value",
            Figure::RegretLow => "regret_low",
            Figure::RegretHigh => "regret_high",
            Figure::RegretMargin => "regret_margin",
            Figure::Shortfall => "shortfall",
            Figure::MeanReward => "mean_reward",
            // The prefix keeps an agent from passing off a figure as one of ours.
            Figure::Reported(seat, name) => return format!("p{}/{name}", seat.number()),
        };
        name.to_owned()
    }

    /// The names of the ends of its interval, where that is stored.
    pub(crate) fn interval_names(&self) -> [String; 2] {
        ["low", "high"].map(|end| format!("{}_{end}", self.name()))
    }

    /// The other figures' intervals follow from these.
    fn stores_interval(&self) -> bool {
        use Figure::*;
        matches!(
            self,
            ValueEstimate
                | NashConvLowerBound
                | AgainstUniform(_)
                | AgainstEarlier
                | MeanReturn
                | MeanValue
        )
    }
}

impl Reading {
    fn exact(value: f64) -> Reading {
        Reading { value, estimated: false, interval: None }
    }

    /// It is an estimate if it has an interval.
    fn within(value: f64, interval: Option<[f64; 2]>) -> Reading {
        Reading { value, estimated: interval.is_some(), interval }
    }
}

impl From<Interval> for Reading {
    fn from(Interval { estimate, low, high }: Interval) -> Reading {
        Reading { value: estimate, estimated: low < high, interval: Some([low, high]) }
    }
}

impl Metrics {
    /// `None` if the figure is absent, or is not finite.
    pub fn reading(&self, figure: &Figure) -> Option<Reading> {
        let reading = match figure {
            Figure::NashConv => Reading::exact(self.nash_conv?),
            Figure::Value => Reading::exact(self.value?),
            Figure::Gain(seat) => Reading::exact(self.gains?[*seat]),
            Figure::Entropy(seat) => Reading::exact(self.entropy?[*seat]),
            Figure::UniformNashConv => Reading::exact(self.uniform_nash_conv?),
            Figure::BaselineNashConv => Reading::exact(self.baseline_nash_conv?),
            Figure::PaperGap => Reading::exact(self.paper_gap?),
            Figure::PaperBound => Reading::exact(self.paper_bound?),
            Figure::ValueEstimate => self.value_estimate?.into(),
            Figure::NashConvLowerBound => self.nash_conv_lower_bound?.into(),
            Figure::AgainstUniform(seat) => self.scores.against_uniform[*seat]?.into(),
            Figure::AgainstEarlier => self.scores.against_earlier?.into(),
            Figure::MeanReturn => self.mean_return?.into(),
            Figure::Reported(seat, name) => Reading::exact(*self.reported[*seat].get(name)?),
            of_regret => self.regret.as_ref()?.reading(of_regret)?,
        };
        reading.value.is_finite().then_some(reading)
    }

    /// Every finite number that it holds, apart from the steps and the seconds.
    pub fn columns(&self) -> Vec<Column> {
        let reported = Seat::BOTH.into_iter().flat_map(|seat| {
            self.reported[seat].keys().map(move |name| Figure::Reported(seat, name.clone()))
        });
        let mut columns = Vec::new();
        for figure in Figure::OURS.into_iter().chain(reported) {
            let Some(Reading { value, estimated, interval }) = self.reading(&figure) else {
                continue;
            };
            let ends = interval.filter(|_| figure.stores_interval()).into_iter().flatten();
            let all = figure.interval_names().into_iter().zip(ends).chain([(figure.name(), value)]);
            let finite = all.filter(|(_, value)| value.is_finite());
            columns.extend(finite.map(|(name, value)| Column { name, value, estimated }));
        }
        columns
    }
}

impl Regret {
    fn reading(&self, figure: &Figure) -> Option<Reading> {
        let mean_ends = self.mean_value_low.zip(self.mean_value_high).map(<[f64; 2]>::from);
        let marked = |value, estimated| Reading { value, estimated, interval: None };
        let regret = |value| marked(value, self.regret_is_estimated());
        Some(match figure {
            Figure::MeanValue => Reading::within(self.mean_value?, mean_ends),
            Figure::FinalValue => marked(self.final_value?, self.final_is_estimated()),
            Figure::RegretLow => regret(self.regret_low?),
            Figure::RegretHigh => regret(self.regret_high?),
            Figure::RegretMargin => regret(self.regret_margin?),
            Figure::Shortfall => {
                // It is the game's value less the mean, so the mean's high end gives its low end.
                let game_value = self.shortfall? + self.mean_value?;
                let ends = mean_ends.map(|[low, high]| [game_value - high, game_value - low]);
                Reading::within(self.shortfall?, ends)
            }
            Figure::MeanReward => marked(self.mean_reward?, true),
            _ => return None,
        })
    }
}
