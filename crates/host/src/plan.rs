//! A run's settings, read and checked against each other.

use std::path::Path;
use std::sync::Arc;

use sparring_arena::{
    AgentSpec, Insight, LIVE_LANES, MAX_LANES, MAX_WORKERS, Settings, Terms, lanes_that_fit,
};
use sparring_game::{Game, GameError, Info, Seat, Table};
use sparring_learn::Profile;
use sparring_report::Config;

use crate::Error;

pub(crate) struct Plan {
    pub config: Config,
    /// `None` if workers simulate it. Then their hellos say what it is.
    pub game: Option<Game>,
    pub agents: [AgentSpec; 2],
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Refused(message.into()))
}

impl Plan {
    /// Refuses all that can be refused before any peer has connected.
    pub fn new(config: Config) -> Result<Plan, Error> {
        Plan::with_game(config, None)
    }

    /// The same, with a game that is at hand in place of the one that the settings name.
    pub fn with_game(mut config: Config, mut game: Option<Game>) -> Result<Plan, Error> {
        check_numbers(&config)?;
        check_exposure(&config)?;
        if game.is_none() && !Game::is_live(&config.game) {
            game = Some(Game::load(&config.game, config.discount)?);
        }
        config.discount = game.as_ref().map(|game| game.info().discount).or(config.discount);
        config.steps = Some(config.steps());
        anchor_paths(&mut config)?;
        let plan = Plan { agents: [config.p1.parse()?, config.p2.parse()?], config, game };
        if let Some(game) = &plan.game {
            plan.check_agents(game.info())?;
        }
        if plan.game.is_none() && plan.insight() != [Insight::Never; 2] {
            return refuse("best-response and critic=exact need a game that can be enumerated");
        }
        if plan.insight() == [Insight::Beforehand; 2] {
            return refuse("only one seat can hold best-response: each would wait for the other");
        }
        Ok(plan)
    }

    fn terms(&self, game: &Info, profiles: &[Profile; 2]) -> Result<Terms, Error> {
        Ok(Terms::new(game, self.table().map(Arc::as_ref), profiles)?)
    }

    pub fn table(&self) -> Option<&Arc<Table>> {
        self.game.as_ref()?.table().ok()
    }

    fn check_agents(&self, game: &Info) -> Result<(), Error> {
        for seat in Seat::BOTH {
            if let AgentSpec::Own(own) = &self.agents[seat] {
                own.check(game, self.table().map(Arc::as_ref), seat, self.config.blind)?;
            }
        }
        if let [AgentSpec::Own(one), AgentSpec::Own(two)] = &self.agents {
            self.terms(game, &[one.profile(), two.profile()])?;
        }
        Ok(())
    }

    /// The game as it is played, given the simulator's `own` account of it.
    pub fn adopt(&self, own: &Info) -> Result<Info, Error> {
        let game = Info { discount: self.config.discount.unwrap_or(own.discount), ..own.clone() };
        if game.discount == 1.0 && own.discount < 1.0 {
            return refuse(format!(
                "a discount of 1 is refused: only a simulator can know that endless play pays \
                 nothing, and this one gives {}; set the discount there",
                own.discount
            ));
        }
        if self.game.is_none() {
            self.check_agents(&game)?;
        }
        Ok(game)
    }

    fn insight(&self) -> [Insight; 2] {
        self.agents.each_ref().map(|agent| match agent {
            AgentSpec::Own(own) => own.insight(),
            AgentSpec::Exec(_) | AgentSpec::Remote => Insight::Never,
        })
    }

    /// The match's settings, once the peers have said what they are.
    pub fn settle(&self, game: &Info, profiles: [Profile; 2]) -> Result<Settings, Error> {
        let (config, insight) = (&self.config, self.insight());
        for seat in Seat::BOTH {
            if insight[seat.other()] != Insight::Never && !profiles[seat].gives_policy {
                let other = config.agents()[seat.other()];
                return refuse(format!("{other} needs the policy of {seat}, which gives none"));
            }
            if profiles[seat].wants_features && game.features == 0 {
                return refuse(format!("{seat} wants features, and the game has none"));
            }
        }
        let fit = lanes_that_fit(game, profiles.iter().any(|profile| profile.wants_features));
        let terms = self.terms(game, &profiles)?.named();
        let plain = Settings::new(game, profiles, config.steps());
        let usual = if self.game.is_some() { plain.lanes } else { plain.lanes.min(LIVE_LANES) };
        let lanes = config.lanes.unwrap_or(usual);
        if lanes < config.workers {
            return refuse(format!("{} workers can't share {lanes} lanes", config.workers));
        }
        if lanes > fit {
            return refuse(format!(
                "{lanes} lanes are too many: a message of 4 MiB holds the observations of {fit}"
            ));
        }
        Ok(Settings {
            insight,
            terms,
            lanes,
            seed: config.seed,
            blind: config.blind,
            deadline: config.deadline,
            max_states: config.max_states as usize,
            checkpoints: true,
            ..plain
        })
    }
}

fn check_numbers(config: &Config) -> Result<(), Error> {
    match config.lanes {
        _ if config.game.is_empty() => refuse("no GAME is given; `sparring games` lists some"),
        Some(lanes) if !(1..=MAX_LANES).contains(&lanes) => {
            refuse(format!("--lanes is a number from 1 to {MAX_LANES}, not {lanes}"))
        }
        _ if !(1..=MAX_WORKERS).contains(&config.workers) => {
            refuse(format!("--workers is a number from 1 to {MAX_WORKERS}, not {}", config.workers))
        }
        _ if config.workers > 1 && !Game::is_live(&config.game) => {
            refuse("--workers is for a GAME that is `remote` or exec:COMMAND")
        }
        _ if let Some(discount) = config.discount.filter(|g| !(0.0..=1.0).contains(g)) => {
            Err(GameError::Discount(discount).into())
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

/// Makes the paths absolute, so that the run can be resumed or repeated from any directory.
fn anchor_paths(config: &mut Config) -> Result<(), Error> {
    let anchored =
        |path: &str| std::path::absolute(Path::new(path)).map(|p| p.display().to_string());
    if Game::is_file(&config.game) {
        config.game = anchored(&config.game)?;
    }
    for agent in [&mut config.p1, &mut config.p2] {
        if let Some(path) = agent.strip_prefix("policy:").filter(|path| !path.is_empty()) {
            *agent = format!("policy:{}", anchored(path)?);
        }
    }
    for path in [&mut config.tls_cert, &mut config.tls_key].into_iter().flatten() {
        *path = std::path::absolute(&path)?;
    }
    Ok(())
}
