//! Hannan regret: what the best single policy would have earned against an opponent's rounds.

mod history;
pub mod saved;

use rayon::prelude::*;
use sparring_core::Seat;
use sparring_game::{Policy, Table};

use crate::{Responder, best_response};
use history::History;
use saved::{SavedHindsight, WarmStart};

/// Means over the rounds, in the tested seat's own reward.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegretBounds {
    /// The value of the two policies played in each round.
    pub mean_value: f64,
    /// What the best of some candidate policies would have earned beyond `mean_value`.
    pub regret_low: f64,
    /// What a best response to each round would have earned beyond `mean_value`. Against a fixed
    /// opponent, in a one-shot game and with hidden information, both ends are the regret itself.
    pub regret_high: f64,
    /// Whether `regret_low` is an estimate from a sample of the rounds, and so not a sure bound.
    /// The other two figures always count every round that was added.
    pub sampled: bool,
}

/// Takes in a match round by round, in bounded memory. Every call must be given the same table.
#[derive(Clone, Debug)]
pub struct Hindsight {
    seat: Seat,
    /// The value is linear in each seat's strategy: its policy in a one-shot game, and its
    /// realization plan with hidden information. The mean strategy then stands for all the rounds.
    bilinear: bool,
    /// The sum of the rounds' weights, and then sums weighted by them.
    weight: f64,
    earned: f64,
    attainable: f64,
    strategy_sums: [Vec<f64>; 2],
    history: History,
    evaluator: Responder,
    responder: Responder,
}

impl Hindsight {
    /// Past this many bytes of distinct opponent policies, or [`Hindsight::POLICIES`] of them, an
    /// even sample is kept. A pure policy takes 2 bytes a state, and any other 8 bytes a slot.
    pub const BYTES: usize = 32 << 20;
    pub const POLICIES: usize = 8192;

    /// `seat` is the tested one.
    pub fn new(table: &Table, seat: Seat) -> Hindsight {
        let form = table.sequence_form();
        let size = |seat| form.map_or(table.slot_actions(seat).len(), |form| form.sequences(seat));
        Hindsight {
            seat,
            bilinear: form.is_some() || table.is_one_shot(),
            weight: 0.0,
            earned: 0.0,
            attainable: 0.0,
            strategy_sums: Seat::BOTH.map(|seat| vec![0.0; size(seat)]),
            history: History::new(Hindsight::POLICIES, Hindsight::BYTES),
            evaluator: Responder::default(),
            responder: Responder::default(),
        }
    }

    pub fn save(&self) -> SavedHindsight {
        let (opponent_policies, merge_weight, merge_rng) = self.history.save();
        let [last_evaluation, last_response] =
            [&self.evaluator, &self.responder].map(|responder| {
                let (choices, values) = responder.warm_start();
                WarmStart { choices: choices.to_vec(), values: values.to_vec() }
            });
        SavedHindsight {
            weight: self.weight,
            earned: self.earned,
            attainable: self.attainable,
            strategy_sums: self.strategy_sums.clone(),
            opponent_policies,
            merge_weight,
            merge_rng,
            last_evaluation,
            last_response,
        }
    }

    /// Continues from what was saved in the same game and seat.
    pub fn restore(&mut self, saved: SavedHindsight) {
        (self.weight, self.earned, self.attainable) =
            (saved.weight, saved.earned, saved.attainable);
        self.strategy_sums = saved.strategy_sums;
        self.history.restore(saved.opponent_policies, saved.merge_weight, saved.merge_rng);
        [self.evaluator, self.responder] = [saved.last_evaluation, saved.last_response]
            .map(|WarmStart { choices, values }| Responder::from_warm_start(choices, values));
    }

