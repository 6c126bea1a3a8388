//! Exact answers from a game's [`Table`](sparring_game::Table): values, best responses, NashConv,
//! equilibria and regret in hindsight. `docs/solver.md` gives the methods and their tolerances.
//!
//! The table must come from [`Game::table`](sparring_game::Game::table), which refuses endless
//! rewards and imperfect recall.

mod chain;
mod counted;
mod equilibrium;
mod evaluate;
mod hindsight;
mod implicit_mdp;
pub mod matrix;
mod max_entropy;
mod mdp;
mod number;
mod policy_iteration;
mod precise;
mod pure_policy;
mod regularized;
mod sequence_form;
mod stage_games;
mod sweeps;
mod tolerance;

pub use counted::{CountedValue, counted_value, optimistic_value, value_against_counts};
pub use equilibrium::{Caveat, Equilibrium, GameSolution, NotConverged, equilibrium, solve};
pub use evaluate::{
    Evaluation, Responder, Response, best_response, evaluate, marginal_q, nash_conv, state_values,
    value,
};
pub use hindsight::{Hindsight, RegretBounds, saved};
pub use max_entropy::max_entropy_equilibrium;
use mdp::Mdp;
pub use regularized::{ReferenceEquilibrium, own_values, stationary};
use sparring_core::numbers::{dot, extremes};

/// The largest absolute value, or 0 of none.
fn magnitude(numbers: impl IntoIterator<Item = f64>) -> f64 {
    numbers.into_iter().fold(0.0, |most, x| most.max(x.abs()))
}
