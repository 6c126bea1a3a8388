//! A session with no agents of its own, in which `match` and `exploit` seat theirs as guests.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use sparring_agents::{AgentSpec, BuiltinAgent, TableAgent};
use sparring_core::{Fingerprint, Info, Rng, Seat};
use sparring_game::Policy;

use crate::session::{SeatConnection, check_command};
use crate::side_matches::SideMatches;
use crate::{Config, Control, Error, Plan, Session};

pub(crate) struct Host {
    pub session: Session,
    pub config: Config,
    pub game: Info,
}

/// An agent for one seat, with any file read and any command found.
#[derive(Clone)]
pub(crate) struct LoadedAgent {
    pub spec: AgentSpec,
    pub seat: Seat,
    pub builtin: Option<BuiltinAgent>,
}

impl LoadedAgent {
    pub fn new(spec: &AgentSpec, seat: Seat) -> Result<LoadedAgent, Error> {
        let spec = spec.in_seat(seat)?;
        let builtin = match &spec {
            AgentSpec::Builtin(builtin) => Some(builtin.load()?),
            AgentSpec::Exec(command) => check_command(command).map(|()| None)?,
            AgentSpec::Remote => None,
        };
        Ok(LoadedAgent { spec, seat, builtin })
    }

    /// Adds the agent's identity to a hash: its policy file, or else its spec and any script that
    /// it runs.
    pub fn identify(&self, hash: &mut Fingerprint) {
        let mut files = Vec::from_iter(self.spec.path().map(Path::to_owned));
        if files.is_empty() {
            hash.add_text(&self.spec.to_string());
        }
        if let AgentSpec::Exec(command) = &self.spec {
            // Any other file in a command may be one that the agent writes.
            let words = shlex::split(command).unwrap_or_default().into_iter().enumerate();
            let scripts = words
                .filter(|(n, word)| word.ends_with(".py") || *n == 0 && word.starts_with("./"));
            files.extend(scripts.map(|(_, word)| word.into()));
        }
        files.iter().for_each(|file| hash.add(fs::read(file).into_iter().flatten().map(u64::from)));
    }

    /// Loads the agent for both seats. They share what it has read or solved, unless each seat has
    /// its own file.
    pub fn both(spec: &AgentSpec) -> Result<[LoadedAgent; 2], Error> {
        let first = LoadedAgent::new(spec, Seat::One)?;
        let is_shared = first.spec == *spec;
        let second = if is_shared {
            LoadedAgent { seat: Seat::Two, ..first.clone() }
        } else {
            LoadedAgent::new(spec, Seat::Two)?
        };
        Ok([first, second])
    }
}

impl Host {
    /// Loads the game, or waits for its workers. The agents of the `config` play no part.
    pub async fn open(config: Config, control: &mut Control) -> Result<Host, Error> {
        let nobody: AgentSpec = "uniform".parse()?;
        let plan =
            Plan::new(Config { p1: nobody.clone(), p2: nobody, in_process: true, ..config })?;
        let mut session = Session::open(&plan).await?;
        session.announce(control);
        session.wait_for_peers(control, None).await?;
        let notes = plan.reading.iter().chain(&session.simulator_game().note);
        notes.for_each(|note| control.note(note));
        let game = plan.game_to_play(session.simulator_game())?;
        Ok(Host { session, config: plan.config, game })
    }

    /// Prepares the agent's connection, without starting a foreign agent yet. In a game with a
    /// table, it also returns the policy of a built-in agent that never changes.
    pub async fn admit(
        &mut self,
        entry: &LoadedAgent,
    ) -> Result<(SeatConnection, Option<Arc<Policy>>), Error> {
        let Some(agent) = &entry.builtin else {
            return Ok((self.session.expect(&entry.spec, entry.seat).await?, None));
        };
        agent.check(&self.game, self.session.rules(), entry.seat, self.config.blind)?;
        let table = self.session.table();
        let policy =
            table.and_then(|table| agent.to_policy(table, entry.seat)).transpose()?.map(Arc::new);
        let connection = match (table, &policy) {
            (Some(table), Some(policy)) => {
                SeatConnection::in_process(TableAgent::player(table.clone(), policy.clone()))
            }
            _ => self.session.guest(agent),
        };
        Ok((connection, policy))
    }

    pub fn matches<'a>(
        &'a mut self,
        control: &'a mut Control,
        lanes: usize,
        seeds: Rng,
    ) -> SideMatches<'a> {
        let Host { session, config, game } = self;
        SideMatches {
            session,
            control,
            game,
            blind: config.blind,
            lanes,
            fewest_lanes: lanes,
            seeds,
        }
    }
}
