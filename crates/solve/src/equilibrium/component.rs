//! The equilibrium of one strongly connected component.
//!
//! Newton's method (Pollatschek and Avi-Itzhak, 1969) is quick but may cycle. Strategy iteration
//! (Hoffman and Karp, 1966) is slower but sure below a discount of 1. Both only propose policies:
//! best responses to those bracket the value, and the search ends when the bracket closes.

use rayon::prelude::*;
use sparring_game::{Policy, Seat};

use super::Solved;
use super::security::SecurityStrategy;
use crate::policy_iteration::optimize;
use crate::pure_policy::PurePolicy;
use crate::stage_games::{StageGames, Subgame};
use crate::{Mdp, magnitude, matrix};

/// Searches until the bracket is narrower than `aim` in every state, or stops narrowing.
pub(super) fn solve(game: &Subgame, discount: f64, aim: f64) -> Solved {
    let mut bracket = ValueBounds::new(Search { game, discount, aim }, vec![0.0; game.states()]);
    bracket.narrow(3);
    approach_from_below(&mut bracket);
    bracket.narrow(30);
    Solved { values: bracket.between(0.5), policies: bracket.sides.map(|side| side.policy) }
}

/// Solves the game at rising discounts, each from the one before, and tries those policies.
///
/// That leads Newton's method to a discount near 1. At 1, where play can loop for free, Shapley's
/// equation has many solutions, and a policy can satisfy it without ever collecting its value.
/// Discounted games have neither fault, and their values tend to the right one.
fn approach_from_below(bracket: &mut ValueBounds) {
    let game = bracket.search.game;
    let mut guess = vec![0.0; game.states()];
    for leak in (1..=14).map(|digits| 10f64.powi(-digits)) {
        if bracket.is_closed() || 1.0 - leak > bracket.search.discount {
            return;
        }
        let mut easier = ValueBounds::new(Search { discount: 1.0 - leak, ..bracket.search }, guess);
        easier.narrow(7);
        guess = easier.between(0.5);
        for seat in Seat::BOTH {
            let hopeful = bracket.search.sweep(&bracket.between([1.0, 0.0][seat])).policies;
            for policy in [&easier.sides[seat].policy, &hopeful[seat]] {
                // A rare action may be what forces an end, or a risk that time makes certain.
                for least in [0.0, leak.powf(0.75), leak.powf(0.25)] {
                    bracket.sides[seat].offer(without_rare_actions(game, policy, least));
                }
            }
        }
        bracket.narrow(1);
    }
}

/// Drops actions that are less than `least` times as likely as their state's likeliest.
fn without_rare_actions(game: &Subgame, policy: &Policy, least: f64) -> Policy {
    let mut policy = policy.clone();
    for state in 0..game.states() {
        let mix = &mut policy.probabilities[game.slots(state, policy.seat)];
        let cut = least * magnitude(mix.iter().copied());
        let kept: f64 = mix.iter().filter(|&&p| p >= cut).sum();
        mix.iter_mut().for_each(|p| *p = if *p >= cut { *p / kept } else { 0.0 });
    }
    policy
}

#[derive(Clone, Copy)]
struct Search<'a> {
    game: &'a Subgame,
    discount: f64,
    aim: f64,
}

