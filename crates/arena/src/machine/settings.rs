//! What is fixed for a whole match.

use std::collections::BTreeMap;
use std::time::Duration;

use sparring_game::simulator::{Exploring, Setup};
use sparring_game::{Info, Rng, Seat};
use sparring_learn::fsp::Neural;
use sparring_learn::{Profile, Welcome};

use crate::{DEFAULT_LANES, lanes_that_fit};

#[derive(Clone, Debug)]
pub struct Settings {
    pub game: Info,
    pub profiles: [Profile; 2],
    pub insight: [Insight; 2],
    /// Passed on to both agents.
    pub terms: BTreeMap<String, f64>,
    pub lanes: usize,
    /// The total, which rounds up to whole ticks. Nothing but the end depends on it.
    pub steps: u64,
    pub seed: u64,
    pub blind: bool,
    /// How long a peer may take over one answer.
    pub deadline: Duration,
    /// The most states that a census may list.
    pub max_states: usize,
    /// Whether there are checkpoints, the one at the end included.
    pub checkpoints: bool,
    pub watch: Watch,
}

/// When an agent inside the server is shown the other seat's policy. It takes a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Insight {
    #[default]
    Never,
    /// Once both have acted.
    Afterwards,
    /// Before it acts. Only one seat can.
    Beforehand,
}

/// What to record of each round.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Watch {
    /// The share of rounds, drawn at random, whose policies are recorded. Early rounds, in which
    /// agents change fastest, are drawn more often. It takes a table.
    pub policies: f64,
    /// Whether every step is recorded.
    pub play: bool,
    /// No exploring starts or restarts, even if both agents allow them.
    pub whole_episodes: bool,
}

/// The owners of the streams that derive from the seed. A seat's is its number.
const SIMULATOR: u64 = 0;
const WATCHER: u64 = 3;

/// A watch of policies sees this many first rounds, and about as many whenever the run has tripled.
const EARLY_ROUNDS: f64 = 8.0;

impl Settings {
    /// A match of that many steps that is only played: no deadline, limit, checkpoint or watch.
    pub fn new(game: &Info, profiles: [Profile; 2], steps: u64) -> Settings {
        let features = profiles.iter().any(|profile| profile.wants_features);
        let usual = if features { Neural::ROUND } else { DEFAULT_LANES };
        Settings {
            game: game.clone(),
            profiles,
            insight: Default::default(),
            terms: BTreeMap::new(),
            lanes: usual.min(lanes_that_fit(game, features)).max(1),
            steps,
            seed: 0,
            blind: false,
            deadline: Duration::MAX,
            max_states: usize::MAX,
            checkpoints: false,
            watch: Watch::default(),
        }
    }

    pub(super) fn welcome(&self, seat: Seat) -> Welcome {
        Welcome {
            game: self.game.clone(),
            seat,
            lanes: self.lanes,
            seed: Rng::derive(self.seed, seat.number().into()).bits(),
            blind: self.blind,
            terms: self.terms.clone(),
        }
    }

    /// For lanes that begin after `ticks`: lanes that could not be saved must not replay their past.
    pub(super) fn setup(&self, ticks: u64) -> Setup {
        let markov = self.profiles.iter().all(|profile| profile.markov);
        let explores = markov && !self.watch.whole_episodes;
        Setup {
            lanes: self.lanes,
            seed: self.stream(SIMULATOR, ticks).bits(),
            exploring: if explores { Exploring::STANDARD } else { Exploring::default() },
            features: self.profiles.each_ref().map(|profile| profile.wants_features),
        }
    }

    pub(super) fn samples_round(&self, tick: u64) -> bool {
        self.watch.policies > 0.0 && self.stream(WATCHER, tick).chance(self.chance_of_round(tick))
    }

    pub(super) fn chance_of_round(&self, tick: u64) -> f64 {
        (EARLY_ROUNDS / (tick + 1) as f64).max(self.watch.policies).min(1.0)
    }

    pub(super) fn needs_census(&self) -> bool {
        self.profiles.iter().any(|profile| profile.wants_names || !profile.ignores_keys)
    }

    fn stream(&self, owner: u64, tick: u64) -> Rng {
        Rng::derive(Rng::derive(self.seed, owner).bits(), tick)
    }
}
