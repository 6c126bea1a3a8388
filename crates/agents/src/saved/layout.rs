//! Version 2 of the stored state. The names of these fields are the format.
//!
//! Data is stored by column. A column *by view* follows [`Views::keys`], and one *by slot* follows
//! [`Views::actions`]. Where a view is referred to, the first is 1, and 0 is the end of an episode.
//! Large columns are borrowed from the agent while it saves, and moved into it when it restores.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sparring_core::{ActionId, Rng, ViewKey};

use super::Column;
use crate::network::Board;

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
    /// Only if it plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planner: Option<Planner<'a>>,
}

/// `fsp:critic=exact`
#[derive(Serialize, Deserialize)]
pub struct ExactAgent<'a> {
    pub table: PolicyTable<'a>,
    /// What the next update answers, by the opponent's slots in the game's table.
    pub opponent_policy: Option<Cow<'a, [f64]>>,
}

/// `fsp` with a network
#[derive(Serialize, Deserialize)]
pub struct NeuralAgent {
    pub rewards: Rewards,
    pub network: Network,
    /// Without them the network is from version 1, and has energies alone.
    pub optimizers: Option<Optimizers>,
    /// The weighted mean of the networks so far, which is the result.
    pub average: Network,
    pub replay: ReplayBuffer,
    /// The stored name is that of an earlier term for iterations.
    pub rounds: Iterations,
    pub generator: Rng,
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
    pub steps: u64,
    pub generator: Rng,
}

/// `policy:FILE` for either kind of file, `equilibrium` and `mcts`
#[derive(Serialize, Deserialize)]
pub struct RngOnly {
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
    pub smallest: Option<f64>,
    pub episode_ended: bool,
    /// `ρ`, or 0 if no block of steps is whole yet.
    pub typical: f64,
    pub block: RewardBlock,
}

/// The steps that the next `ρ` will come from.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct RewardBlock {
    /// Of the rewards in absolute value, and the number that were not 0.
    pub sum: f64,
    pub payments: f64,
    /// The episodes that ended, where a discount counts as a chance of ending.
    pub episodes: f64,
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
    /// The same since the updates were last a power of two, with the variance of one sample.
    pub recent_variations: Vec<f64>,
    /// `ρ` at the latest update.
    pub typical_rewards: Vec<f64>,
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
    Sighted(Box<JointActions<'a>>),
    Blind(Returns),
}

/// By slot.
#[derive(Serialize, Deserialize)]
pub struct Returns {
    /// Over the samples since the view's last update. An error is a return less the view's value.
    pub error_sums: Vec<f64>,
    pub error_squares: Vec<f64>,
    pub counts: Vec<u32>,
    /// Of the latest sample.
    pub latest_rewards: Vec<f64>,
    pub latest_successors: Vec<u32>,
}

/// What each joint action has led to. They are numbered from 0: for each of the `opponent_actions`
/// in turn, one for each of the agent's own legal actions in that view.
#[derive(Serialize, Deserialize)]
pub struct JointActions<'a> {
    pub opponent_actions: OpponentActions,
    /// By joint action, over its rewards other than 0.
    pub payment_means: Column<'a, f64>,
    pub payment_counts: Column<'a, f64>,
    /// By view: the sum of their squared deviations from those means.
    pub payment_noise: Cow<'a, [f64]>,
    pub successors: Successors<'a>,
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
#[derive(Serialize, Deserialize)]
pub struct Successors<'a> {
    pub joint_actions: Column<'a, u32>,
    pub views: Column<'a, u32>,
    pub counts: Column<'a, u64>,
}

/// A column *by column* has each view's entries in turn: one for each action of the opponent that
/// the plans know there.
#[derive(Serialize, Deserialize)]
pub struct Planner<'a> {
    pub progress: PlannerProgress,
    pub opponent: OpponentEvidence,
    /// The views in the order of a sweep.
    pub order: Cow<'a, [u32]>,
    /// The neutral one, and the optimistic one.
    pub plans: [Plan<'a>; 2],
    // By view.
    /// How far the plan is preferred to uniform play.
    pub confidences: Vec<f64>,
    /// What exploring has cost, and what it may cost.
    pub deficits: Vec<f64>,
    pub budgets: Vec<f64>,
    pub closes_loop: Vec<bool>,
    pub column_counts: Vec<u16>,
    /// By slot: the policy that explores.
    pub explorer: Column<'a, f64>,
    // By column.
    pub column_actions: Vec<ActionId>,
    /// How often the action had been played at the latest test for a change.
    pub tested_counts: Column<'a, f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Plan<'a> {
    /// By view.
    pub values: Vec<f64>,
    /// By slot, and by column.
    pub own: PlanWeights<'a>,
    pub opponent: PlanWeights<'a>,
}

#[derive(Serialize, Deserialize)]
pub struct PlanWeights<'a> {
    pub energies: Column<'a, f64>,
    /// The one with the best guarantee so far.
    pub policy: Column<'a, f64>,
}

