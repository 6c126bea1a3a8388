//! The one list that turns a parsed spec into an agent.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use sparring_core::progress::Phase;
use sparring_core::spec::SpecError;
use sparring_core::{
    ActionId, Agent, AgentError, Info, Mask, OpponentAccess, Pace, Player, Profile, Seat,
    StateAccess, Welcome,
};
use sparring_formats::PolicyFile;
use sparring_game::{Game, Policy, Table};

use crate::best_response::BestResponse;
use crate::human::Human;
use crate::mcts::Mcts;
use crate::network::{NetworkAgent, NetworkPolicy};
use crate::policy_agent::PolicyAgent;
use crate::scripted::{Script, ScriptedAgent, pure_or_uniform};
use crate::spec::{BuiltinSpec, Kind};
use crate::table_agent::TableAgent;

/// One of this program's agents, ready to take a seat. Clones share what it has read or solved.
#[derive(Clone, Debug)]
pub struct BuiltinAgent {
    spec: String,
    loaded: Loaded,
}

#[derive(Clone, Debug)]
enum Loaded {
    Json(Arc<PolicyFile>),
    Network(Arc<NetworkPolicy>),
    Equilibrium(Arc<Solved>),
    /// An agent that its spec describes in full.
    Other(Kind),
}

/// Both seats' policies, once the game has been solved.
type Solved = OnceLock<Result<[Arc<Policy>; 2], AgentError>>;

impl BuiltinSpec {
    /// Reads any file that the spec names. A folder needs [`BuiltinSpec::in_seat`] first.
    pub fn load(&self) -> Result<BuiltinAgent, SpecError> {
        let loaded = match &self.kind {
            Kind::Policy(path) => read_policy(path)?,
            Kind::Equilibrium => Loaded::Equilibrium(Arc::default()),
            other => Loaded::Other(other.clone()),
        };
        Ok(BuiltinAgent { spec: self.to_string(), loaded })
    }
}

impl BuiltinAgent {
    /// The agent that plays a policy which is already in memory.
    pub fn from_policy(file: Arc<PolicyFile>) -> BuiltinAgent {
        BuiltinAgent { spec: "policy".to_owned(), loaded: Loaded::Json(file) }
    }

    /// The same for the bytes of a safetensors file.
    pub fn from_network(bytes: &[u8]) -> Result<BuiltinAgent, SpecError> {
        let network = NetworkPolicy::from_bytes(bytes).map_err(spec_error)?;
        Ok(BuiltinAgent { spec: "policy".to_owned(), loaded: Loaded::Network(network.into()) })
    }

    pub fn uniform() -> BuiltinAgent {
        BuiltinAgent { spec: "uniform".to_owned(), loaded: Loaded::Other(Kind::Uniform) }
    }

    /// Whether it plays one policy from first to last, and gives that.
    pub fn is_frozen(&self) -> bool {
        match &self.loaded {
            Loaded::Other(kind) => matches!(kind, Kind::Uniform | Kind::Fixed(_)),
            Loaded::Json(_) | Loaded::Network(_) | Loaded::Equilibrium(_) => true,
        }
    }

    /// Whether it needs what only the server's process has: the game's rules, or the terminal.
    pub fn is_local(&self) -> bool {
        self.needs_table() || self.profile().state_access != StateAccess::Never
    }

    fn needs_table(&self) -> bool {
        matches!(self.loaded, Loaded::Equilibrium(_))
            || self.profile().opponent_access != OpponentAccess::Never
    }

    /// The seat that a policy file was made for.
    pub fn seat(&self) -> Option<Seat> {
        match &self.loaded {
            Loaded::Json(file) => Some(file.seat()),
            Loaded::Network(policy) => Some(policy.seat()),
            _ => None,
        }
    }

