//! The measurements of a run.

use std::sync::Arc;

use sparring_arena::{Pairing, Results, Round, RoundQueries};
use sparring_core::Seat;
use sparring_game::{Policy, Table};
use sparring_solve::{evaluate, nash_conv, value};

use crate::baseline::without_ruinous_actions;
use crate::regret::RegretEvaluator;
use crate::tally::TallyEvaluator;
use crate::theorem_gap::TheoremGap;
use crate::{Interval, Metrics, RegretTest, RoundingNoise, SavedEvaluator, SideScores};

/// Takes a match's records in the order of play, and measures all that its pairing allows.
pub struct Evaluator {
    table: Option<Arc<Table>>,
    theorem_gap: Option<TheoremGap>,
    regret: Option<RegretEvaluator>,
    tally: Option<TallyEvaluator>,
}

/// What one evaluation found.
pub struct Evaluated {
    pub metrics: Metrics,
    /// The agents' results. `None` for an agent that gives no policy.
    pub policies: [Option<Policy>; 2],
    /// By state, its share of the discounted steps. It is empty unless the figures are exact.
    pub occupancy: Vec<f64>,
}

impl Evaluator {
    /// Also sets what the `pairing` must record of each round. `draw_return` is seat 1's return in
    /// a drawn episode.
    pub fn new(pairing: &mut Pairing, regret: Option<RegretTest>, draw_return: f64) -> Evaluator {
        let theorem_gap = TheoremGap::new(pairing);
        let regret = regret.map(|test| RegretEvaluator::new(test, pairing));
        let mut rounds = regret.as_ref().map(RegretEvaluator::queries).unwrap_or_default();
        if theorem_gap.is_some() {
            rounds = RoundQueries { policies: 1.0, ..rounds };
        }
        let has_black_box = pairing.profiles().iter().any(|profile| !profile.gives_policy);
        let tally =
            (has_black_box && regret.is_none()).then(|| TallyEvaluator::new(pairing, draw_return));
        rounds.steps |= tally.is_some();
        pairing.record_rounds(rounds, regret.as_ref().is_some_and(|r| r.needs_whole_episodes()));
        Evaluator { table: pairing.table().cloned(), theorem_gap, regret, tally }
    }

    pub fn add_round(&mut self, round: &Round) {
        if let Some(gap) = &mut self.theorem_gap {
            gap.add_round(round);
        }
        if let Some(regret) = &mut self.regret {
            regret.add_round(round);
        }
        if let (Some(tally), Some(steps)) = (&mut self.tally, &round.steps) {
            tally.add(steps);
        }
    }

    /// The `last` evaluation before play ends is more precise, and adds the NashConv of uniform
    /// play.
    pub fn evaluate(
        &self,
        results: Results,
        scores: SideScores,
        seconds: f64,
        last: bool,
    ) -> Evaluated {
        let Results { steps, mut answers, .. } = results;
        let mut metrics = Metrics { steps, seconds, scores, ..Metrics::default() };
        let policies = Seat::BOTH.map(|seat| {
            let answer = answers[seat].take()?;
            metrics.reported[seat] = answer.figures;
            Some(Policy { seat, probabilities: answer.probabilities })
        });
        let occupancy = match (&self.table, &policies) {
            (Some(table), [Some(one), Some(two)]) => exact(table, [one, two], last, &mut metrics),
            (Some(table), _) if self.tally.is_some() => {
                let against_uniform = |policy: &Policy| {
                    let (seat, uniform) =
                        (policy.seat, Policy::uniform(table, policy.seat.other()));
                    let value = RoundingNoise::of(table)
                        .clean(value(table, seat.arrange(policy, &uniform)));
                    Interval::exact(value).for_seat(seat)
                };
                metrics.scores.against_uniform =
                    policies.each_ref().map(|p| p.as_ref().map(against_uniform));
                Vec::new()
            }
            _ => Vec::new(),
        };
        if let Some((tally, mean_return)) = self.tally.as_ref().map(TallyEvaluator::measure) {
            (metrics.tally, metrics.mean_return) = (Some(tally), mean_return);
        }
        if let Some(gap) = &self.theorem_gap {
            gap.measure(&mut metrics);
        }
        let given = policies.each_ref().map(Option::as_ref);
        metrics.regret = self.regret.as_ref().map(|regret| regret.measure(given, last));
        Evaluated { metrics, policies, occupancy }
    }

    /// What it has gathered from the rounds so far.
    pub fn save(&self) -> SavedEvaluator {
        SavedEvaluator {
            theorem_gap: self.theorem_gap.as_ref().map(|gap| gap.tally),
            regret: self.regret.as_ref().map(RegretEvaluator::save),
            tally: self.tally.as_ref().map(|tally| tally.sums.clone()),
        }
    }

    /// Continues from what an evaluator of the same pairing saved.
    pub fn restore(&mut self, saved: SavedEvaluator) {
        if let (Some(gap), Some(tally)) = (&mut self.theorem_gap, saved.theorem_gap) {
            gap.tally = tally;
        }
        if let (Some(regret), Some(saved)) = (&mut self.regret, saved.regret) {
            regret.restore(saved);
        }
        // An old checkpoint has no tally. Starting one now would leave out the earlier episodes.
        self.tally = self.tally.take().zip(saved.tally).map(|(tally, sums)| tally.with(sums));
    }
}

/// Adds the exact figures, and returns the occupancy.
fn exact(table: &Table, policies: [&Policy; 2], last: bool, metrics: &mut Metrics) -> Vec<f64> {
    let (found, noise) = (evaluate(table, policies), RoundingNoise::of(table));
    metrics.value = Some(noise.clean(found.value));
    metrics.nash_conv = Some(noise.clean(found.nash_conv));
    (metrics.gains, metrics.entropy) = (Some(found.gains), Some(found.entropy));
    if last {
        let uniform = Seat::BOTH.map(|seat| Policy::uniform(table, seat));
        metrics.uniform_nash_conv = Some(noise.clean(nash_conv(table, uniform.each_ref())));
        let baseline = without_ruinous_actions(table);
        metrics.baseline_nash_conv =
            baseline.map(|both| noise.clean(nash_conv(table, both.each_ref())));
    }
    found.occupancy
}
