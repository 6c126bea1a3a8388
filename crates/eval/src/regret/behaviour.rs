//! What could have been earned against an opponent that is known only by its actions.
//!
//! A best response to counted actions exploits their noise as well. So each step is counted in one
//! of two halves at random, and a response that was chosen on one half is scored on the other. That
//! errs toward too little, and gives the low end. The high end adds what the opposite errors come to:
//! a response that is scored on its own counts, with the best of luck where there are none.

use sparring_arena::PlayedSteps;
use sparring_core::{Rng, Seat};
use sparring_game::{Decision, Policy, SequenceForm, Table};
use sparring_solve::{best_response, optimistic_value, value_against_counts};

use super::{Attainable, steps_to_cover};
use crate::NORMAL_95;
use crate::opponent_model::slots_played;
use crate::stored::{Behaviour, Phase};

/// Past either limit, neighbouring phases are merged in pairs.
const MOST_PHASES: usize = 32;
const MOST_BYTES: usize = 64 << 20;
/// How many phases' best responses are candidates for the whole run.
const SPREAD: usize = 4;

impl Behaviour {
    pub fn new(seat: Seat) -> Behaviour {
        Behaviour { seat, phases: Vec::new(), length: 0.0, rng: Rng::new(0) }
    }

    pub fn add(&mut self, table: &Table, play: &PlayedSteps) {
        let (seat, slots) = (self.seat, table.slot_actions(self.seat).len());
        if self.phases.last().is_none_or(|phase| phase.steps >= self.length) {
            let bytes = self.phases.len() * slots * size_of::<[f64; 2]>();
            if self.phases.len() >= MOST_PHASES || bytes > MOST_BYTES {
                self.phases = self.phases.chunks(2).filter_map(Phase::pool).collect();
            }
            self.length = self.phases.first().map_or(steps_to_cover(table), |first| first.steps);
            self.phases.push(Phase { steps: 0.0, counts: [vec![0.0; slots], vec![0.0; slots]] });
        }
        let Some(phase) = self.phases.last_mut() else { return };
        phase.steps += play.views[0].len() as f64;
        slots_played(table, play, seat)
            .for_each(|slot| phase.counts[self.rng.below(2)][slot] += 1.0);
    }

    /// The opponent's policy in the latest phases.
    pub fn lately(&self, table: &Table, unseen: &Policy) -> Policy {
        let stretches = [0, self.phases.len().saturating_sub(2)].map(|from| &self.phases[from..]);
        let pooled = stretches.into_iter().filter_map(Phase::pool);
        let counts = pooled.fold(unseen.probabilities.clone(), |earlier, Phase { counts, .. }| {
            self.fill(table, &sum(&counts[0], &counts[1]), &earlier)
        });
        self.policy(table, &counts)
    }

