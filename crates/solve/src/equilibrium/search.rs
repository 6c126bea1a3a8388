//! Shapley's operator and Newton's method, which propose policies for a component.

use rayon::prelude::*;
use sparring_core::progress;
use sparring_game::Seat;

use super::propagation::propagate;
use super::{LARGE_COMPONENT, Solved};
use crate::policy_iteration::optimize;
use crate::pure_policy::PurePolicy;
use crate::stage_games::{StageGames, Subgame};
use crate::tolerance::SHORT_HORIZON;
use crate::{Mdp, magnitude, matrix};

/// A component at one discount.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub game: &'a Subgame,
    pub discount: f64,
    /// The error in values that is good enough.
    pub aim: f64,
}

impl Search<'_> {
    /// States in a block see each other's new values. Blocks have a fixed size, so that the
    /// result does not depend on the number of threads.
    const BLOCK: usize = 256;

    /// Solves each state's matrix, given the values of its successors: one step of Shapley iteration.
    pub fn sweep(&self, values: &[f64]) -> Solved {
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

    /// Newton's method from 0, or else from the values at lower discounts. From 0, states far from
    /// any reward see only ties, and can keep it from converging if the horizon is long.
    pub fn first_solution(&self) -> Solved {
        let mut guess = vec![0.0; self.game.states()];
        let (solved, converged) = self.newton_from_afar(guess.clone());
        if converged || self.has_short_horizon() {
            return solved;
        }
        for (_, easier) in self.at_rising_discounts() {
            guess = easier.newton_from_afar(guess).0.values;
            if let (solved, true) = self.newton(guess.clone()) {
                return solved;
            }
        }
        solved
    }

    /// The same search at the discounts 0.9, 0.99 and so on up to its own, each with `1 − discount`.
    pub fn at_rising_discounts(self) -> impl Iterator<Item = (f64, Self)> {
        let leaks = (1..=14).map(|digits| 10f64.powi(-digits));
        let easier = leaks.map(move |leak| (leak, Search { discount: 1.0 - leak, ..self }));
        easier.take_while(move |(_, search)| search.discount <= self.discount)
    }

    /// Alternates sweeps with the exact values of their policies, for as long as that converges.
    /// Returns the last sweep, and whether it met the aim.
    pub fn newton(&self, guess: Vec<f64>) -> (Solved, bool) {
        self.newton_at_pace(guess, 0.9, 3)
    }

    /// The same from a poor guess. In a large component, it turns to [`propagate`] as soon as a step
    /// does no better than one of Shapley's iteration would.
    fn newton_from_afar(&self, mut guess: Vec<f64>) -> (Solved, bool) {
        if guess.len() >= LARGE_COMPONENT && self.has_short_horizon() {
            if let (solved, true) = self.newton_at_pace(guess.clone(), 0.9 * self.discount, 0) {
                return (solved, true);
            }
            propagate(*self, &mut guess, self.enough());
        }
        self.newton(guess)
    }

    fn has_short_horizon(&self) -> bool {
        (1.0 - self.discount) * SHORT_HORIZON >= 1.0
    }

    /// The change in a sweep that meets the aim.
    fn enough(&self) -> f64 {
        self.aim * (1.0 - self.discount).max(1e-3) / 4.0
    }

    /// Gives up once more than `patience` steps have failed to shrink the change by the factor `pace`.
    fn newton_at_pace(&self, guess: Vec<f64>, pace: f64, patience: usize) -> (Solved, bool) {
        let mut pure = PurePolicy { choices: (0..guess.len()).collect(), values: guess };
        let (mut least, mut setbacks) = (f64::INFINITY, 0);
        loop {
            let solved = self.sweep(&pure.values);
            let change = magnitude(solved.values.iter().zip(&pure.values).map(|(a, b)| a - b));
            progress::detail("values still change by", change);
            if change < pace * least {
                least = change;
            } else {
                setbacks += 1;
            }
            let converged = change <= self.enough();
            if converged || setbacks > patience {
                return (solved, converged);
            }
            pure.values = solved.values;
            optimize(
                &Mdp::following(self.game, self.discount, solved.policies.each_ref()),
                &mut pure,
            );
        }
    }
}
