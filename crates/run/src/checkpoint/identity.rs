//! What must not change between a checkpoint and the rest of its run.

use serde::{Deserialize, Serialize};
use sparring_agents::AgentSpec;
use sparring_core::{Fingerprint, Info, LaneSchedule, Profile, Seat};
use sparring_game::Table;

use crate::{Config, Error, Plan};

const UNSET: &str = "unset";

#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// The name and the value of each setting that shapes the result, apart from the game.
    settings: Vec<(String, String)>,
    /// The [`fingerprint`] of the game, and a hash of each seat's policy file.
    game: u64,
    policies: [u64; 2],
    /// The largest number of lanes. They grow to it unless the settings fix them.
    lanes: usize,
    pub agents: [AgentIdentity; 2],
}

/// What an agent said of itself when the run began, with its choice of a network settled.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentIdentity {
    pub name: String,
    markov: bool,
    gives_policy: bool,
    saves: bool,
    wants_features: bool,
    wants_names: bool,
    ignores_keys: bool,
    pub has_network: bool,
}

impl From<&Profile> for AgentIdentity {
    fn from(profile: &Profile) -> AgentIdentity {
        AgentIdentity {
            name: profile.name.clone(),
            markov: profile.markov,
            gives_policy: profile.gives_policy,
            saves: profile.saves,
            wants_features: profile.wants_features,
            wants_names: profile.wants_names,
            ignores_keys: profile.ignores_keys,
            has_network: profile.has_network,
        }
    }
}

impl AgentIdentity {
    /// Whether the `new` agent may take this one's seat. It must have the same name only if this
    /// one saved a state, which makes sense to no other agent.
    pub fn admits(&self, new: &Profile) -> bool {
        let name = if self.saves { &new.name } else { &self.name };
        AgentIdentity { name: name.clone(), ..(&new.settled(self.has_network)).into() } == *self
    }
}

impl Identity {
    pub fn new(plan: &Plan, game: u64, lanes: usize, profiles: &[Profile; 2]) -> Identity {
        let (settings, policies) = (settings(&plan.config), plan.sources.agents().map(policy_hash));
        Identity { settings, game, policies, lanes, agents: profiles.each_ref().map(Into::into) }
    }

    /// Refuses to go on under other settings, or in another game if that is known yet.
    pub fn check(&self, plan: &Plan, game: Option<u64>) -> Result<(), Error> {
        if let Some([name, before, now]) = first_change(&self.settings, &settings(&plan.config)) {
            let change = format!("`{name}` was {before} at the checkpoint, and is now {now}");
            return Err(Error::Refused(format!("{change}; put it back in config.toml to resume")));
        }
        let mut seats = plan.sources.agents().into_iter().zip(self.policies);
        let changed = match seats.find(|&(agent, before)| policy_hash(agent) != before) {
            _ if game.is_some_and(|game| game != self.game) => {
                format!("the game {}", plan.sources.game)
            }
            Some((agent, _)) => agent.to_string(),
            None => return Ok(()),
        };
        let change = format!("{changed} has changed since the checkpoint");
        let hint = match plan.config.game.is_live() {
            true => {
                ". If its time limit is what has changed, add `--time-limit ignore` or `keep` to \
                     its command in config.toml"
            }
            false => "",
        };
        Err(Error::Refused(format!("{change}; put it back to resume{hint}")))
    }

    pub fn lanes(&self) -> LaneSchedule {
        LaneSchedule { most: self.lanes, grows: !self.has_setting("lanes") }
    }

    pub(super) fn has_setting(&self, wanted: &str) -> bool {
        self.settings.iter().any(|(name, value)| name == wanted && value != UNSET)
    }
}

/// A hash of the file that an agent plays, if it plays one.
fn policy_hash(agent: &AgentSpec) -> u64 {
    let file = agent.path().and_then(|path| std::fs::read(path).ok());
    let mut hash = Fingerprint::default();
    hash.add(file.into_iter().flatten().map(u64::from));
    hash.0
}

/// The first setting that shapes the result and has changed, as its name, its old value and its new
/// one.
pub fn changed_setting(before: &Config, now: &Config) -> Option<[String; 3]> {
    let [before, now] = [before, now]
        .map(|config| [vec![("game".into(), config.game.to_string())], settings(config)].concat());
    first_change(&before, &now)
}

fn first_change(before: &[(String, String)], now: &[(String, String)]) -> Option<[String; 3]> {
    let ((name, before), (_, now)) = before.iter().zip(now).find(|(a, b)| a != b)?;
    Some([name, before, now].map(String::clone))
}

fn settings(config: &Config) -> Vec<(String, String)> {
    fn shown(value: Option<impl ToString>) -> String {
        value.map_or(UNSET.to_owned(), |value| value.to_string())
    }
    let settings = [
        ("p1", config.p1.to_string()),
        ("p2", config.p2.to_string()),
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
pub fn fingerprint(game: &Info, table: Option<&Table>) -> u64 {
    let mut hash = Fingerprint::default();
    game.actions.iter().flatten().for_each(|action| hash.add_text(action));
    let Some(table) = table else {
        hash.add_text(crate::config::v1::original_name(&game.name));
        hash.add([game.features as u64].into_iter().chain(game.hidden_information.then_some(1)));
        return hash.0;
    };
    table.start().iter().for_each(|&(state, p)| hash.add([state as u64, p.to_bits()]));
    for state in 0..table.states() {
        hash.add_text(&table.state_name(state));
        for seat in Seat::BOTH {
            hash.add(table.legal(state, seat).iter().map(|action| action.0.into()));
        }
    }
    for seat in Seat::BOTH.into_iter().filter(|_| table.has_views()) {
        hash.add((0..table.states()).map(|state| table.view_of(state, seat) as u64));
        (0..table.views(seat).len()).for_each(|view| hash.add_text(&table.view_name(view, seat)));
    }
    for (cell, reward) in table.rewards().iter().enumerate() {
        let (successors, probabilities) = table.successors(cell);
        let next = successors.iter().zip(probabilities).map(|(&s, p)| p.to_bits() ^ u64::from(s));
        hash.add(next.chain([reward.to_bits()]));
    }
    hash.0
}
