//! `match.toml`: every setting of a league.

use std::fs;
use std::io;
use std::path::Path;
use std::str::FromStr;

use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};
use sparring_agents::AgentSpec;
use sparring_core::Version;
use sparring_core::spec::SpecError;
use sparring_eval::league::Sprt;

use crate::folder::LEAGUE;
use crate::{Config, Error, FolderError, write_atomically};

const MOST_AGENTS: usize = 100;
const MOST_GAMES: usize = 100_000_000;
const LONGEST_OPENING: u32 = 1000;

/// The settings of a run that a league has too.
const SESSION_KEYS: [&str; 12] = [
    "version",
    "game",
    "discount",
    "seed",
    "lanes",
    "workers",
    "blind",
    "listen",
    "plaintext",
    "tls_cert",
    "tls_key",
    "deadline",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LeagueConfig {
    pub version: Version<1>,
    /// The games of each pair, over both seats. `None` picks a default that suits the agents and
    /// the test.
    pub games: Option<usize>,
    pub openings: u32,
    pub sprt: Option<Sprt>,
    pub shard: Option<Shard>,
    pub agents: Vec<NamedAgent>,
    /// The game and its peers.
    #[serde(serialize_with = "session_settings")]
    pub session: Config,
}

fn session_settings<S: Serializer>(config: &Config, serializer: S) -> Result<S::Ok, S::Error> {
    let all = serde_json::to_value(config).map_err(S::Error::custom)?;
    let given = SESSION_KEYS.into_iter().filter(|key| !all[key].is_null());
    serializer.collect_map(given.map(|key| (key, &all[key])))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedAgent {
    /// `None` stands for the text of its spec.
    pub name: Option<String>,
    pub agent: AgentSpec,
}

/// One part of a league. The `parts` take turns at its blocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub part: usize,
    pub parts: usize,
}

impl LeagueConfig {
    /// Reads the settings of the league in a folder.
    pub fn read(folder: &Path) -> Result<LeagueConfig, FolderError> {
        let path = &folder.join(LEAGUE);
        let text =
            fs::read_to_string(path).map_err(|error| FolderError::unreadable(path, error))?;
        toml::from_str(&text).map_err(|error| FolderError::unreadable(path, error.message()))
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), FolderError> {
        write_atomically(&folder.join(LEAGUE), |out| {
            out.write_all(toml::to_string(self).map_err(io::Error::other)?.as_bytes())
        })
    }

    /// Refuses settings that are wrong for any game. It gives every agent a name and an absolute
    /// path, so that the league can be resumed from any directory.
    pub(super) fn validated(mut self) -> Result<LeagueConfig, Error> {
        let refuse = |why: String| Err(Error::Refused(why));
        match self.agents.len() {
            count if !(2..=MOST_AGENTS).contains(&count) => {
                return refuse(format!("a match takes 2 to {MOST_AGENTS} agents, not {count}"));
            }
            count if count > 2 && self.sprt.is_some() => {
                return refuse(format!(
                    "--sprt tests one agent against another, and {count} are given"
                ));
            }
            _ if self.sprt.is_some() && self.shard.is_some() => {
                return refuse(
                    "--sprt takes the games in order, so it can't be split by --shard".to_owned(),
                );
            }
            _ if self.games > Some(MOST_GAMES) => {
                return refuse(format!("--games is at most {MOST_GAMES}"));
            }
            _ if self.openings > LONGEST_OPENING => {
                return refuse(format!("--openings is at most {LONGEST_OPENING}"));
            }
            _ => {}
        }
        let mut taken = Vec::from_iter(self.agents.iter().filter_map(|agent| agent.name.clone()));
        if let Some((_, name)) =
            taken.iter().enumerate().find(|&(n, name)| taken[..n].contains(name))
        {
            return refuse(format!("two agents are named {name:?}"));
        }
        for NamedAgent { name, agent } in &mut self.agents {
            if name.is_none() {
                let mut names =
                    [agent.to_string()].into_iter().chain((2..).map(|n| format!("{agent} ({n})")));
                *name = names.find(|name| !taken.contains(name));
                taken.extend(name.clone());
            }
            if let Some(path) = agent.path() {
                *agent = agent.with_path(&std::path::absolute(path)?);
            }
        }
        Ok(self)
    }
}

impl NamedAgent {
    pub(super) fn name(&self) -> String {
        self.name.clone().unwrap_or(self.agent.to_string())
    }
}

impl FromStr for NamedAgent {
    type Err = SpecError;

    /// `[NAME=]AGENT`, where the name has no colon.
    fn from_str(text: &str) -> Result<NamedAgent, SpecError> {
        let head = text.split(':').next().unwrap_or_default();
        match head.rsplit_once('=') {
            None => Ok(NamedAgent { name: None, agent: text.parse()? }),
            Some(("", _)) => Err(SpecError("the name before `=` is empty".to_owned())),
            Some((name, _)) => Ok(NamedAgent {
                name: Some(name.to_owned()),
                agent: text[name.len() + 1..].parse()?,
            }),
        }
    }
}

impl Shard {
    pub(super) fn has(self, block: usize) -> bool {
        block % self.parts == self.part % self.parts
    }
}

impl FromStr for Shard {
    type Err = SpecError;

    /// `I/N`. Part `N` is part 0, so that the parts may be counted from 0 or from 1.
    fn from_str(text: &str) -> Result<Shard, SpecError> {
        match text.split_once('/').map(|(part, parts)| (part.trim().parse(), parts.trim().parse()))
        {
            Some((Ok(part), Ok(parts))) if parts > 0 && part <= parts => Ok(Shard { part, parts }),
            _ => Err(SpecError("expected I/N, such as 1/4, with I at most N".to_owned())),
        }
    }
}