    /// Counts a round, or several alike, with a positive weight. Policies go in the order of their
    /// seats. Returns the round's value to the tested seat.
    pub fn add(&mut self, table: &Table, policies: [&Policy; 2], weight: f64) -> f64 {
        assert!(weight > 0.0, "a round's weight is positive");
        let value = self.seat.sign() * self.evaluator.value(table, policies);
        self.weight += weight;
        self.earned += weight * value;
        for (sums, policy) in self.strategy_sums.iter_mut().zip(policies) {
            let plan = table.sequence_form().map(|form| form.realization_plan(policy));
            accumulate(sums, plan.as_ref().unwrap_or(&policy.probabilities), weight);
        }
        if !self.bilinear {
            let opponent = policies[self.seat.other()];
            let best = || self.responder.best_value(table, opponent);
            self.attainable += weight * self.history.add(table, opponent, weight, best);
        }
        value
    }

    /// A quick figure for curves: its low end tries one candidate, on at most 16 of the opponent's
    /// policies. `None` before the first round.
    pub fn running(&self, table: &Table) -> Option<RegretBounds> {
        self.bracket(table, |response| {
            let sample = self.history.sample(16);
            (self.loss(table, &response, &sample), sample.is_sampled())
        })
    }

    /// The full figure. `None` before the first round.
    ///
    /// The candidates are the tested seat's mean policy, and the best responses to the opponent's:
    /// to its mean, to its mean in each of 4 phases, and to 8 of its policies. They compete on 64
    /// of the policies, and the best two are then scored on all.
    pub fn regret(&self, table: &Table) -> Option<RegretBounds> {
        self.bracket(table, |response| {
            let opponent = self.seat.other();
            let phases = self.history.phases(table, opponent, 4);
            let spread = self.history.sample(8);
            let targets = phases.chain(spread.entries().iter().map(|e| e.policy(table, opponent)));
            let mut candidates = vec![response, self.mean_policy(table, self.seat)];
            candidates.extend(targets.map(|target| best_response(table, &target).policy));
            let screening_sample = self.history.sample(64);
            let mut ranked: Vec<_> = candidates
                .par_iter()
                .map(|c| (self.loss(table, c, &screening_sample), c))
                .collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            let score = |place: usize| self.loss(table, ranked[place].1, &self.history);
            let (a, b) = rayon::join(|| score(0), || score(1));
            (a.min(b), self.history.is_sampled())
        })
    }

    /// Builds the bounds. `width` takes the best response to the opponent's mean policy, and returns
    /// the distance between the two bounds and whether that was estimated from a sample.
    fn bracket(
        &self,
        table: &Table,
        width: impl FnOnce(Policy) -> (f64, bool),
    ) -> Option<RegretBounds> {
        if self.weight == 0.0 {
            return None;
        }
        let response = || best_response(table, &self.mean_policy(table, self.seat.other()));
        let (attainable, (width, sampled)) = if self.bilinear {
            (response().value, (0.0, false))
        } else if self.history.entries().len() == 1 && !self.history.is_sampled() {
            (self.attainable / self.weight, (0.0, false))
        } else {
            (self.attainable / self.weight, width(response().policy))
        };
        let mean_value = self.earned / self.weight;
        let regret_high = attainable - mean_value;
        Some(RegretBounds { mean_value, regret_low: regret_high - width, regret_high, sampled })
    }

    /// How much less the candidate earns than each round's best response, on average.
    fn loss(&self, table: &Table, candidate: &Policy, history: &History) -> f64 {
        let mut evaluator = Responder::default();
        let losses = history.entries().iter().map(|entry| {
            let opponent = entry.policy(table, self.seat.other());
            let policies = self.seat.arrange(candidate, &opponent);
            let value = self.seat.sign() * evaluator.value(table, policies);
            entry.weight * (entry.best - value).max(0.0)
        });
        losses.sum::<f64>() / self.weight
    }

    fn mean_policy(&self, table: &Table, seat: Seat) -> Policy {
        let mean: Vec<_> = self.strategy_sums[seat].iter().map(|sum| sum / self.weight).collect();
        match table.sequence_form() {
            Some(form) => form.policy(table, seat, &mean),
            None => Policy { seat, probabilities: mean },
        }
    }
}

fn accumulate(sums: &mut [f64], strategy: &[f64], weight: f64) {
    sums.iter_mut().zip(strategy).for_each(|(sum, p)| *sum += weight * p);
}
