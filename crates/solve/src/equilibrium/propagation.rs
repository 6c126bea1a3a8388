//! Shapley's iteration on only those states whose successors have changed.
//!
//! Where rewards are far away, news of them travels one state in each step of Newton's method, and
//! each step costs a pass over all states. Here a state is solved again only when news reaches it,
//! the largest first, so the work for each state hardly depends on the size of the game.

use sparring_core::numbers::extremes_of_many;
use sparring_core::{Seat, progress};
use sparring_game::Lists;

use super::search::Search;
use crate::matrix;
use crate::stage_games::StageGames;

/// A sweep solves the states whose successors have moved by this share of the most that any have.
const URGENT: f64 = 1.0 / 32.0;
/// It stops after this many solutions for each state, on average. Newton's method then does better.
const SOLUTIONS_PER_STATE: usize = 48;
/// Checking this many states for news costs about as much as solving one.
const CHECKS_PER_SOLUTION: usize = 64;

/// Improves the `values`, until no state's would change by more than `enough` or the budget is spent.
pub(super) fn propagate(Search { game, discount, .. }: Search, values: &mut [f64], enough: f64) {
    let count = game.states();
    let sources = Lists::sources(count, |state| game.neighbors(state));
    // By state: how far its successors have moved since it was solved.
    let mut news = vec![f64::INFINITY; count];
    let (mut solver, mut stage) = (matrix::Solver::default(), Vec::new());
    let (mut work, mut least, mut backward) = (0, enough, false);
    while work < SOLUTIONS_PER_STATE * count {
        for state in (0..count).map(|i| if backward { count - 1 - i } else { i }) {
            if news[state] > least {
                let onward = |next: usize| values.get(next).copied().unwrap_or(0.0);
                game.stage(state, discount, onward, &mut stage);
                let value = solver.solve(&stage, game.slots(state, Seat::Two).len()).value;
                let change = (value - std::mem::replace(&mut values[state], value)).abs();
                (news[state], work) = (0.0, work + 1);
                if change > 0.0 {
                    sources.of(state).iter().for_each(|&source| news[source as usize] += change);
                }
            }
        }
        let (_, most) = extremes_of_many(&news);
        progress::detail("values still change by", most);
        if most <= enough {
            break;
        }
        (least, backward) = (enough.max(URGENT * most), !backward);
        work += count.div_ceil(CHECKS_PER_SOLUTION);
    }
}
