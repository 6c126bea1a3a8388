//! The classical learners: Q-learning (Watkins, 1989) and minimax-Q (Littman, 1994).
//!
//! They are one algorithm. Each view has a matrix of action values, with a column for each of the
//! opponent's actions, and is played as a matrix game. Q-learning can't tell the opponent's actions
//! apart, so it has one column, and solving that is taking its maximum.

mod action_values;

use sparring_core::spec::{Parameters, SpecError};
use sparring_core::{
    ActionId, Agent, AgentError, Info, Observations, PolicyAnswer, PolicyKind, Rng, Tick, Welcome,
};
use sparring_solve::matrix::Solver;

use crate::collector::Collector;
use crate::fsp::equations::explore;
use crate::saved::{self, RETURNS, check_column, check_policy};
use crate::transitions::Transition;
use crate::views::KnownViews;
use action_values::ActionValues;

/// The most action values that a table holds.
const ENTRY_LIMIT: usize = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassicalConfig {
    minimax: bool,
    /// The share of uniform play.
    epsilon: f64,
    /// An action value's `n`th sample is learned at the rate `n^−decay`.
    decay: f64,
}

impl ClassicalConfig {
    /// Reads the parameters of minimax-Q, or else of Q-learning. The caller refuses any others.
    pub fn parse(minimax: bool, parameters: &mut Parameters) -> Result<ClassicalConfig, SpecError> {
        let epsilon = parameters.number("epsilon", 0.1, 0.0..=1.0)?;
        Ok(ClassicalConfig { minimax, epsilon, decay: parameters.number("decay", 0.7, 0.5..=1.0)? })
    }

    pub fn check(&self, game: &Info, blind: bool) -> Result<(), AgentError> {
        let cause = match self.minimax {
            true if game.hidden_information => {
                "it needs to see the state and the opponent's actions, and this game has hidden \
                 information; use fsp or q-learning"
            }
            true if blind => "it needs the opponent's actions, which --blind hides",
            _ => return Ok(()),
        };
        Err(AgentError(cause.to_owned()))
    }

    pub fn build(&self, welcome: &Welcome) -> Result<Box<dyn Agent>, AgentError> {
        self.check(&welcome.game, welcome.blind)?;
        Ok(Box::new(ClassicalAgent {
            config: *self,
            discount: welcome.game.discount,
            action_names: welcome.game.actions[welcome.seat].len(),
            collector: Collector::new(&welcome.game),
            action_values: vec![ActionValues::new(0)],
            values: vec![0.0],
            entry_count: 0,
            greedy: Vec::new(),
            played: Vec::new(),
            rng: Rng::new(welcome.seed),
            solver: Solver::default(),
            due: Vec::new(),
            matrix: Vec::new(),
        }))
    }
}

struct ClassicalAgent {
    config: ClassicalConfig,
    discount: f64,
    action_names: usize,
    collector: Collector,
    // By row.
    action_values: Vec<ActionValues>,
    values: Vec<f64>,
    /// The number of action values in all rows.
    entry_count: usize,
    // By slot: the policy without exploration, and with it.
    greedy: Vec<f64>,
    played: Vec<f64>,
    rng: Rng,
    solver: Solver,
    /// The rows to update in this tick, and the matrix game of one of them.
    due: Vec<usize>,
    matrix: Vec<f64>,
}

