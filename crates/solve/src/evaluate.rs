//! What given policies are worth, and what could be won against them.

use sparring_core::Seat;
use sparring_core::numbers::entropy;
use sparring_game::{Policy, Table};

use crate::chain::Chain;
use crate::implicit_mdp::ImplicitMdp;
use crate::policy_iteration::optimize;
use crate::pure_policy::PurePolicy;
use crate::sequence_form::{self, CounterfactualValues, realization_plans};
use crate::stage_games::Rescaled;
use crate::{Mdp, sweeps};

/// Seat 1's expected return from the game's start.
pub fn value(table: &Table, policies: [&Policy; 2]) -> f64 {
    Responder::default().value(table, policies)
}

/// Seat 1's expected return from each state, with `bonus(state)` added to the reward of each step.
/// At a discount of 1, play that can no longer end is worth 0, bonus and all.
///
/// Like [`marginal_q`], it is meant for games without hidden information.
pub fn state_values(
    table: &Table,
    policies: [&Policy; 2],
    bonus: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let mut mdp = Mdp::following(&Rescaled::identity(table), table.discount(), policies);
    mdp.rewards.iter_mut().enumerate().for_each(|(state, reward)| *reward += bonus(state));
    let mut pure = PurePolicy::default();
    optimize(&mdp, &mut pure);
    pure.values
}

/// The value of each slot of the other seat, with the opponent's action averaged out. `values` are
/// those of the states; they and the result are in that other seat's own reward.
pub fn marginal_q(table: &Table, opponent: &Policy, values: &[f64]) -> Vec<f64> {
    let mdp = &Mdp::facing(&Rescaled::identity(table), table.discount(), opponent);
    let at = |state| mdp.choices(state).map(move |choice| mdp.q(state, choice, values));
    (0..table.states()).flat_map(at).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    /// From the game's start, in the responder's own reward.
    pub value: f64,
    /// Pure, and best from every state. With hidden information, it is best in every view that
    /// the opponent lets play reach.
    pub policy: Policy,
}

pub fn best_response(table: &Table, opponent: &Policy) -> Response {
    Responder::default().respond(table, opponent)
}

/// Finds best responses for one seat of one game, each starting from the one before.
///
/// Which of several equally good actions it takes depends on the earlier calls, so whatever must be
/// resumed exactly saves its responder too.
#[derive(Clone, Debug, Default)]
pub struct Responder {
    pure: PurePolicy,
    /// The last opponent, and the MDP against it. They only save time.
    last: Option<(Policy, Mdp)>,
}

impl Responder {
    /// A responder that goes on from another's [`Responder::warm_start`], in the same game and seat.
    pub fn from_warm_start(choices: Vec<usize>, values: Vec<f64>) -> Responder {
        Responder { pure: PurePolicy { choices, values }, last: None }
    }

    /// By view, the slot and the value of the last answer. Both are empty before the first. With
    /// hidden information no answer depends on the last, and the values stay empty.
    pub fn warm_start(&self) -> (&[usize], &[f64]) {
        (&self.pure.choices, &self.pure.values)
    }

    pub fn respond(&mut self, table: &Table, opponent: &Policy) -> Response {
        let value = self.best_value(table, opponent);
        let mut probabilities = vec![0.0; table.slot_actions(opponent.seat.other()).len()];
        self.pure.choices.iter().for_each(|&slot| probabilities[slot] = 1.0);
        Response { value, policy: Policy { seat: opponent.seat.other(), probabilities } }
    }

    /// Finds a best response, and returns its value in the responder's own reward.
    pub fn best_value(&mut self, table: &Table, opponent: &Policy) -> f64 {
        let Some(form) = table.sequence_form() else {
            return self.best_markov_value(table, opponent);
        };
        let values = CounterfactualValues::against(form, opponent);
        self.pure.choices = values.best_choices(table);
        form.unit() * values.best_value()
    }

