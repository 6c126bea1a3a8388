//! The agents that can take a seat, and how they are named.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use sparring_game::spec::{self, Parameters, SpecError, parse_count};
use sparring_game::{ActionId, Info, PolicyFile, Seat, Table};
use sparring_learn::network::{NetworkPlayer, NetworkPolicy};
use sparring_learn::{
    Agent, AgentError, Profile, Replay, Script, Scripted, Welcome, classical, fsp,
};

use crate::best_response::BestResponse;
use crate::exact_critic::ExactCritic;
use crate::terms::facts;
use crate::{Insight, Player, Window};

const AGENTS: &str = "fsp, uniform, fixed:ACTION, policy:FILE, best-response, \
                      switching:every=STEPS, q-learning, minimax-q, exec:COMMAND, remote";
const SWITCHING_EVERY: u64 = 1_000_000;

/// What an AGENT on the command line means.
#[derive(Clone, Debug)]
pub enum AgentSpec {
    Own(Own),
    /// A command line, to be started without a shell.
    Exec(String),
    /// Someone else starts it.
    Remote,
}

/// One of this program's agents.
#[derive(Clone, Debug)]
pub struct Own {
    spec: String,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Fsp(fsp::Settings),
    Classical(classical::Settings),
    Script(Script),
    Fixed(String),
    Policy(Arc<PolicyFile>),
    Network(Arc<NetworkPolicy>),
    BestResponse,
}

impl FromStr for AgentSpec {
    type Err = SpecError;

    /// It reads any file that the spec names.
    fn from_str(spec: &str) -> Result<AgentSpec, SpecError> {
        let own = |kind| AgentSpec::Own(Own { spec: spec.to_owned(), kind });
        let (name, rest) = spec::split(spec);
        let argument = |what| match rest {
            "" => Err(SpecError(format!("the agent `{name}` is written {name}:{what}"))),
            _ => Ok(rest.to_owned()),
        };
        let configured = |read: &dyn Fn(&mut Parameters) -> Result<AgentSpec, SpecError>| {
            let mut parameters = Parameters::parse(name, rest)?;
            let agent = read(&mut parameters)?;
            parameters.finish().map(|()| agent)
        };
        match name {
            "fsp" => configured(&|given| Ok(own(Kind::Fsp(fsp::Settings::parse(given)?)))),
            "q-learning" | "minimax-q" => configured(&|given| {
                Ok(own(Kind::Classical(classical::Settings::parse(name == "minimax-q", given)?)))
            }),
            "uniform" => configured(&|_| Ok(own(Kind::Script(Script::Uniform)))),
            "switching" => configured(&|given| {
                let every = given.optional("every", parse_count)?.unwrap_or(SWITCHING_EVERY);
                Ok(own(Kind::Script(Script::Switching { every })))
            }),
            "best-response" => configured(&|_| Ok(own(Kind::BestResponse))),
            "remote" => configured(&|_| Ok(AgentSpec::Remote)),
            "fixed" => Ok(own(Kind::Fixed(argument("ACTION")?))),
            "policy" if NetworkPolicy::is_file(Path::new(rest)) => {
                let policy = NetworkPolicy::read(Path::new(rest));
                Ok(own(Kind::Network(policy.map_err(|e| SpecError(e.to_string()))?.into())))
            }
            "policy" => match PolicyFile::read(Path::new(&argument("FILE")?)) {
                Ok(file) => Ok(own(Kind::Policy(file.into()))),
                Err(error) => Err(SpecError(error.to_string())),
            },
            "exec" => Ok(AgentSpec::Exec(argument("COMMAND")?)),
            _ => Err(SpecError(format!("unknown agent `{name}`; the agents are {AGENTS}"))),
        }
    }
}

impl FromStr for Own {
    type Err = SpecError;

