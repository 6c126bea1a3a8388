//! Which figures are drawn, and how.

use std::collections::BTreeSet;

use maud::{Markup, html};
use sparring_core::Seat;
use sparring_eval::{Figure, Metrics};

use super::RunData;
use crate::chart::{Chart, Line, LineStyle, Point, Scale};
use crate::words::figure;

/// The most charts for figures that agents report themselves.
const AGENTS_FIGURES: usize = 12;

/// What runs along the horizontal axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum XAxis {
    #[default]
    Steps,
    Seconds,
}

impl XAxis {
    pub(super) fn pick(self, steps: f64, seconds: f64) -> f64 {
        if self == XAxis::Steps { steps } else { seconds }
    }
}

/// One chart of a run's page.
pub struct ChartSpec {
    pub title: String,
    note: &'static str,
    scale: Scale,
    /// Each figure, and its label.
    pub figures: Vec<(Figure, &'static str)>,
}

type Row = (&'static str, &'static str, Scale, &'static [(Figure, &'static str)]);

#[rustfmt::skip]
const CHARTS: [Row; 13] = [
    ("Regret", "What the best fixed policy in hindsight would have earned beyond the tested \
      agent. It lies between the two bounds.",
     Scale::Log, &[(Figure::RegretHigh, "upper bound"), (Figure::RegretLow, "lower bound")]),
    ("The tested agent's value", "In its own reward.",
     Scale::Linear, &[(Figure::MeanValue, "mean over all rounds"), (Figure::FinalValue, "its result alone")]),
    ("Shortfall", "The equilibrium's value, less the tested agent's mean value.",
     Scale::Log, &[(Figure::Shortfall, "shortfall")]),
    ("Mean reward", "The tested agent's own, by step.",
     Scale::Linear, &[(Figure::MeanReward, "mean reward")]),
    ("NashConv", "What both seats together would gain by best responses. Lower is better.",
     Scale::Log, &[(Figure::NashConv, "NashConv")]),
    ("Against uniform play", "What each result earns against random moves. Higher is better, but \
      it does not show how exploitable the result is.",
     Scale::Linear,
     &[(Figure::AgainstUniform(Seat::One), "seat 1"), (Figure::AgainstUniform(Seat::Two), "seat 2")]),
    ("Against earlier results", "What the results earn against those of the point before, over both \
      seats. Above 0, they are still improving.",
     Scale::Linear, &[(Figure::AgainstEarlier, "return")]),
    ("Mean return", "Seat 1's, over all episodes so far.",
     Scale::Linear, &[(Figure::MeanReturn, "mean return")]),
    ("Lower bound on NashConv", "What trained opponents gained. Best responses could gain more.",
     Scale::Log, &[(Figure::NashConvLowerBound, "lower bound")]),
    ("The paper's gap", "The mean loss against the equilibrium opponent. The theorem's bound \
      holds if the assumed M is true.",
     Scale::Log, &[(Figure::PaperGap, "gap"), (Figure::PaperBound, "upper bound")]),
    ("Exploitability", "What the other seat would gain by a best response to each policy.",
     Scale::Log, &[(Figure::Gain(Seat::Two), "seat 1"), (Figure::Gain(Seat::One), "seat 2")]),
    ("Value", "Seat 1's expected return when the two results meet.",
     Scale::Linear, &[(Figure::Value, "value"), (Figure::ValueEstimate, "value")]),
    ("Entropy", "In nats, averaged over the states that play visits.",
     Scale::Linear, &[(Figure::Entropy(Seat::One), "seat 1"), (Figure::Entropy(Seat::Two), "seat 2")]),
];

