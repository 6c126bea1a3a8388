//! The equilibrium of one strongly connected component.
//!
//! Newton's method (Pollatschek and Avi-Itzhak, 1969) is quick but may cycle. Strategy iteration
//! (Hoffman and Karp, 1966) is slower but sure below a discount of 1. Both only propose policies:
//! best responses to those bracket the value, and the search ends when the bracket closes.

use rayon::prelude::*;
use sparring_game::Seat;

use super::rare_actions::without_rare_actions;
use super::search::Search;
use super::security::SecurityStrategy;
use super::vanishing_discount::VanishingDiscount;
use super::{Precision, Solved};
use crate::pure_policy::PurePolicy;
use crate::stage_games::{StageGames, Subgame};

/// Searches until the bracket is narrower than `aim` in every state, or stops narrowing.
pub(super) fn solve(game: &Subgame, discount: f64, aim: f64, precision: Precision) -> Solved {
    let search = Search { game, discount, aim };
    let mut bracket = ValueBounds::new(search, search.first_solution());
    bracket.narrow(3);
    approach_from_below(&mut bracket);
    bracket.narrow(30);
    if precision == Precision::High {
        bracket.sides.par_iter_mut().for_each(|side| _ = side.verify());
        bracket.narrow(3);
        // Most games need no more than 77 digits, and 289 cost several times as much.
        if approach_precisely::<4>(&mut bracket) {
            approach_precisely::<15>(&mut bracket);
        }
    }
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
    for (leak, search) in bracket.search.at_rising_discounts() {
        if bracket.is_closed() {
            return;
        }
        let mut easier = ValueBounds::new(search, search.newton(guess).0);
        easier.narrow(7);
        guess = easier.between(0.5);
        for seat in Seat::BOTH {
            let hopeful = bracket.search.sweep(&bracket.between([1.0, 0.0][seat])).policies;
            for policy in [&easier.sides[seat].policy, &hopeful[seat]] {
                // A rare action may be what forces an end, or a risk that time makes certain.
                for least in [0.0, leak.powf(0.75), leak.powf(0.25)] {
                    bracket.sides[seat].offer(without_rare_actions(game, policy, |_| least));
                }
            }
        }
        bracket.narrow(1);
    }
}

/// Approaches from below in high precision, which reaches discounts far nearer to 1. Returns
/// whether more digits would go further.
///
/// Where a seat is winning, its rare actions are what forces play to end, so they stay. Elsewhere
/// it is content to play for ever, and a rare action is a risk that time makes certain, so they go
/// (compare Everett, 1957).
fn approach_precisely<const N: usize>(bracket: &mut ValueBounds) -> bool {
    let Search { game, discount, .. } = bracket.search;
    let mut path = VanishingDiscount::<N>::new(game, discount);
    while !bracket.is_closed()
        && let Some((leak, Solved { values, policies })) = path.next()
    {
        bracket.sides.par_iter_mut().zip(&policies).for_each(|(side, policy)| {
            let winning = |state: usize| policy.seat.sign() * values[state] > 0.0;
            for cut in
                [1.0 / 16.0, 1.0 / 8.0, 1.0 / 4.0, 1.0 / 2.0].map(|power| libm::pow(leak, power))
            {
                side.offer(without_rare_actions(game, policy, |state| {
                    if winning(state) { 0.0 } else { cut }
                }));
            }
            side.offer(policy.clone());
        });
    }
    bracket.narrow(3);
    path.needs_more_digits()
}

/// Both seats' best policies so far. Their security levels bracket each state's value.
struct ValueBounds<'a> {
    search: Search<'a>,
    sides: [SecurityStrategy<'a>; 2],
}

impl<'a> ValueBounds<'a> {
    fn new(search: Search<'a>, Solved { values, policies }: Solved) -> ValueBounds<'a> {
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
        let inside = [search.sweep(&guess), search.newton(guess).0];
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
