//! Turns ticks into the steps that a tabular agent learns from.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};
use sparring_game::hot::positions;
use sparring_game::simulator::Outcome;
use sparring_game::{ActionId, Observations};

use crate::{AgentError, Rows, Tick};

/// Remembers where each lane was and what was played there.
///
/// For each tick, call [`Experience::observe`], grow the tables to fit the rows, learn from the
/// steps, and answer with [`Experience::play`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Experience {
    rows: Rows,
    /// By lane: the row that it is in, and the rank of the slot that was last played.
    now: Vec<u32>,
    ranks: Vec<u16>,
    /// The row before the latest step and its successor, by lane, and the rows that were cut.
    #[serde(skip)]
    before: Vec<u32>,
    #[serde(skip)]
    next: Vec<u32>,
    #[serde(skip)]
    cut: Vec<u32>,
}

/// One step in one lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub row: usize,
    pub slot: usize,
    /// The slot's position among those of the row.
    pub rank: usize,
    /// The opponent's action; 0 in blind play.
    pub opponent: ActionId,
    pub reward: f64,
    /// The true successor, or [`Rows::END`].
    pub next: usize,
}

/// The steps that one tick reports.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    /// Every state met so far, those of this tick included.
    pub rows: &'a Rows,
    pub rewards: &'a [f64],
    // The other fields of each `Step`, by column.
    pub(crate) before: &'a [u32],
    pub(crate) ranks: &'a [u16],
    pub(crate) opponent: &'a [ActionId],
    pub(crate) next: &'a [u32],
}

impl Steps<'_> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Step {
        let (row, rank) = (self.before[lane] as usize, usize::from(self.ranks[lane]));
        Step {
            row,
            slot: self.rows.slots(row).start + rank,
            rank,
            opponent: self.opponent.get(lane).copied().unwrap_or_default(),
            reward: self.rewards[lane],
            next: self.next[lane] as usize,
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Step> {
        // With columns of one length, the compiler drops the checks of their bounds.
        let lanes = self.rewards.len();
        let (before, ranks) = (&self.before[..lanes], &self.ranks[..lanes]);
        let steps = Steps { before, ranks, next: &self.next[..lanes], ..*self };
        (0..lanes).map(move |lane| steps.get(lane))
    }
}

impl Experience {
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Gives rows to states before play reaches them.
    pub fn enroll(&mut self, states: &Observations) -> Result<(), AgentError> {
        self.rows.number(states, &mut Vec::new())
    }

    /// Moves every lane on. A tick without feedback has no steps.
    pub fn observe<'a>(&'a mut self, tick: &'a Tick) -> Result<Steps<'a>, AgentError> {
        std::mem::swap(&mut self.before, &mut self.now);
        self.rows.number(&tick.now, &mut self.now)?;
        self.next.clear();
        let (mut rewards, mut opponent) = (&[][..], &[][..]);
        if let Some(feedback) = &tick.feedback {
            (rewards, opponent) = (&feedback.rewards, &feedback.opponent);
            self.rows.number(&feedback.cut, &mut self.cut)?;
            let lengths = [self.ranks.len(), rewards.len(), feedback.outcomes.len()];
            if lengths != [self.now.len(); 3]
                || self.find_successors(&feedback.outcomes) != feedback.cut.len()
            {
                return Err(AgentError("the feedback does not fit the actions played".to_owned()));
            }
        }
        let Experience { rows, before, ranks, next, .. } = self;
        Ok(Steps { rows, rewards, before, ranks, opponent, next })
    }

    /// Returns the number of truncated lanes. Outcomes are random, so none of this branches.
    fn find_successors(&mut self, outcomes: &[Outcome]) -> usize {
        self.cut.push(Rows::END as u32);
        let (cut, mut truncated) = (&self.cut[..], 0);
        self.next.extend(&self.now);
        for lane in positions(outcomes.iter().map(|&outcome| outcome != Outcome::Continued)) {
            let (ended, cut) =
                (outcomes[lane] == Outcome::Ended, cut[truncated.min(cut.len() - 1)]);
            self.next[lane] = select_unpredictable(ended, Rows::END as u32, cut);
            truncated += usize::from(!ended);
        }
        truncated
    }

    /// An action for every lane. Given a row, `choose` returns the rank of one of its slots.
    #[inline]
    pub fn play(&mut self, mut choose: impl FnMut(&Rows, usize) -> usize) -> Vec<ActionId> {
        let Experience { rows, now, ranks, .. } = self;
        ranks.clear();
        ranks.extend(now.iter().map(|&row| choose(rows, row as usize) as u16));
        rows.actions(now, ranks)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use sparring_game::StateKey;

    use super::*;
    use crate::Feedback;

    fn states(keys: &[u64]) -> Arc<Observations> {
        let mut states = Observations::new(4, 0);
        for &key in keys {
            states.push(StateKey(key), [ActionId(1), ActionId(3)]);
        }
        states.into()
    }

    fn second_tick() -> Tick {
        let feedback = Feedback {
            rewards: vec![0.5, 1.0, -1.0],
            outcomes: vec![Outcome::Continued, Outcome::Ended, Outcome::Truncated],
            opponent: [2, 0, 1].map(ActionId).into(),
            cut: states(&[40]),
        };
        Tick { feedback: Some(feedback), now: states(&[30, 10, 10]), last: false }
    }

    #[test]
    fn a_truncated_step_has_its_true_successor_and_an_ended_one_has_none() {
        let mut experience = Experience::default();
        let first = Tick { feedback: None, now: states(&[10, 20, 20]), last: false };
        assert_eq!(experience.observe(&first).unwrap().iter().len(), 0);
        assert_eq!(experience.play(|rows, row| rows.slots(row).len() - 1), [ActionId(3); 3]);

        let second = second_tick();
        let steps = experience.observe(&second).unwrap();
        let seen: Vec<_> =
            steps.iter().map(|s| (s.row, s.slot, s.opponent.0, s.reward, s.next)).collect();
        assert_eq!(seen, [(1, 1, 2, 0.5, 3), (2, 3, 0, 1.0, Rows::END), (2, 3, 1, -1.0, 4)]);
    }

    #[test]
    fn feedback_on_actions_that_were_never_played_is_refused() {
        assert!(Experience::default().observe(&second_tick()).is_err());
    }
}