    fn best_markov_value(&mut self, table: &Table, opponent: &Policy) -> f64 {
        let policies = opponent.seat.arrange(Some(opponent), None);
        if let Some(mdp) = ImplicitMdp::if_needed(table, policies)
            && sweeps::optimize(&mdp, mdp.least_exit(), self.pure.fit(&mdp))
        {
            return from_start(table, &self.pure.values);
        }
        let mdp = match &mut self.last {
            Some((last, mdp)) => {
                mdp.revise(table, last, opponent);
                mdp
            }
            None => &self.last.insert((opponent.clone(), Mdp::against(table, opponent))).1,
        };
        optimize(mdp, &mut self.pure);
        from_start(table, &self.pure.values) / mdp.scale
    }

    /// Seat 1's expected return. A responder that is used for this can't also respond.
    pub(crate) fn value(&mut self, table: &Table, policies: [&Policy; 2]) -> f64 {
        match table.sequence_form() {
            Some(form) => {
                form.unit() * sequence_form::value(form, &realization_plans(form, policies))
            }
            None => self.solve(table, &Mdp::under(table, policies)),
        }
    }

    /// The most that can be earned in an MDP of this game, from its start. All MDPs given
    /// to one responder must have the same choices.
    pub(crate) fn solve(&mut self, table: &Table, mdp: &Mdp) -> f64 {
        optimize(mdp, &mut self.pure);
        from_start(table, &self.pure.values) / mdp.scale
    }

    /// The value of each state in the last answer, in the units of its MDP.
    pub(crate) fn values(&self) -> &[f64] {
        &self.pure.values
    }
}

pub(crate) fn from_start(table: &Table, values: &[f64]) -> f64 {
    // Adding 0 turns −0 into 0.
    table.start().iter().map(|&(state, chance)| chance * values[state]).sum::<f64>() + 0.0
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// Seat 1's expected return.
    pub value: f64,
    /// The sum of the gains.
    pub nash_conv: f64,
    /// What each seat would gain by a best response.
    pub gains: [f64; 2],
    /// Each state's share of the discounted steps of an episode. At a discount of 1, play that can
    /// no longer end counts as a million steps.
    pub occupancy: Vec<f64>,
    /// Each policy's entropy in nats, averaged over states by their occupancy.
    pub entropy: [f64; 2],
}

pub fn evaluate(table: &Table, policies: [&Policy; 2]) -> Evaluation {
    let (value, visits) = value_and_visits(table, policies);
    let total: f64 = visits.iter().sum();
    let occupancy: Vec<_> = visits.into_iter().map(|count| count / total).collect();
    let gains = Seat::BOTH.map(|seat| {
        (best_response(table, policies[seat.other()]).value - seat.sign() * value).max(0.0)
    });
    let entropy = policies.map(|policy| {
        let visited = occupancy.iter().enumerate().filter(|&(_, &share)| share > 0.0);
        visited.map(|(state, share)| share * entropy(policy.at(table, state))).sum::<f64>() + 0.0
    });
    Evaluation { value, nash_conv: gains[0] + gains[1], gains, occupancy, entropy }
}

/// What both seats together would gain by best responses, in half the time of [`evaluate`].
pub fn nash_conv(table: &Table, policies: [&Policy; 2]) -> f64 {
    policies.map(|policy| best_response(table, policy).value).iter().sum::<f64>().max(0.0)
}

/// Seat 1's expected return, and the expected discounted visits to each state.
fn value_and_visits(table: &Table, policies: [&Policy; 2]) -> (f64, Vec<f64>) {
    if let Some(form) = table.sequence_form() {
        let plans = realization_plans(form, policies);
        let value = form.unit() * sequence_form::value(form, &plans);
        return (value, sequence_form::visits(table, form, &plans));
    }
    if let Some(mdp) = ImplicitMdp::if_needed(table, policies.map(Some))
        && let Some(visits) = sweeps::visits(&mdp, mdp.least_exit(), table.start())
    {
        let earned = |state: usize| visits[state] * mdp.follow(state, state, |_, _| ());
        return ((0..table.states()).map(earned).sum(), visits);
    }
    let mdp = Mdp::under(table, policies);
    let (value, rows) = (Responder::default().solve(table, &mdp), &mdp.rows);
    let quick =
        sweeps::worth_trying(&mdp).and_then(|exit| sweeps::visits(&mdp, exit, table.start()));
    (value, quick.unwrap_or_else(|| Chain::new(rows).visits(table.start())))
}
