//! The equilibrium of a game with hidden information.

use sparring_core::Seat;
use sparring_game::{Policy, SequenceForm, Table};

use super::check::{Measured, measure_in_sequence_form};
use super::{TOLERANCE, caps, linear_program};
use crate::sequence_form::CounterfactualValues;

/// An interior-point method leaves a trace of weight on every sequence. Less than this is dropped.
const TRACE: f64 = 1e-9;
/// How often the opponent is taken to slip, so that every view has a belief.
const TREMBLE: f64 = 1e-6;

/// Whose program is solved, and the size of its largest payoff. The first nearly always passes the
/// check. Where the method stalls, larger payoffs make its fixed regularization count for less.
const ATTEMPTS: [(Seat, f64); 4] =
    [(Seat::One, 1.0), (Seat::Two, 1e3), (Seat::One, 1e3), (Seat::Two, 1e5)];

/// Each seat keeps its best policy of all attempts.
pub(super) fn find_and_measure(table: &Table, form: &SequenceForm) -> Measured {
    let mut best = Seat::BOTH.map(|seat| Candidate::new(form, Policy::uniform(table, seat)));
    let mut attempt = |seat, largest, cap| {
        for (best, plan) in best.iter_mut().zip(linear_program::solve(form, seat, largest, cap)) {
            let found = Candidate::from_plan(table, form, best.policy.seat, &plan);
            if found.concedes < best.concedes {
                *best = found;
            }
        }
        best[0].concedes + best[1].concedes
    };
    let mut gap = f64::INFINITY;
    for (seat, largest) in ATTEMPTS {
        if gap > TOLERANCE / 2.0 {
            gap = attempt(seat, largest, f64::INFINITY);
        }
    }
    for cap in caps::caps(form.payoffs().iter().map(|payoff| payoff.amount)) {
        if caps::is_worth_trying(cap, gap) {
            gap = attempt(Seat::One, 1e3, cap);
        }
    }
    let policies = Seat::BOTH.map(|seat| {
        with_best_replies_off_path(table, form, &best[seat].policy, &best[seat.other()].policy)
    });
    measure_in_sequence_form(form, policies)
}

struct Candidate {
    policy: Policy,
    /// What a best response earns against it, over the largest reward.
    concedes: f64,
}

impl Candidate {
    fn new(form: &SequenceForm, policy: Policy) -> Candidate {
        Candidate { concedes: CounterfactualValues::against(form, &policy).best_value(), policy }
    }

    /// Drops the traces, unless the game really needs such small probabilities.
    fn from_plan(table: &Table, form: &SequenceForm, seat: Seat, plan: &[f64]) -> Candidate {
        let [whole, clean] = [0.0, TRACE].map(|least| {
            let kept = Vec::from_iter(plan.iter().map(|&x| if x > least { x } else { 0.0 }));
            Candidate::new(form, form.policy(table, seat, &kept))
        });
        if whole.concedes + TOLERANCE / 100.0 < clean.concedes { whole } else { clean }
    }
}

/// The views that a policy's own choices avoid have no effect on NashConv, but someone may still
/// look them up. There it gets a best response to an `opponent` that sometimes slips.
fn with_best_replies_off_path(
    table: &Table,
    form: &SequenceForm,
    policy: &Policy,
    opponent: &Policy,
) -> Policy {
    let mut trembling = Policy::uniform(table, opponent.seat);
    for (p, intended) in trembling.probabilities.iter_mut().zip(&opponent.probabilities) {
        *p = TREMBLE * *p + (1.0 - TREMBLE) * intended;
    }
    let replies = CounterfactualValues::against(form, &trembling).best_choices(table);
    let (plan, mut completed) = (form.realization_plan(policy), policy.clone());
    for decision in form.decisions(policy.seat).iter().filter(|d| plan[d.parent] == 0.0) {
        completed.probabilities[decision.slots.clone()].fill(0.0);
        completed.probabilities[replies[decision.view]] = 1.0;
    }
    completed
}
