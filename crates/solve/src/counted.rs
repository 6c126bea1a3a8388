//! The value of play that is known only by how often each joint action was seen.

use sparring_game::Table;

use crate::chain::Chain;
use crate::{Mdp, Responder, magnitude};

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
