//! A finished rollout, shuffled and split for fitting a network to it.

use std::ops::Range;

use sparring_core::hot::refill;
use sparring_core::{ActionId, Rng};

use super::rollout::Rollout;
use crate::network::Trainer;
use crate::transitions::Transition;

/// A network takes one gradient step for this many transitions.
const TRANSITIONS_PER_BATCH: usize = 512;
/// Views are not split into batches smaller than this. A few are gone over several times instead.
const LEAST_BATCH: usize = 64;

#[derive(Default)]
pub struct Minibatches {
    /// The rows to learn from, in random order.
    pub rows: Vec<usize>,
    /// The rollout's transitions, sorted by their keys.
    transitions: Vec<Transition>,
    /// The row, the opponent's action, the own action, and the position in the rollout.
    keys: Vec<(u32, ActionId, u16, u32)>,
    /// By row, where the transitions from it lie.
    by_row: Vec<Range<usize>>,
}

impl Minibatches {
    pub fn refill(&mut self, rollout: &Rollout, rng: &mut Rng) {
        let Minibatches { rows, transitions, keys, by_row } = self;
        let numbered = rollout.transitions.iter().zip(0..);
        refill(keys, numbered.map(|(t, n)| (t.row as u32, t.opponent, t.rank as u16, n)));
        keys.sort_unstable();
        refill(transitions, keys.iter().map(|&(.., n)| rollout.transitions[n as usize]));

        refill(by_row, std::iter::repeat_n(0..0, rollout.views.row_count()));
        rows.clear();
        let mut start = 0;
        for from_row in transitions.chunk_by(|a, b| a.row == b.row) {
            rows.push(from_row[0].row);
            by_row[from_row[0].row] = start..start + from_row.len();
            start += from_row.len();
        }
        (1..rows.len()).for_each(|last| rows.swap(last, rng.below(last + 1)));
    }

    /// The number of transitions from a row.
    pub fn visits(&self, row: usize) -> f64 {
        self.by_row[row].len() as f64
    }

    /// The transitions from a row, in groups that share the opponent's action.
    pub fn by_opponent_action(&self, row: usize) -> impl Iterator<Item = &[Transition]> {
        self.transitions[self.by_row[row].clone()].chunk_by(|a, b| a.opponent == b.opponent)
    }

    /// Fits a network, with a `loss` as in [`Trainer::step`]. Returns the last batch's loss per
    /// transition, or `None` if the loss or a weight is no longer finite.
    pub fn fit(
        &self,
        rollout: &Rollout,
        trainer: &mut Trainer,
        rate: f64,
        mut loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> Option<f64> {
        let gradient_steps = self.transitions.len() / TRANSITIONS_PER_BATCH;
        let batches = (self.rows.len() / LEAST_BATCH).clamp(1, gradient_steps);
        let batch_size = self.rows.len().div_ceil(batches).max(1);
        let mut latest = 0.0;
        for batch in self.rows.chunks(batch_size).cycle().take(gradient_steps) {
            let visits: f64 = batch.iter().map(|&row| self.visits(row)).sum();
            latest = trainer.step(&rollout.inputs, batch, rate as f32, &mut loss) / visits;
        }
        (latest.is_finite() && trainer.network.is_finite()).then_some(latest)
    }
}
