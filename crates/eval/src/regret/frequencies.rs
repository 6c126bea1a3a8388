//! The mean value, from how often each joint action was played in each state.
//!
//! The rounds are cut into windows, and each window's counts are evaluated in the model. So it does
//! not matter where episodes begin or whether they end, and agents may change from one window to
//! the next.

use sparring_arena::PlayedSteps;
use sparring_core::Seat;
use sparring_game::Table;
use sparring_solve::counted_value;

use super::{Earned, SAFETY, steps_to_cover};
use crate::NORMAL_95;
use crate::stored::Frequencies;

/// Play is spreading while more than this share of a round's steps are in new states.
const SPREADING: f64 = 0.01;
/// Without exploring starts, play may leave a state for good, which must not end up known by its last
/// visit or two. So its counts are then replaced only by as many new ones, or by this many.
const ENOUGH_VISITS: f64 = 256.0;

/// The standard errors that are added for a state with one count. They fall as the root of its counts.
const SKEW: f64 = 6.0;

impl Frequencies {
    pub fn new(table: &Table) -> Frequencies {
        let sizes = (0..table.states()).map(|state| table.cells(state).len());
        Frequencies {
            fresh: vec![0.0; table.rewards().len()],
            known: sizes.flat_map(|n| std::iter::repeat_n(1.0 / n as f64, n)).collect(),
            fresh_steps: 0.0,
            reached: vec![false; table.states()],
            steps: 0.0,
            earned: 0.0,
            lately: 0.0,
            errors: vec![0.0; table.states()],
            variance: 0.0,
            guessed: 0.0,
        }
    }

    pub fn add(&mut self, table: &Table, play: &PlayedSteps, exploring: bool) {
        let steps = play.views[0].iter().zip(play.actions[0].iter().zip(&play.actions[1]));
        let steps = steps.zip(&play.outcomes).filter(|(_, o)| o.is_step()).map(|(step, _)| step);
        for cell in steps.filter_map(|(state, (&a, &b))| table.cell(state.0 as usize, [a, b])) {
            self.fresh[cell] += 1.0;
        }
        self.fresh_steps += play.views[0].len() as f64;
        // No window is closed while play still reaches many new states, as it does at first. Its
        // value would rest mostly on guesses about the states not yet reached.
        let first_time =
            play.views[0].iter().filter(|state| !self.reached[state.0 as usize]).count();
        play.views[0].iter().for_each(|state| self.reached[state.0 as usize] = true);
        if first_time as f64 > SPREADING * play.views[0].len() as f64 {
            return;
        }
        // Early windows are short, since agents change fastest then. A window's bias falls with its
        // length, which grows so that the bias stays below the noise.
        let cover = steps_to_cover(table);
        if self.fresh_steps >= (cover * self.steps.max(cover)).sqrt() / 16.0 {
            self.close_window(table, exploring);
        }
    }

    pub fn earned(&self, table: &Table, tested: Seat, exploring: bool) -> Option<Earned> {
        let mut all = self.clone();
        if all.fresh_steps > 0.0 {
            all.close_window(table, exploring);
        }
        let variance = all.variance + all.errors.iter().map(|error| error * error).sum::<f64>();
        // The error of one state with few counts is far from normal, and it may be all the error there is.
        let visits = |state| all.known[table.cells(state)].iter().sum::<f64>();
        let skews =
            all.errors.iter().enumerate().map(|(state, error)| SKEW * error / visits(state).sqrt());
        let skew = skews.fold(0.0, f64::max);
        (all.steps > 0.0).then(|| Earned {
            mean: tested.sign() * all.earned / all.steps,
            margin: Some((SAFETY * NORMAL_95 * variance.sqrt() + skew + all.guessed) / all.steps),
            lately: tested.sign() * all.lately,
        })
    }

    fn close_window(&mut self, table: &Table, exploring: bool) {
        for (state, error) in self.errors.iter_mut().enumerate() {
            let fresh = &mut self.fresh[table.cells(state)];
            let known: f64 = self.known[table.cells(state)].iter().sum();
            let needed = if exploring { 1.0 } else { known.round().min(ENOUGH_VISITS) };
            if fresh.iter().sum::<f64>() >= needed {
                self.known[table.cells(state)].copy_from_slice(fresh);
                fresh.fill(0.0);
                self.variance += std::mem::take(error).powi(2);
            }
        }
        let (window, steps) = (counted_value(table, &self.known), self.fresh_steps);
        (self.steps, self.fresh_steps) = (self.steps + steps, 0.0);
        self.earned += steps * window.value;
        let guesses = window.stakes.iter().zip(&self.reached).filter(|&(_, &reached)| !reached);
        self.guessed += steps * guesses.map(|(stake, _)| stake).sum::<f64>();
        self.lately += (10.0 * steps / self.steps).min(1.0) * (window.value - self.lately);
        self.errors.iter_mut().zip(window.errors).for_each(|(sum, error)| *sum += steps * error);
    }
}
