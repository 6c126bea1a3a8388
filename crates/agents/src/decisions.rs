//! Transitions from one of a seat's own decisions to its next.
//!
//! With hidden information, the view of a seat that waits may tell nothing: one view can stand for
//! every history. A learner that bootstrapped from it would lose all that it knew. So a turn with
//! one legal action is skipped, and its reward goes to the decision before it.

use std::hint::select_unpredictable;

use sparring_core::hot::{Positions, refill};
use sparring_core::simulator::Outcome;
use sparring_core::{ActionId, AgentError, Feedback, Observations, Tick};

use crate::saved::{self, RETURNS, check_column};
use crate::transitions::{Successors, Transitions, gather};
use crate::views::{END, KnownViews};

/// The row of a lane that has no decision.
const NONE: u32 = END as u32;

/// Remembers each lane's latest decision, until the seat decides again or the episode is over.
#[derive(Default)]
pub struct Decisions {
    discount: f64,
    /// By lane.
    open: Columns,
    // Buffers for one tick.
    /// The decisions that the tick completes, their lanes, and their successors.
    completed: Columns,
    completed_lanes: Positions,
    next: Vec<u32>,
    successors: Successors,
    /// The lanes that offer a choice.
    deciding: Vec<usize>,
    positions: Positions,
    /// By lane: the only legal action, or [`CHOICE`].
    forced: Vec<ActionId>,
}

/// Some decisions, and what has followed each.
#[derive(Default)]
struct Columns {
    rows: Vec<u32>,
    ranks: Vec<u16>,
    /// The discounted sum of the rewards.
    rewards: Vec<f64>,
    /// The discount over the turns that were skipped.
    delays: Vec<f64>,
}

impl Decisions {
    pub fn new(discount: f64) -> Decisions {
        Decisions { discount, ..Decisions::default() }
    }

    /// Replaces `rows` with the row of each lane that offers a choice. The others get no row.
    pub fn find_rows(
        &mut self,
        views: &mut KnownViews,
        now: &Observations,
        rows: &mut Vec<u32>,
    ) -> Result<(), AgentError> {
        forced_actions(now, &mut self.forced);
        let offers_choice = self.forced.iter().map(|&action| action == CHOICE);
        std::mem::swap(&mut self.deciding, self.positions.of(offers_choice));
        refill(rows, std::iter::repeat_n(NONE, now.len()));
        for &lane in &self.deciding {
            rows[lane] = views.find_or_add(now, lane)? as u32;
        }
        Ok(())
    }

    /// The transitions that the tick completes, given the rows of its two lists of views.
    pub fn transitions(
        &mut self,
        tick: &Tick,
        now: &[u32],
        cut: &[u32],
    ) -> Result<Transitions<'_>, AgentError> {
        let Decisions { open, completed, .. } = self;
        let Some(Feedback { rewards, outcomes, .. }) = tick.feedback else {
            *open = Columns::default();
            return Ok(Transitions::default());
        };
        let (now, cut) = (now.iter().copied(), cut.iter().copied());
        let next = self.successors.of(tick, open.rows.len(), now, cut)?;
        for ((sum, delay), reward) in open.rewards.iter_mut().zip(&open.delays).zip(rewards) {
            *sum += delay * reward;
        }

        let is_complete = |((&row, &next), &outcome): ((&u32, &u32), &Outcome)| {
            (row != NONE) & outcome.is_step() & ((next != NONE) | (outcome != Outcome::Continued))
        };
        let lanes = open.rows.iter().zip(next).zip(outcomes).map(is_complete);
        let lanes = &self.completed_lanes.of(lanes)[..];
        gather(&mut completed.rows, &open.rows, lanes);
        gather(&mut completed.ranks, &open.ranks, lanes);
        gather(&mut completed.rewards, &open.rewards, lanes);
        gather(&mut completed.delays, &open.delays, lanes);
        gather(&mut self.next, next, lanes);

        lanes.iter().for_each(|&lane| open.rows[lane] = NONE);
        // A delay that sank for ever would become a subnormal number, and those are slow.
        let discount = self.discount;
        let discounted = |delay: f64| if delay > 1e-100 { delay * discount } else { 0.0 };
        // A held lane keeps its decision, unless it offers a choice, which is then made again.
        for ((row, delay), &outcome) in open.rows.iter_mut().zip(&mut open.delays).zip(outcomes) {
            *row = select_unpredictable(outcome == Outcome::Abandoned, NONE, *row);
            *delay = select_unpredictable(outcome.is_step(), discounted(*delay), *delay);
        }