    pub fn profile(&self) -> Profile {
        let plain = Profile { growing_lanes: true, ..Profile::built_in() };
        let profile = match &self.loaded {
            Loaded::Json(_) => Profile { wants_names: true, ..plain },
            Loaded::Network(_) => Profile { wants_features: true, ignores_keys: true, ..plain },
            Loaded::Other(Kind::Fsp(config)) => config.profile(),
            Loaded::Other(Kind::Uniform | Kind::Fixed(_) | Kind::Switching { .. }) => {
                Profile { ignores_keys: true, ..plain }
            }
            Loaded::Other(Kind::BestResponse) => {
                Profile { opponent_access: OpponentAccess::BeforeActing, ..plain }
            }
            Loaded::Other(Kind::Mcts(config)) => Profile {
                gives_policy: false,
                ignores_keys: true,
                state_access: StateAccess::Saved,
                pace: Some(config.pace()),
                ..plain
            },
            Loaded::Other(Kind::Human) => Profile {
                wants_names: true,
                state_access: StateAccess::Drawings,
                pace: Some(Pace(1.0)),
                ..Profile::default()
            },
            Loaded::Other(_) | Loaded::Equilibrium(_) => plain,
        };
        Profile { name: self.spec.clone(), ..profile }
    }

    /// Refuses, before a match, an agent that does not suit the game, the seat or blind play. A live
    /// game has no `rules`.
    pub fn check(
        &self,
        game: &Info,
        rules: Option<&Game>,
        seat: Seat,
        blind: bool,
    ) -> Result<(), SpecError> {
        let table = rules.and_then(|rules| rules.table().ok()).map(Arc::as_ref);
        let verdict = match (&self.loaded, table) {
            (Loaded::Json(file), Some(table)) => {
                file.to_policy(table, seat).map(drop).map_err(|error| AgentError(error.to_string()))
            }
            (Loaded::Json(file), None) => PolicyAgent::check(file, seat),
            (Loaded::Network(policy), _) => policy.check(game, seat).map_err(AgentError::from),
            (Loaded::Other(Kind::Fsp(config)), _) => config.check(game, table),
            (Loaded::Other(Kind::Classical(config)), _) => {
                config.check(game, blind || game.hidden_information)
            }
            (Loaded::Other(Kind::Fixed(action)), _) => action_id(game, seat, action).map(drop),
            (Loaded::Other(Kind::Mcts(_)), _) => searchable(rules).map(drop),
            _ => Ok(()),
        };
        let lacks_table = table.is_none() && self.needs_table();
        let verdict = verdict.and(if lacks_table { Err(no_table()) } else { Ok(()) });
        verdict.map_err(|cause| SpecError(format!("{self}: {cause}")))
    }

    /// The policy of a [frozen](BuiltinAgent::is_frozen) agent, in every view of the table.
    pub fn to_policy(&self, table: &Table, seat: Seat) -> Option<Result<Policy, SpecError>> {
        Some(match &self.loaded {
            Loaded::Json(file) => file.to_policy(table, seat).map_err(spec_error),
            Loaded::Network(policy) => policy.to_policy(table, seat).map_err(spec_error),
            Loaded::Equilibrium(solved) => {
                solve(solved, table, seat).map(Arc::unwrap_or_clone).map_err(spec_error)
            }
            Loaded::Other(Kind::Uniform) => Ok(Policy::uniform(table, seat)),
            Loaded::Other(Kind::Fixed(action)) => {
                action_id(table.info(), seat, action).map_err(spec_error).map(|action| {
                    let pure = |_, legal: Mask| legal.allows(action).then_some(action);
                    Policy {
                        seat,
                        probabilities: pure_or_uniform(table.views(seat), pure).probabilities,
                    }
                })
            }
            Loaded::Other(_) => return None,
        })
    }

    /// Only a [local](BuiltinAgent::is_local) agent reads the `rules`.
    pub fn player(&self, rules: Option<&Game>) -> Player {
        let (agent, rules) = (self.clone(), rules.cloned());
        Player::new(self.profile(), move |welcome| agent.build(welcome, rules.as_ref()))
    }

