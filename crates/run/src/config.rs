//! `config.toml`: every setting of a run.

pub(crate) mod v1;

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};
use sparring_agents::AgentSpec;
use sparring_core::spec::{parse_count, parse_count_or_zero};
use sparring_core::{Seat, Version};
use sparring_formats::GameSpec;

use crate::FolderError;

/// The fields are those of the command line. A file may leave out any that has a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub version: Version<2>,
    pub game: GameSpec,
    /// `None` stands for the game's own. It is filled in when the run begins.
    pub discount: Option<f64>,
    pub p1: AgentSpec,
    pub p2: AgentSpec,
    /// The seat whose regret is measured.
    pub regret: Option<Seat>,
    /// Read it through [`Config::steps`].
    #[serde(deserialize_with = "some_count")]
    pub steps: Option<u64>,
    pub seed: u64,
    /// `None` leaves the number to the run, which fills it in unless the lanes grow.
    pub lanes: Option<usize>,
    /// How many processes share the lanes of a game that is `remote` or `exec:COMMAND`.
    pub workers: usize,
    pub blind: bool,
    pub in_process: bool,
    /// The most states that are listed in a game that can't be enumerated.
    #[serde(deserialize_with = "count")]
    pub max_states: u64,
    /// The steps spent on a lower bound on NashConv, in a game that can't be enumerated. `None`
    /// stands for half of the run's steps.
    #[serde(deserialize_with = "some_count_or_zero")]
    pub estimate_steps: Option<u64>,
    /// `None` stands for a free port on loopback.
    pub listen: Option<SocketAddr>,
    pub plaintext: bool,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    #[serde(with = "humantime_serde")]
    pub deadline: Duration,
    #[serde(with = "humantime_serde")]
    pub checkpoint_every: Duration,
    /// How long to wait for a remote peer that failed to be replaced.
    #[serde(with = "humantime_serde")]
    pub patience: Duration,
}

impl Default for Config {
    fn default() -> Config {
        let learner = || "fsp".parse().expect("it is a built-in agent");
        Config {
            version: Version,
            game: GameSpec::Builtin(String::new()),
            discount: None,
            p1: learner(),
            p2: learner(),
            regret: None,
            steps: None,
            seed: 0,
            lanes: None,
            workers: 1,
            blind: false,
            in_process: false,
            max_states: 1_000_000,
            estimate_steps: None,
            listen: None,
            plaintext: false,
            tls_cert: None,
            tls_key: None,
            deadline: Duration::from_secs(60),
            checkpoint_every: Duration::from_secs(60),
            patience: Duration::ZERO,
        }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Config, FolderError> {
        let text =
            fs::read_to_string(path).map_err(|error| FolderError::unreadable(path, error))?;
        let upgraded = v1::upgraded(&text);
        let parsed = toml::from_str(upgraded.as_ref().unwrap_or(&text));
        let mut config: Config = parsed.map_err(|error: toml::de::Error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let line = 1 + before.matches('\n').count();
            FolderError::unreadable(path, format!("line {line}: {}", error.message()))
        })?;
        if upgraded.is_some() {
            v1::convert(&mut config.game);
        }
        Ok(config)
    }

    /// The total of steps. Until the agents are known, the default is that for tables.
    pub fn steps(&self) -> u64 {
        self.steps_for(false)
    }

    /// The default is smaller where steps are slow: for workers, and where an agent learns a `network`.
    pub(crate) fn steps_for(&self, network: bool) -> u64 {
        self.steps.unwrap_or(match (self.game.is_live(), network) {
            (true, _) => 2_000_000,
            (false, true) => 30_000_000,
            (false, false) => 100_000_000,
        })
    }

    /// Whether one built-in learner plays itself.
    pub fn is_self_play(&self) -> bool {
        self.p1 == self.p2 && matches!(&self.p1, AgentSpec::Builtin(agent) if agent.is_learner())
    }

    pub fn agents(&self) -> [&AgentSpec; 2] {
        [&self.p1, &self.p2]
    }
}

/// A count, in any way that the command line takes it.
fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    parse_count(&text(deserializer)?).map_err(de::Error::custom)
}

fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    Ok(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

fn some_count_or_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    parse_count_or_zero(&text(deserializer)?).map(Some).map_err(de::Error::custom)
}

fn some_count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    count(deserializer).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_survives_the_file() {
        let config = Config {
            game: "a \"quoted\" name\n".into(),
            discount: Some(0.1 + 0.2),
            seed: u64::MAX,
            lanes: Some(3),
            listen: "[::1]:80".parse().ok(),
            deadline: Duration::from_millis(1500),
            ..Config::default()
        };
        assert_eq!(toml::from_str(&toml::to_string(&config).unwrap()), Ok(config));
    }

    #[test]
    fn a_file_may_be_short_and_typed_by_hand() {
        for steps in ["20000", "2e4", "'20k'"] {
            let text = format!("\u{feff}game = 'rps'\r\nsteps = {steps}\r\n");
            let expected = Config { game: "rps".into(), steps: Some(20_000), ..Config::default() };
            assert_eq!(toml::from_str(&text), Ok(expected));
        }
    }

    #[test]
    fn a_misspelt_setting_or_a_later_version_is_refused() {
        let error = |text| toml::from_str::<Config>(text).unwrap_err().to_string();
        assert!(error("sede = 1").contains("unknown field `sede`"));
        assert!(error("version = 3").contains("it has version 3"));
    }
}
