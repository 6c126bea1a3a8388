//! The network that estimates the marginalized Q, fitted by temporal differences (TD).
//!
//! It predicts what follows the own action `a` and the opponent's action `b` as a sum of outputs,
//!
//! `q(a, b) = m + u(a) + c(b) + w(a, b)`,
//!
//! so that one sample of `b` says something about every own action against it. In blind play there
//! is no `c` and no `w`. The view's value is `m + e`, where `e` is fitted to make it the mean of `q`.

use std::iter::repeat_n;

use sparring_core::ActionId;
use sparring_core::hot::refill;

use super::minibatches::Minibatches;
use super::rollout::Rollout;
use crate::network::{Mlp, Trainer};
use crate::transitions::Transition;
use crate::views::END;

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
    // Buffers: the rows that transitions led to, and the TD errors of one row's actions.
    successors: Vec<usize>,
    errors: Vec<(f64, f64)>,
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
        CriticNetwork { trainer, layout, successors: Vec::new(), errors: Vec::new() }
    }

    /// Replaces `values` with, by row, the value of each view that a transition led to.
    pub fn values(&mut self, rollout: &Rollout, values: &mut Vec<f64>) {
        let successors = &mut self.successors;
        refill(successors, rollout.transitions.iter().map(|t| t.next).filter(|&row| row != END));
        successors.sort_unstable();
        successors.dedup();
        refill(values, repeat_n(0.0, rollout.views.row_count()));
        self.trainer
            .network
            .evaluate(&rollout.inputs, successors, |row, out| values[row] = value(out));
    }

    /// Moves `q` towards each transition's TD `target`, and returns the mean squared error.
    pub fn fit(
        &mut self,
        rollout: &Rollout,
        batches: &Minibatches,
        rate: f64,
        target: impl Fn(&Transition) -> f64,
    ) -> Option<f64> {
        let layout = self.layout;
        batches.fit(rollout, &mut self.trainer, rate, |row, outputs, gradients| {
            let loss = |group| layout.loss(rollout, group, &target, outputs, gradients);
            batches.by_opponent_action(row).map(loss).sum()
        })
    }

    /// Replaces `q` with, by slot, the marginalized Q of the batches' rows against the opponent's
    /// play in the rollout.
    ///
    /// The network lags behind an opponent that changes, and that lag would make play cycle. So each
    /// action's mean TD error is added, shrunk towards 0 if the action has few samples.
    pub fn marginal_q(
        &mut self,
        rollout: &Rollout,
        batches: &Minibatches,
        target: impl Fn(&Transition) -> f64,
        q: &mut Vec<f64>,
    ) {
        let views = &rollout.views;
        refill(q, repeat_n(0.0, views.slot_count()));
        self.trainer.network.evaluate(&rollout.inputs, &batches.rows, |row, outputs| {
            refill(&mut self.errors, views.slots(row).map(|_| (0.0, PRIOR_SAMPLES)));
            for group in batches.by_opponent_action(row) {
                let predict = |slot| self.layout.q(outputs, views.action(slot), group[0].opponent);
                let frequency = group.len() as f64 / batches.visits(row);
                views.slots(row).for_each(|slot| q[slot] += frequency * predict(slot));
                for transition in group {
                    let (sum, count) = &mut self.errors[transition.rank];
                    *sum += target(transition) - predict(rollout.slot(transition));
                    *count += 1.0;
                }
            }
            for (q, (sum, count)) in q[views.slots(row)].iter_mut().zip(&self.errors) {
                *q += sum / count;
            }
        });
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