    /// Against each phase in turn if `by_phase`, and otherwise against the average of them all.
    /// Only a `thorough` answer tries more than one candidate.
    pub fn attainable(
        &self,
        table: &Table,
        unseen: &Policy,
        by_phase: bool,
        thorough: bool,
    ) -> Option<Attainable> {
        let all = Phase::pool(&self.phases)?;
        let phases = match by_phase && !table.is_one_shot() {
            true => &self.phases[..],
            false => std::slice::from_ref(&all),
        };
        let pooled =
            all.counts.each_ref().map(|half| self.fill(table, half, &unseen.probabilities));
        let counts =
            |phase: &Phase, half: usize| self.fill(table, &phase.counts[half], &pooled[half]);
        let respond = |counts: &[f64]| best_response(table, &self.policy(table, counts)).policy;
        // The mean over the phases of what a policy for each earns, and that mean's variance.
        let score = |half: usize, policy: &dyn Fn(&Phase) -> Policy| {
            phases.iter().fold((0.0, 0.0), |(mean, variance), phase| {
                let (value, noise) =
                    value_against_counts(table, &policy(phase), &counts(phase, half));
                let share = phase.steps / all.steps;
                (mean + share * value, variance + share * share * noise)
            })
        };

        let (mut low, mut high, mut error, mut held_out) = (0.0, 0.0, 0.0, 0.0);
        for (fit, test) in [(0, 1), (1, 0)] {
            let best = match table.sequence_form() {
                Some(form) => {
                    let parts = phases.iter().map(|p| (p.steps / all.steps, counts(p, fit)));
                    best_response(table, &self.mixture(table, form, parts)).policy
                }
                None if thorough && phases.len() > 1 => {
                    let spread = phases.iter().step_by(phases.len().div_ceil(SPREAD));
                    let targets =
                        spread.map(|phase| counts(phase, fit)).chain([pooled[fit].clone()]);
                    let candidates = targets.map(|counts| respond(&counts));
                    let scored =
                        candidates.map(|policy| (score(fit, &|_| policy.clone()).0, policy));
                    scored.max_by(|a, b| a.0.total_cmp(&b.0))?.1
                }
                None => respond(&pooled[fit]),
            };
            let (value, variance) = score(test, &|_| best.clone());
            low += value / 2.0;
            high += match table.sequence_form() {
                // The response to the mixture is the best single policy.
                Some(_) => value / 2.0,
                None => score(test, &|phase| respond(&counts(phase, fit))).0 / 2.0,
            };
            held_out += value_against_counts(table, &respond(&pooled[fit]), &pooled[test]).0 / 2.0;
            // The two scores share their data, so their errors may not cancel.
            error += variance.sqrt() / 2.0;
        }
        let hoped =
            optimistic_value(table, self.seat.other(), &sum(&all.counts[0], &all.counts[1]));
        let high = hoped.map(|hoped| high + (hoped - held_out).max(0.0));
        Some(Attainable { low, high, margin: Some(NORMAL_95 * error) })
    }

    /// Whether the opponent has a decision in which it was never seen.
    pub fn misses_a_decision(&self, form: &SequenceForm) -> bool {
        let halves = || self.phases.iter().flat_map(|phase| &phase.counts);
        let unseen = |decision: &Decision| {
            halves().flat_map(|counts| &counts[decision.slots.clone()]).all(|&count| count == 0.0)
        };
        form.decisions(self.seat).iter().any(unseen)
    }

    /// The policy that is worth as much as playing each of several counts for its share of the time.
    fn mixture(
        &self,
        table: &Table,
        form: &SequenceForm,
        parts: impl Iterator<Item = (f64, Vec<f64>)>,
    ) -> Policy {
        let mut mean = vec![0.0; form.sequences(self.seat)];
        for (share, counts) in parts {
            let plan = form.realization_plan(&self.policy(table, &counts));
            mean.iter_mut().zip(plan).for_each(|(mean, weight)| *mean += share * weight);
        }
        form.policy(table, self.seat, &mean)
    }

    /// The counts, with those of `otherwise` in the views that have none.
    fn fill(&self, table: &Table, counts: &[f64], otherwise: &[f64]) -> Vec<f64> {
        let views = (0..table.views(self.seat).len()).map(|view| table.view_slots(view, self.seat));
        let rows = views.map(|slots| match counts[slots.clone()].iter().any(|&n| n > 0.0) {
            true => &counts[slots],
            false => &otherwise[slots],
        });
        rows.flatten().copied().collect()
    }

    fn policy(&self, table: &Table, counts: &[f64]) -> Policy {
        Policy::from_counts(table, self.seat, counts)
    }
}

impl Phase {
    fn pool(phases: &[Phase]) -> Option<Phase> {
        let (first, rest) = phases.split_first()?;
        Some(rest.iter().fold(first.clone(), |all, phase| Phase {
            steps: all.steps + phase.steps,
            counts: [0, 1].map(|half| sum(&all.counts[half], &phase.counts[half])),
        }))
    }
}

fn sum(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}
