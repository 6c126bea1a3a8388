//! Exact answers from a game's [`Table`](sparring_game::Table): values, best responses, NashConv,
//! equilibria and regret in hindsight. `docs/solver.md` gives the methods and their tolerances.
//!
//! At a discount of 1, the table must have passed `check_endless_play`.

mod chain;
mod counted;
mod equilibrium;
mod evaluate;
mod hindsight;
pub mod matrix;
mod mdp;
mod number;
mod policy_iteration;
mod precise;
mod pure_policy;
mod regularized;
mod stage_games;
mod sweeps;
mod tolerance;

pub use counted::{CountedValue, counted_value};
pub use equilibrium::{Caveat, Equilibrium, GameSolution, NotConverged, equilibrium, solve};
pub use evaluate::{
    Evaluation, Responder, Response, best_response, evaluate, marginal_q, nash_conv, state_values,
    value,
};
pub use hindsight::{Hindsight, RegretBounds};
use mdp::Mdp;
pub use regularized::{ReferenceEquilibrium, own_values, stationary};
use sparring_core::numbers::{dot, extremes};

/// The largest absolute value, or 0 of none.
fn magnitude(numbers: impl IntoIterator<Item = f64>) -> f64 {
    numbers.into_iter().fold(0.0, |most, x| most.max(x.abs()))
}
