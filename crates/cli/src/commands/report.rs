use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use sparring_report::{Report, XAxis};
use sparring_run::{FolderError, LeagueLog, RunFolder, page_path, write_atomically};

use super::league;
use crate::exit::Failure;
use crate::words;

const COMPARISON: &str = "comparison.html";

/// Rewrite a run's report, compare several runs, or join the parts of a match
#[derive(Args)]
#[command(after_help = "\
The runs need not be finished. Those that differ only in their seed become a median with a band.

Examples:
  sparring report runs/markov-soccer-1
  sparring report runs/markov-soccer-* --out soccer.html
  sparring report runs --by seconds --out nash-conv.svg
  sparring report part-1 part-2 --out whole")]
pub struct ReportCommand {
    /// The folder of a run or a match, or a folder of those
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// A .html page, or a .svg of its first chart [default: DIR/report.html, or comparison.html]. For
    /// the parts of a match, a .html page or a folder [default: a new one under runs/]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// What the curves are drawn against
    #[arg(long, value_enum, value_name = "AXIS", default_value_t = By::Steps)]
    by: By,
    /// Print a match's result as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    Steps,
    Seconds,
}

impl ReportCommand {
    pub fn run(self) -> Result<(), Failure> {
        let parts = Vec::from_iter(self.folders.iter().flat_map(|path| LeagueLog::find(path)));
        if !parts.is_empty() && self.folders.iter().all(|path| RunFolder::find(path).is_err()) {
            if let Some(empty) = self.folders.iter().find(|path| LeagueLog::find(path).is_empty()) {
                return Err(Failure::bad_input(format!(
                    "{} holds no part of a match",
                    empty.display()
                )));
            }
            return league::report(&parts, self.out.as_deref(), self.json);
        }
        if self.json {
            return Err(Failure::bad_input("--json is for a match; a run has its summary.json"));
        }
        // A folder of runs may hold matches too, which are left out.
        let runs = self.runs().map_err(Failure::bad_input)?;
        let report = Report::read(&runs).map_err(Failure::bad_input)?;
        let out = self.destination(&runs)?;
        let x_axis = match self.by {
            By::Steps => XAxis::Steps,
            By::Seconds => XAxis::Seconds,
        };
        let extension = out.extension().unwrap_or_default().to_ascii_lowercase();
        let contents = match extension.to_str() {
            Some("html" | "htm") => report.page(x_axis),
            Some("svg") => {
                report.picture(x_axis).ok_or(Failure::bad_input("there is no curve to draw"))?
            }
            _ => return Err(Failure::bad_input("--out names a file that ends in .html or .svg")),
        };
        write_atomically(&out, |file| file.write_all(contents.as_bytes()))
            .map_err(Failure::other)?;
        Ok(writeln!(io::stdout(), "Wrote {}", words::path(&out))?)
    }

    /// The runs in the folders, without duplicates.
    fn runs(&self) -> Result<Vec<RunFolder>, FolderError> {
        let found = self.folders.iter().map(|path| RunFolder::find(path));
        let mut runs = found.collect::<Result<Vec<_>, _>>()?.concat();
        let mut seen = HashSet::new();
        runs.retain(|run| seen.insert(identity(run.path())));
        Ok(runs)
    }

    /// The file to write. It must not be another run's page, or a user's file that `--out` did not
    /// name.
    fn destination(&self, runs: &[RunFolder]) -> Result<PathBuf, Failure> {
        let own = if let [run] = runs { Some(page_path(run.path())) } else { None };
        let out = self.out.clone().or(own.clone()).unwrap_or(COMPARISON.into());
        let folder = out.parent().unwrap_or(&out);
        let is_own = own.is_some_and(|own| identity(&own) == identity(&out));
        let is_foreign = |page: Vec<u8>| !Report::is_page(&String::from_utf8_lossy(&page));
        let why = if !is_own && out == page_path(folder) && RunFolder::open(folder).is_ok() {
            "is the page of the run in that folder"
        } else if !is_own && self.out.is_none() && fs::read(&out).is_ok_and(is_foreign) {
            "exists, and is not a report"
        } else {
            return Ok(out);
        };
        Err(Failure::bad_input(format!("{} {why}; name another file with --out", out.display())))
    }
}

fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or(path.to_owned())
}