/// What the planner has seen of its opponent.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct OpponentEvidence {
    /// The running sum of the tests for a change in its play.
    pub change: f64,
    /// A best response has been found to gain by its play.
    pub exploitable: bool,
    /// In the latest sweep, the equilibrium rested on joint actions that were never seen.
    pub withholds: bool,
    /// The sums behind those two, over the sweep so far.
    pub excess_gain: f64,
    pub excess_guessing: f64,
}

/// Where the planner stands.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct PlannerProgress {
    /// The steps that it has seen, and those that were counted before there was a planner.
    pub steps: f64,
    pub inherited_steps: f64,
    /// The views that it may still plan, and how many of the sweep it has planned.
    pub credit: f64,
    pub position: usize,
    /// The steps after which it may sort the views again.
    pub next_sort: f64,
    /// Over the latest whole sweep, and over this one so far.
    pub tallies: [SweepTally; 2],
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct SweepTally {
    /// The joint actions with more than one sample, and those of them with different outcomes.
    pub repeated: f64,
    pub random: f64,
    pub highest_value: Option<f64>,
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

/// Many `f32`, as their little-endian bytes.
#[derive(Serialize, Deserialize)]
pub struct Floats(#[serde(with = "serde_bytes")] Vec<u8>);

impl From<&[f32]> for Floats {
    fn from(numbers: &[f32]) -> Floats {
        Floats(bytemuck::cast_slice(numbers).to_vec())
    }
}

impl Floats {
    pub fn to_vec(&self) -> Vec<f32> {
        self.0.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Network {
    /// Of the hidden layers.
    pub widths: Vec<usize>,
    /// The factors on the features outside the board, and on those of the board.
    pub scales: [f32; 2],
    pub board: Option<Board>,
    /// Each of its parts, row after row. A row is padded to a multiple of 16 numbers.
    pub matrices: Vec<Floats>,
}

#[derive(Serialize, Deserialize)]
pub struct Optimizers {
    /// The gradient steps so far.
    pub steps: u64,
    /// For each matrix: the mean squares; then, if it is whitened, the covariance of
    /// its inputs and the inverse of that.
    pub columns: Vec<Floats>,
}

/// How far a network has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Iterations {
    /// The iterations in which it has learned.
    pub count: f64,
    /// The steps so far, and those at the end of the latest iteration.
    pub steps: u64,
    pub learned_steps: u64,
    /// The decisions since the latest iteration.
    pub fresh: u64,
    /// The running mean of the variance of `Q − λ·E`.
    pub residual: f64,
    /// In some iteration, the opponent was not seen to wait while this seat chose.
    pub simultaneous: bool,
    /// The mean errors of Q and of the energies, in the latest iteration.
    pub errors: Option<[f64; 2]>,
}

/// A network's latest decisions, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct ReplayBuffer {
    pub decisions: Vec<Decision>,
    /// By lane: the position of the decision that awaits its successor.
    pub open: Vec<Option<u32>>,
}

#[derive(Serialize, Deserialize)]
pub struct Decision {
    /// The position and the value of each feature that is not 0.
    pub features: Vec<(u32, f32)>,
    pub legal: Vec<ActionId>,
    /// By legal action: the softmax of the energies, and the energies after their step.
    pub prior: Vec<f32>,
    pub target: Vec<f32>,
    /// The position of the own action among the legal ones, and the other seat's action.
    pub rank: u16,
    pub opponent: Option<ActionId>,
    /// `V`; the action's `Q`; the discounted sum of the rewards since; the residual; the action's `μ` and
    /// `min(1, π/μ)`; and the discount since.
    pub figures: [f64; 7],
    /// The steps since, up to a limit.
    pub steps: u8,
    /// Whether the episode has ended since; and if not, the position of the next decision, if known.
    pub ended: bool,
    pub next: Option<u32>,
}

impl OpponentActions {
    pub fn push(&mut self, view: u32, action: ActionId, recent_count: u32) {
        self.views.push(view);
        self.actions.push(action);
        self.recent_counts.push(recent_count);
    }
}
