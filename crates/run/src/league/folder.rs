//! A league's folder: its settings, and the log of its games.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use sparring_core::progress::Phase;
use sparring_eval::league::{Block, Header, Standings};

use super::LeagueConfig;
use crate::folder::{LEAGUE, RUNS, create_folder, folder_name, json_line, whole_lines};
use crate::{Error, FolderError, RunFolder};

const LOG: &str = "games.jsonl";

/// What a league's folder holds, or several that hold parts of one league.
pub struct LeagueLog {
    pub config: LeagueConfig,
    pub header: Header,
    pub blocks: Vec<Block>,
}

/// A folder that this process alone may write to.
pub(super) struct LeagueFolder {
    pub path: PathBuf,
    log: File,
}

impl LeagueLog {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(LEAGUE).exists()
    }

    /// The league in a folder, or else those in its subfolders.
    pub fn find(path: &Path) -> Vec<PathBuf> {
        let subfolders =
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut found = Vec::from_iter(subfolders.filter(|folder| LeagueLog::is_in(folder)));
        found.sort();
        if LeagueLog::is_in(path) { vec![path.to_owned()] } else { found }
    }

    pub fn read(folder: &Path) -> Result<LeagueLog, FolderError> {
        let (config, path) = (LeagueConfig::read(folder)?, folder.join(LOG));
        let _phase = Phase::begin(format!("Reading {}", path.display()));
        let bytes = fs::read(&path).map_err(|error| FolderError::unreadable(&path, error))?;
        let mut lines = whole_lines(&bytes).zip(1..);
        let header: Header = parse(&path, lines.next().unwrap_or((b"", 1)))?;
        if header.schedule.lanes == 0 || header.agents.len() < 2 {
            return Err(FolderError::unreadable(
                &path,
                "line 1: a match has lanes, and two or more agents",
            ));
        }
        Ok(LeagueLog {
            config,
            header,
            blocks: lines.map(|line| parse(&path, line)).collect::<Result<_, _>>()?,
        })
    }

    /// Reads the parts of one league. There must be at least one.
    pub fn join(folders: &[PathBuf]) -> Result<LeagueLog, Error> {
        let mut whole = LeagueLog::read(&folders[0])?;
        whole.config.shard = None;
        for folder in &folders[1..] {
            let part = LeagueLog::read(folder)?;
            if let Some(difference) = difference(&whole.header, &part.header) {
                let [first, other] = [&folders[0], folder].map(|folder| folder.display());
                return Err(Error::Refused(format!(
                    "{first} and {other} are not parts of one match: {difference}"
                )));
            }
            whole.blocks.extend(part.blocks);
        }
        Ok(whole)
    }

    pub fn standings(&self) -> Standings {
        Standings::new(&self.header, &self.blocks)
    }

    /// Adds it to the folder `out`, or to a new one under `runs`, and returns that folder's path.
    pub fn keep(mut self, out: Option<&Path>) -> Result<(PathBuf, LeagueLog), Error> {
        let blocks = std::mem::take(&mut self.blocks);
        let mut folder = LeagueFolder::open(out, &mut self)?;
        let key = |block: &Block| (block.pair, block.number, block.failure.is_some());
        let mut known = HashSet::<_>::from_iter(self.blocks.iter().map(key));
        for block in blocks.into_iter().filter(|block| known.insert(key(block))) {
            folder.append(self.blocks.push_mut(block))?;
        }
        Ok((folder.path, self))
    }
}

impl LeagueFolder {
    /// Begins the `league` in `out`, or else in a new folder under `runs`. If `out` holds the same
    /// league, its blocks are read into this one.
    pub fn open(out: Option<&Path>, league: &mut LeagueLog) -> Result<LeagueFolder, Error> {
        let name = format!("{}-match", folder_name(&league.config.session.game));
        let path =
            out.map_or_else(|| create_folder(Path::new(RUNS), &name), |out| Ok(out.to_owned()))?;
        let (is_new, log_path) = (!LeagueLog::is_in(&path), path.join(LOG));
        if is_new {
            LeagueFolder::check_vacant(&path)?;
        }
        let unwritable = FolderError::unwritable(&log_path);
        fs::create_dir_all(&path).map_err(&unwritable)?;
        let mut log =
            File::options().create(true).append(true).open(&log_path).map_err(&unwritable)?;
        log.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => FolderError::Live(path.clone()),
            TryLockError::Error(error) => unwritable(error),
        })?;
        // An incomplete last line is cut off below, so that the next block begins a line of its
        // own.
        let whole =
            fs::read(&log_path).map(|bytes| whole_lines(&bytes).map(<[u8]>::len).sum::<usize>());
        let whole = whole.map_err(&unwritable)?;
        if whole > 0 {
            let earlier = LeagueLog::read(&path)?;
            if let Some(difference) = difference(&earlier.header, &league.header) {
                let path = path.display();
                return Err(Error::Refused(format!(
                    "{path} holds another match: {difference}; choose another --out"
                )));
            }
            league.blocks = earlier.blocks;
        }
        league.config.write(&path)?;
        log.set_len(whole as u64).map_err(&unwritable)?;
        if whole == 0 {
            json_line(&league.header).and_then(|line| log.write_all(&line)).map_err(&unwritable)?;
        }
        drop(unwritable);
        Ok(LeagueFolder { path, log })
    }

    /// Refuses a folder with anything in it that a new league would overwrite.
    fn check_vacant(path: &Path) -> Result<(), FolderError> {
        let is_taken = |name: &&str| path.join(name).metadata().is_ok_and(|file| file.len() > 0);
        match [LOG].iter().chain(&LEAGUE_TABLES).any(is_taken) {
            true => Err(FolderError::Occupied(path.to_owned())),
            false => RunFolder::check_vacant(path),
        }
    }

    pub fn append(&mut self, block: &Block) -> Result<(), FolderError> {
        let written = json_line(block).and_then(|line| self.log.write_all(&line));
        written.map_err(FolderError::unwritable(&self.path.join(LOG)))
    }
}

/// The CSV files of a league's pairs and of its agents.
pub const LEAGUE_TABLES: [&str; 2] = ["pairs.csv", "agents.csv"];

fn parse<T: DeserializeOwned>(
    path: &Path,
    (line, number): (&[u8], usize),
) -> Result<T, FolderError> {
    serde_json::from_slice(line)
        .map_err(|error| FolderError::unreadable(path, format!("line {number}: {error}")))
}

/// The first setting in which two leagues differ, as a clause.
fn difference(one: &Header, other: &Header) -> Option<String> {
    let [Ok(Value::Object(one)), Ok(other)] = [one, other].map(serde_json::to_value) else {
        return None;
    };
    let (key, value) = one.iter().find(|&(key, value)| other[key] != *value)?;
    Some(match key.as_str() {
        "rules" | "range" => "the game's rules differ".to_owned(),
        "agents" => "the agents, their order or their names differ, or a policy or a script is changed or missing".to_owned(),
        _ => format!("`{key}` is {value} in one and {} in the other", other[key]),
    })
}
