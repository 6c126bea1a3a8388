//! Tells an ordinary equilibrium from policies that are only ε-optimal.

use std::fmt;

use sparring_game::Policy;

use super::TOLERANCE;
use super::check::{Measured, measure};
use super::rare_actions::{with_floor, without_rare_actions};
use crate::extremes;
use crate::stage_games::Rescaled;

/// Why an answer is not simply an equilibrium. Either way, its value is right to within its NashConv.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caveat {
    /// The policies need vanishing probabilities: they get much worse if their rare actions are
    /// dropped, and worse if those are made less rare. That is the mark of an undiscounted game
    /// with no exact equilibrium, but it is no proof.
    NoExactEquilibriumLikely {
        nash_conv: f64,
        /// The least probability above 0 in either policy.
        rarest: f64,
        /// The NashConv once the rare actions are dropped.
        nash_conv_without: f64,
    },
    /// The search stopped short of its tolerance. The game may still have an exact equilibrium.
    Approximate { nash_conv: f64 },
}

/// An action is rare if it is less likely than this.
const RARE: f64 = 1e-6;

impl Caveat {
    pub(super) fn of(game: &Rescaled, found: &Measured) -> Option<Caveat> {
        let nash_conv = found.equilibrium.nash_conv;
        let inexact = found.relative_nash_conv > TOLERANCE;
        vanishing_probabilities(game, found)
            .or(inexact.then_some(Caveat::Approximate { nash_conv }))
    }
}

fn vanishing_probabilities(game: &Rescaled, found: &Measured) -> Option<Caveat> {
    let (table, policies) = (game.table, &found.equilibrium.policies);
    let played = policies.iter().flat_map(|policy| &policy.probabilities).filter(|&&p| p > 0.0);
    let (rarest, _) = extremes(played.copied());
    // Every discounted game has an exact equilibrium (Shapley, 1953), as has every sequence form.
    if table.discount() < 1.0 || table.info().hidden_information || rarest >= RARE {
        return None;
    }
    let edited = |edit: &dyn Fn(&Policy) -> Policy| {
        measure(game, policies.each_ref().map(edit), &vec![0.0; table.states()])
    };
    let dropped = edited(&|policy| without_rare_actions(game, policy, |_| RARE));
    let collapses = dropped.relative_nash_conv > 100.0 * found.relative_nash_conv.max(RARE);
    let raised = || edited(&|policy| with_floor(game, policy, 100.0 * RARE));
    (collapses && raised().relative_nash_conv > found.relative_nash_conv.max(TOLERANCE)).then_some(
        Caveat::NoExactEquilibriumLikely {
            nash_conv: found.equilibrium.nash_conv,
            rarest,
            nash_conv_without: dropped.equilibrium.nash_conv,
        },
    )
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Caveat::NoExactEquilibriumLikely { nash_conv, rarest, nash_conv_without } => write!(
                f,
                "This game probably has no exact equilibrium, only ε-optimal policies. These are \
                 optimal to within {nash_conv:.1e}, and the value is right to within that. They \
                 rely on probabilities as small as {rarest:.0e}: rounding those below {RARE:.0e} to \
                 0 raises their NashConv to {nash_conv_without:.1e}. With a discount below 1, every \
                 game has an exact equilibrium."
            ),
            Caveat::Approximate { nash_conv } => write!(
                f,
                "No exact equilibrium was found, though the game may have one. These policies are \
                 optimal to within {nash_conv:.1e}, and the value is right to within that."
            ),
        }
    }
}
