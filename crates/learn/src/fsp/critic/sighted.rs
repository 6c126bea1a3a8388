//! The critic of a player that sees the opponent's actions.

use serde::{Deserialize, Serialize};

use super::tallies::{Tallies, Tally, Transition};
use super::{Critic, Values};
use crate::{AgentError, Rows, Steps};

/// Learns what each joint action leads to, which never changes, from all its samples. Only the
/// opponent's frequencies come from the samples since the last estimate:
/// `Q(a) = Σ_b f(b)·q(a, b)`. A joint action that was never seen is taken to be as good as the best
/// known reply to `b`, and no worse than the state's value, which gets it tried.
#[derive(Default, Serialize, Deserialize)]
pub struct Sighted {
    /// By row.
    tallies: Vec<Tallies>,
    transitions: usize,
    #[serde(skip)]
    column: Vec<(usize, f64)>,
}

impl Sighted {
    /// The most distinct transitions that it counts.
    pub const LIMIT: usize = 100_000_000;
}

impl Critic for Sighted {
    fn observe(&mut self, steps: Steps, _values: &Values) -> Result<(), AgentError> {
        self.tallies.resize_with(steps.rows.count(), Tallies::default);
        for step in steps.iter() {
            let transition = Transition::new(step.opponent, step.slot, step.next);
            self.transitions += self.tallies[step.row].add(transition, step.reward);
        }
        if self.transitions > Sighted::LIMIT {
            let limit = Sighted::LIMIT;
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {limit} transitions"
            )));
        }
        Ok(())
    }

    fn estimate(&mut self, rows: &Rows, row: usize, values: &Values, q: &mut [f64]) {
        self.transitions += self.tallies[row].flush();
        let (first_slot, column) = (rows.slots(row).start, &mut self.column);
        let (mut samples, mut optimistic) = (0.0, 0.0);
        q.fill(0.0);
        let same_opponent =
            |x: &Tally, y: &Tally| x.transition.opponent() == y.transition.opponent();
        for tallies in self.tallies[row].sorted().chunk_by_mut(same_opponent) {
            let recent: f64 = tallies.iter_mut().map(Tally::take_recent).sum();
            if recent == 0.0 {
                continue;
            }
            column.clear();
            column.extend(joint_q(tallies, values));
            // Every action is credited with that optimistic value, and then corrected if it was tried.
            let best = column.iter().fold(values.get(row), |best, &(_, q)| best.max(q));
            column.iter().for_each(|&(slot, seen)| q[slot - first_slot] += recent * (seen - best));
            optimistic += recent * best;
            samples += recent;
        }
        q.iter_mut().for_each(|q| *q = (optimistic + *q) / samples);
    }

    fn least_wait(&self, row: usize) -> u32 {
        (self.tallies[row].count() / 16) as u32
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(self)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        *self = postcard::from_bytes(saved)?;
        self.tallies.iter_mut().for_each(Tallies::reindex);
        Ok(())
    }
}

/// For each slot that was tried against one action of the opponent, the mean of `r + γ·V(s')`.
fn joint_q(tallies: &[Tally], values: &Values) -> impl Iterator<Item = (usize, f64)> {
    tallies.chunk_by(|x, y| x.transition.slot() == y.transition.slot()).map(|cell| {
        let (mut sum, mut count) = (0.0, 0.0);
        for tally in cell {
            sum += tally.reward_sum + tally.count * values.discounted(tally.transition.next());
            count += tally.count;
        }
        (cell[0].transition.slot(), sum / count)
    })
}

#[cfg(test)]
mod tests {
    use sparring_game::simulator::Outcome;
    use sparring_game::{ActionId, Observations, StateKey};

    use super::*;
    use crate::fsp::critic::Blind;
    use crate::fsp::{Rule, Schedule};
    use crate::{Experience, Feedback, Tick};

    /// The estimate for a state with three actions, worth 2 at a discount of 0.5, after some steps
    /// back to it: one's own action, the opponent's, and the reward.
    fn estimate(critic: &mut dyn Critic, steps: &[(usize, u16, f64)]) -> [f64; 3] {
        let (mut experience, mut now) = (Experience::default(), Observations::new(3, 0));
        for _ in steps {
            now.push(StateKey(0), (0..3).map(ActionId));
        }
        let mut tick = Tick { feedback: None, now, last: false };
        experience.observe(&tick).unwrap();
        let mut own = steps.iter().map(|step| step.0);
        experience.play(|_, _| own.next().unwrap());
        tick.feedback = Some(Feedback {
            rewards: steps.iter().map(|step| step.2).collect(),
            outcomes: vec![Outcome::Continued; steps.len()],
            opponent: steps.iter().map(|step| ActionId(step.1)).collect(),
            cut: Observations::new(3, 0),
        });
        let (mut values, mut q) = (Values::default(), [0.0; 3]);
        values.grow(experience.rows(), &Rule::new(Schedule::default(), 0.5));
        values.set(1, 2.0);
        critic.observe(experience.observe(&tick).unwrap(), &values).unwrap();
        critic.estimate(experience.rows(), 1, &values, &mut q);
        q
    }

    const STEPS: [(usize, u16, f64); 4] = [(0, 0, 2.0), (0, 0, 4.0), (1, 0, -1.0), (1, 1, -5.0)];

    #[test]
    fn joint_actions_are_remembered_and_the_opponents_frequencies_are_not() {
        // The columns are (4, 0, unseen: 4) and (unseen: 2, −4, unseen: 2), played 3 to 1.
        let mut critic = Sighted::default();
        assert_eq!(estimate(&mut critic, &STEPS), [3.5, -1.0, 3.5]);
        assert_eq!(estimate(&mut critic, &[(2, 0, 0.0)]), [4.0, 0.0, 1.0]);
    }

    #[test]
    fn without_sight_each_action_gets_the_mean_of_its_returns_and_the_states() {
        // The returns are (3, 5), (0, −4) and none, and their mean is 1.
        assert_eq!(estimate(&mut Blind::default(), &STEPS), [3.0, -1.0, 1.0]);
    }
}
