//! Exact answers from a game's [`Table`](sparring_game::Table): values, best responses, NashConv,
//! equilibria and regret in hindsight. `docs/solver.md` gives the methods and their tolerances.
//!
//! At a discount of 1, the table must have passed `check_endless_play`.

mod chain;
mod counted;
mod equilibrium;
mod evaluate;
mod hindsight;
mod improve;
pub mod matrix;
mod process;
mod regularized;
mod stages;

pub use counted::{CountedValue, counted_value};
pub use equilibrium::{Equilibrium, Unsettled, equilibrium};
pub use evaluate::{
    Evaluation, Responder, Response, best_response, evaluate, marginal_q, occupancy, state_values,
    value,
};
pub use hindsight::{Hindsight, Regret};
use process::Process;
pub use regularized::{Yardstick, own_values, stationary};

/// The largest absolute value, or 0 of none.
fn magnitude(numbers: impl IntoIterator<Item = f64>) -> f64 {
    numbers.into_iter().fold(0.0, |most, x| most.max(x.abs()))
}

/// The least and the greatest.
fn extremes(numbers: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let nothing = (f64::INFINITY, f64::NEG_INFINITY);
    numbers.into_iter().fold(nothing, |(low, high), x| (low.min(x), high.max(x)))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
