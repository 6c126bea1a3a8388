//! Several runs on one page. Those that differ only in their seed are drawn as one.

use std::collections::BTreeSet;

use maud::{Markup, html};
use sparring_core::numbers::extremes;
use sparring_eval::{Figure, Metrics, Reading};
use sparring_run::Status;

use super::curves::{self, ChartSpec, XAxis};
use super::{RunData, answer, document, settings};
use crate::chart::{Chart, Line, LineStyle, Point};
use crate::words::{self, figure};

/// The figures of the table, where some run has them.
const COLUMNS: [(Figure, &str); 8] = [
    (Figure::RegretHigh, "Regret, at most"),
    (Figure::MeanValue, "Mean value"),
    (Figure::Shortfall, "Shortfall"),
    (Figure::NashConv, "NashConv"),
    (Figure::NashConvLowerBound, "NashConv, at least"),
    (Figure::Value, "Value"),
    (Figure::ValueEstimate, "Estimated value"),
    (Figure::PaperGap, "Paper's gap"),
];

pub struct Comparison<'a> {
    runs: &'a [RunData],
    groups: Vec<Group<'a>>,
    /// The settings that all runs have.
    shared: Vec<(String, String)>,
}

struct Group<'a> {
    /// The settings that tell it from the other groups.
    label: String,
    style: LineStyle,
    runs: Vec<&'a RunData>,
}

impl<'a> Comparison<'a> {
    pub fn new(runs: &'a [RunData]) -> Comparison<'a> {
        let mut kinds: Vec<(Vec<_>, Vec<&RunData>)> = Vec::new();
        for run in runs {
            let mut own = settings::list(&run.config);
            own.retain(|(name, _)| name != "seed");
            match kinds.iter_mut().find(|(settings, _)| *settings == own) {
                Some((_, alike)) => alike.push(run),
                None => kinds.push((own, vec![run])),
            }
        }
        let mut shared = kinds.first().map(|(own, _)| own.clone()).unwrap_or_default();
        shared.retain(|setting| kinds.iter().all(|(own, _)| own.contains(setting)));
        let groups = kinds.into_iter().enumerate().map(|(n, (mut own, runs))| {
            own.retain(|setting| !shared.contains(setting));
            Group { label: label(own), style: LineStyle::nth(n), runs }
        });
        Comparison { runs, groups: groups.collect(), shared }
    }

    pub fn page(&self, x_axis: XAxis) -> String {
        let games = BTreeSet::from_iter(self.runs.iter().map(RunData::game));
        let title = match &Vec::from_iter(games)[..] {
            [game] => format!("{} runs of {game}", self.runs.len()),
            _ => format!("{} runs", self.runs.len()),
        };
        let subtitle = html! {
            "Runs that differ only in their seed are shown as their median, with a band from the \
             least to the greatest."
        };
        let body = html! {
            (self.table())
            (curves::section(&self.charts(x_axis)))
            section { h2 { "Settings in common" } (settings::table(&self.shared)) }
            section {
                h2 { "Run folders" }
                ul.folders { @for group in &self.groups { @for run in &group.runs { li {
                    (group.style.swatch()) code { (run.path.display()) }
                    span.note {
                        "seed " (run.config.seed)
                        @if run.status() != Some(Status::Finished) { ", unfinished" }
                    }
                } } } }
            }
        };
        document(&title, subtitle, body)
    }

    /// One for each figure, with a line for each group.
    pub fn charts(&self, x_axis: XAxis) -> Vec<Chart> {
        let chart = |spec: &ChartSpec, (name, label): &(Figure, &str)| {
            let lines = self.groups.iter().map(|group| group.line(name, x_axis)).collect();
            let mut chart = spec.chart(lines, x_axis)?;
            if spec.figures.iter().any(|(_, other)| other != label) {
                chart.title = format!("{}: {label}", chart.title);
            }
            // A level belongs to a game and a discount, and for regret to a seat.
            let game =
                |run: &RunData| (run.config.game.clone(), run.config.discount, run.config.regret);
            if self.runs.iter().all(|run| game(run) == game(&self.runs[0])) {
                chart.levels.extend(self.runs.iter().find_map(|run| curves::level(run, name)));
            }
            Some(chart)
        };
        let chart_specs = curves::chart_specs(self.runs);
        let figures =
            chart_specs.iter().flat_map(|spec| spec.figures.iter().map(move |f| (spec, f)));
        figures.filter_map(|(spec, figure)| chart(spec, figure)).collect()
    }

    fn table(&self) -> Markup {
        let known = |name: &Figure| self.groups.iter().any(|group| !group.latest(name).is_empty());
        let columns: Vec<_> = COLUMNS.into_iter().filter(|(name, _)| known(name)).collect();
        html! {
            table.results {
                thead { tr {
                    th { "At the last evaluation" } th { "Steps" }
                    @for (_, head) in &columns { th { (head) } }
                } }
                tbody { @for group in &self.groups { tr {
                    th scope="row" {
                        (group.style.swatch()) bdi { (group.label) } p.note { (group.run_count()) }
                    }
                    td data-name="Steps" { (group.steps()) }
                    @for (name, head) in &columns { td data-name=(head) { (group.cell(name)) } }
                } } }
            }
        }
    }
}

fn label(mut settings: Vec<(String, String)>) -> String {
    let agents = ["p1", "p2"].map(|seat| settings.iter().position(|(name, _)| name == seat));
    if let [Some(one), Some(two)] = agents
        && settings[one].1 == settings[two].1
    {
        settings[one].0 = "p1 = p2".to_owned();
        settings.remove(two);
    }
    let settings: Vec<_> =
        settings.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    if settings.is_empty() { "common settings".to_owned() } else { settings.join(", ") }
}

impl Group<'_> {
    fn run_count(&self) -> String {
        let all = self.runs.len();
        let plural = if all == 1 { "" } else { "s" };
        match self.runs.iter().filter(|run| run.status() != Some(Status::Finished)).count() {
            0 => format!("{all} run{plural}"),
            unfinished => format!("{all} run{plural}, {unfinished} unfinished"),
        }
    }

