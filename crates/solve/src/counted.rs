//! The value of play that is known only by how often each action was seen.

use sparring_core::Seat;
use sparring_game::{Decision, Policy, SequenceForm, Table};

use crate::chain::Chain;
use crate::sequence_form::immediate_rewards;
use crate::{Mdp, Responder, dot, magnitude};

#[derive(Clone, Debug, PartialEq)]
pub struct CountedValue {
    /// Seat 1's return from the game's start.
    pub value: f64,
    /// By state, the standard error that sampling its counts adds to `value`, to first order.
    pub errors: Vec<f64>,
    /// By state, the most that other counts there could change `value`, to first order.
    pub stakes: Vec<f64>,
}

/// The value if each state's cells are played in proportion to their `counts`, of which every
/// state needs some. Unlike two policies, counts keep any correlation between the seats.
pub fn counted_value(table: &Table, counts: &[f64]) -> CountedValue {
    let (mdp, mut evaluator) = (Mdp::counted(table, counts), Responder::default());
    let value = evaluator.solve(table, &mdp);
    let values = evaluator.values();
    let q = |cell: usize| {
        let (successors, chances) = table.successors(cell);
        let next = successors.iter().map(|&next| values.get(next as usize).unwrap_or(&0.0));
        table.rewards()[cell]
            + table.discount() * next.zip(chances).map(|(v, p)| v * p).sum::<f64>()
    };
    let error = |(state, visits): (usize, f64)| {
        let cells = table.cells(state);
        // One more sample, spread over all cells, keeps a state seen once from looking certain.
        let doubt = 1.0 / cells.len() as f64;
        let squares = cells.clone().map(|c| (counts[c] + doubt) * (q(c) - values[state]).powi(2));
        visits * squares.sum::<f64>().sqrt() / counts[cells].iter().sum::<f64>()
    };
    let visits = Chain::new(&mdp.rows).visits(table.start());
    let stake = |(state, visits): (usize, f64)| {
        visits * magnitude(table.cells(state).map(|cell| q(cell) - values[state]))
    };
    let states = || visits.iter().copied().enumerate();
    CountedValue {
        value,
        errors: states().map(error).collect(),
        stakes: states().map(stake).collect(),
    }
}

/// What a policy earns if the opponent plays each view's slots in proportion to their `counts`, and
/// the variance that sampling those adds, to first order. Every view needs some counts.
pub fn value_against_counts(table: &Table, policy: &Policy, counts: &[f64]) -> (f64, f64) {
    let opponent = policy.seat.other();
    if let Some(form) = table.sequence_form() {
        return in_sequence_form(
            form,
            policy,
            &Policy::from_counts(table, opponent, counts),
            counts,
        );
    }
    let mut cells = Vec::with_capacity(table.rewards().len());
    for state in 0..table.states() {
        let counted = &counts[table.slots(state, opponent)];
        let [rows, columns] = opponent.arrange(counted, policy.at(table, state));
        cells.extend(rows.iter().flat_map(|p| columns.iter().map(move |q| p * q)));
    }
    let found = counted_value(table, &cells);
    (policy.seat.sign() * found.value, found.errors.iter().map(|error| error * error).sum())
}

/// The most that a seat can earn if the opponent plays each view's slots in proportion to their
/// `counts`, and as suits the seat best in a view that has none. With hidden information it is known
/// only if all the opponent's decisions have some.
pub fn optimistic_value(table: &Table, seat: Seat, counts: &[f64]) -> Option<f64> {
    let Some(form) = table.sequence_form() else {
        return Some(Responder::default().solve(table, &Mdp::hopeful(table, seat, counts)));
    };
    let is_seen = |decision: &Decision| counts[decision.slots.clone()].iter().any(|&n| n > 0.0);
    form.decisions(seat.other()).iter().all(is_seen).then(|| {
        let counts = Vec::from_iter(counts.iter().map(|count| count.max(f64::MIN_POSITIVE)));
        Responder::default().best_value(table, &Policy::from_counts(table, seat.other(), &counts))
    })
}

fn in_sequence_form(
    form: &SequenceForm,
    policy: &Policy,
    opponent: &Policy,
    counts: &[f64],
) -> (f64, f64) {
    let mut values = immediate_rewards(form, opponent.seat, &form.realization_plan(policy));
    let (plan, mut variance) = (form.realization_plan(opponent), 0.0);
    for decision in form.decisions(opponent.seat).iter().rev() {
        let (q, counts) = (&values[decision.sequences.clone()], &counts[decision.slots.clone()]);
        let mean = dot(q, &opponent.probabilities[decision.slots.clone()]);
        // The same extra sample as in `counted_value`.
        let doubt = 1.0 / counts.len() as f64;
        let squares = counts.iter().zip(q).map(|(count, q)| (count + doubt) * (q - mean).powi(2));
        variance +=
            squares.sum::<f64>() * (plan[decision.parent] / counts.iter().sum::<f64>()).powi(2);
        values[decision.parent] += mean;
    }
    (-form.unit() * values[SequenceForm::EMPTY], form.unit().powi(2) * variance)
}
