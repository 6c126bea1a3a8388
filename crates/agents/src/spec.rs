//! What an AGENT on the command line means. Parsing one reads no file.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sparring_core::Seat;
use sparring_core::spec::{self, Parameters, SpecError, parse_count};

use crate::classical::ClassicalConfig;
use crate::fsp::FspConfig;
use crate::mcts::MctsConfig;

const AGENTS: &str = "fsp, uniform, fixed:ACTION, policy:FILE, policy:DIR, equilibrium, mcts, \
                      human, best-response, switching:every=STEPS, q-learning, minimax-q, \
                      exec:COMMAND, remote";
const SWITCHING_EVERY: u64 = 1_000_000;

/// Any agent. It is displayed and serialized as the text that it was parsed from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum AgentSpec {
    Builtin(BuiltinSpec),
    /// A command line, to be started without a shell.
    Exec(String),
    /// Someone else starts it.
    Remote,
}

/// One of this program's agents, before [`BuiltinSpec::load`] has read any file that it names.
#[derive(Clone, Debug, PartialEq)]
pub struct BuiltinSpec {
    text: String,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Fsp(FspConfig),
    Classical(ClassicalConfig),
    Uniform,
    /// With the action's name.
    Fixed(String),
    Switching {
        every: u64,
    },
    /// A file, or a folder with one for each seat.
    Policy(PathBuf),
    Equilibrium,
    Mcts(MctsConfig),
    Human,
    BestResponse,
}

impl AgentSpec {
    /// The agent that plays a policy file.
    pub fn policy(path: &Path) -> AgentSpec {
        AgentSpec::Builtin(BuiltinSpec::policy(path))
    }

    /// The file of a `policy:` agent.
    pub fn path(&self) -> Option<&Path> {
        match self {
            AgentSpec::Builtin(BuiltinSpec { kind: Kind::Policy(path), .. }) => Some(path),
            _ => None,
        }
    }

    /// The same agent with another file. One that has no file stays as it is.
    pub fn with_path(&self, path: &Path) -> AgentSpec {
        self.path().map_or_else(|| self.clone(), |_| AgentSpec::policy(path))
    }

    /// See [`BuiltinSpec::in_seat`].
    pub fn in_seat(&self, seat: Seat) -> Result<AgentSpec, SpecError> {
        match self {
            AgentSpec::Builtin(builtin) => builtin.in_seat(seat).map(AgentSpec::Builtin),
            foreign => Ok(foreign.clone()),
        }
    }
}

impl BuiltinSpec {
    pub fn policy(path: &Path) -> BuiltinSpec {
        BuiltinSpec { text: format!("policy:{}", path.display()), kind: Kind::Policy(path.into()) }
    }

    /// Whether it begins knowing nothing, and learns from play.
    pub fn is_learner(&self) -> bool {
        matches!(self.kind, Kind::Fsp(_) | Kind::Classical(_))
    }

    /// Whether its policy changes in the course of a match.
    pub fn adapts(&self) -> bool {
        self.is_learner() || matches!(self.kind, Kind::BestResponse | Kind::Switching { .. })
    }

    /// For a folder of policies, the agent that plays the seat's file. Any other stays as it is.
    pub fn in_seat(&self, seat: Seat) -> Result<BuiltinSpec, SpecError> {
        let Kind::Policy(folder) = &self.kind else { return Ok(self.clone()) };
        let [table, network] = policy_files(&policy_stem(Path::new(""), seat));
        match [&network, &table].map(|name| folder.join(name)).iter().find(|file| file.is_file()) {
            Some(file) => Ok(BuiltinSpec::policy(file)),
            None if folder.is_dir() => Err(SpecError(format!(
                "{self}: the folder has no {} or {}",
                table.display(),
                network.display()
            ))),
            None => Ok(self.clone()),
        }
    }
}

/// The path of a seat's policy in a folder, without the extension of its kind.
pub fn policy_stem(folder: &Path, seat: Seat) -> PathBuf {
    folder.join(format!("policy-{}", seat.number()))
}

/// The files that a policy with this stem may be in: as a table, and as a network.
pub fn policy_files(stem: &Path) -> [PathBuf; 2] {
    ["json", "safetensors"].map(|kind| stem.with_added_extension(kind))
}

impl FromStr for AgentSpec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<AgentSpec, SpecError> {
        let (name, rest) = spec::split(text);
        let argument = |what| match rest {
            "" => Err(SpecError(format!("the agent `{name}` is written {name}:{what}"))),
            _ => Ok(rest.to_owned()),
        };
        let with_parameters = |read: &dyn Fn(&mut Parameters) -> Result<_, SpecError>| {
            let mut parameters = Parameters::parse(name, rest)?;
            let kind = read(&mut parameters)?;
            parameters.finish().map(|()| kind)
        };
        let kind = match name {
            "fsp" => with_parameters(&|given| FspConfig::parse(given).map(Kind::Fsp))?,
            "q-learning" | "minimax-q" => with_parameters(&|given| {
                ClassicalConfig::parse(name == "minimax-q", given).map(Kind::Classical)
            })?,
            "uniform" => with_parameters(&|_| Ok(Kind::Uniform))?,
            "switching" => with_parameters(&|given| {
                let every = given.optional("every", parse_count)?.unwrap_or(SWITCHING_EVERY);
                Ok(Kind::Switching { every })
            })?,
            "best-response" => with_parameters(&|_| Ok(Kind::BestResponse))?,
            "equilibrium" => with_parameters(&|_| Ok(Kind::Equilibrium))?,
            "mcts" => with_parameters(&|given| MctsConfig::parse(given).map(Kind::Mcts))?,
            "human" => with_parameters(&|_| Ok(Kind::Human))?,
            "fixed" => Kind::Fixed(argument("ACTION")?),
            "policy" => Kind::Policy(argument("FILE or policy:DIR")?.into()),
            "exec" => return argument("COMMAND").map(AgentSpec::Exec),
            "remote" => return Parameters::parse(name, rest)?.finish().map(|()| AgentSpec::Remote),
            _ => return Err(SpecError(format!("unknown agent `{name}`; the agents are {AGENTS}"))),
        };
        Ok(AgentSpec::Builtin(BuiltinSpec { text: text.to_owned(), kind }))
    }
}

impl FromStr for BuiltinSpec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<BuiltinSpec, SpecError> {
        match text.parse()? {
            AgentSpec::Builtin(builtin) => Ok(builtin),
            _ => Err(SpecError(format!("{text} is not a built-in agent; give it to `run`"))),
        }
    }
}

impl fmt::Display for AgentSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            AgentSpec::Builtin(builtin) => builtin.fmt(f),
            AgentSpec::Exec(command) => f.pad(&format!("exec:{command}")),
            AgentSpec::Remote => f.pad("remote"),
        }
    }
}

impl fmt::Display for BuiltinSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl From<AgentSpec> for String {
    fn from(spec: AgentSpec) -> String {
        spec.to_string()
    }
}

impl TryFrom<String> for AgentSpec {
    type Error = SpecError;

    fn try_from(text: String) -> Result<AgentSpec, SpecError> {
        text.parse()
    }
}
