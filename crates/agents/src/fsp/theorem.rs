//! The schedule of the paper's Theorem 4.5. `docs/theorem.md` gives its constants.
//!
//! Each seat states its own [`Assumptions`]. From those of both, the server works out the
//! [`TheoremConstants`], and sends them back in the welcome. They are the seat's schedule.

mod constants;
#[cfg(test)]
mod tests;

use sparring_core::spec::{Parameters, SpecError};
use sparring_core::theorem::{Assumptions, Coupling};
use sparring_core::{Info, Seat};
use sparring_game::Table;

pub use constants::TheoremConstants;

const DEFAULT_LAMBDA: f64 = 0.1;
/// Beyond this, and its inverse, the step or the bound could overflow.
const EXTREME: f64 = 1e100;

/// What only the game's table can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TableFacts {
    /// In absolute value.
    largest_reward: f64,
    /// Every step ends its episode.
    one_shot: bool,
}

impl TableFacts {
    pub fn of(table: &Table) -> TableFacts {
        TableFacts { largest_reward: table.largest_reward(), one_shot: table.is_one_shot() }
    }
}

/// Reads `schedule` and the parameters that go with it. The default schedule gives `None`.
pub(super) fn parse(
    parameters: &mut Parameters,
    lambda: Option<f64>,
) -> Result<Option<Assumptions>, SpecError> {
    let refuse = |cause: &str| Err(SpecError(format!("fsp: {cause}")));
    let theorem = parameters.choice("schedule", &[("default", false), ("theorem", true)])?;
    let [upper, lower, iota, zeta] =
        ["M", "m", "iota", "zeta"].map(|key| parameters.optional(key, non_negative));
    let (upper, lower, iota, zeta) = (upper?, lower?, iota?, zeta?);
    let imbalanced = parameters.choice("imbalanced", &[("false", false), ("true", true)])?;
    let coupling = match (upper.or(lower), iota, zeta.is_some() || imbalanced) {
        (None, None, false) if !theorem => return Ok(None),
        _ if !theorem => return refuse("M, iota, zeta and imbalanced need schedule=theorem"),
        _ if upper.and(lower).is_some() => return refuse("`M` is given twice, once as `m`"),
        (Some(_), Some(_), _) => return refuse("give M or iota, not both: iota decides M"),
        (_, None, true) => return refuse("zeta and imbalanced need iota"),
        (given, None, false) => Coupling::Given(given.unwrap_or(0.0)),
        (None, Some(iota), _) => Coupling::Derived { iota, zeta: zeta.unwrap_or(1.0), imbalanced },
    };
    let assumptions = Assumptions { lambda: lambda.unwrap_or(DEFAULT_LAMBDA), coupling };
    check_numbers("fsp", assumptions).map(|()| Some(assumptions))
}

/// Refuses numbers that are out of range in any game. They may come from a peer's hello.
fn check_numbers(
    owner: &str,
    Assumptions { lambda, coupling }: Assumptions,
) -> Result<(), SpecError> {
    let refuse = |need| Err(SpecError(format!("{owner}: schedule=theorem needs {need} to 1e100")));
    if !(EXTREME.recip()..=EXTREME).contains(&lambda) {
        return refuse("a lambda from 1e-100");
    }
    match coupling {
        Coupling::Given(given) if in_range(given) => check_condition(owner, lambda, given),
        Coupling::Given(_) => refuse("an M from 0"),
        Coupling::Derived { iota, zeta, .. } if in_range(iota) && in_range(zeta) => Ok(()),
        Coupling::Derived { .. } => refuse("an iota and a zeta from 0"),
    }
}

