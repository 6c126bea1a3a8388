//! A few states and an episode that show what two policies do. These types are stored in a run's
//! `snapshot.json`, so that its page needs neither the game nor the agents.

mod pick;
mod played;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sparring_arena::ViewIndex;
use sparring_core::{Info, Seat};
use sparring_game::Table;

use crate::{Evaluated, RoundingNoise};
pub use played::EpisodeLog;

/// A game is solved for its page only if that takes milliseconds. It must have at most this many
/// transitions, and a discount that is 1 or at most [`SOLVED_DISCOUNT`].
const SOLVED_TRANSITIONS: usize = 250_000;
const SOLVED_DISCOUNT: f64 = 0.999;

/// The game and the agents' results, at one evaluation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    pub steps: u64,
    pub game: String,
    /// What the agents call themselves.
    pub agents: [String; 2],
    /// The number of states, in a game that can be enumerated.
    pub states: Option<usize>,
    /// For seat 1, in a game that is cheap to solve.
    pub equilibrium_value: Option<f64>,
    pub policies: Vec<StatePolicies>,
    pub episode: Option<SampleEpisode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownState {
    pub name: String,
    pub drawing: Option<String>,
    /// What each seat saw, in a game with hidden information. The state then has no name, unless
    /// the game has a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub views: Option<[String; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatePolicies {
    pub state: ShownState,
    pub role: Reason,
    /// `None` for an agent that gives no policy.
    pub seats: [Option<TopActions>; 2],
}

/// Why a state is shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// An episode begins in it with this probability.
    Start(f64),
    /// It has this share of an episode's discounted steps.
    Visited(f64),
    /// Play reached it early, in a game that can't be enumerated.
    Early,
    /// The same for a view that only this seat has.
    EarlyView(Seat),
}

/// A distribution over actions, cut down to the likeliest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TopActions {
    pub likeliest: Vec<(String, f64)>,
    /// The number of other legal actions.
    pub others: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleEpisode {
    pub frames: Vec<SampleStep>,
    /// False if the episode was cut short.
    pub ended: bool,
}

/// A state, and the step that was taken from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleStep {
    pub state: ShownState,
    /// Each seat's action, with the probability that it had if that is known.
    pub actions: [(String, Option<f64>); 2],
    /// Seat 1's.
    pub reward: f64,
}

/// Makes the samples of a run's evaluations.
pub struct Sampler {
    game: Info,
    table: Option<Arc<Table>>,
    agents: [String; 2],
    seed: u64,
    equilibrium_value: OnceLock<Option<f64>>,
}

impl Sampler {
    pub fn new(game: &Info, table: Option<Arc<Table>>, agents: [String; 2], seed: u64) -> Sampler {
        Sampler { game: game.clone(), table, agents, seed, equilibrium_value: OnceLock::new() }
    }

    /// Without a table, there is something to show only at the end, from the `views` seen in play.
    pub fn samples(&self, evaluated: &Evaluated, views: Option<&ViewIndex>) -> Samples {
        let given = evaluated.policies.each_ref().map(Option::as_ref);
        let policies = given.map(|policy| policy.filter(|p| !p.probabilities.is_empty()));
        let mut samples = Samples {
            steps: evaluated.metrics.steps,
            game: pick::clipped(&self.game.name),
            agents: self.agents.each_ref().map(|name| pick::clipped(name)),
            ..Samples::default()
        };
        if let Some(table) = &self.table {
            samples.states = Some(table.states());
            samples.equilibrium_value = *self.equilibrium_value.get_or_init(|| cheap_value(table));
            samples.policies = pick::notable_states(table, policies, &evaluated.occupancy);
            samples.episode = pick::episode(table, policies, self.seed);
        } else if let Some(views) = views {
            samples.policies = pick::early_states(&self.game, views, policies);
        }
        samples
    }
}

fn cheap_value(table: &Table) -> Option<f64> {
    let slow = table.discount() > SOLVED_DISCOUNT && table.discount() < 1.0;
    if slow || table.transitions() > SOLVED_TRANSITIONS {
        return None;
    }
    Some(RoundingNoise::of(table).clean(sparring_solve::equilibrium(table).ok()?.value))
}
