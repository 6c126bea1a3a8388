//! A finished rollout, shuffled and split for fitting a network to it.

use sparring_core::Rng;

use super::rollout::Rollout;
use crate::network::Trainer;
use crate::transitions::Transition;

/// A network takes one gradient step for this many transitions.
const TRANSITIONS_PER_BATCH: usize = 512;
/// Views are not split into batches smaller than this. A few are gone over several times instead.
const LEAST_BATCH: usize = 64;

pub struct Minibatches<'a> {
    pub rollout: &'a Rollout,
    /// The rows to learn from, in random order.
    pub rows: Vec<usize>,
    /// By row, the transitions from it.
    transitions: Vec<&'a [Transition]>,
}

impl<'a> Minibatches<'a> {
    /// The rollout's transitions must be sorted by row, opponent's action and own action.
    pub fn new(rollout: &'a Rollout, rng: &mut Rng) -> Minibatches<'a> {
        let (mut rows, mut transitions) = (Vec::new(), vec![&[][..]; rollout.views.row_count()]);
        for from_row in rollout.transitions.chunk_by(|a, b| a.row == b.row) {
            transitions[from_row[0].row] = from_row;
            rows.push(from_row[0].row);
        }
        (1..rows.len()).for_each(|last| rows.swap(last, rng.below(last + 1)));
        Minibatches { rollout, rows, transitions }
    }

    /// The number of transitions from a row.
    pub fn visits(&self, row: usize) -> f64 {
        self.transitions[row].len() as f64
    }

    /// The transitions from a row, in groups that share the opponent's action.
    pub fn by_opponent_action(
        &self,
        row: usize,
    ) -> impl Iterator<Item = &'a [Transition]> + use<'a> {
        self.transitions[row].chunk_by(|a, b| a.opponent == b.opponent)
    }

    /// Fits a network, with a `loss` as in [`Trainer::step`]. Returns the last batch's loss per
    /// transition, or `None` if the loss or a weight is no longer finite.
    pub fn fit(
        &self,
        trainer: &mut Trainer,
        rate: f64,
        mut loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> Option<f64> {
        let gradient_steps = self.rollout.transitions.len() / TRANSITIONS_PER_BATCH;
        let batches = (self.rows.len() / LEAST_BATCH).clamp(1, gradient_steps);
        let batch_size = self.rows.len().div_ceil(batches).max(1);
        let mut latest = 0.0;
        for batch in self.rows.chunks(batch_size).cycle().take(gradient_steps) {
            let visits: f64 = batch.iter().map(|&row| self.visits(row)).sum();
            latest = trainer.step(&self.rollout.inputs, batch, rate as f32, &mut loss) / visits;
        }
        (latest.is_finite() && trainer.network.is_finite()).then_some(latest)
    }
}
