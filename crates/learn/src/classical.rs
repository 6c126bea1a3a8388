//! The classical learners: Q-learning (Watkins, 1989) and minimax-Q (Littman, 1994).
//!
//! They are one algorithm. Each state has a matrix of action values, with a column for each of the
//! opponent's actions, and is played as a matrix game. Q-learning can't tell the opponent's actions
//! apart, so it has one column, and solving that is taking its maximum.

mod stage;

use serde::{Deserialize, Serialize};
use sparring_game::spec::{Parameters, SpecError};
use sparring_game::{ActionId, Observations, Rng};
use sparring_solve::matrix::Solver;

use crate::fsp::equations::explore;
use crate::{Agent, AgentError, Answer, Experience, PolicyKind, Tick, Welcome};
use stage::Stage;

/// The most action values that a table holds.
const ENTRY_LIMIT: usize = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    minimax: bool,
    /// The share of uniform play.
    epsilon: f64,
    /// An action value's `n`th sample is learned at the rate `n^−decay`.
    decay: f64,
}

impl Settings {
    /// Reads the parameters of minimax-Q, or else of Q-learning. The caller finishes them.
    pub fn parse(minimax: bool, parameters: &mut Parameters) -> Result<Settings, SpecError> {
        let epsilon = parameters.number("epsilon", 0.1, 0.0..=1.0)?;
        Ok(Settings { minimax, epsilon, decay: parameters.number("decay", 0.7, 0.5..=1.0)? })
    }

    pub fn check(&self, blind: bool) -> Result<(), AgentError> {
        match self.minimax && blind {
            true => Err(AgentError("it needs the opponent's actions, which --blind hides".into())),
            false => Ok(()),
        }
    }

    pub fn build(&self, welcome: &Welcome) -> Result<Box<dyn Agent>, AgentError> {
        self.check(welcome.blind)?;
        Ok(Box::new(Learner {
            settings: *self,
            discount: welcome.game.discount,
            experience: Experience::default(),
            tables: Tables::default(),
            rng: Rng::new(welcome.seed),
            solver: Solver::default(),
        }))
    }
}

struct Learner {
    settings: Settings,
    discount: f64,
    experience: Experience,
    tables: Tables,
    rng: Rng,
    solver: Solver,
}

#[derive(Default, Serialize, Deserialize)]
struct Tables {
    // By row.
    stages: Vec<Stage>,
    values: Vec<f64>,
    // By slot: the policy without exploration, and with it.
    greedy: Vec<f64>,
    played: Vec<f64>,
    entries: usize,
}

impl Agent for Learner {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        let Settings { minimax, epsilon, decay } = self.settings;
        let Tables { stages, values, greedy, played, entries } = &mut self.tables;
        let steps = self.experience.observe(tick)?;
        for slots in (stages.len()..steps.rows.count()).map(|row| steps.rows.slots(row)) {
            stages.push(Stage::new(slots.len()));
            values.push(0.0);
            greedy.resize(slots.end, 1.0 / slots.len() as f64);
            played.resize(slots.end, 1.0 / slots.len() as f64);
        }

        let mut due = Vec::new();
        for step in steps.iter() {
            let stage = &mut stages[step.row];
            let column = stage.column(if minimax { step.opponent } else { ActionId(0) }, entries);
            if *entries > ENTRY_LIMIT {
                let limit = format!("a table, which holds {ENTRY_LIMIT} action values");
                return Err(AgentError(format!("the game is too large for {limit}")));
            }
            if stage.sample(step.rank, column, step.reward + self.discount * values[step.next]) {
                due.push(step.row);
            }
        }

        let mut matrix = Vec::new();
        for row in due {
            let slots = steps.rows.slots(row);
            let greedy = &mut greedy[slots.clone()];
            stages[row].learn(decay, &mut matrix);
            values[row] = maximin(&mut self.solver, &matrix, greedy);
            played[slots].iter_mut().zip(explore(greedy, epsilon)).for_each(|(old, p)| *old = p);
        }
        Ok(self.experience.play(|rows, row| self.rng.draw(&played[rows.slots(row)])))
    }

    fn policy(&mut self, kind: PolicyKind, states: &Observations) -> Option<Answer> {
        let policy = match kind {
            PolicyKind::Played => &self.tables.played,
            PolicyKind::Result => &self.tables.greedy,
        };
        let rows = self.experience.rows();
        Some(rows.policy(states, |row, out| out.copy_from_slice(&policy[rows.slots(row)])).into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(&(&self.experience, &self.tables, &self.rng))?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        (self.experience, self.tables, self.rng) = postcard::from_bytes(saved)?;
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
