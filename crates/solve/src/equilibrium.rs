//! The equilibrium of a whole game. A Markov game is solved from its last states back to its first.

mod caps;
mod caveat;
mod check;
mod component;
mod hidden;
mod linear_program;
mod propagation;
mod rare_actions;
mod search;
mod security;
mod vanishing_discount;

use rayon::prelude::*;
use sparring_core::{Seat, progress};
use sparring_game::{Components, Policy, Table};

use crate::stage_games::{Rescaled, StageGames, Subgame};
use crate::{extremes, magnitude, matrix};
pub use caveat::Caveat;
use check::{Measured, measure};

/// The NashConv that counts as exact, relative to the largest reward.
const TOLERANCE: f64 = 1e-8;
/// The NashConv that still counts as an answer.
const LOOSE_TOLERANCE: f64 = 1e-3;
/// With fewer states than this, a component fits in the cache, and many passes over it cost little.
const LARGE_COMPONENT: usize = 2048;

#[derive(Clone, Debug, PartialEq)]
pub struct Equilibrium {
    /// Seat 1's return under the two policies. The game's value is within `nash_conv` of it.
    pub value: f64,
    /// Measured by best responses in the whole game, and not taken from the search.
    pub nash_conv: f64,
    pub policies: [Policy; 2],
}

/// The search fell short of the tolerance. The best policies that it found are still here.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "found no equilibrium to within {tolerance:.1e}: the best policies have a NashConv of {:.1e}, \
     and the value is within that of {}; a lower discount is easier to solve",
    .best.nash_conv, .best.value
)]
pub struct NotConverged {
    pub best: Equilibrium,
    pub tolerance: f64,
}

/// An answer that is worth giving to a user, with what they should be told about it.
#[derive(Clone, Debug, PartialEq)]
pub struct GameSolution {
    pub equilibrium: Equilibrium,
    /// `None` for an ordinary equilibrium, with a NashConv of at most 1e-8 times the largest reward.
    pub caveat: Option<Caveat>,
}

/// Solves the game to a NashConv of at most 1e-8 times its largest reward.
pub fn equilibrium(table: &Table) -> Result<Equilibrium, NotConverged> {
    let Measured { equilibrium, relative_nash_conv } = find_and_measure(&Rescaled::new(table));
    if relative_nash_conv <= TOLERANCE {
        Ok(equilibrium)
    } else {
        Err(NotConverged { best: equilibrium, tolerance: TOLERANCE * table.largest_reward() })
    }
}

/// Like [`equilibrium`], but accepts ε-optimal policies with a NashConv of up to 1e-3 times the
/// largest reward, and says when that is all that it found or all that the game seems to have.
pub fn solve(table: &Table) -> Result<GameSolution, NotConverged> {
    let game = Rescaled::new(table);
    let found = find_and_measure(&game);
    if found.relative_nash_conv <= LOOSE_TOLERANCE {
        Ok(GameSolution { caveat: Caveat::of(&game, &found), equilibrium: found.equilibrium })
    } else {
        Err(NotConverged {
            best: found.equilibrium,
            tolerance: LOOSE_TOLERANCE * table.largest_reward(),
        })
    }
}

/// What the search may use. Floats are enough for most games, and far faster.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Float,
    High,
}

/// A Markov game is searched in floats, and again in high precision if the final check fails. Then
/// it is searched under each of its [`caps`], if that could help.
fn find_and_measure(game: &Rescaled) -> Measured {
    if let Some(form) = game.table.sequence_form() {
        return hidden::find_and_measure(game.table, form);
    }
    let attempt = |cap, precision| {
        // Inside the pool, a small batch costs no hand-over between threads.
        let Solved { values, policies } =
            rayon::scope(|_| solve_backward(&Rescaled { cap, ..*game }, precision));
        measure(game, policies, &values)
    };
    let better = |old: Measured, new: Measured| {
        if new.relative_nash_conv <= old.relative_nash_conv { new } else { old }
    };
    let mut best = attempt(f64::INFINITY, Precision::Float);
    if best.relative_nash_conv > TOLERANCE {
        best = better(best, attempt(f64::INFINITY, Precision::High));
    }
    for cap in caps::caps(game.table.rewards().iter().copied()) {
        if caps::is_worth_trying(cap, best.equilibrium.nash_conv) {
            best = better(best, attempt(cap, Precision::Float));
        }
    }
    best
}

