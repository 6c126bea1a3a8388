//! The contents of a run's checkpoint.

use serde::{Deserialize, Serialize};
use sparring_arena::Checkpoint;
use sparring_game::{Info, Rng, Seat, Table};
use sparring_learn::Profile;
use sparring_report::{Config, RunFolder};

use crate::Error;

/// Names and values.
type Settings = Vec<(String, String)>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    pub identity: Identity,
    pub seconds: f64,
    /// The state of each gauge.
    pub gauges: Vec<Vec<u8>>,
    pub checkpoint: Checkpoint,
}

/// What must not change between a checkpoint and the rest of its run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    settings: Settings,
    game: u64,
    policies: [u64; 2],
    pub lanes: usize,
    pub profiles: [Profile; 2],
}

impl Saved {
    pub fn read(folder: &RunFolder) -> Result<Option<Saved>, Error> {
        let decode = |bytes: &[u8]| postcard::from_bytes(bytes).map_err(|error| error.to_string());
        Ok(folder.checkpoint(decode)?)
    }

    pub fn steps(&self) -> u64 {
        self.checkpoint.ticks * self.identity.lanes as u64
    }
}

impl Identity {
    pub fn new(config: &Config, game: u64, profiles: [Profile; 2]) -> Identity {
        let (policies, lanes) = (config.agents().map(policy_hash), config.lanes.unwrap_or(0));
        Identity { settings: settings(config), game, policies, lanes, profiles }
    }

    /// Refuses to go on under other settings, or in another game if that is known yet.
    pub fn check(&self, config: &Config, game: Option<u64>) -> Result<(), Error> {
        if let Some([name, before, now]) = first_change(self.settings.clone(), settings(config)) {
            let change = format!("`{name}` was {before} at the checkpoint, and is now {now}");
            return Err(Error::Refused(format!("{change}; put it back in config.toml to resume")));
        }
        let same = |&(agent, before): &(&str, u64)| policy_hash(agent) == before;
        let changed = match config.agents().into_iter().zip(self.policies).find(|seat| !same(seat))
        {
            _ if game.is_some_and(|game| game != self.game) => format!("the game {}", config.game),
            Some((agent, _)) => agent.to_owned(),
            None => return Ok(()),
        };
        let change = format!("{changed} has changed since the checkpoint");
        Err(Error::Refused(format!("{change}; put it back to resume")))
    }
}

/// A hash of the file that an agent plays, if it plays one.
fn policy_hash(agent: &str) -> u64 {
    let file = agent.strip_prefix("policy:").and_then(|path| std::fs::read(path).ok());
    let mut hash = Hash(0);
    hash.add(file.into_iter().flatten().map(u64::from));
    hash.0
}

/// The name of a setting that differs, and its two values.
pub(crate) fn first_change(before: Settings, now: Settings) -> Option<[String; 3]> {
    let ((name, before), (_, now)) = before.into_iter().zip(now).find(|(a, b)| a != b)?;
    Some([name, before, now])
}

/// Those that shape the result, apart from the game.
pub(crate) fn settings(config: &Config) -> Settings {
    fn shown(value: Option<impl ToString>) -> String {
        value.map_or("unset".to_owned(), |value| value.to_string())
    }
    let settings = [
        ("p1", config.p1.clone()),
        ("p2", config.p2.clone()),
        ("regret", shown(config.regret.map(Seat::number))),
        ("seed", config.seed.to_string()),
        ("blind", config.blind.to_string()),
        ("lanes", shown(config.lanes)),
        ("discount", shown(config.discount)),
    ];
    settings.map(|(name, value)| (name.to_owned(), value)).into()
}

/// A hash of all that play and its results depend on, which stays the same in every release. A game
/// without a table is known by its name.
pub(crate) fn fingerprint(game: &Info, table: Option<&Table>) -> u64 {
    let mut hash = Hash(0);
    game.actions.iter().flatten().for_each(|action| hash.text(action));
    let Some(table) = table else {
        hash.text(&game.name);
        hash.add([game.features as u64]);
        return hash.0;
    };
    table.start().iter().for_each(|&(state, p)| hash.add([state as u64, p.to_bits()]));
    for state in 0..table.states() {
        hash.text(&table.state_name(state));
        for seat in Seat::BOTH {
            hash.add(table.legal(state, seat).iter().map(|action| action.0.into()));
        }
    }
    for (cell, reward) in table.rewards().iter().enumerate() {
        let (successors, probabilities) = table.successors(cell);
        let next = successors.iter().zip(probabilities).map(|(&s, p)| p.to_bits() ^ u64::from(s));
        hash.add(next.chain([reward.to_bits()]));
    }
    hash.0
}

struct Hash(u64);

impl Hash {
    /// Adds a list, and a mark where it ends.
    fn add(&mut self, words: impl IntoIterator<Item = u64>) {
        self.0 = words.into_iter().chain([u64::MAX]).fold(self.0, |h, w| Rng::new(h ^ w).bits());
    }

    fn text(&mut self, text: &str) {
        self.add(text.bytes().map(u64::from));
    }
}