/// Refuses a game in which the constants are not defined, whatever the other seat is.
pub(super) fn check_game(
    own: Assumptions,
    game: &Info,
    facts: Option<TableFacts>,
) -> Result<(), SpecError> {
    let cause = match (own.coupling, facts) {
        _ if game.hidden_information => {
            "schedule=theorem is for Markov games, and this game has hidden information"
        }
        _ if discount(game, facts) >= 1.0 => {
            "schedule=theorem needs a discount below 1 or a one-shot game; try --discount 0.9"
        }
        (Coupling::Derived { .. }, None) => {
            "iota needs the largest reward, which only a game that can be enumerated tells; \
                 give M instead"
        }
        _ => return Ok(()),
    };
    Err(SpecError(cause.to_owned()))
}

/// The constants of each seat that is on this schedule. It refuses assumptions that are out of
/// range, or that do not meet the theorem's conditions in this game.
pub fn agree(
    seats: [Option<Assumptions>; 2],
    game: &Info,
    table: Option<&Table>,
) -> Result<[Option<TheoremConstants>; 2], SpecError> {
    match seats {
        // The facts take a pass over the table.
        [None, None] => Ok([None, None]),
        _ => agree_given(seats, game, table.map(TableFacts::of)),
    }
}

fn agree_given(
    seats: [Option<Assumptions>; 2],
    game: &Info,
    facts: Option<TableFacts>,
) -> Result<[Option<TheoremConstants>; 2], SpecError> {
    for seat in Seat::BOTH {
        seats[seat].map_or(Ok(()), |own| check_numbers(&seat.to_string(), own))?;
    }
    let uncoupled = Seat::BOTH.map(|seat| {
        let lambda = seats[seat]?.lambda;
        Some(TheoremConstants {
            lambda,
            coupling: 0.0,
            margin: lambda,
            largest_reward: facts.map_or(0.0, |facts| facts.largest_reward),
            discount: discount(game, facts),
            actions: game.actions[seat].len(),
        })
    });
    let mut all = uncoupled;
    for seat in Seat::BOTH {
        let (Some(own), Some(constants)) = (seats[seat], &mut all[seat]) else { continue };
        check_game(own, game, facts)?;
        constants.coupling = match own.coupling {
            Coupling::Given(coupling) => coupling,
            Coupling::Derived { iota, zeta, imbalanced } => {
                // With both seats this is the bracket of C.9, and with one that of J.1.
                let bracket: f64 = uncoupled.iter().flatten().map(|c| c.sensitivity(zeta)).sum();
                bracket
                    * if imbalanced { joint_influence(iota, seats[seat.other()])? } else { iota }
            }
        };
        check_condition(&seat.to_string(), own.lambda, constants.coupling)?;
    }
    let margin = all.iter().flatten().map(|c| c.lambda - c.coupling).fold(f64::INFINITY, f64::min);
    Ok(all.map(|constants| constants.map(|constants| TheoremConstants { margin, ..constants })))
}

/// Appendix I's `√(2z)·ι₂` with `z = ι₁/ι₂`, which is the same whichever seat dominates.
fn joint_influence(own: f64, other: Option<Assumptions>) -> Result<f64, SpecError> {
    match other.map(|other| other.coupling) {
        Some(Coupling::Derived { iota, imbalanced: true, .. }) => Ok((2.0 * own * iota).sqrt()),
        _ => {
            Err(SpecError("imbalanced=true must be given in both seats, each with its iota".into()))
        }
    }
}

/// Nothing follows the step of a one-shot game, so its discount might as well be 0.
fn discount(game: &Info, facts: Option<TableFacts>) -> f64 {
    if facts.is_some_and(|facts| facts.one_shot) { 0.0 } else { game.discount }
}

fn check_condition(owner: &str, lambda: f64, coupling: f64) -> Result<(), SpecError> {
    if lambda >= 2.0 * coupling {
        return Ok(());
    }
    Err(SpecError(format!(
        "{owner}: the theorem needs lambda >= 2M, but lambda is {lambda} and 2M is {} (M is \
         {coupling})",
        2.0 * coupling
    )))
}

fn in_range(number: f64) -> bool {
    (0.0..=EXTREME).contains(&number)
}

fn non_negative(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|&number| in_range(number));
    number.ok_or("expected a number from 0 to 1e100")
}
