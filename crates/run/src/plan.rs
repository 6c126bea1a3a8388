//! A run's settings, read and checked against each other.

use std::sync::Arc;

use sparring_agents::fsp::theorem::agree;
use sparring_agents::{AgentSpec, BuiltinAgent};
use sparring_arena::{Lanes, MatchSettings, Pairing};
use sparring_core::{
    Info, LIVE_LANES, MAX_LANES, MAX_WORKERS, OpponentAccess, Seat, lanes_for_short_run,
};
use sparring_formats::{GameSpec, LoadError};
use sparring_game::{Game, GameError, Table};
use sparring_wire::WorkerGame;

use crate::{Config, Error, RunFolder};

/// Making a plan raises every error that can be found before a peer connects.
pub struct Plan {
    /// The settings, as the run folder has them.
    pub(crate) config: Config,
    /// The same, with the paths of the files that were really read.
    pub(crate) sources: Config,
    /// `None` if workers simulate it. Then their hellos say what it is.
    pub(crate) game: Option<Game>,
    /// What the game's file was read as, in a sentence.
    pub(crate) reading: Option<String>,
    /// `None` for a foreign agent.
    pub(crate) builtin: [Option<BuiltinAgent>; 2],
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Refused(message.into()))
}

impl Plan {
    pub fn new(mut config: Config) -> Result<Plan, Error> {
        (config.p1, config.p2) = (config.p1.in_seat(Seat::One)?, config.p2.in_seat(Seat::Two)?);
        Plan::read(config.clone(), config, None)
    }

    /// Uses a game that is already loaded, in place of the one that the settings name.
    pub fn with_game(config: Config, game: Game) -> Result<Plan, Error> {
        Plan::read(config.clone(), config, Some(game))
    }

    /// Reads the folder's own copies of the files that the settings name.
    pub(crate) fn in_folder(config: Config, folder: &RunFolder) -> Result<Plan, Error> {
        Plan::read(config.clone(), config.with_copies_in(folder), None)
    }

    fn read(config: Config, sources: Config, mut game: Option<Game>) -> Result<Plan, Error> {
        check_numbers(&config)?;
        check_exposure(&config)?;
        let mut reading = None;
        if game.is_none() && !config.game.is_live() {
            let loaded = sources.game.load(config.discount)?;
            reading = loaded.sentence(&config.game);
            game = Some(loaded.game);
        }
        let (mut config, sources) = (config.with_absolute_paths()?, sources.with_absolute_paths()?);
        config.discount = game.as_ref().map(|game| game.info().discount).or(config.discount);
        let [one, two] = sources.agents().map(|agent| match agent {
            AgentSpec::Builtin(spec) => spec.load().map(Some),
            AgentSpec::Exec(_) | AgentSpec::Remote => Ok(None),
        });
        let plan = Plan { config, sources, game, reading, builtin: [one?, two?] };
        if let Some(game) = &plan.game {
            plan.check_agents(game.info())?;
        }
        Pairing::check_access(Seat::BOTH.map(|s| plan.opponent_access(s)), plan.table().is_some())?;
        Ok(plan)
    }

    pub fn table(&self) -> Option<&Arc<Table>> {
        self.game.as_ref()?.table().ok()
    }

    /// What the user should know of the game before a run, a sentence each.
    pub(crate) fn notes(&self) -> Vec<String> {
        let inexact = self.game.as_ref().and_then(|game| game.table().err());
        let inexact = inexact.map(|why| format!("No figure will be exact: {why}."));
        self.reading.iter().cloned().chain(inexact).collect()
    }

    /// Whether matches on the side measure the run, as nothing can be measured exactly.
    pub(crate) fn is_estimated(&self) -> bool {
        let Config { estimate_steps, regret, .. } = self.config;
        self.table().is_none() && regret.is_none() && estimate_steps != Some(0)
    }

    fn opponent_access(&self, seat: Seat) -> OpponentAccess {
        self.builtin[seat].as_ref().map(|a| a.profile().opponent_access).unwrap_or_default()
    }

    fn check_agents(&self, game: &Info) -> Result<(), Error> {
        let table = self.table().map(Arc::as_ref);
        for seat in Seat::BOTH {
            if let Some(agent) = &self.builtin[seat] {
                agent.check(game, self.game.as_ref(), seat, self.config.blind)?;
            }
        }
        if let [Some(one), Some(two)] = &self.builtin {
            agree([one, two].map(|agent| agent.profile().theorem), game, table)?;
        }
        Ok(())
    }

    /// The game with the run's discount, given the simulator's `own` description of it.
    pub(crate) fn game_to_play(&self, own: &WorkerGame) -> Result<Info, Error> {
        let WorkerGame { info: own, fixed_discount, .. } = own;
        let game = Info { discount: self.config.discount.unwrap_or(own.discount), ..own.clone() };
        if game.discount == 1.0 && own.discount < 1.0 {
            return refuse(format!(
                "a discount of 1 is refused: only a simulator can know that endless play pays \
                 nothing, and this one gives {}; set the discount there",
                own.discount
            ));
        }
        if *fixed_discount && game.discount != own.discount {
            return refuse(format!(
                "the simulator has read its game for a discount of {}; give --discount {} to the \
                 simulator's own command, and not to sparring",
                own.discount, game.discount
            ));
        }
        if self.game.is_none() {
            self.check_agents(&game)?;
        }
        Ok(game)
    }

    /// The settings of its match, which asks for the agents' results and takes no checkpoints.
    pub fn match_settings(&self) -> MatchSettings {
        let (config, plain) = (&self.config, MatchSettings::new(self.config.steps()));
        let live = LIVE_LANES.min(lanes_for_short_run(plain.steps)).max(config.workers);
        let usual = if self.game.is_some() { plain.lanes } else { Lanes::AtMost(live) };
        MatchSettings {
            lanes: config.lanes.map_or(usual, Lanes::Exactly),
            seed: config.seed,
            blind: config.blind,
            deadline: config.deadline,
            max_views: config.max_states as usize,
            ..plain
        }
    }
}

fn check_numbers(config: &Config) -> Result<(), Error> {
    match config.lanes {
        _ if config.game == GameSpec::Builtin(String::new()) => {
            refuse("no GAME is given; `sparring games` lists some")
        }
        Some(lanes) if !(1..=MAX_LANES).contains(&lanes) => {
            refuse(format!("--lanes is a number from 1 to {MAX_LANES}, not {lanes}"))
        }
        _ if !(1..=MAX_WORKERS).contains(&config.workers) => {
            refuse(format!("--workers is a number from 1 to {MAX_WORKERS}, not {}", config.workers))
        }
        _ if config.workers > 1 && !config.game.is_live() => {
            refuse("--workers is for a GAME that is `remote` or exec:COMMAND")
        }
        _ if let Some(discount) = config.discount.filter(|g| !(0.0..=1.0).contains(g)) => {
            Err(LoadError::from(GameError::Discount(discount)).into())
        }
        _ if config.deadline.is_zero() => refuse("--deadline must be longer than 0"),
        _ => Ok(()),
    }
}

fn check_exposure(config: &Config) -> Result<(), Error> {
    let tls = config.tls_cert.is_some();
    match config.listen {
        _ if tls != config.tls_key.is_some() => refuse("--tls-cert and --tls-key go together"),
        Some(address)
            if !(address.ip().to_canonical().is_loopback() || tls || config.plaintext) =>
        {
            refuse(format!(
                "{address} is beyond loopback, where others could read the tokens: give --tls-cert \
                 and --tls-key, or --plaintext on a network that you trust"
            ))
        }
        _ => Ok(()),
    }
}
