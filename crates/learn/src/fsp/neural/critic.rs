//! The network that estimates the marginalized Q, fitted by TD.
//!
//! It predicts what follows the own action `a` and the opponent's action `b` as a sum of outputs,
//!
//! `q(a, b) = m + u(a) + c(b) + w(a, b)`,
//!
//! so that one sight of `b` tells how every own action would have fared. In blind play there is no
//! `c` and no `w`. The state's value is `m + e`, where `e` is fitted to make it the mean of `q`.

use serde::{Deserialize, Serialize};
use sparring_game::ActionId;

use super::lesson::Lesson;
use super::round::{Round, Step};
use crate::network::{Mlp, Trainer};

/// With more joint actions than this, the critic does without the opponent's action.
const MAX_JOINT_ACTIONS: usize = 1024;
/// The weight of the value's squared error beside that of `q`.
const VALUE_WEIGHT: f64 = 0.3;
const MOMENTUM: f32 = 0.9;
/// The network counts as this many samples of an action.
const TRUST: f64 = 4.0;

/// Where `e` and `m` lie among the outputs.
const EXCESS: usize = 0;
const COMMON: usize = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Critic {
    pub trainer: Trainer,
    layout: Layout,
}

/// After `e`, the outputs are blocks of one number and one more for each own action: first `m` and
/// `u`, then `c` and `w` for each of the opponent's actions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Layout {
    block: usize,
    sighted: bool,
}

impl Critic {
    /// `replies` is the number of the opponent's actions, or 0 in blind play.
    pub fn new(actions: usize, replies: usize, network: impl FnOnce(usize) -> Mlp) -> Critic {
        let sighted = (1..=MAX_JOINT_ACTIONS).contains(&(actions * replies));
        let layout = Layout { block: 1 + actions, sighted };
        let blocks = if sighted { 1 + replies } else { 1 };
        Critic { trainer: Trainer::new(network(COMMON + blocks * layout.block), MOMENTUM), layout }
    }

    /// By row, the value of each state that a step led to.
    pub fn values(&self, round: &Round) -> Vec<f64> {
        let mut reached = vec![false; round.rows()];
        round.steps.iter().filter_map(|step| step.next).for_each(|row| reached[row] = true);
        let rows = Vec::from_iter((0..round.rows()).filter(|&row| reached[row]));
        let mut values = vec![0.0; round.rows()];
        self.trainer.network.evaluate(&round.inputs, &rows, |row, out| values[row] = value(out));
        values
    }

    /// Moves `q` towards each step's TD `target`, and returns the mean squared error.
    pub fn fit(
        &mut self,
        lesson: &Lesson,
        rate: f64,
        target: impl Fn(&Step) -> f64,
    ) -> Option<f64> {
        let layout = self.layout;
        lesson.teach(&mut self.trainer, rate, |row, outputs, slopes| {
            let loss = |steps| layout.loss(lesson.round, steps, &target, outputs, slopes);
            lesson.columns(row).map(loss).sum()
        })
    }

    /// By slot, the marginalized Q of the lesson's rows, against the opponent's play in the round.
    ///
    /// The network lags behind an opponent that changes, and play would go round in circles. So an
    /// action's mean TD error is added, as far as it has the samples to be trusted.
    pub fn estimate(&self, lesson: &Lesson, target: impl Fn(&Step) -> f64) -> Vec<f64> {
        let (round, slots) = (lesson.round, lesson.round.actions.len());
        let (mut q, mut errors, mut counts) =
            (vec![0.0; slots], vec![0.0; slots], vec![TRUST; slots]);
        self.trainer.network.evaluate(&round.inputs, &lesson.rows, |row, outputs| {
            for steps in lesson.columns(row) {
                let predict =
                    |slot: usize| self.layout.q(outputs, round.actions[slot], steps[0].opponent);
                let share = steps.len() as f64 / lesson.count(row);
                round.slots(row).for_each(|slot| q[slot] += share * predict(slot));
                for step in steps {
                    errors[step.slot] += target(step) - predict(step.slot);
                    counts[step.slot] += 1.0;
                }
            }
            round.slots(row).for_each(|slot| q[slot] += errors[slot] / counts[slot]);
        });
        q
    }
}

impl Layout {
    /// The outputs that add up to `q(a, b)`.
    fn terms(self, own: ActionId, opponent: ActionId) -> impl Iterator<Item = usize> {
        let reply = self.sighted.then_some(COMMON + (1 + opponent.index()) * self.block);
        [COMMON].into_iter().chain(reply).flat_map(move |start| [start, start + 1 + own.index()])
    }

    fn q(self, outputs: &[f32], own: ActionId, opponent: ActionId) -> f64 {
        self.terms(own, opponent).map(|term| outputs[term]).sum::<f32>().into()
    }

    /// The squared TD error of steps that share a state and the opponent's action.
    fn loss(
        self,
        round: &Round,
        steps: &[Step],
        target: impl Fn(&Step) -> f64,
        outputs: &[f32],
        slopes: &mut [f32],
    ) -> f64 {
        let (opponent, slots) = (steps[0].opponent, round.slots(steps[0].row));
        let q = |slot: usize| self.q(outputs, round.actions[slot], opponent);
        let mean: f64 = slots.clone().map(|slot| round.policy[slot] * q(slot)).sum();
        slopes[EXCESS] += (VALUE_WEIGHT * steps.len() as f64 * (value(outputs) - mean)) as f32;

        let squares = steps.chunk_by(|a, b| a.slot == b.slot).map(|same| {
            let (slot, predicted) = (same[0].slot, q(same[0].slot));
            let errors = same.iter().map(|step| predicted - target(step));
            let (sum, squares) = errors.fold((0.0, 0.0), |(a, b), e| (a + e, b + e * e));
            // Rare actions count for more, or the critic would forget them.
            let slope = sum / (round.played[slot] * slots.len() as f64).sqrt();
            self.terms(round.actions[slot], opponent).for_each(|term| slopes[term] += slope as f32);
            squares
        });
        squares.sum()
    }
}

fn value(outputs: &[f32]) -> f64 {
    (outputs[COMMON] + outputs[EXCESS]).into()
}
