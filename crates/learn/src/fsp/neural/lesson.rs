//! A finished round, arranged for fitting a network to it.

use sparring_game::Rng;

use super::round::{Round, Step};
use crate::network::Trainer;

/// A network takes one gradient step for this many steps of play.
const STEPS_PER_BATCH: usize = 512;
/// States are not split into batches smaller than this. A few are gone over several times instead.
const LEAST_BATCH: usize = 64;

pub struct Lesson<'a> {
    pub round: &'a Round,
    /// The rows to learn from, in random order.
    pub rows: Vec<usize>,
    /// By row, the steps taken from it.
    visits: Vec<&'a [Step]>,
}

impl<'a> Lesson<'a> {
    /// The round's steps must be sorted.
    pub fn new(round: &'a Round, rng: &mut Rng) -> Lesson<'a> {
        let (mut rows, mut visits) = (Vec::new(), vec![&[][..]; round.rows()]);
        for steps in round.steps.chunk_by(|a, b| a.row == b.row) {
            visits[steps[0].row] = steps;
            rows.push(steps[0].row);
        }
        (1..rows.len()).for_each(|last| rows.swap(last, rng.below(last + 1)));
        Lesson { round, rows, visits }
    }

    /// The number of steps taken from a row.
    pub fn count(&self, row: usize) -> f64 {
        self.visits[row].len() as f64
    }

    /// The steps taken from a row, in groups that share the opponent's action.
    pub fn columns(&self, row: usize) -> impl Iterator<Item = &'a [Step]> + use<'a> {
        self.visits[row].chunk_by(|a, b| a.opponent == b.opponent)
    }

    /// Fits a network, with a `loss` as in [`Trainer::step`]. Returns the last batch's loss per
    /// step of play, or `None` if anything has ceased to be finite.
    pub fn teach(
        &self,
        trainer: &mut Trainer,
        rate: f64,
        mut loss: impl FnMut(usize, &[f32], &mut [f32]) -> f64,
    ) -> Option<f64> {
        let batches = self.round.steps.len() / STEPS_PER_BATCH;
        let parts = (self.rows.len() / LEAST_BATCH).clamp(1, batches);
        let mut latest = 0.0;
        for batch in self.rows.chunks(self.rows.len().div_ceil(parts).max(1)).cycle().take(batches)
        {
            let steps: f64 = batch.iter().map(|&row| self.count(row)).sum();
            latest = trainer.step(&self.round.inputs, batch, rate as f32, &mut loss) / steps;
        }
        (latest.is_finite() && trainer.network.is_finite()).then_some(latest)
    }
}
