//! The state that the methods for MDPs work on.

use sparring_game::Policy;

use crate::stage_games::StageGames;
use crate::sweeps::Sweepable;

/// A pure policy in an MDP, with its values.
#[derive(Clone, Debug, Default)]
pub(crate) struct PurePolicy {
    pub choices: Vec<usize>,
    pub values: Vec<f64>,
}

impl PurePolicy {
    /// A starting point: the policy's likeliest actions, and a guess at what they are worth.
    pub fn near(game: &impl StageGames, policy: &Policy, values: Vec<f64>) -> PurePolicy {
        let by_chance =
            |a: &usize, b: &usize| policy.probabilities[*a].total_cmp(&policy.probabilities[*b]);
        let choices =
            (0..game.states()).filter_map(|s| game.slots(s, policy.seat).max_by(by_chance));
        PurePolicy { choices: choices.collect(), values }
    }

    /// Keeps it as a warm start if it has the MDP's states, and otherwise begins anew.
    pub fn fit(&mut self, mdp: &impl Sweepable) -> &mut PurePolicy {
        if self.values.len() != mdp.states() {
            *self = PurePolicy::first(mdp);
        }
        self
    }

    /// The first choice in every state, taken to be worth 0.
    pub fn first(mdp: &impl Sweepable) -> PurePolicy {
        let choices = (0..mdp.states()).map(|state| mdp.choices(state).start);
        PurePolicy { choices: choices.collect(), values: vec![0.0; mdp.states()] }
    }
}
