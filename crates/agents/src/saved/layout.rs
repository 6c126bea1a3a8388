//! Version 2 of the stored state. The names of these fields are the format.
//!
//! Data is stored by column. A column *by view* follows [`Views::keys`], and one *by slot* follows
//! [`Views::actions`]. Where a view is referred to, the first is 1, and 0 is the end of an episode.
//! Large columns are borrowed from the agent while it saves, and moved into it when it restores.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sparring_core::{ActionId, Rng, ViewKey};

// The whole state of each kind of agent.

/// `fsp`
#[derive(Serialize, Deserialize)]
pub struct TabularAgent<'a> {
    pub table: PolicyTable<'a>,
    /// By view; 0 before its first update.
    pub values: Vec<f64>,
    /// By view: the samples still to come before its next update.
    pub waiting: Cow<'a, [u32]>,
    pub critic: Critic<'a>,
    /// Only with hidden information.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trajectories: Option<Trajectories<'a>>,
}

/// `fsp:critic=exact`
#[derive(Serialize, Deserialize)]
pub struct ExactAgent<'a> {
    pub table: PolicyTable<'a>,
    /// What the next update answers, by the opponent's slots in the game's table.
    pub opponent_policy: Option<Cow<'a, [f64]>>,
}

/// `fsp:model=mlp`
#[derive(Serialize, Deserialize)]
pub struct NeuralAgent<'a> {
    pub rewards: Rewards,
    /// The steps of the finished rollouts, and the number of those rollouts.
    pub steps: u64,
    pub updates: f64,
    /// `S`, the sum of the squared changes in the advantages.
    pub variation: f64,
    pub critic: Trainer<'a>,
    pub energy: EnergyNetwork<'a>,
    /// The latest fitting errors of the critic and the energy.
    pub errors: Option<[f64; 2]>,
    pub rollout: Rollout<'a>,
    /// They refer to the views of the rollout.
    pub lanes: LastActions<'a>,
    /// The views of the rollout before, and their advantages by slot.
    pub previous_views: Views<'a>,
    pub previous_advantages: Cow<'a, [f64]>,
    pub generator: Rng,
    pub shuffle_generator: Rng,
}

/// `q-learning` and `minimax-q`
#[derive(Serialize, Deserialize)]
pub struct ClassicalAgent<'a> {
    pub views: Views<'a>,
    pub lanes: LastActions<'a>,
    /// By view.
    pub values: Cow<'a, [f64]>,
    pub action_values: ActionValues,
    /// By slot: the policy without exploration, and with it.
    pub greedy: Cow<'a, [f64]>,
    pub played: Cow<'a, [f64]>,
    pub generator: Rng,
}

/// `uniform`, `fixed` and `switching`
#[derive(Serialize, Deserialize)]
pub struct ScriptedAgent {
    pub ticks: u64,
    pub generator: Rng,
}

/// `policy:FILE`, for either kind of file
#[derive(Serialize, Deserialize)]
pub struct PolicyAgent {
    pub generator: Rng,
}

/// `best-response`. Its states and slots are those of the game's table.
#[derive(Serialize, Deserialize)]
pub struct BestResponse<'a> {
    /// By state: the slot that is played, and the value. Both are empty before the first response.
    pub choices: Cow<'a, [usize]>,
    pub values: Cow<'a, [f64]>,
    /// The policy that they answer.
    pub opponent_policy: Option<Cow<'a, [f64]>>,
}

// Their parts.

/// The views that an agent has met, in the order in which it met them.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Views<'a> {
    pub keys: Cow<'a, [ViewKey]>,
    /// By view: how many legal actions it has.
    pub action_counts: Vec<u16>,
    /// Each view's legal actions in turn, in ascending order.
    pub actions: Cow<'a, [ActionId]>,
}

/// By lane, the action whose feedback is still to come. With hidden information it is the latest
/// decision, and its view is 0 if the episode has had none.
#[derive(Default, Serialize, Deserialize)]
pub struct LastActions<'a> {
    pub views: Cow<'a, [u32]>,
    /// The action's position among the legal ones.
    pub ranks: Cow<'a, [u16]>,
    /// Only with hidden information: the discounted sum of the rewards since the decision, and the
    /// discount over those steps.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub rewards: Cow<'a, [f64]>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub delays: Cow<'a, [f64]>,
}

/// The decisions whose returns are still to come, apart from each lane's latest.
#[derive(Serialize, Deserialize)]
pub struct Trajectories<'a> {
    /// By lane: how many it has.
    pub lengths: Cow<'a, [u8]>,
    // Each lane's decisions in turn, oldest first.
    pub views: Vec<u32>,
    pub ranks: Vec<u16>,
    /// The discounted sum of the rewards up to the next decision, and the discount over the turns
    /// that were skipped on the way.
    pub rewards: Vec<f64>,
    pub delays: Vec<f64>,
    /// By view: what a return gains by reaching it.
    pub bonuses: Cow<'a, [f64]>,
}

#[derive(Serialize, Deserialize)]
pub struct Rewards {
    /// The least and the greatest seen.
    pub range: Option<(f64, f64)>,
    pub episode_ended: bool,
}