/// The standard charts, and then one for each figure that the agents of these runs report.
pub fn chart_specs<'a>(runs: impl IntoIterator<Item = &'a RunData>) -> Vec<ChartSpec> {
    let ours = CHARTS.iter().map(|&(title, note, scale, figures)| ChartSpec {
        title: title.to_owned(),
        note,
        scale,
        figures: figures.to_vec(),
    });
    let reported = runs.into_iter().flat_map(|run| &run.metrics).flat_map(|line| &line.reported);
    let own = reported.flat_map(|figures| figures.keys());
    let theirs = BTreeSet::from_iter(own).into_iter().take(AGENTS_FIGURES).map(|name| ChartSpec {
        title: name.to_owned(),
        note: "As the agents report it.",
        scale: Scale::Linear,
        figures: Seat::BOTH
            .map(|s| (Figure::Reported(s, name.clone()), ["seat 1", "seat 2"][s]))
            .into(),
    });
    ours.chain(theirs).collect()
}

impl ChartSpec {
    /// `None` if no line has a point.
    pub fn chart(&self, mut lines: Vec<Line>, x_axis: XAxis) -> Option<Chart> {
        lines.retain(|line| !line.points.is_empty());
        (!lines.is_empty()).then(|| Chart {
            title: self.title.clone(),
            note: self.note.to_owned(),
            x_axis: if x_axis == XAxis::Steps { "steps" } else { "seconds" },
            scale: self.scale,
            lines,
            levels: Vec::new(),
        })
    }
}

/// What a figure is best compared with, where the run knows it.
pub fn level(run: &RunData, name: &Figure) -> Option<(String, f64)> {
    let equilibrium = run.samples().and_then(|samples| samples.equilibrium_value);
    let (label, height) = match name {
        Figure::NashConv => run.metrics.last()?.baseline()?,
        Figure::AgainstEarlier => ("even", 0.0),
        Figure::Value => ("equilibrium", equilibrium?),
        Figure::MeanValue => ("equilibrium", run.config.regret?.sign() * equilibrium?),
        _ => return None,
    };
    Some((format!("{label}: {}", figure(height)), height))
}

pub fn is_estimated(run: &RunData, name: &Figure) -> bool {
    run.metrics.iter().filter_map(|line| line.reading(name)).any(|reading| reading.estimated)
}

pub fn of_run(run: &RunData, x_axis: XAxis) -> Vec<Chart> {
    let chart = |spec: &ChartSpec| {
        let lines = spec.figures.iter().enumerate();
        let lines =
            lines.map(|(n, (name, label))| line(run, name, label, LineStyle::nth(n), x_axis));
        let levels = spec.figures.iter().filter_map(|(name, _)| level(run, name)).collect();
        let chart = Chart { levels, ..spec.chart(lines.collect(), x_axis)? };
        // An estimate that was made only once is told in words.
        let once = chart.lines.iter().all(|line| line.points.len() == 1);
        (!once || !spec.figures.iter().any(|(name, _)| is_estimated(run, name))).then_some(chart)
    };
    chart_specs([run]).iter().filter_map(chart).collect()
}

fn line(run: &RunData, name: &Figure, label: &str, style: LineStyle, x_axis: XAxis) -> Line {
    let point = |metrics: &Metrics| {
        let reading = metrics.reading(name)?;
        let (x, y) = (x_axis.pick(metrics.steps as f64, metrics.seconds), reading.value);
        let band = match (name, reading.interval) {
            (_, Some(interval)) => interval,
            (Figure::RegretHigh, _) => [metrics.reading(&Figure::RegretLow)?.value, y],
            _ => [y; 2],
        };
        Some(Point { x, y, band })
    };
    let points = run.metrics.iter().filter_map(point).collect();
    // In a symmetric game the seats' lines may coincide.
    let style = if label == "seat 1" { style.broad() } else { style };
    let shaded =
        run.metrics.iter().any(|line| line.reading(name).is_some_and(|r| r.interval.is_some()));
    match is_estimated(run, name) {
        true if shaded => {
            Line { label: format!("{label} (estimate, 95% band)"), style: style.dashed(), points }
        }
        true => Line { label: format!("{label} (estimate)"), style: style.dashed(), points },
        false => Line { label: label.to_owned(), style, points },
    }
}

pub fn section(charts: &[Chart]) -> Markup {
    html! {
        @if !charts.is_empty() {
            section.charts { @for chart in charts { (chart.figure()) } }
        }
    }
}