    fn steps(&self) -> String {
        let steps = self.runs.iter().map(|run| run.metrics.last().map_or(0.0, |m| m.steps as f64));
        let [least, most] =
            <[f64; 2]>::from(extremes(steps)).map(|steps| words::count(steps as u64));
        if least == most { most } else { format!("{least} to {most}") }
    }

    fn latest(&self, name: &Figure) -> Vec<Reading> {
        self.runs.iter().filter_map(|run| run.metrics.last()?.reading(name)).collect()
    }

    fn cell(&self, name: &Figure) -> Markup {
        let readings = self.latest(name);
        let values: Vec<_> = readings.iter().map(|reading| reading.value).collect();
        let is_inconclusive =
            |run: &&RunData| run.metrics.last().is_some_and(|last| last.inconclusive);
        let unshown = self
            .runs
            .iter()
            .copied()
            .filter(|run| *name == Figure::NashConvLowerBound && is_inconclusive(run))
            .count();
        let Some(value) = median(&values) else {
            return html! { @if unshown > 0 { "inconclusive" } @else { "–" } };
        };
        let estimated = readings.iter().any(|reading| reading.estimated);
        let (least, most) = extremes(values);
        html! {
            (answer::marked(Reading { value, estimated, interval: None }))
            @if least < most { p.note { (figure(least)) " to " (figure(most)) } }
            @if unshown > 0 { p.note { (unshown) " more inconclusive" } }
        }
    }

    /// The median and the range at each step where some run was evaluated, over the runs that got
    /// that far.
    fn line(&self, name: &Figure, x_axis: XAxis) -> Line {
        let sample = |m: &Metrics| Some((m.steps, [m.seconds, m.reading(name)?.value]));
        let tracks = self.runs.iter().map(|run| run.metrics.iter().filter_map(sample).collect());
        let tracks: Vec<Vec<_>> = tracks.filter(|track: &Vec<_>| !track.is_empty()).collect();
        let point = |steps: u64| {
            let known = tracks.iter().filter_map(|track| interpolate(track, steps));
            let (seconds, values): (Vec<_>, Vec<_>) = known.map(<(f64, f64)>::from).unzip();
            let x = x_axis.pick(steps as f64, median(&seconds)?);
            Some(Point { x, y: median(&values)?, band: extremes(values).into() })
        };
        let grid = BTreeSet::from_iter(tracks.iter().flatten().map(|&(steps, _)| steps));
        let mut label = self.label.clone();
        if tracks.len() > 1 {
            label += &format!(" (median of {})", tracks.len());
        }
        if self.runs.iter().any(|run| curves::is_estimated(run, name)) {
            label += " (estimate)";
        }
        Line { label, style: self.style, points: grid.into_iter().filter_map(point).collect() }
    }
}

/// Between two evaluations of a run, but never beyond them.
fn interpolate(track: &[(u64, [f64; 2])], steps: u64) -> Option<[f64; 2]> {
    let next = track.partition_point(|&(at, _)| at < steps);
    let &(to, after) = track.get(next)?;
    if to == steps {
        return Some(after);
    }
    let (from, before) = track[next.checked_sub(1)?];
    let share = (steps as f64 - from as f64) / (to as f64 - from as f64);
    Some([0, 1].map(|n| (1.0 - share) * before[n] + share * after[n]))
}

fn median(numbers: &[f64]) -> Option<f64> {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = *sorted.get(sorted.len() / 2)?;
    Some(sorted[(sorted.len() - 1) / 2].midpoint(upper))
}
