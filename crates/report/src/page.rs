//! Pages about runs. Each is one file that needs no network, and has no script.
//!
//! They are made from the run folders alone. `html!` escapes all that is put in it, so users' text
//! stays text.

mod answer;
mod comparison;
mod curves;
pub(crate) mod play;
mod settings;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sparring_core::Seat;
use sparring_eval::Metrics;
use sparring_eval::samples::Samples;
use sparring_run::{Config, FolderError, RunFolder, Snapshot, Status, Summary};

use crate::{outcome, words};
use comparison::Comparison;
pub use curves::XAxis;

const GENERATOR: &str = r#"<meta name="generator" content="sparring">"#;

/// What some run folders hold, finished or not.
#[derive(Debug)]
pub struct Report(Vec<RunData>);

#[derive(Debug)]
struct RunData {
    path: PathBuf,
    config: Config,
    metrics: Vec<Metrics>,
    summary: Option<Summary>,
    snapshot: Snapshot,
}

impl Report {
    pub fn read<'a>(
        folders: impl IntoIterator<Item = &'a RunFolder>,
    ) -> Result<Report, FolderError> {
        folders.into_iter().map(RunData::read).collect::<Result<_, _>>().map(Report)
    }

    /// All about one run, or a comparison of several.
    pub fn page(&self, x_axis: XAxis) -> String {
        match &self.0[..] {
            [run] => run.page(x_axis),
            runs => Comparison::new(runs).page(x_axis),
        }
    }

    /// The page's first chart as an SVG file, if it has one.
    pub fn picture(&self, x_axis: XAxis) -> Option<String> {
        let charts = match &self.0[..] {
            [run] => curves::of_run(run, x_axis),
            runs => Comparison::new(runs).charts(x_axis),
        };
        let mut chart = charts.into_iter().next()?;
        let game = self.0[0].game();
        if self.0.iter().all(|run| run.game() == game) {
            chart.title = format!("{} on {}", chart.title, words::name(&game));
        }
        Some(chart.picture())
    }

    /// Whether a file's contents are a page that was made here.
    pub fn is_page(contents: &str) -> bool {
        contents.contains(GENERATOR)
    }
}

impl RunData {
    fn read(folder: &RunFolder) -> Result<RunData, FolderError> {
        Ok(RunData {
            path: folder.path().to_owned(),
            config: folder.config()?,
            metrics: folder.metrics()?,
            summary: folder.summary()?,
            snapshot: folder.snapshot()?,
        })
    }

    fn samples(&self) -> Option<&Samples> {
        self.snapshot.samples.as_ref()
    }

    fn game(&self) -> String {
        match (self.samples(), self.config.game.path().and_then(Path::file_name)) {
            (Some(samples), _) => samples.game.clone(),
            (None, Some(file)) => file.display().to_string(),
            (None, None) => self.config.game.to_string(),
        }
    }

    fn agent(&self, seat: Seat) -> String {
        let own = self.samples().map(|samples| samples.agents[seat].clone());
        own.filter(|name| !name.is_empty()).unwrap_or(self.config.agents()[seat].to_string())
    }

    /// "Seat 1", with what a live game calls it.
    fn seat_names(&self) -> [String; 2] {
        Seat::BOTH.map(|seat| match &self.snapshot.seats {
            Some(names) => format!("Seat {} ({})", seat.number(), names[seat]),
            None => format!("Seat {}", seat.number()),
        })
    }

    /// How the run ended. It is `None` if the run failed, is still going, or has been extended
    /// since.
    fn status(&self) -> Option<Status> {
        let summary = self.summary.as_ref().filter(|_| self.snapshot.failure.is_none())?;
        let extended =
            summary.status == Status::Finished && summary.metrics.steps < self.config.steps();
        // An interrupt may have left the last evaluations to be made.
        let deferred = summary.status == Status::Interrupted
            && self.metrics.last().is_none_or(|last| last.steps <= summary.metrics.steps);
        let is_last = deferred || self.metrics.last() == Some(&summary.metrics);
        (is_last && !extended).then_some(summary.status)
    }

    fn winner(&self) -> Option<outcome::Winner> {
        let summary = self.summary.as_ref().filter(|_| self.status().is_some())?;
        outcome::winner(summary, &self.config)
    }

    fn page(&self, x_axis: XAxis) -> String {
        let body = html! {
            (answer::section(self))
            (curves::section(&curves::of_run(self, x_axis)))
            @if let Some(samples) = self.samples() { (play::sections(samples, &self.seat_names())) }
            (settings::section(&self.config))
        };
        let [one, two] = Seat::BOTH.map(|seat| self.agent(seat));
        let seats = self.seat_names().map(|name| name.replacen("Seat", "seat", 1));
        let subtitle = html! {
            bdi { (one) } " in " bdi { (seats[0]) } " against " bdi { (two) } " in "
            bdi { (seats[1]) } " · seed " (self.config.seed)
            @if let Some(note) = &self.snapshot.note { br; bdi { (note) } }
        };
        document(&self.game(), subtitle, body)
    }
}

/// The first of the `rows` is the heading, and each row's first cell names it.
pub(crate) fn table(rows: &[Vec<String>]) -> Markup {
    html! {
        table.results {
            thead { tr { @for head in &rows[0] { th { (head) } } } }
            tbody { @for row in &rows[1..] { tr {
                th scope="row" { bdi { (row[0]) } }
                @for (head, cell) in rows[0].iter().zip(row).skip(1) { td data-name=(head) { bdi { (cell) } } }
            } } }
        }
    }
}

pub(crate) fn document(title: &str, subtitle: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                (PreEscaped(GENERATOR))
                title { (title) " · sparring" }
                style { (PreEscaped(include_str!("page/style.css"))) }
            }
            body {
                header { h1 { bdi { (title) } } p.note { (subtitle) } }
                main { (body) }
                footer.note { "Made by sparring " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string()
}
