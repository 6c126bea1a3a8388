//! The paper's own gap, and its bound, when both seats are on the paper's schedule.

use std::sync::{Arc, OnceLock};

use sparring_agents::fsp::theorem::TheoremConstants;
use sparring_arena::{Pairing, Round};
use sparring_core::OpponentAccess;
use sparring_game::Table;
use sparring_solve::{ReferenceEquilibrium, equilibrium};

use crate::stored::GapTally;
use crate::{Metrics, RoundingNoise};

/// The gap costs two evaluations a round. An exact critic costs as much anyway. With sampled
/// critics, the gap is left out in a game with more transitions than this.
const MOST_TRANSITIONS: usize = 100_000;

fn finite(figure: f64) -> Option<f64> {
    figure.is_finite().then_some(figure)
}

pub struct TheoremGap {
    table: Arc<Table>,
    /// Present where the theorem gives a bound.
    constants: Option<[TheoremConstants; 2]>,
    /// Solved when it is first needed. `None` if no equilibrium was found.
    reference: OnceLock<Option<ReferenceEquilibrium>>,
    pub tally: GapTally,
}

impl TheoremGap {
    pub fn new(pairing: &Pairing) -> Option<TheoremGap> {
        let (table, [one, two]) = (pairing.table()?, pairing.theorem());
        let constants = [one?, two?];
        // The gap is made of the values of states, which the paper's seats can see.
        if table.info().hidden_information {
            return None;
        }
        let exact = pairing.profiles().iter().all(|p| p.opponent_access != OpponentAccess::Never);
        // The proof needs a stationary distribution over the states. A game that can end has none.
        let stationary = constants[0].discount == 0.0 || table.never_ends();
        (exact || table.transitions() <= MOST_TRANSITIONS).then(|| TheoremGap {
            table: table.clone(),
            constants: (exact && stationary).then_some(constants),
            reference: OnceLock::new(),
            tally: GapTally::default(),
        })
    }

    pub fn add_round(&mut self, round: &Round) {
        self.tally.sum += self.gap(round).unwrap_or(f64::NAN);
        self.tally.rounds += 1;
    }

    pub fn measure(&self, metrics: &mut Metrics) {
        let GapTally { rounds, sum } = self.tally;
        metrics.paper_gap = finite(RoundingNoise::of(&self.table).clean(sum / rounds as f64));
        let bound = |seats: [TheoremConstants; 2]| seats.iter().map(|c| c.bound(rounds)).sum();
        metrics.paper_bound = self.constants.map(bound).and_then(finite);
    }

    fn gap(&self, round: &Round) -> Option<f64> {
        let (table, Some([Some(one), Some(two)])) = (&*self.table, &round.policies) else {
            return None;
        };
        let solve = || Some(ReferenceEquilibrium::new(table, equilibrium(table).ok()?.policies));
        Some(self.reference.get_or_init(solve).as_ref()?.gap(table, [one, two]))
    }
}