impl Agent for ClassicalAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let ClassicalConfig { minimax, epsilon, decay } = self.config;
        let ClassicalAgent { action_values, values, entry_count, greedy, played, .. } = self;
        let (views, transitions) = self.collector.observe(tick)?;
        for slots in (values.len()..views.row_count()).map(|row| views.slots(row)) {
            action_values.push(ActionValues::new(slots.len()));
            values.push(0.0);
            greedy.resize(slots.end, 1.0 / slots.len() as f64);
            played.resize(slots.end, 1.0 / slots.len() as f64);
        }

        for Transition { row, rank, opponent, reward, delay, next } in transitions.iter() {
            let q = &mut action_values[row];
            let column = q.column(if minimax { opponent } else { ActionId(0) }, entry_count);
            if *entry_count > ENTRY_LIMIT {
                let limit = format!("a table, which holds {ENTRY_LIMIT} action values");
                return Err(AgentError(format!("the game is too large for {limit}")));
            }
            if q.add_sample(rank, column, reward + self.discount * delay * values[next]) {
                self.due.push(row);
            }
        }

        for row in self.due.drain(..) {
            let slots = views.slots(row);
            let greedy = &mut greedy[slots.clone()];
            action_values[row].update(decay, &mut self.matrix);
            values[row] = maximin(&mut self.solver, &self.matrix, greedy);
            played[slots.clone()].copy_from_slice(greedy);
            explore(&mut played[slots], epsilon);
        }
        let draw = |views: &KnownViews, row| self.rng.draw(&played[views.slots(row)]);
        self.collector.play(draw, actions);
        Ok(())
    }

    fn policy(&mut self, kind: PolicyKind, asked: &Observations) -> Option<PolicyAnswer> {
        let policy = match kind {
            PolicyKind::Played => &self.played,
            PolicyKind::Result => &self.greedy,
        };
        let views = &self.collector.views;
        Some(views.policy(asked, |row, out| out.copy_from_slice(&policy[views.slots(row)])).into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        let ((views, lanes), rows) = (self.collector.save(), self.collector.views.rows());
        saved::encode(&saved::ClassicalAgent {
            views,
            lanes,
            values: self.values[rows.clone()].into(),
            action_values: action_values::save(&self.action_values[rows]),
            greedy: (&self.greedy).into(),
            played: (&self.played).into(),
            generator: self.rng.clone(),
        })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        let saved: saved::ClassicalAgent = saved::decode(blob, saved::v1::classical_agent)?;
        self.collector.restore(saved.views, saved.lanes, self.action_names)?;
        let views = &self.collector.views;
        check_column("values", &saved.values, views.rows().len(), RETURNS)?;
        check_policy("greedy policy", &saved.greedy, views.action_counts())?;
        check_policy("played policy", &saved.played, views.action_counts())?;
        self.entry_count = saved.action_values.q.len();
        self.action_values = action_values::restore(saved.action_values, views)?;
        self.values = [&[0.0], &*saved.values].concat();
        (self.greedy, self.played) = (saved.greedy.into_owned(), saved.played.into_owned());
        self.rng = saved.generator;
        Ok(())
    }
}

/// Writes an optimal strategy over the matrix's rows, and returns its value. Rows that are optimal
/// by themselves share it evenly, so that a learner that knows nothing yet has no favourite action.
fn maximin(solver: &mut Solver, matrix: &[f64], strategy: &mut [f64]) -> f64 {
    let columns = matrix.len() / strategy.len();
    let solution = solver.solve(matrix, columns);
    let safe = matrix.chunks_exact(columns).map(|row| row.iter().all(|&q| q >= solution.value));
    match safe.clone().filter(|&safe| safe).count() {
        0 => strategy.copy_from_slice(&solution.strategies[0]),
        n => strategy.iter_mut().zip(safe).for_each(|(p, safe)| *p = f64::from(safe) / n as f64),
    }
    solution.value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_column_is_maximized_with_ties_shared_and_several_are_mixed() {
        let (mut solver, mut three, mut two) = (Solver::default(), [0.0; 3], [0.0; 2]);
        assert_eq!(maximin(&mut solver, &[2.0, -1.0, 2.0], &mut three), 2.0);
        assert_eq!(three, [0.5, 0.0, 0.5]);
        // 3p − 2(1 − p) = −p + (1 − p) at p = 3/7.
        let value = maximin(&mut solver, &[3.0, -1.0, -2.0, 1.0], &mut two);
        assert!((value - 1.0 / 7.0).abs() < 1e-12 && (two[0] - 3.0 / 7.0).abs() < 1e-12);
    }
}
