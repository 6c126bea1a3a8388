//! Values and best responses in a game with hidden information.
//!
//! Each is one pass over the payoffs. Values here are in the form's [`SequenceForm::unit`].

use sparring_core::Seat;
use sparring_game::{Payoff, Policy, SequenceForm, Table};

pub(crate) fn realization_plans(form: &SequenceForm, policies: [&Policy; 2]) -> [Vec<f64>; 2] {
    assert_eq!(policies.map(|p| p.seat), Seat::BOTH, "policies go in the order of their seats");
    policies.map(|policy| form.realization_plan(policy))
}

/// Seat 1's expected return.
pub(crate) fn value(form: &SequenceForm, [one, two]: &[Vec<f64>; 2]) -> f64 {
    let term = |&Payoff { sequences: [a, b], amount }| amount * one[a as usize] * two[b as usize];
    // Adding 0 turns −0 into 0.
    form.payoffs().iter().map(term).sum::<f64>() + 0.0
}

/// The expected discounted visits to each state.
pub(crate) fn visits(table: &Table, form: &SequenceForm, [one, two]: &[Vec<f64>; 2]) -> Vec<f64> {
    let mut visits = vec![0.0; table.states()];
    form.visits([one, two]).for_each(|(state, count)| visits[state] += count);
    visits
}

/// What each of a seat's sequences earns before the seat's next decision. Rewards count by the
/// chance that the opponent and the game lead to them.
pub(crate) fn immediate_rewards(
    form: &SequenceForm,
    seat: Seat,
    opponent_plan: &[f64],
) -> Vec<f64> {
    let (mut rewards, sign) = (vec![0.0; form.sequences(seat)], seat.sign());
    for &Payoff { sequences, amount } in form.payoffs() {
        let reach = opponent_plan[sequences[seat.other()] as usize];
        rewards[sequences[seat] as usize] += sign * amount * reach;
    }
    rewards
}

/// The [`immediate_rewards`] of each sequence, plus those of the best choices that can follow it.
pub(crate) struct CounterfactualValues<'a> {
    form: &'a SequenceForm,
    seat: Seat,
    values: Vec<f64>,
}

impl<'a> CounterfactualValues<'a> {
    pub fn new(form: &'a SequenceForm, seat: Seat, opponent_plan: &[f64]) -> Self {
        let mut values = immediate_rewards(form, seat, opponent_plan);
        for decision in form.decisions(seat).iter().rev() {
            let options = &values[decision.sequences.clone()];
            values[decision.parent] += options[first_best(options)];
        }
        CounterfactualValues { form, seat, values }
    }

    pub fn against(form: &'a SequenceForm, opponent: &Policy) -> Self {
        CounterfactualValues::new(form, opponent.seat.other(), &form.realization_plan(opponent))
    }

    /// The value of a best response, in the responder's own reward.
    pub fn best_value(&self) -> f64 {
        self.values[SequenceForm::EMPTY]
    }

    /// The slot that a best response takes in each view. Of equally good ones, it is the first.
    pub fn best_choices(&self, table: &Table) -> Vec<usize> {
        let views = 0..table.views(self.seat).len();
        let mut choices: Vec<_> = views.map(|v| table.view_slots(v, self.seat).start).collect();
        for decision in self.form.decisions(self.seat) {
            choices[decision.view] += first_best(&self.values[decision.sequences.clone()]);
        }
        choices
    }
}

fn first_best(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}
