//! The sequence-form linear program (Koller, Megiddo and von Stengel, 1996).
//!
//! With `A` the seat's payoffs, and `Ex = e` and `Fy = f` the constraints on its own realization
//! plan and the opponent's, it maximizes `fᵀv` subject to `Ex = e`, `x ≥ 0` and `Fᵀv ≤ Aᵀx`. The
//! multipliers of the last constraints are the opponent's plan `y`.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, ZeroConeT};
use sparring_core::Seat;
use sparring_game::{Payoff, SequenceForm};

use crate::magnitude;

/// What the interior-point method aims for, in its gap and its residuals. The errors of all views
/// add up in NashConv, so this is close to what floats allow.
const ACCURACY: f64 = 1e-13;

/// Both seats' plans from one `seat`'s program, as far as the method gets. The caller checks them.
///
/// The payoffs are capped, and scaled so that the `largest` is as given.
pub(super) fn solve(form: &SequenceForm, seat: Seat, largest: f64, cap: f64) -> [Vec<f64>; 2] {
    let other = seat.other();
    let [own, opposing] = [seat, other].map(|seat| form.sequences(seat));
    let [equations, values] = [seat, other].map(|seat| 1 + form.decisions(seat).len());
    // The columns are `x`, then `v`. The rows are the three kinds of constraint, in the order above.
    let (first_value, first_bound, first_response) = (own, equations, equations + own);
    let (rows, columns) = (first_response + opposing, first_value + values);

    let amounts = form.payoffs().iter().map(|payoff| payoff.amount);
    let scale = -seat.sign() * largest / magnitude(amounts).min(cap);
    let payoff = |&Payoff { sequences, amount }| {
        let entry = scale * amount.clamp(-cap, cap);
        (first_response + sequences[other] as usize, sequences[seat] as usize, entry)
    };
    let transposed = |(value, sequence, x)| (first_response + sequence, first_value + value, x);
    let (i, j, entries) = plan_constraints(form, seat)
        .chain((0..own).map(|sequence| (first_bound + sequence, sequence, -1.0)))
        .chain(plan_constraints(form, other).map(transposed))
        .chain(form.payoffs().iter().map(payoff))
        .collect();
    let constraints = CscMatrix::new_from_triplets(rows, columns, i, j, entries);
    let (mut costs, mut limits) = (vec![0.0; columns], vec![0.0; rows]);
    (costs[first_value], limits[0]) = (-1.0, 1.0);

    let cones = [ZeroConeT(equations), NonnegativeConeT(own + opposing)];
    let settings = DefaultSettings {
        verbose: false,
        tol_gap_abs: ACCURACY,
        tol_gap_rel: ACCURACY,
        tol_feas: ACCURACY,
        ..DefaultSettings::default()
    };
    let quadratic = CscMatrix::zeros((columns, columns));
    let mut solver =
        DefaultSolver::new(&quadratic, &costs, &constraints, &limits, &cones, settings)
            .expect("the dimensions agree");
    solver.solve();
    seat.arrange(solver.solution.x[..own].to_vec(), solver.solution.z[first_response..].to_vec())
}

/// The entries of `E` by row and column. The empty sequence has a weight of 1, and a decision's
/// sequences share their parent's.
fn plan_constraints(form: &SequenceForm, seat: Seat) -> impl Iterator<Item = (usize, usize, f64)> {
    let rows = form.decisions(seat).iter().zip(1..).flat_map(|(decision, row)| {
        let sequences = decision.sequences.clone().map(move |sequence| (row, sequence, 1.0));
        sequences.chain([(row, decision.parent, -1.0)])
    });
    rows.chain([(0, SequenceForm::EMPTY, 1.0)])
}
