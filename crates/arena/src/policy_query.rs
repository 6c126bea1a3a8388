//! Asking an agent for its policy in many views, a message at a time.

use std::ops::Range;

use sparring_core::{FaultKind, Observations, PolicyAnswer, PolicyKind, Request, Seat};

use crate::ViewIndex;

/// How far a view's probabilities may sum from 1. It leaves room for single precision.
const TOLERANCE: f64 = 1e-4;
const MAX_FIGURES: usize = 64;

pub(crate) struct PolicyQuery {
    pub kind: PolicyKind,
    seat: Seat,
    with_features: bool,
    per_message: usize,
    unasked: Range<usize>,
    /// The views of the message that awaits its answer.
    asked: Observations,
    so_far: PolicyAnswer,
}

pub(crate) enum QueryState {
    Unfinished(Box<PolicyQuery>),
    Declined,
    Complete(PolicyAnswer),
}

impl PolicyQuery {
    /// A query about the seat's first `views`.
    pub fn new(
        kind: PolicyKind,
        seat: Seat,
        views: usize,
        with_features: bool,
        per_message: usize,
    ) -> Box<PolicyQuery> {
        let (unasked, asked, so_far) = (0..views, Observations::default(), PolicyAnswer::default());
        Box::new(PolicyQuery { kind, seat, with_features, per_message, unasked, asked, so_far })
    }

    /// Moves on to the views of the next message.
    pub fn advance(&mut self, index: &ViewIndex) {
        let Range { start, end } = self.unasked;
        self.unasked.start = end.min(start + self.per_message);
        self.asked = index.observe(start..self.unasked.start, self.seat, self.with_features);
    }

    pub fn request(&self) -> Request<'_> {
        Request::Policy(self.kind, &self.asked)
    }

    /// Checks and keeps the answer to the latest message.
    pub fn take(
        mut self: Box<PolicyQuery>,
        mut answer: PolicyAnswer,
        index: &ViewIndex,
    ) -> Result<QueryState, FaultKind> {
        let counts = (0..self.asked.len()).map(|row| self.asked.mask(row).count());
        let (given, expected) = (answer.probabilities.len(), counts.clone().sum::<usize>());
        if given == 0 && expected > 0 {
            return Ok(QueryState::Declined);
        }
        if given != expected {
            return Err(FaultKind::Malformed(format!(
                "its policy has {given} probabilities for {expected} legal actions"
            )));
        }
        let mut rest = &mut answer.probabilities[..];
        for (count, &key) in counts.zip(&self.asked.keys) {
            let row;
            (row, rest) = rest.split_at_mut(count);
            let sum: f64 = row.iter().sum();
            if !(row.iter().all(|&p| p >= 0.0) && (sum - 1.0).abs() <= TOLERANCE) {
                return Err(FaultKind::Malformed(format!(
                    "its policy in state {} is not a distribution: {row:?}",
                    index.describe(key, self.seat)
                )));
            }
            row.iter_mut().for_each(|p| *p /= sum);
        }
        self.so_far.probabilities.append(&mut answer.probabilities);
        self.so_far.figures.append(&mut answer.figures);
        if self.so_far.figures.len() > MAX_FIGURES {
            return Err(FaultKind::Malformed(format!("it gave more than {MAX_FIGURES} figures")));
        }
        Ok(match self.unasked.is_empty() {
            true => QueryState::Complete(self.so_far),
            false => QueryState::Unfinished(self),
        })
    }
}
