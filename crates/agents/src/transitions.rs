//! The step from ticks to transitions, which every learner shares.

use std::hint::select_unpredictable;

use sparring_core::hot::{Positions, refill};
use sparring_core::simulator::Outcome;
use sparring_core::{ActionId, AgentError, Tick};

use crate::saved;
use crate::views::{END, KnownViews};

/// One step in one lane, and any turns after it that were skipped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// The view in which the agent acted, and its action there.
    pub row: usize,
    pub rank: usize,
    /// The opponent's action; 0 in blind play.
    pub opponent: ActionId,
    pub reward: f64,
    /// The discount over the skipped turns, so 1 if there were none. The target of a value is
    /// `reward + γ·delay·V(next)`.
    pub delay: f64,
    /// The true successor, even if the episode was truncated. It is [`END`] if the episode ended.
    pub next: usize,
}

/// The transitions that one tick reports, as columns.
#[derive(Clone, Copy, Default)]
pub struct Transitions<'a> {
    /// Empty if there is one transition for each lane, in order.
    pub lanes: &'a [usize],
    pub rows: &'a [u32],
    pub ranks: &'a [u16],
    /// Empty in blind play.
    pub opponent: &'a [ActionId],
    pub rewards: &'a [f64],
    /// Empty if no turns are skipped.
    pub delays: &'a [f64],
    pub next: &'a [u32],
}

impl Transitions<'_> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Transition {
        Transition {
            row: self.rows[index] as usize,
            rank: self.ranks[index].into(),
            opponent: self.opponent.get(index).copied().unwrap_or_default(),
            reward: self.rewards[index],
            delay: self.delays.get(index).copied().unwrap_or(1.0),
            next: self.next[index] as usize,
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Transition> {
        // With columns of one length, the compiler drops the checks of their bounds.
        let len = self.rewards.len();
        let (rows, ranks, next) = (&self.rows[..len], &self.ranks[..len], &self.next[..len]);
        let transitions = Transitions { rows, ranks, next, ..*self };
        (0..len).map(move |index| transitions.get(index))
    }
}

/// Remembers what was played in each lane, until the next tick says what came of it.
#[derive(Default)]
pub struct LastActions {
    rows: Vec<u32>,
    ranks: Vec<u16>,
    successors: Successors,
    played: PlayedLanes,
}

/// The transitions of a tick in which some lanes were skipped.
#[derive(Default)]
struct PlayedLanes {
    lanes: Positions,
    rows: Vec<u32>,
    ranks: Vec<u16>,
    opponent: Vec<ActionId>,
    rewards: Vec<f64>,
    next: Vec<u32>,
}

impl PlayedLanes {
    fn of(&mut self, all: Transitions, outcomes: &[Outcome]) -> Transitions<'_> {
        let PlayedLanes { lanes, rows, ranks, opponent, rewards, next } = self;
        let lanes = &lanes.of(outcomes.iter().map(|outcome| outcome.is_step()))[..];
        gather(rows, all.rows, lanes);
        gather(ranks, all.ranks, lanes);
        gather(opponent, all.opponent, if all.opponent.is_empty() { &[] } else { lanes });
        gather(rewards, all.rewards, lanes);
        gather(next, all.next, lanes);
        Transitions { lanes, rows, ranks, opponent, rewards, delays: &[], next }
    }
}

pub fn gather<T: Copy>(out: &mut Vec<T>, column: &[T], lanes: &[usize]) {
    refill(out, lanes.iter().map(|&lane| column[lane]));
}

impl LastActions {
    /// Appends an action for each of the `rows`. Given a row, `choose` returns the action's rank.
    #[inline]
    pub fn play(
        &mut self,
        views: &KnownViews,
        rows: &[u32],
        mut choose: impl FnMut(usize) -> usize,
        actions: &mut Vec<ActionId>,
    ) {
        rows.clone_into(&mut self.rows);
        refill(&mut self.ranks, rows.iter().map(|&row| choose(row as usize) as u16));
        views.actions_by_rank(rows, &self.ranks, actions);
    }

    /// Joins what was played with the tick's feedback. A tick without feedback has no transitions.
    /// `now` and `cut` are as for [`Successors::of`].
    pub fn transitions<'a>(
        &'a mut self,
        tick: &Tick<'a>,
        now: impl Iterator<Item = u32>,
        cut: impl Iterator<Item = u32>,
    ) -> Result<Transitions<'a>, AgentError> {
        let Some(feedback) = tick.feedback else { return Ok(Transitions::default()) };
        let all = Transitions {
            rows: &self.rows,
            ranks: &self.ranks,
            opponent: feedback.opponent,
            rewards: feedback.rewards,
            next: self.successors.of(tick, self.rows.len(), now, cut)?,
            ..Transitions::default()
        };
        let is_whole = feedback.steps() == self.rows.len();
        Ok(if is_whole { all } else { self.played.of(all, feedback.outcomes) })
    }

    pub fn save(&self) -> saved::LastActions<'_> {
        let (views, ranks) = ((&self.rows).into(), (&self.ranks).into());
        saved::LastActions { views, ranks, ..saved::LastActions::default() }
    }

    pub fn restore(
        &mut self,
        saved: saved::LastActions,
        views: &KnownViews,
    ) -> Result<(), AgentError> {
        saved::ensure(saved.delays.is_empty(), "it is from a game with hidden information")?;
        views.check_ranks(&saved.views, &saved.ranks)?;
        (self.rows, self.ranks) = (saved.views.into_owned(), saved.ranks.into_owned());
        Ok(())
    }
}

/// Finds where the latest step led in each lane. Keep it between ticks, so that it reuses its memory.
#[derive(Default)]
pub struct Successors {
    next: Vec<u32>,
    cut: Vec<u32>,
    positions: Positions,
}

impl Successors {
    /// Refuses a tick unless it has feedback on so many `lanes`.
    ///
    /// `now` and `cut` are the caller's numbers for the tick's two lists of views. Each successor
    /// is one of those numbers, or [`END`].
    pub fn of(
        &mut self,
        tick: &Tick,
        lanes: usize,
        now: impl Iterator<Item = u32>,
        cut: impl Iterator<Item = u32>,
    ) -> Result<&[u32], AgentError> {
        let misfit = || AgentError("the feedback does not fit the actions played".to_owned());
        let feedback = tick.feedback.ok_or_else(misfit)?;
        refill(&mut self.next, now.take(lanes));
        refill(&mut self.cut, cut.take(feedback.cut.len()));
        if [self.next.len(), feedback.rewards.len(), feedback.outcomes.len()] != [lanes; 3]
            || self.correct(feedback.outcomes) != feedback.cut.len()
        {
            return Err(misfit());
        }
        Ok(&self.next)
    }

    /// Puts the true successor into `next` in each lane that began a new episode, and returns the
    /// number of truncated lanes. Outcomes are random, so this avoids branching on them.
    fn correct(&mut self, outcomes: &[Outcome]) -> usize {
        self.cut.push(END as u32);
        let (cut, mut truncated) = (&self.cut[..], 0);
        let restarted =
            outcomes.iter().map(|outcome| matches!(outcome, Outcome::Ended | Outcome::Truncated));
        for &lane in self.positions.of(restarted).iter() {
            let ended = outcomes[lane] == Outcome::Ended;
            let cut = cut[truncated.min(cut.len() - 1)];
            self.next[lane] = select_unpredictable(ended, END as u32, cut);
            truncated += usize::from(!ended);
        }
        truncated
    }
}
