//! The files of a run folder, and reading them.

mod atomic;
mod error;
mod locked;
mod naming;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use sparring_agents::{policy_files, policy_stem};
use sparring_core::Seat;
use sparring_core::progress::Phase;
use sparring_eval::Metrics;

use crate::checkpoint::Checkpoint;
use crate::{Config, Snapshot, Summary};
pub use atomic::{write_atomically, write_derived};
pub use error::FolderError;
pub(crate) use locked::LockedFolder;
pub(crate) use naming::{create_folder, folder_name};

const CONFIG: &str = "config.toml";
const METRICS: &str = "metrics.jsonl";
const SUMMARY: &str = "summary.json";
const SNAPSHOT: &str = "snapshot.json";
const PAGE: &str = "report.html";
const CHECKPOINT: &str = "checkpoint/state";
const HISTORY: &str = "history";
const INPUTS: &str = "inputs";
const LOCK: &str = "checkpoint/lock";
/// The settings of a league, whose folder is not a run folder.
pub(crate) const LEAGUE: &str = "match.toml";
/// Where folders go that were given no name.
pub(crate) const RUNS: &str = "runs";

/// A run folder, for reading. Its run may still be going.
#[derive(Clone, Debug)]
pub struct RunFolder(PathBuf);

impl RunFolder {
    pub fn open(path: &Path) -> Result<RunFolder, FolderError> {
        match path.join(CONFIG).exists() {
            true => Ok(RunFolder(path.to_owned())),
            false => Err(FolderError::NoRun(path.to_owned())),
        }
    }

    /// The run in a folder, or else those in its subfolders, in the order of their names.
    pub fn find(path: &Path) -> Result<Vec<RunFolder>, FolderError> {
        if let Ok(run) = RunFolder::open(path) {
            return Ok(vec![run]);
        }
        let entries = fs::read_dir(path).map_err(|error| FolderError::unreadable(path, error))?;
        let mut runs: Vec<_> = entries.flatten().flat_map(|e| RunFolder::open(&e.path())).collect();
        runs.sort_by(|a, b| a.0.cmp(&b.0));
        if runs.is_empty() { Err(FolderError::NoRun(path.to_owned())) } else { Ok(runs) }
    }

    /// Refuses a folder with anything in it that a new run would overwrite.
    pub fn check_vacant(path: &Path) -> Result<(), FolderError> {
        let policies = Seat::BOTH.map(|seat| policy_files(&policy_stem(path, seat)));
        let others = [CONFIG, METRICS, SUMMARY, SNAPSHOT, PAGE, CHECKPOINT, LEAGUE]
            .map(|name| path.join(name));
        match others.iter().chain(policies.as_flattened()).any(|file| file.exists()) {
            true => Err(FolderError::Occupied(path.to_owned())),
            false => Ok(()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where the run keeps its copy of a file that it reads: its `game`, or a policy for `p1` or `p2`.
    pub(crate) fn input_path(&self, role: &str, original: &Path) -> PathBuf {
        self.0.join(INPUTS).join(role).join(original.file_name().unwrap_or_default())
    }

    /// Where the results after so many steps are kept, in a run without exact figures.
    pub(crate) fn history_path(&self, steps: u64) -> PathBuf {
        self.0.join(HISTORY).join(steps.to_string())
    }

    /// The folder of the latest results that were kept before so many steps.
    pub(crate) fn earlier_results(&self, steps: u64) -> Option<PathBuf> {
        let entries = fs::read_dir(self.0.join(HISTORY)).ok()?.flatten();
        let kept = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u64>().ok());
        Some(self.history_path(kept.filter(|&earlier| earlier < steps).max()?))
    }

    pub fn config(&self) -> Result<Config, FolderError> {
        Config::read(&self.0.join(CONFIG))
    }

    /// The evaluations so far, less a last line that is still being written or was torn.
    pub fn metrics(&self) -> Result<Vec<Metrics>, FolderError> {
        let lines = self.read(METRICS, |bytes| {
            let parse = |(line, number)| {
                serde_json::from_slice(line).map_err(|error| format!("line {number}: {error}"))
            };
            whole_lines(bytes).zip(1..).map(parse).collect()
        });
        lines.map(Option::unwrap_or_default)
    }

    /// The summary that was written when play last ended in order.
    pub fn summary(&self) -> Result<Option<Summary>, FolderError> {
        self.read(SUMMARY, |bytes| serde_json::from_slice(bytes).map_err(|e| e.to_string()))
    }

    pub fn snapshot(&self) -> Result<Snapshot, FolderError> {
        let parse = |bytes: &[u8]| serde_json::from_slice(bytes).map_err(|e| e.to_string());
        self.read(SNAPSHOT, parse).map(Option::unwrap_or_default)
    }

    pub fn has_checkpoint(&self) -> bool {
        self.0.join(CHECKPOINT).exists()
    }

    pub(crate) fn checkpoint(&self) -> Result<Option<Checkpoint>, FolderError> {
        self.read(CHECKPOINT, Checkpoint::decode)
    }

    fn read<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&[u8]) -> Result<T, String>,
    ) -> Result<Option<T>, FolderError> {
        let path = self.0.join(name);
        let _phase = Phase::begin(format!("Reading {}", path.display()));
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(FolderError::unreadable(&path, error)),
            Ok(bytes) => parse(&bytes).map(Some).map_err(|e| FolderError::unreadable(&path, e)),
        }
    }
}

pub fn page_path(folder: &Path) -> PathBuf {
    folder.join(PAGE)
}

pub fn policy_path(folder: &Path, seat: Seat) -> PathBuf {
    policy_stem(folder, seat).with_extension("json")
}

pub(crate) fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// The lines of a file that grows, less a last one that is still being written or was torn.
pub(crate) fn whole_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

pub fn write_summary(folder: &Path, summary: &impl Serialize) -> Result<(), FolderError> {
    write_atomically(&folder.join(SUMMARY), |out| out.write_all(&json_line(summary)?))
}
