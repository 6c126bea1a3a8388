//! The paper's own gap, and its bound, when both seats are on the paper's schedule.

use std::cell::OnceCell;
use std::sync::Arc;

use sparring_arena::{Insight, Round, Settings, Terms, Watch};
use sparring_game::Table;
use sparring_learn::fsp::theorem::Constants;
use sparring_report::Metrics;
use sparring_solve::{ReferenceEquilibrium, equilibrium};

use super::{Gauge, Standing, noise_filter};

/// The gap costs two evaluations a round. An exact critic spends as much, but in a game with more
/// transitions than this it would hold back a sampled one.
const CHEAP: usize = 100_000;

pub struct Paper {
    table: Arc<Table>,
    /// Present where the theorem gives a bound.
    constants: Option<[Constants; 2]>,
    /// Solved on the recorder's thread. `None` if no equilibrium was found.
    yardstick: OnceCell<Option<ReferenceEquilibrium>>,
    rounds: u64,
    /// Of the rounds' gaps. NaN once one of them is unknown.
    sum: f64,
}

impl Paper {
    pub fn new(table: &Arc<Table>, settings: &Settings) -> Option<Paper> {
        let terms = Terms::new(&settings.game, Some(table), &settings.profiles).ok()?;
        let constants = [terms.0[0]?, terms.0[1]?];
        let exact = settings.insight == [Insight::Afterwards; 2];
        // The proof needs a distribution that play leaves unchanged, which an ending drains.
        let stationary = constants[0].discount == 0.0 || table.never_ends();
        (exact || table.transitions() <= CHEAP).then(|| Paper {
            table: table.clone(),
            constants: (exact && stationary).then_some(constants),
            yardstick: OnceCell::new(),
            rounds: 0,
            sum: 0.0,
        })
    }

    fn gap(&self, round: &Round) -> Option<f64> {
        let (table, Some([Some(one), Some(two)])) = (&*self.table, &round.policies) else {
            return None;
        };
        let solve = || Some(ReferenceEquilibrium::new(table, equilibrium(table).ok()?.policies));
        Some(self.yardstick.get_or_init(solve).as_ref()?.gap(table, [one, two]))
    }
}

impl Gauge for Paper {
    fn watch(&self) -> Watch {
        Watch { policies: 1.0, ..Watch::default() }
    }

    fn round(&mut self, round: &Round) {
        self.sum += self.gap(round).unwrap_or(f64::NAN);
        self.rounds += 1;
    }

    fn measure(&mut self, _: &Standing, metrics: &mut Metrics) {
        metrics.set("paper_gap", noise_filter(&self.table)(self.sum / self.rounds as f64));
        if let Some(constants) = self.constants {
            metrics.set("paper_bound", constants.iter().map(|seat| seat.bound(self.rounds)).sum());
        }
    }

    fn save(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(&(self.rounds, self.sum))
    }

    fn restore(&mut self, saved: &[u8]) -> postcard::Result<()> {
        (self.rounds, self.sum) = postcard::from_bytes(saved)?;
        Ok(())
    }
}
