//! The critic of a player that sees the opponent's actions.

use sparring_core::{ActionId, AgentError};

use super::{Critic, SampleStats, Values};
use crate::fsp::counts::{CellSum, Counts, Payments};
use crate::saved::{self, unusable};
use crate::transitions::Transitions;
use crate::views::KnownViews;

/// Estimates `Q(a) = Σ_b f(b)·q(a, b)`.
///
/// What a joint action leads to never changes, so its value `q(a, b)` is learned from all its
/// samples. The opponent's frequencies `f` come only from the samples since the last estimate.
/// A joint action that was never seen is given the value of the best known reply to `b`, or the
/// view's value if that is higher, so that it gets tried.
pub struct SightedCritic {
    counts: Counts,
    /// The opponent's recent actions in the row that is being estimated, with their counts.
    recent: Vec<(ActionId, f64)>,
    /// By recent action, and then by own action.
    returns: Vec<Returns>,
}

/// The sum of `r + γ·V(s')` over a cell's samples, and then its mean.
struct Returns {
    sum: f64,
    count: f64,
}

impl CellSum for Returns {
    fn new(payments: Payments) -> Returns {
        Returns { sum: payments.mean * payments.count, count: 0.0 }
    }
}

impl SightedCritic {
    /// Against an opponent with that many action names.
    pub fn new(opponent_names: usize) -> SightedCritic {
        SightedCritic {
            counts: Counts::new(opponent_names),
            recent: Vec::new(),
            returns: Vec::new(),
        }
    }
}

impl Critic for SightedCritic {
    fn observe(
        &mut self,
        views: &KnownViews,
        transitions: Transitions,
        _: &Values,
    ) -> Result<(), AgentError> {
        self.counts.observe(views, transitions)
    }

    fn estimate(
        &mut self,
        _: &KnownViews,
        row: usize,
        values: &Values,
        policy: &[f64],
        q: &mut [f64],
    ) -> SampleStats {
        let SightedCritic { counts, recent, returns } = self;
        counts.take_recent(row, recent);
        counts.sum((row, q.len()), recent.iter().map(|&(b, _)| b), returns, |cell, next, count| {
            cell.sum += count * values.discounted(next);
            cell.count += count;
        });

        let (value, mut samples, mut squares) = (values.get(row), 0.0, 0.0);
        q.fill(0.0);
        for (&(_, recent), column) in recent.iter().zip(returns.chunks_exact_mut(q.len())) {
            // The mean of a joint action that was never seen is NaN, which `max` passes over.
            column.iter_mut().for_each(|cell| cell.sum /= cell.count);
            let best = column.iter().fold(value, |best, cell| best.max(cell.sum));
            for ((q, cell), p) in q.iter_mut().zip(column).zip(policy) {
                let mean = if cell.count > 0.0 { cell.sum } else { best };
                *q += recent * mean;
                squares += recent * p * (mean - value) * (mean - value);
            }
            samples += recent;
        }
        q.iter_mut().for_each(|q| *q /= samples);
        SampleStats { samples, noise: squares / samples }
    }

    fn prefetch(&self, views: &KnownViews, coming: &[usize]) {
        self.counts.prefetch(views, coming);
    }

    fn least_wait(&self, row: usize) -> u32 {
        self.counts.distinct_transitions(row) / 16
    }

    fn counts(&mut self) -> Option<&mut Counts> {
        Some(&mut self.counts)
    }

    fn save(&self) -> saved::Critic<'_> {
        saved::Critic::Sighted(self.counts.save().into())
    }

    fn restore(&mut self, saved: saved::Critic, views: &KnownViews) -> Result<(), AgentError> {
        match saved {
            saved::Critic::Sighted(counts) => self.counts.restore(*counts, views),
            saved::Critic::Blind(_) => Err(unusable("it is from blind play")),
        }
    }
}
