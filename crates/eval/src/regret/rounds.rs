//! Exact values of the policies that the agents give, in every round or in a sample of them.

use sparring_arena::Round;
use sparring_core::Seat;
use sparring_game::{Policy, Table};
use sparring_solve::Hindsight;

use super::{Attainable, Caveat, Earned};
use crate::NORMAL_95;
use crate::stored::{RoundSums, SavedRounds};

pub(super) struct Rounds {
    tested: Seat,
    hindsight: Hindsight,
    sums: RoundSums,
}

impl Rounds {
    pub fn new(table: &Table, tested: Seat) -> Rounds {
        Rounds { tested, hindsight: Hindsight::new(table, tested), sums: RoundSums::default() }
    }

    pub fn save(&self) -> SavedRounds {
        SavedRounds { hindsight: self.hindsight.save(), sums: self.sums }
    }

    pub fn restored(mut self, SavedRounds { hindsight, sums }: SavedRounds) -> Rounds {
        self.hindsight.restore(hindsight);
        Rounds { sums, ..self }
    }

    /// Without the tested agent's `own` policy, only [`Rounds::attainable`] keeps its meaning.
    pub fn add(&mut self, table: &Table, own: Option<&Policy>, opponent: &Policy, round: &Round) {
        let weight = round.size / round.chance;
        let stand_in = own.is_none().then(|| Policy::uniform(table, self.tested));
        let Some(own) = own.or(stand_in.as_ref()) else { return };
        let value = self.hindsight.add(table, self.tested.arrange(own, opponent), weight);
        self.sums.weight += weight;
        self.sums.earned += weight * value;
        for (moment, power) in self.sums.moments.iter_mut().zip([1.0, value, value * value]) {
            *moment += weight * (weight - round.size) * power;
        }
        self.sums.latest = value;
    }

    pub fn earned(&self) -> Option<Earned> {
        let RoundSums { weight, earned, moments: [ones, values, squares], latest } = self.sums;
        let mean = earned / weight;
        let spread = (squares - 2.0 * mean * values + mean * mean * ones).max(0.0);
        let margin = self.is_sampled().then(|| NORMAL_95 * spread.sqrt() / weight);
        (weight > 0.0).then_some(Earned { mean, margin, lately: latest })
    }

    /// Only a `thorough` answer tries every candidate on all the rounds.
    pub fn attainable(
        &self,
        table: &Table,
        thorough: bool,
        caveats: &mut Vec<Caveat>,
    ) -> Option<Attainable> {
        let found = if thorough { Hindsight::regret } else { Hindsight::running };
        let found = found(&self.hindsight, table)?;
        caveats.extend(self.is_sampled().then_some(Caveat::SampledRounds));
        caveats.extend(found.sampled.then_some(Caveat::SampledLowEnd));
        let [low, high] = [found.regret_low, found.regret_high].map(|end| found.mean_value + end);
        Some(Attainable {
            low,
            high: Some(high),
            margin: (!self.is_sampled() && !found.sampled).then_some(0.0),
        })
    }

    fn is_sampled(&self) -> bool {
        self.sums.moments[0] > 0.0
    }
}