#[derive(Serialize, Deserialize)]
pub struct PolicyTable<'a> {
    pub views: Views<'a>,
    pub lanes: LastActions<'a>,
    pub rewards: Rewards,
    // By view.
    pub updates: Vec<f64>,
    /// `S`, the sum of the squared changes in the advantages.
    pub variations: Vec<f64>,
    /// Where the quasi-random sequence of its draws stands. Only exact resuming needs it.
    pub sampler_phases: Vec<u32>,
    // By slot.
    pub energies: Cow<'a, [f64]>,
    /// Those of the latest update or, with hidden information, their moving average.
    pub advantages: Cow<'a, [f64]>,
    /// The policy without exploration, and with it.
    pub policy: Cow<'a, [f64]>,
    pub played: Cow<'a, [f64]>,
    /// The weighted sum of the policies so far. Normalized, it is the result.
    pub averages: Cow<'a, [f64]>,
    /// What uniform play would have earned beyond what was earned; 0 without `caution`.
    pub caution_deficit: f64,
    pub generator: Rng,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Critic<'a> {
    Sighted(JointActions<'a>),
    /// By slot, over the samples since the view's last update.
    Blind {
        return_sums: Vec<f64>,
        counts: Vec<f64>,
    },
}

/// What each joint action has led to. They are numbered from 0: for each of the `opponent_actions`
/// in turn, one for each of the agent's own legal actions in that view.
#[derive(Serialize, Deserialize)]
pub struct JointActions<'a> {
    pub opponent_actions: OpponentActions,
    /// By joint action, over all its steps.
    pub reward_sums: Cow<'a, [f64]>,
    pub successors: Successors,
}

/// Every action that the opponent has played in a view, in the order in which they were first seen.
#[derive(Default, Serialize, Deserialize)]
pub struct OpponentActions {
    pub views: Vec<u32>,
    pub actions: Vec<ActionId>,
    /// How often it was played since the view's last update.
    pub recent_counts: Vec<u32>,
}

/// How often a joint action led to a view. A joint action's own count is the sum of its entries.
///
/// The order fixes the order of summation, which only exact resuming needs: first the earliest
/// successor of each joint action, and then the others, by the view that they were reached from.
#[derive(Default, Serialize, Deserialize)]
pub struct Successors {
    pub joint_actions: Vec<u32>,
    pub views: Vec<u32>,
    pub counts: Vec<u64>,
}

/// A matrix for each view, with a column for each action that the opponent has played there.
#[derive(Default, Serialize, Deserialize)]
pub struct ActionValues {
    // By view.
    pub column_counts: Vec<u16>,
    /// The samples still to come before its next update.
    pub waiting: Vec<u32>,
    /// By column, and ascending within a view. Q-learning has only action 0.
    pub opponent_actions: Vec<ActionId>,
    // By column, and then by the agent's own legal action.
    pub q: Vec<f64>,
    /// The samples that `q` was learned from.
    pub counts: Vec<f64>,
    /// The samples since the view's last update, and the sum of their targets.
    pub recent_counts: Vec<f64>,
    pub recent_target_sums: Vec<f64>,
}

/// A multilayer perceptron.
#[derive(Serialize, Deserialize)]
pub struct Weights<'a> {
    /// Of the input, each hidden layer and the output.
    pub widths: Vec<usize>,
    /// Each layer in turn: the weights from each of its inputs, then the biases.
    pub parameters: Cow<'a, [f32]>,
    pub input_scale: f32,
}

/// A network, and the state of Adam.
#[derive(Serialize, Deserialize)]
pub struct Trainer<'a> {
    pub weights: Weights<'a>,
    /// By parameter.
    pub first_moments: Cow<'a, [f32]>,
    pub second_moments: Cow<'a, [f32]>,
    /// `β₁ᵗ` and `β₂ᵗ`
    pub beta_powers: [f32; 2],
}

#[derive(Serialize, Deserialize)]
pub struct EnergyNetwork<'a> {
    pub trainer: Trainer<'a>,
    /// By parameter: how far the latest fit moved it.
    pub last_change: Cow<'a, [f32]>,
    /// The weighted mean of the networks so far, which is the result, and the sum of the weights.
    pub average: Weights<'a>,
    pub total_weight: f64,
}

/// The play since the networks last learned.
#[derive(Serialize, Deserialize)]
pub struct Rollout<'a> {
    pub views: Views<'a>,
    pub features: Features,
    /// By view: whether its energies have been computed.
    pub evaluated: Cow<'a, [bool]>,
    /// By slot.
    pub energies: Cow<'a, [f64]>,
    pub transitions: Transitions,
}

/// The nonzero features of each view in turn.
#[derive(Default, Serialize, Deserialize)]
pub struct Features {
    /// By view: how many it has.
    pub counts: Vec<u32>,
    pub positions: Vec<u32>,
    pub values: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Transitions {
    pub views: Vec<u32>,
    /// The own action's position among the legal ones.
    pub ranks: Vec<u16>,
    /// 0 in blind play.
    pub opponent_actions: Vec<ActionId>,
    pub rewards: Vec<f64>,
    pub successors: Vec<u32>,
}

impl OpponentActions {
    pub fn push(&mut self, view: u32, action: ActionId, recent_count: u32) {
        self.views.push(view);
        self.actions.push(action);
        self.recent_counts.push(recent_count);
    }
}

impl Successors {
    pub fn push(&mut self, joint_action: usize, view: usize, count: u64) {
        self.joint_actions.push(joint_action as u32);
        self.views.push(view as u32);
        self.counts.push(count);
    }
}
