//! Asking an agent for its policy in many states, a message at a time.

use std::ops::Range;

use sparring_game::{Observations, Seat};
use sparring_learn::{Answer, PolicyKind};

use crate::{Directory, FaultKind, Request};

/// How far a state's probabilities may sum from 1. It leaves room for single precision.
const TOLERANCE: f64 = 1e-4;
const MAX_FIGURES: usize = 64;

pub(crate) struct Survey {
    pub kind: PolicyKind,
    seat: Seat,
    with_features: bool,
    states_per_question: usize,
    unasked: Range<usize>,
    /// The states of the open question.
    asked: Observations,
    so_far: Answer,
}

pub(crate) enum Progress {
    Unfinished(Box<Survey>),
    Declined,
    Complete(Answer),
}

impl Survey {
    /// A survey of the directory's first `states`.
    pub fn new(
        kind: PolicyKind,
        seat: Seat,
        states: usize,
        with_features: bool,
        states_per_question: usize,
    ) -> Box<Survey> {
        let (unasked, asked, so_far) = (0..states, Observations::default(), Answer::default());
        Box::new(Survey { kind, seat, with_features, states_per_question, unasked, asked, so_far })
    }

    pub fn next_question(&mut self, directory: &Directory) -> Request {
        let Range { start, end } = self.unasked;
        self.unasked.start = end.min(start + self.states_per_question);
        self.asked = directory.observe(start..self.unasked.start, self.seat, self.with_features);
        Request::Policy(self.kind, self.asked.clone())
    }

    /// Checks and keeps the answer to the open question.
    pub fn take(
        mut self: Box<Survey>,
        mut answer: Answer,
        directory: &Directory,
    ) -> Result<Progress, FaultKind> {
        let counts = (0..self.asked.len()).map(|row| self.asked.mask(row).count());
        let (given, expected) = (answer.probabilities.len(), counts.clone().sum::<usize>());
        if given == 0 && expected > 0 {
            return Ok(Progress::Declined);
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
                    "its policy in state {} is no distribution: {row:?}",
                    directory.describe(key)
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
            true => Progress::Complete(self.so_far),
            false => Progress::Unfinished(self),
        })
    }
}
