//! The step from ticks to transitions, which every learner shares.

use std::hint::select_unpredictable;

use sparring_core::hot::{Positions, refill};
use sparring_core::simulator::Outcome;
use sparring_core::{ActionId, AgentError, Tick};

use crate::saved;
use crate::views::{END, ViewIndex};

/// One step in one lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// The view in which the agent acted, and its action there.
    pub row: usize,
    pub rank: usize,
    /// The opponent's action; 0 in blind play.
    pub opponent: ActionId,
    pub reward: f64,
    /// The true successor, even if the episode was truncated. It is [`END`] if the episode ended.
    pub next: usize,
}

/// The transitions that one tick reports, as columns by lane.
#[derive(Clone, Copy, Default)]
pub struct Transitions<'a> {
    pub rows: &'a [u32],
    pub ranks: &'a [u16],
    /// Empty in blind play.
    pub opponent: &'a [ActionId],
    pub rewards: &'a [f64],
    pub next: &'a [u32],
}

impl Transitions<'_> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Transition {
        Transition {
            row: self.rows[lane] as usize,
            rank: self.ranks[lane].into(),
            opponent: self.opponent.get(lane).copied().unwrap_or_default(),
            reward: self.rewards[lane],
            next: self.next[lane] as usize,
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Transition> {
        // With columns of one length, the compiler drops the checks of their bounds.
        let lanes = self.rewards.len();
        let (rows, ranks, next) = (&self.rows[..lanes], &self.ranks[..lanes], &self.next[..lanes]);
        let transitions = Transitions { rows, ranks, next, ..*self };
        (0..lanes).map(move |lane| transitions.get(lane))
    }
}

/// Remembers what was played in each lane, until the next tick says what came of it.
#[derive(Default)]
pub struct Lanes {
    rows: Vec<u32>,
    ranks: Vec<u16>,
    // Buffers for one tick.
    next: Vec<u32>,
    cut: Vec<u32>,
    positions: Positions,
}

impl Lanes {
    /// Appends an action for each of the `rows`. Given a row, `choose` returns the action's rank.
    #[inline]
    pub fn play(
        &mut self,
        views: &ViewIndex,
        rows: &[u32],
        mut choose: impl FnMut(usize) -> usize,
        actions: &mut Vec<ActionId>,
    ) {
        rows.clone_into(&mut self.rows);
        refill(&mut self.ranks, rows.iter().map(|&row| choose(row as usize) as u16));
        views.actions_by_rank(rows, &self.ranks, actions);
    }

    /// Joins what was played with the tick's feedback. A tick without feedback has no transitions.
    ///
    /// `now` and `cut` are the caller's numbers for the tick's two lists of views. Each successor
    /// is one of those numbers, or [`END`].
    pub fn transitions<'a>(
        &'a mut self,
        tick: &Tick<'a>,
        now: impl Iterator<Item = u32>,
        cut: impl Iterator<Item = u32>,
    ) -> Result<Transitions<'a>, AgentError> {
        let Some(feedback) = tick.feedback else { return Ok(Transitions::default()) };
        let (lanes, outcomes) = (tick.now.len(), feedback.outcomes);
        refill(&mut self.next, now.take(lanes));
        refill(&mut self.cut, cut.take(feedback.cut.len()));
        if [self.rows.len(), feedback.rewards.len(), outcomes.len()] != [lanes; 3]
            || self.correct_successors(outcomes) != feedback.cut.len()
        {
            return Err(AgentError("the feedback does not fit the actions played".to_owned()));
        }
        let Lanes { rows, ranks, next, .. } = self;
        Ok(Transitions {
            rows,
            ranks,
            opponent: feedback.opponent,
            rewards: feedback.rewards,
            next,
        })
    }

    /// Puts the true successor into `next` in each lane that began a new episode, and returns the
    /// number of truncated lanes. Outcomes are random, so this avoids branching on them.
    fn correct_successors(&mut self, outcomes: &[Outcome]) -> usize {
        self.cut.push(END as u32);
        let (cut, mut truncated) = (&self.cut[..], 0);
        let restarted = outcomes.iter().map(|&outcome| outcome != Outcome::Continued);
        for &lane in self.positions.of(restarted).iter() {
            let ended = outcomes[lane] == Outcome::Ended;
            let cut = cut[truncated.min(cut.len() - 1)];
            self.next[lane] = select_unpredictable(ended, END as u32, cut);
            truncated += usize::from(!ended);
        }
        truncated
    }

    pub fn save(&self) -> saved::Lanes<'_> {
        saved::Lanes { views: (&self.rows).into(), ranks: (&self.ranks).into() }
    }

    pub fn restore(&mut self, saved: saved::Lanes, views: &ViewIndex) -> Result<(), AgentError> {
        views.check_ranks(&saved.views, &saved.ranks)?;
        (self.rows, self.ranks) = (saved.views.into_owned(), saved.ranks.into_owned());
        Ok(())
    }
}
