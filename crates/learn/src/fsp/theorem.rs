//! The schedule of the paper's Theorem 4.5. `docs/theorem.md` gives its constants.
//!
//! Each seat states its own [`Assumptions`]. From those of both, the server works out the
//! [`Constants`], and sends them back in the welcome.

mod constants;
#[cfg(test)]
mod tests;

use sparring_game::spec::{Parameters, SpecError};
use sparring_game::{Info, Seat};

pub use constants::Constants;

const DEFAULT_LAMBDA: f64 = 0.1;
/// Beyond this, and its inverse, the step or the bound could overflow.
const EXTREME: f64 = 1e100;

/// What one seat's spec says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assumptions {
    pub lambda: f64,
    coupling: Coupling,
}

/// Where the seat's `M` comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Coupling {
    Given(f64),
    Derived { iota: f64, zeta: f64, imbalanced: bool },
}

/// What only a list of all the game's transitions can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// In absolute value.
    pub largest_reward: f64,
    /// Every step ends its episode.
    pub one_shot: bool,
}

impl Assumptions {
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
            (None, Some(iota), _) => {
                Coupling::Derived { iota, zeta: zeta.unwrap_or(1.0), imbalanced }
            }
        };
        let lambda = lambda.unwrap_or(DEFAULT_LAMBDA);
        if !(EXTREME.recip()..=EXTREME).contains(&lambda) {
            return refuse("schedule=theorem needs a lambda from 1e-100 to 1e100");
        }
        if let Coupling::Given(coupling) = coupling {
            check_condition("fsp", lambda, coupling)?;
        }
        Ok(Some(Assumptions { lambda, coupling }))
    }

    /// Refuses a game in which the constants are not defined, whatever the other seat is.
    pub fn check(&self, game: &Info, facts: Option<Facts>) -> Result<(), SpecError> {
        let cause = match (self.coupling, facts) {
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
}

/// The constants of each seat that is on this schedule.
pub fn agree(
    seats: [Option<Assumptions>; 2],
    game: &Info,
    facts: Option<Facts>,
) -> Result<[Option<Constants>; 2], SpecError> {
    let uncoupled = Seat::BOTH.map(|seat| {
        let lambda = seats[seat]?.lambda;
        Some(Constants {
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
        own.check(game, facts)?;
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
    Ok(all.map(|constants| constants.map(|constants| Constants { margin, ..constants })))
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
fn discount(game: &Info, facts: Option<Facts>) -> f64 {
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

fn non_negative(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| (0.0..=EXTREME).contains(number));
    number.ok_or("expected a number from 0 to 1e100")
}