/// Seat 1's values, and both policies, in some states.
struct Solved {
    values: Vec<f64>,
    policies: [Policy; 2],
}

impl Default for Solved {
    fn default() -> Solved {
        let policies = Seat::BOTH.map(|seat| Policy { seat, probabilities: Vec::new() });
        Solved { values: Vec::new(), policies }
    }
}

impl Solved {
    fn push(&mut self, values: &[f64], probabilities: [&[f64]; 2]) {
        self.values.extend_from_slice(values);
        for (policy, more) in self.policies.iter_mut().zip(probabilities) {
            policy.probabilities.extend_from_slice(more);
        }
    }

    fn append(&mut self, other: &Solved) {
        self.push(&other.values, other.policies.each_ref().map(|p| &p.probabilities[..]));
    }
}

fn solve_backward(whole: &Rescaled, precision: Precision) -> Solved {
    let table = whole.table;
    let mut components = table.components();
    // The table's own order keeps neighbors near each other in memory.
    components.sort_large(LARGE_COMPONENT);
    let (low, high) = extremes((0..table.rewards().len()).map(|cell| whole.reward(cell)));
    let largest = magnitude([low, high]);
    // Leaves room for the errors of many components to add up.
    let aim = 1e-10 * if low < high { largest.min(high - low) } else { largest };
    let mut all = Solved {
        values: vec![0.0; table.states() + 1],
        policies: Seat::BOTH.map(|seat| Policy::uniform(table, seat)),
    };
    let mut done = 0;
    for level in levels(table, &components).chunk_by(|a, b| a.0 == b.0) {
        progress::count(done, Some(table.states()), "states");
        done += level.iter().map(|(_, states)| states.len()).sum::<usize>();
        let solve = |mut work: (Solved, matrix::Solver, Vec<f64>), &(_, states): &(u32, &[u32])| {
            let (solved, solver, stage) = &mut work;
            let first = states[0] as usize;
            if states.len() == 1 && !table.neighbors(first).contains(&states[0]) {
                whole.stage(first, table.discount(), |next| all.values[next], stage);
                let solution = solver.solve(stage, table.slots(first, Seat::Two).len());
                solved.push(&[solution.value], solution.strategies.each_ref().map(Vec::as_slice));
            } else {
                let rank = |next| components.rank_beside(first, next);
                let game = Subgame::new(whole, states, rank, &all.values);
                solved.append(&component::solve(&game, table.discount(), aim, precision));
            }
            work
        };
        let pieces: Vec<_> =
            level.par_iter().fold(Default::default, solve).map(|work| work.0).collect();
        let states = level.iter().flat_map(|&(_, states)| states).map(|&state| state as usize);
        let values = pieces.iter().flat_map(|piece| &piece.values);
        states.clone().zip(values).for_each(|(state, &value)| all.values[state] = value);
        for Policy { seat, probabilities } in &mut all.policies {
            let slots = states.clone().flat_map(|state| table.slots(state, *seat));
            let found = pieces.iter().flat_map(|piece| &piece.policies[*seat].probabilities);
            slots.zip(found).for_each(|(slot, &probability)| probabilities[slot] = probability);
        }
    }
    all
}

/// The components, sorted by their height in the graph of components. Those of equal height do not
/// depend on each other.
fn levels<'a>(table: &Table, components: &'a Components) -> Vec<(u32, &'a [u32])> {
    let mut heights = vec![0; table.states() + 1];
    let level = |states: &'a [u32]| {
        let neighbors = states.iter().flat_map(|&state| table.neighbors(state as usize));
        let height = 1 + neighbors.map(|&next| heights[next as usize]).max().unwrap_or(0);
        states.iter().for_each(|&state| heights[state as usize] = height);
        (height, states)
    };
    let mut levels: Vec<_> = components.iter().map(level).collect();
    levels.sort_by_key(|&(height, _)| height);
    levels
}