    /// The agent itself, for a caller that plays a match by hand.
    pub fn build(
        &self,
        welcome: &Welcome,
        rules: Option<&Game>,
    ) -> Result<Box<dyn Agent>, AgentError> {
        let table = || rules.and_then(|rules| rules.table().ok()).cloned().ok_or_else(no_table);
        let scripted = |script| Box::new(ScriptedAgent::new(script, welcome));
        let kind = match &self.loaded {
            Loaded::Json(file) => return Ok(Box::new(PolicyAgent::new(file.clone(), welcome)?)),
            Loaded::Network(policy) => {
                return Ok(Box::new(NetworkAgent::new(policy.clone(), welcome)?));
            }
            Loaded::Equilibrium(solved) => {
                let policy = solve(solved, &*table()?, welcome.seat)?;
                return Ok(Box::new(TableAgent::new(table()?, policy, welcome)));
            }
            Loaded::Other(kind) => kind,
        };
        Ok(match kind {
            Kind::Fsp(config) => config.build(welcome, table)?,
            Kind::Classical(config) => config.build(welcome)?,
            Kind::Uniform => scripted(Script::Uniform),
            Kind::Fixed(action) => {
                scripted(Script::Fixed(action_id(&welcome.game, welcome.seat, action)?))
            }
            &Kind::Switching { every } => scripted(Script::Switching { every }),
            Kind::BestResponse => Box::new(BestResponse::new(table()?, welcome.seat)),
            Kind::Mcts(config) => Box::new(Mcts::new(*config, searchable(rules)?, welcome)),
            Kind::Human => Box::new(Human::new(welcome)?),
            Kind::Policy(_) | Kind::Equilibrium => unreachable!("loading has replaced them"),
        })
    }
}

impl FromStr for BuiltinAgent {
    type Err = SpecError;

    /// It reads any file that the spec names.
    fn from_str(text: &str) -> Result<BuiltinAgent, SpecError> {
        text.parse::<BuiltinSpec>()?.load()
    }
}

impl fmt::Display for BuiltinAgent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.spec)
    }
}

fn read_policy(path: &Path) -> Result<Loaded, SpecError> {
    let _phase = Phase::begin(format!("Reading {}", path.display()));
    Ok(match NetworkPolicy::is_file(path) {
        true => Loaded::Network(NetworkPolicy::read(path).map_err(spec_error)?.into()),
        false => Loaded::Json(PolicyFile::read(path).map_err(spec_error)?.into()),
    })
}

fn solve(solved: &Solved, table: &Table, seat: Seat) -> Result<Arc<Policy>, AgentError> {
    let both = solved.get_or_init(|| {
        let _phase = Phase::begin("Solving");
        let found =
            sparring_solve::solve(table).map_err(|missed| AgentError(missed.to_string()))?;
        Ok(found.equilibrium.policies.map(Arc::new))
    });
    Ok(both.clone()?[seat].clone())
}

fn searchable(rules: Option<&Game>) -> Result<&Game, AgentError> {
    let why = match rules {
        Some(game) if !game.info().hidden_information => return Ok(game),
        Some(_) => "it can't search a game with hidden information",
        None => "it runs inside the server, and needs the rules of a built-in game or a game file",
    };
    Err(AgentError(why.to_owned()))
}

fn spec_error(cause: impl fmt::Display) -> SpecError {
    SpecError(cause.to_string())
}

fn no_table() -> AgentError {
    AgentError(
        "it runs inside the server, and needs a game that can be enumerated and has perfect recall"
            .to_owned(),
    )
}

fn action_id(game: &Info, seat: Seat, action: &str) -> Result<ActionId, AgentError> {
    let names = &game.actions[seat];
    match names.iter().position(|name| name == action) {
        Some(id) => Ok(ActionId(id as u16)),
        None => Err(AgentError(format!(
            "{seat} has no action `{action}`; its actions are {}",
            names.join(", ")
        ))),
    }
}
