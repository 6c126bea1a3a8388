//! The quantities of the paper's analysis: values with an entropy bonus, `ν*`, and the gap.

use sparring_game::{Policy, Table};

use crate::chain::Chain;
use crate::stage_games::Rescaled;
use crate::{Mdp, dot, state_values};

/// The return of `own`'s seat from each state, in its own reward. Each step also pays the `bonus`
/// of that seat's distribution in the state.
pub fn own_values(
    table: &Table,
    own: &Policy,
    opponent: &Policy,
    bonus: impl Fn(&[f64]) -> f64,
) -> Vec<f64> {
    let sign = own.seat.sign();
    let policies = own.seat.arrange(own, opponent);
    let values = state_values(table, policies, |state| sign * bonus(own.at(table, state)));
    values.into_iter().map(|value| sign * value).collect()
}

/// Each state's share of the steps in the long run, if an episode that ends is followed by another.
pub fn stationary(table: &Table, policies: [&Policy; 2]) -> Vec<f64> {
    let mdp = Mdp::following(&Rescaled::identity(table), 1.0, policies);
    let chain = Chain::new(&mdp.rows);
    let shares = |start: &[(usize, f64)]| -> Vec<f64> {
        let visits = chain.visits(start);
        let total: f64 = visits.iter().sum();
        visits.into_iter().map(|count| count / total).collect()
    };
    let first = shares(table.start());
    // Endless play is counted over a million steps, which keep a trace of where they began.
    if table.never_ends() { shares(&Vec::from_iter(first.into_iter().enumerate())) } else { first }
}

/// An equilibrium `π*` and its stationary distribution `ν*`, against which the paper measures.
pub struct ReferenceEquilibrium {
    equilibrium: [Policy; 2],
    stationary: Vec<f64>,
}

impl ReferenceEquilibrium {
    pub fn new(table: &Table, equilibrium: [Policy; 2]) -> ReferenceEquilibrium {
        ReferenceEquilibrium { stationary: stationary(table, equilibrium.each_ref()), equilibrium }
    }

    /// `J(π¹*, π²) − J(π¹, π²*)`, where `J` averages seat 1's values over `ν*`.
    pub fn gap(&self, table: &Table, [one, two]: [&Policy; 2]) -> f64 {
        let performance = |pair| dot(&self.stationary, &state_values(table, pair, |_| 0.0));
        performance([&self.equilibrium[0], two]) - performance([one, &self.equilibrium[1]])
    }
}
