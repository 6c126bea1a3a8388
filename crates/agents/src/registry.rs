//! The one list that turns a parsed spec into an agent.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use sparring_core::spec::SpecError;
use sparring_core::{
    ActionId, Agent, AgentError, Info, OpponentAccess, Player, Profile, Seat, Welcome,
};
use sparring_formats::PolicyFile;
use sparring_game::{Policy, Table};

use crate::best_response::BestResponse;
use crate::network::{NetworkAgent, NetworkPolicy};
use crate::policy_agent::PolicyAgent;
use crate::scripted::{Script, ScriptedAgent};
use crate::spec::{BuiltinSpec, Kind};

/// One of this program's agents, ready to take a seat.
#[derive(Clone, Debug)]
pub struct BuiltinAgent {
    spec: String,
    kind: Kind<StoredPolicy>,
}

#[derive(Clone, Debug)]
enum StoredPolicy {
    Json(Arc<PolicyFile>),
    Network(Arc<NetworkPolicy>),
}

impl BuiltinSpec {
    /// Reads any file that the spec names.
    pub fn load(&self) -> Result<BuiltinAgent, SpecError> {
        let kind = match self.kind.clone() {
            Kind::Policy(path) => Kind::Policy(StoredPolicy::read(&path)?),
            Kind::Fsp(config) => Kind::Fsp(config),
            Kind::Classical(config) => Kind::Classical(config),
            Kind::Uniform => Kind::Uniform,
            Kind::Fixed(action) => Kind::Fixed(action),
            Kind::Switching { every } => Kind::Switching { every },
            Kind::BestResponse => Kind::BestResponse,
        };
        Ok(BuiltinAgent { spec: self.to_string(), kind })
    }
}

impl BuiltinAgent {
    /// The agent that plays a JSON or safetensors policy.
    pub fn from_policy_file(path: &Path) -> Result<BuiltinAgent, SpecError> {
        BuiltinSpec::policy(path).load()
    }

    /// The agent that plays a policy which is at hand.
    pub fn from_policy(file: PolicyFile) -> BuiltinAgent {
        BuiltinAgent::playing(StoredPolicy::Json(file.into()))
    }

    /// The same for the bytes of a safetensors file.
    pub fn from_network(bytes: &[u8]) -> Result<BuiltinAgent, SpecError> {
        let network = NetworkPolicy::from_bytes(bytes).map_err(spec_error)?;
        Ok(BuiltinAgent::playing(StoredPolicy::Network(network.into())))
    }

    fn playing(policy: StoredPolicy) -> BuiltinAgent {
        BuiltinAgent { spec: "policy".to_owned(), kind: Kind::Policy(policy) }
    }

    /// Whether it plays one policy from first to last.
    pub fn is_frozen(&self) -> bool {
        matches!(self.kind, Kind::Uniform | Kind::Fixed(_) | Kind::Policy(_))
    }

    pub fn profile(&self) -> Profile {
        let plain = Profile { growing_lanes: true, ..Profile::built_in() };
        let profile = match &self.kind {
            Kind::Fsp(config) => config.profile(),
            Kind::Classical(_) => plain,
            Kind::Uniform | Kind::Fixed(_) | Kind::Switching { .. } => {
                Profile { ignores_keys: true, ..plain }
            }
            Kind::Policy(StoredPolicy::Json(_)) => Profile { wants_names: true, ..plain },
            Kind::Policy(StoredPolicy::Network(_)) => {
                Profile { wants_features: true, ignores_keys: true, ..plain }
            }
            Kind::BestResponse => {
                Profile { opponent_access: OpponentAccess::BeforeActing, ..plain }
            }
        };
        Profile { name: self.spec.clone(), ..profile }
    }

    /// Refuses, before a match, an agent that does not suit the game, the seat or blind play.
    pub fn check(
        &self,
        game: &Info,
        table: Option<&Table>,
        seat: Seat,
        blind: bool,
    ) -> Result<(), SpecError> {
        let verdict = match (&self.kind, table) {
            (Kind::Fsp(config), _) => config.check(game, table),
            (Kind::Classical(config), _) => config.check(game, blind),
            (Kind::Fixed(action), _) => action_id(game, seat, action).map(drop),
            (Kind::Policy(StoredPolicy::Network(policy)), _) => {
                policy.check(game, seat).map_err(AgentError::from)
            }
            (Kind::Policy(json), Some(table)) => {
                json.to_policy(table, seat).map(drop).map_err(|error| AgentError(error.0))
            }
            _ => Ok(()),
        };
        let lacks_table =
            table.is_none() && self.profile().opponent_access != OpponentAccess::Never;
        let verdict = verdict.and(if lacks_table { Err(no_table()) } else { Ok(()) });
        verdict.map_err(|cause| SpecError(format!("{self}: {cause}")))
    }

    /// The policy of `uniform` or of a `policy:` agent, in every view of the table.
    pub fn to_policy(&self, table: &Table, seat: Seat) -> Option<Result<Policy, SpecError>> {
        match &self.kind {
            Kind::Uniform => Some(Ok(Policy::uniform(table, seat))),
            Kind::Policy(stored) => Some(stored.to_policy(table, seat)),
            _ => None,
        }
    }

    /// Only an agent whose profile asks for [`OpponentAccess`] reads the `table`.
    pub fn player(&self, table: Option<Arc<Table>>) -> Player {
        let agent = self.clone();
        Player::new(self.profile(), move |welcome| agent.build(welcome, table.as_ref()))
    }

    /// The agent itself, for a caller that plays a match by hand.
    pub fn build(
        &self,
        welcome: &Welcome,
        table: Option<&Arc<Table>>,
    ) -> Result<Box<dyn Agent>, AgentError> {
        let table = || table.cloned().ok_or_else(no_table);
        let scripted = |script| Box::new(ScriptedAgent::new(script, welcome));
        Ok(match &self.kind {
            Kind::Fsp(config) => config.build(welcome, table)?,
            Kind::Classical(config) => config.build(welcome)?,
            Kind::Uniform => scripted(Script::Uniform),
            Kind::Fixed(action) => {
                scripted(Script::Fixed(action_id(&welcome.game, welcome.seat, action)?))
            }
            &Kind::Switching { every } => scripted(Script::Switching { every }),
            Kind::Policy(StoredPolicy::Json(file)) => {
                Box::new(PolicyAgent::new(file.clone(), welcome)?)
            }
            Kind::Policy(StoredPolicy::Network(policy)) => {
                Box::new(NetworkAgent::new(policy.clone(), welcome)?)
            }
            Kind::BestResponse => Box::new(BestResponse::new(table()?, welcome.seat)),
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

impl StoredPolicy {
    fn read(path: &Path) -> Result<StoredPolicy, SpecError> {
        Ok(match NetworkPolicy::is_file(path) {
            true => StoredPolicy::Network(NetworkPolicy::read(path).map_err(spec_error)?.into()),
            false => StoredPolicy::Json(PolicyFile::read(path).map_err(spec_error)?.into()),
        })
    }

    fn to_policy(&self, table: &Table, seat: Seat) -> Result<Policy, SpecError> {
        match self {
            StoredPolicy::Json(file) => file.to_policy(table, seat).map_err(spec_error),
            StoredPolicy::Network(policy) => policy.to_policy(table, seat).map_err(spec_error),
        }
    }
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
