//! The network that estimates the marginalized Q, fitted by temporal differences (TD).
//!
//! It predicts what follows the own action `a` and the opponent's action `b` as a sum of outputs,
//!
//! `q(a, b) = m + u(a) + c(b) + w(a, b)`,
//!
//! so that one sample of `b` says something about every own action against it. In blind play there
//! is no `c` and no `w`. The view's value is `m + e`, where `e` is fitted to make it the mean of `q`.

use sparring_core::ActionId;

use super::minibatches::Minibatches;
use super::rollout::Rollout;
use crate::network::{Mlp, Trainer};
use crate::transitions::Transition;

/// With more joint actions than this, the critic does without the opponent's action.
const MAX_JOINT_ACTIONS: usize = 1024;
/// The weight of the value's squared error beside that of `q`.
const VALUE_WEIGHT: f64 = 0.3;
const MOMENTUM: f32 = 0.9;
/// The network's prediction counts as this many samples of an action.
const PRIOR_SAMPLES: f64 = 4.0;

/// Where `e` and `m` lie among the outputs.
const EXCESS: usize = 0;
const COMMON: usize = 1;

pub struct CriticNetwork {
    pub trainer: Trainer,
    layout: Layout,
}

/// After `e`, the outputs come in blocks. The first block is `m` and then `u` of each own action.
/// Each action of the opponent has another: its `c`, and then its `w` of each own action.
#[derive(Clone, Copy)]
struct Layout {
    block: usize,
    sighted: bool,
}

impl CriticNetwork {
    /// In blind play there are 0 `opponent_actions`. `network` makes one with that many outputs.
    pub fn new(
        actions: usize,
        opponent_actions: usize,
        network: impl FnOnce(usize) -> Mlp,
    ) -> CriticNetwork {
        let sighted = (1..=MAX_JOINT_ACTIONS).contains(&(actions * opponent_actions));
        let layout = Layout { block: 1 + actions, sighted };
        let blocks = if sighted { 1 + opponent_actions } else { 1 };
        let trainer = Trainer::new(network(COMMON + blocks * layout.block), MOMENTUM);
        CriticNetwork { trainer, layout }
    }

    /// By row, the value of each view that a transition led to.
    pub fn values(&self, rollout: &Rollout) -> Vec<f64> {
        let mut reached = vec![false; rollout.views.row_count()];
        rollout.transitions.iter().for_each(|transition| reached[transition.next] = true);
        let rows = Vec::from_iter(rollout.views.rows().filter(|&row| reached[row]));
        let mut values = vec![0.0; reached.len()];
        self.trainer.network.evaluate(&rollout.inputs, &rows, |row, out| values[row] = value(out));
        values
    }

    /// Moves `q` towards each transition's TD `target`, and returns the mean squared error.
    pub fn fit(
        &mut self,
        batches: &Minibatches,
        rate: f64,
        target: impl Fn(&Transition) -> f64,
    ) -> Option<f64> {
        let layout = self.layout;
        batches.fit(&mut self.trainer, rate, |row, outputs, gradients| {
            let loss = |group| layout.loss(batches.rollout, group, &target, outputs, gradients);
            batches.by_opponent_action(row).map(loss).sum()
        })
    }

    /// By slot, the marginalized Q of the batches' rows, against the opponent's play in the rollout.
    ///
    /// The network lags behind an opponent that changes, and that lag would make play cycle. So each
    /// action's mean TD error is added, shrunk towards 0 if the action has few samples.
    pub fn marginal_q(
        &self,
        batches: &Minibatches,
        target: impl Fn(&Transition) -> f64,
    ) -> Vec<f64> {
        let rollout @ Rollout { views, inputs, .. } = batches.rollout;
        let [mut q, mut errors, mut counts] =
            [0.0, 0.0, PRIOR_SAMPLES].map(|start| vec![start; views.slot_count()]);
        self.trainer.network.evaluate(inputs, &batches.rows, |row, outputs| {
            for group in batches.by_opponent_action(row) {
                let predict = |slot| self.layout.q(outputs, views.action(slot), group[0].opponent);
                let frequency = group.len() as f64 / batches.visits(row);
                views.slots(row).for_each(|slot| q[slot] += frequency * predict(slot));
                for transition in group {
                    let slot = rollout.slot(transition);
                    errors[slot] += target(transition) - predict(slot);
                    counts[slot] += 1.0;
                }
            }
            views.slots(row).for_each(|slot| q[slot] += errors[slot] / counts[slot]);
        });
        q
    }
}

impl Layout {
    /// The outputs that add up to `q(a, b)`.
    fn summands(self, own: ActionId, opponent: ActionId) -> impl Iterator<Item = usize> {
        let second = self.sighted.then_some(COMMON + (1 + opponent.index()) * self.block);
        [COMMON].into_iter().chain(second).flat_map(move |start| [start, start + 1 + own.index()])
    }

    fn q(self, outputs: &[f32], own: ActionId, opponent: ActionId) -> f64 {
        self.summands(own, opponent).map(|output| outputs[output]).sum::<f32>().into()
    }

    /// The squared TD error of a `group` of transitions that share a view and the opponent's action.
    fn loss(
        self,
        rollout: &Rollout,
        group: &[Transition],
        target: impl Fn(&Transition) -> f64,
        outputs: &[f32],
        gradients: &mut [f32],
    ) -> f64 {
        let (views, opponent) = (&rollout.views, group[0].opponent);
        let slots = views.slots(group[0].row);
        let q = |slot| self.q(outputs, views.action(slot), opponent);
        let mean: f64 = slots.clone().map(|slot| rollout.policy[slot] * q(slot)).sum();
        gradients[EXCESS] += (VALUE_WEIGHT * group.len() as f64 * (value(outputs) - mean)) as f32;

        let squares = group.chunk_by(|a, b| a.rank == b.rank).map(|same_action| {
            let slot = rollout.slot(&same_action[0]);
            let predicted = q(slot);
            let errors = same_action.iter().map(|transition| predicted - target(transition));
            let (sum, squares) = errors.fold((0.0, 0.0), |(a, b), e| (a + e, b + e * e));
            // Rare actions count for more, or the critic would forget them.
            let gradient = sum / (rollout.played[slot] * slots.len() as f64).sqrt();
            for output in self.summands(views.action(slot), opponent) {
                gradients[output] += gradient as f32;
            }
            squares
        });
        squares.sum()
    }
}

fn value(outputs: &[f32]) -> f64 {
    (outputs[COMMON] + outputs[EXCESS]).into()
}