        let Columns { rows, ranks, rewards, delays } = completed;
        Ok(Transitions { lanes, rows, ranks, opponent: &[], rewards, delays, next: &self.next })
    }

    /// Appends an action for each of the `rows`. Given a row, `choose` returns the action's rank.
    #[inline]
    pub fn play(
        &mut self,
        views: &KnownViews,
        rows: &[u32],
        mut choose: impl FnMut(usize) -> usize,
        actions: &mut Vec<ActionId>,
    ) {
        let open = &mut self.open;
        open.grow(rows.len());
        for &lane in &self.deciding {
            let row = rows[lane] as usize;
            let rank = choose(row);
            self.forced[lane] = views.action(views.slot(row, rank));
            (open.rows[lane], open.ranks[lane]) = (row as u32, rank as u16);
            (open.rewards[lane], open.delays[lane]) = (0.0, 1.0);
        }
        actions.extend_from_slice(&self.forced);
    }

    pub fn save(&self) -> saved::LastActions<'_> {
        let Columns { rows, ranks, rewards, delays } = &self.open;
        let (rewards, delays) = (rewards.into(), delays.into());
        saved::LastActions { views: rows.into(), ranks: ranks.into(), rewards, delays }
    }

    pub fn restore(
        &mut self,
        saved: saved::LastActions,
        views: &KnownViews,
    ) -> Result<(), AgentError> {
        let saved::LastActions { views: rows, ranks, rewards, delays } = saved;
        check_column("ranks", &ranks, rows.len(), ..)?;
        check_column("rewards", &rewards, rows.len(), RETURNS)?;
        check_column("delays", &delays, rows.len(), 0.0..=1.0)?;
        let open = rows.iter().zip(&*ranks).filter(|&(&row, _)| row != NONE);
        let (open_rows, open_ranks): (Vec<_>, Vec<_>) = open.unzip();
        views.check_ranks(&open_rows, &open_ranks)?;
        let (rewards, delays) = (rewards.into(), delays.into());
        self.open = Columns { rows: rows.into(), ranks: ranks.into(), rewards, delays };
        Ok(())
    }
}

impl Columns {
    /// Adds lanes that have no decision, up to so many.
    fn grow(&mut self, lanes: usize) {
        self.rows.resize(lanes, NONE);
        self.ranks.resize(lanes, 0);
        self.rewards.resize(lanes, 0.0);
        self.delays.resize(lanes, 0.0);
    }
}

/// No action has this id.
const CHOICE: ActionId = ActionId(ActionId::LIMIT as u16);

/// Replaces `out` with each view's only legal action, or else [`CHOICE`].
fn forced_actions(views: &Observations, out: &mut Vec<ActionId>) {
    // Who waits is random, so the short masks of most games are read without a branch.
    let only = |bits: u16| {
        let first = ActionId(bits.trailing_zeros() as u16);
        select_unpredictable(bits ^ bits.wrapping_sub(1) > bits.wrapping_sub(1), first, CHOICE)
    };
    match views.mask_len {
        1 => refill(out, views.legal.iter().map(|&byte| only(byte.into()))),
        2 => refill(out, views.legal.as_chunks().0.iter().map(|&b| only(u16::from_le_bytes(b)))),
        _ => refill(out, views.masks().map(|m| if m.count() == 1 { m.nth(0) } else { CHOICE })),
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::ViewKey;

    use super::*;

    #[test]
    fn a_forced_action_is_found_in_a_mask_of_any_length() {
        for names in [3, 8, 9, 16, 17, 300] {
            let (mut views, mut forced, last) =
                (Observations::new(names, 0), Vec::new(), names - 1);
            for legal in [&[0][..], &[last], &[0, last], &[1, 2], &[]] {
                views.push(ViewKey(0), legal.iter().map(|&id| ActionId(id as u16)));
            }
            forced_actions(&views, &mut forced);
            assert_eq!(forced, [ActionId(0), ActionId(last as u16), CHOICE, CHOICE, CHOICE]);
        }
    }
}
