//! What agents on the paper's own schedule (`fsp:schedule=theorem`) exchange with the server.
//!
//! Each such agent states its [`Assumptions`] in its profile. The server combines those of both
//! seats with what it knows of the game, and sends [`AgreedConstants`] back in the welcome.
//! `docs/theorem.md` gives the formulas.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assumptions {
    /// The temperature, in the reward's units.
    pub lambda: f64,
    pub coupling: Coupling,
}

/// Where the paper's constant `M` comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coupling {
    Given(f64),
    Derived { iota: f64, zeta: f64, imbalanced: bool },
}

/// The constants that a seat can't work out alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AgreedConstants {
    /// This seat's `M`.
    pub coupling: f64,
    /// The least `λ − M` of the seats on this schedule.
    pub margin: f64,
    /// In absolute value; 0 if the game can't be enumerated.
    pub largest_reward: f64,
    /// 0 in a one-shot game.
    pub discount: f64,
}