impl Search<'_> {
    /// States in a block see each other's new values. Blocks have a fixed size, so that the
    /// result does not depend on the number of threads.
    const BLOCK: usize = 256;

    /// Solves each state's matrix, given the values of its successors: one step of Shapley iteration.
    fn sweep(&self, values: &[f64]) -> Solved {
        let solve = |(block, old): (usize, &[f64])| {
            let first = block * Self::BLOCK;
            let (mut solved, mut solver, mut stage) =
                (Solved::default(), matrix::Solver::default(), Vec::new());
            for state in first..first + old.len() {
                let fresh = |next: usize| solved.values.get(next.wrapping_sub(first));
                let value = |next| fresh(next).or(values.get(next)).copied().unwrap_or(0.0);
                self.game.stage(state, self.discount, value, &mut stage);
                let solution = solver.solve(&stage, self.game.slots(state, Seat::Two).len());
                solved.push(&[solution.value], solution.strategies.each_ref().map(Vec::as_slice));
            }
            solved
        };
        values
            .par_chunks(Self::BLOCK)
            .enumerate()
            .map(solve)
            .reduce_with(|mut all, more| {
                all.append(&more);
                all
            })
            .unwrap_or_default()
    }

    /// Alternates sweeps with the exact values of their policies, for as long as that converges.
    fn newton(&self, guess: Vec<f64>) -> Solved {
        let mut pure = PurePolicy { choices: (0..guess.len()).collect(), values: guess };
        let (mut least, mut setbacks) = (f64::INFINITY, 0);
        loop {
            let solved = self.sweep(&pure.values);
            let change = magnitude(solved.values.iter().zip(&pure.values).map(|(a, b)| a - b));
            if change < 0.9 * least {
                least = change;
            } else {
                setbacks += 1;
            }
            if change <= self.aim * (1.0 - self.discount).max(1e-3) / 4.0 || setbacks > 3 {
                return solved;
            }
            pure.values = solved.values;
            optimize(
                &Mdp::following(self.game, self.discount, solved.policies.each_ref()),
                &mut pure,
            );
        }
    }
}

struct ValueBounds<'a> {
    search: Search<'a>,
    sides: [SecurityStrategy<'a>; 2],
}

impl<'a> ValueBounds<'a> {
    fn new(search: Search<'a>, guess: Vec<f64>) -> ValueBounds<'a> {
        let Solved { values, policies } = search.newton(guess);
        let side = |seat: Seat| {
            let other = seat.other();
            let values = values.iter().map(|value| other.sign() * value).collect();
            let response = PurePolicy::near(search.game, &policies[other], values);
            SecurityStrategy::new(search.game, search.discount, policies[seat].clone(), response)
        };
        ValueBounds { search, sides: rayon::join(|| side(Seat::One), || side(Seat::Two)).into() }
    }

    /// Gives up when `patience` rounds fail to halve the bracket.
    fn narrow(&mut self, patience: usize) {
        let (mut mark, mut waited) = (self.width(), 0);
        // Where the guesses lie in the bracket. They vary, so that Newton's method escapes cycles.
        for share in [0.5, 0.9, 0.1, 0.99, 0.01, 0.7, 0.3].into_iter().cycle() {
            if self.is_closed() || waited == patience {
                return;
            }
            self.round(share);
            let width = self.width();
            (mark, waited) = if width < mark / 2.0 { (width, 0) } else { (mark, waited + 1) };
        }
    }

    /// Each seat improves on its own bound, and tries what other guesses at the values suggest.
    fn round(&mut self, share: f64) {
        let (search, guess) = (self.search, self.between(share));
        let ends = [0.0, 1.0].map(|share| search.sweep(&self.between(share)));
        let inside = [search.sweep(&guess), search.newton(guess)];
        self.sides.par_iter_mut().for_each(|side| {
            let seat = side.policy.seat;
            side.patch(&ends[seat].policies[seat], ends[seat].values.iter().copied());
            for proposal in inside.iter().chain([&ends[seat.other()]]) {
                side.offer(proposal.policies[seat].clone());
            }
        });
    }

    fn ends(&self) -> impl Iterator<Item = (f64, f64)> {
        self.sides[0].bounds().zip(self.sides[1].bounds())
    }

    fn width(&self) -> f64 {
        self.ends().map(|(low, high)| (high - low).max(0.0)).sum()
    }

    fn between(&self, share: f64) -> Vec<f64> {
        self.ends().map(|(low, high)| (1.0 - share) * low + share * high).collect()
    }

    fn is_closed(&self) -> bool {
        self.ends().all(|(low, high)| high - low <= self.search.aim + 1e-14 * high.abs())
    }
}
