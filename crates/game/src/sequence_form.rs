//! The sequence form of a game with hidden information (von Stengel, 1996).

mod histories;
mod visits;

use std::ops::Range;

use sparring_core::Seat;

use crate::{Intractable, Policy, Table};
use histories::Histories;
pub use histories::ImperfectRecall;

/// A game with perfect recall, written so that its value is bilinear.
///
/// A *decision* is a view that play can reach, with more than one legal action. A *sequence* is all
/// that a seat has chosen so far, which its last choice identifies. A *realization plan* gives each
/// sequence the probability that the seat makes those choices, if it is asked to.
pub struct SequenceForm {
    decisions: [Vec<Decision>; 2],
    payoffs: Vec<Payoff>,
    unit: f64,
    nodes: Vec<Node>,
    /// By node, its discounted number of visits if both seats play its sequences.
    visits: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub view: usize,
    pub slots: Range<usize>,
    /// The sequence that leads here.
    pub parent: usize,
    /// One for each slot.
    pub sequences: Range<usize>,
}

/// A term of the payoff matrix. Several may belong to the same pair of sequences.
#[derive(Clone, Copy, Debug)]
pub struct Payoff {
    pub sequences: [u32; 2],
    /// Seat 1's reward in [`SequenceForm::unit`]s, weighted by chance and the discount.
    pub amount: f64,
}

/// All the histories that reach one state by the same sequences.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    state: u32,
    sequences: [u32; 2],
}

impl SequenceForm {
    /// The sequence of a seat that has not chosen yet.
    pub const EMPTY: usize = 0;

    pub(crate) fn new(table: &Table) -> Result<SequenceForm, Intractable> {
        let histories = Histories::explore(table)?;
        let visits = visits::by_chance(table, &histories)?;
        let unit = Some(table.largest_reward()).filter(|&largest| largest > 0.0).unwrap_or(1.0);
        let mut payoffs = Vec::with_capacity(table.rewards().iter().filter(|&&r| r != 0.0).count());
        for (&node, visits) in histories.nodes.iter().zip(&visits) {
            for (cell, sequences) in histories.choices(node) {
                let amount = visits * (table.rewards()[cell] / unit);
                if amount != 0.0 {
                    payoffs.push(Payoff { sequences, amount });
                }
            }
        }
        let Histories { decisions, nodes, .. } = histories;
        Ok(SequenceForm { decisions, payoffs, unit, nodes, visits })
    }

    /// Each comes after the decisions that lead to it.
    pub fn decisions(&self, seat: Seat) -> &[Decision] {
        &self.decisions[seat]
    }

    /// The number of the seat's sequences, with the empty one.
    pub fn sequences(&self, seat: Seat) -> usize {
        count_sequences(&self.decisions[seat])
    }

    pub fn payoffs(&self) -> &[Payoff] {
        &self.payoffs
    }

    /// The reward that a payoff of 1 stands for. It is the largest, so that tiny rewards do not
    /// underflow when they are weighted.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    pub fn realization_plan(&self, policy: &Policy) -> Vec<f64> {
        let mut plan = vec![1.0; self.sequences(policy.seat)];
        for decision in self.decisions(policy.seat) {
            for (sequence, slot) in decision.sequences.clone().zip(decision.slots.clone()) {
                plan[sequence] = plan[decision.parent] * policy.probabilities[slot];
            }
        }
        plan
    }

    /// The policy that plays a plan, or any positive multiple of one. It is uniform in the views
    /// that the plan avoids.
    pub fn policy(&self, table: &Table, seat: Seat, plan: &[f64]) -> Policy {
        let mut policy = Policy::uniform(table, seat);
        for decision in self.decisions(seat) {
            let weights = &plan[decision.sequences.clone()];
            let total: f64 = weights.iter().sum();
            if total.is_normal() {
                let mix = &mut policy.probabilities[decision.slots.clone()];
                mix.iter_mut().zip(weights).for_each(|(p, weight)| *p = weight / total);
            }
        }
        policy
    }

    /// The expected discounted visits to each state under two realization plans. A state may be
    /// listed more than once.
    pub fn visits(&self, [one, two]: [&[f64]; 2]) -> impl Iterator<Item = (usize, f64)> {
        self.nodes.iter().zip(&self.visits).map(|(&Node { state, sequences: [a, b] }, visits)| {
            (state as usize, visits * one[a as usize] * two[b as usize])
        })
    }
}

fn count_sequences(decisions: &[Decision]) -> usize {
    decisions.last().map_or(1, |last| last.sequences.end)
}