    fn from_str(spec: &str) -> Result<Own, SpecError> {
        match spec.parse()? {
            AgentSpec::Own(own) => Ok(own),
            _ => Err(SpecError(format!("{spec} is no built-in agent; give it to `run`"))),
        }
    }
}

impl Own {
    pub fn spec(&self) -> &str {
        &self.spec
    }

    /// An agent with any insight must run inside the server.
    pub fn insight(&self) -> Insight {
        match &self.kind {
            Kind::BestResponse => Insight::Beforehand,
            Kind::Fsp(settings) if settings.exact => Insight::Afterwards,
            _ => Insight::Never,
        }
    }

    /// Whether it plays one policy from first to last.
    pub fn is_frozen(&self) -> bool {
        matches!(
            self.kind,
            Kind::Script(Script::Uniform) | Kind::Fixed(_) | Kind::Policy(_) | Kind::Network(_)
        )
    }

    pub fn profile(&self) -> Profile {
        let plain = Profile::built_in();
        let profile = match &self.kind {
            Kind::Fsp(settings) => settings.profile(),
            Kind::Script(_) | Kind::Fixed(_) => Profile { ignores_keys: true, ..plain },
            Kind::Network(_) => Profile { wants_features: true, ignores_keys: true, ..plain },
            Kind::Policy(_) => Profile { wants_names: true, ..plain },
            Kind::Classical(_) | Kind::BestResponse => plain,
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
            (Kind::Classical(settings), _) => settings.check(blind),
            (Kind::Fixed(action), _) => action_id(game, seat, action).map(drop),
            (Kind::Policy(file), Some(table)) => {
                file.to_policy(table, seat).map(drop).map_err(|e| AgentError(e.to_string()))
            }
            (Kind::Network(policy), _) => policy.check(game, seat).map_err(AgentError::from),
            (Kind::Fsp(settings), _) if let Err(unsuited) = settings.check(game) => Err(unsuited),
            (_, None) if self.insight() != Insight::Never => Err(no_model()),
            (Kind::Fsp(fsp::Settings { theorem: Some(assumptions), .. }), _) => {
                assumptions.check(game, table.map(facts)).map_err(|e| AgentError(e.0))
            }
            _ => Ok(()),
        };
        verdict.map_err(|cause| SpecError(format!("{}: {cause}", self.spec)))
    }

    /// Only an agent with insight is given the `table`.
    pub fn player(&self, table: Option<Arc<Table>>) -> Player {
        let kind = self.kind.clone();
        let build = move |welcome: &Welcome, window| kind.build(welcome, &table, window);
        let mut player = Player::new(self.profile(), build);
        player.insight = self.insight();
        player
    }
}

impl Kind {
    fn build(
        &self,
        welcome: &Welcome,
        table: &Option<Arc<Table>>,
        window: Window,
    ) -> Result<Box<dyn Agent>, AgentError> {
        Ok(match self {
            Kind::Fsp(settings) if settings.exact => {
                let table = table.clone().ok_or_else(no_model)?;
                let critic = ExactCritic::new(table, welcome.seat, window);
                settings.build_with(welcome, Box::new(critic))?
            }
            Kind::Fsp(settings) => settings.build(welcome)?,
            Kind::Classical(settings) => settings.build(welcome)?,
            Kind::Script(script) => Box::new(Scripted::new(*script, welcome)),
            Kind::Fixed(action) => {
                let action = action_id(&welcome.game, welcome.seat, action)?;
                Box::new(Scripted::new(Script::Fixed(action), welcome))
            }
            Kind::Policy(file) => Box::new(Replay::new(file.clone(), welcome)?),
            Kind::Network(policy) => Box::new(NetworkPlayer::new(policy.clone(), welcome)?),
            Kind::BestResponse => {
                let table = table.clone().ok_or_else(no_model)?;
                Box::new(BestResponse::new(table, welcome.seat, window))
            }
        })
    }
}

fn no_model() -> AgentError {
    AgentError("it runs inside the server, and needs a game that can be enumerated".to_owned())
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
