//! The critic of a player that sees the opponent's actions.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sparring_game::{ActionId, positions};

use super::prefetch::{AHEAD, prefetch};
use super::probed::Probed;
use super::{Critic, Values};
use crate::{AgentError, Rows, Steps};

/// Learns what each joint action leads to, which never changes, from all its samples. Only the
/// opponent's frequencies come from the samples since the last estimate:
/// `Q(a) = Σ_b f(b)·q(a, b)`. A joint action that was never seen is taken to be as good as the best
/// known reply to `b`, and no worse than the state's value, which gets it tried.
///
/// Counting steps is the learner's hottest loop, and its cost is the memory that it touches. So a
/// joint action's first successor, which most often is its only one, is counted in its own 16 bytes.
#[derive(Default, Serialize, Deserialize)]
pub struct Sighted {
    /// By row, and then by the [`key`] of the opponent's action.
    columns: Vec<Probed<u32, Column>>,
    cells: Vec<Cell>,
    /// By row, and then by [`transition`]: the steps that led elsewhere than their cell's first.
    detours: Vec<Probed<u64, u64>>,
    /// By row: the distinct transitions seen.
    transitions: Vec<u32>,
    detour_count: usize,
    #[serde(skip)]
    scratch: Scratch,
}

/// One action of the opponent in one state. It has a cell for each of one's own.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Column {
    /// From a slot to its cell.
    offset: u32,
    /// The steps since the last estimate.
    recent: u32,
}

impl Column {
    fn cell(self, slot: usize) -> u32 {
        self.offset.wrapping_add(slot as u32)
    }
}

/// One joint action in one state.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Cell {
    /// Its first successor in the low bits, and above them the number of steps that led there.
    usual: u64,
    /// Over all its steps.
    reward_sum: f64,
}

const ROW_BITS: u32 = 23;
const _: () = assert!(Rows::STATE_LIMIT < 1 << ROW_BITS);

fn split(word: u64) -> (u64, usize) {
    (word >> ROW_BITS, (word % (1 << ROW_BITS)) as usize)
}

/// A column's key, which is never 0.
fn key(opponent: ActionId) -> u32 {
    u32::from(opponent.0) + 1
}

/// A key that is never 0, and that [`split`] takes apart.
fn transition(column: u32, own: usize, next: usize) -> u64 {
    (u64::from(column) << u16::BITS | own as u64) << ROW_BITS | next as u64
}

#[derive(Default)]
struct Scratch {
    /// By lane.
    cells: Vec<u32>,
    /// By column: where its sums begin, if the opponent has played it lately.
    first_sum: Vec<Option<usize>>,
    /// By joint action of those columns: the sum of `r + γ·V(s')`, and the number of steps.
    sums: Vec<(f64, f64)>,
}

impl Sighted {
    /// The most joint actions and further successors that it counts.
    pub const LIMIT: usize = 100_000_000;

    /// Counts each step's column, and notes its cell.
    fn locate(&mut self, steps: Steps) -> Result<(), AgentError> {
        let (columns, mut cells) = (&mut self.columns[..], self.cells.len());
        self.scratch.cells.resize(steps.rewards.len(), 0);
        let (rows, Steps { before, played, opponent, .. }) = (steps.rows, steps);
        let lanes = before.iter().zip(played).zip(opponent).zip(&mut self.scratch.cells);
        for (lane, (((&row, &slot), &action), cell)) in lanes.enumerate() {
            if let Some((&row, &action)) = before.get(lane + AHEAD).zip(opponent.get(lane + AHEAD))
            {
                columns[row as usize].prefetch(key(action));
            }
            let (row, cells) = (row as usize, &mut cells);
            let column = columns[row].entry(key(action), move || {
                let slots = rows.slots(row);
                *cells += slots.len();
                Column { offset: (*cells as u32).wrapping_sub(slots.end as u32), recent: 0 }
            });
            column.recent += 1;
            *cell = column.cell(slot as usize);
        }
        if cells + self.detour_count > Sighted::LIMIT {
            let limit = Sighted::LIMIT;
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {limit} transitions"
            )));
        }
        self.cells.resize(cells, Cell::default());
        Ok(())
    }

    /// Sums up the joint actions of the columns that the opponent has played lately.
    fn sum_up(&mut self, row: usize, slots: Range<usize>, values: &Values) {
        let Scratch { first_sum, sums, .. } = &mut self.scratch;
        sums.clear();
        for (key, column) in self.columns[row].iter_mut() {
            first_sum.resize(first_sum.len().max(key as usize + 1), None);
            first_sum[key as usize] = (column.recent > 0).then_some(sums.len());
            let cells = &self.cells[column.cell(slots.start) as usize..][..slots.len()];
            let lately = if column.recent > 0 { cells } else { &[] };
            sums.extend(lately.iter().map(|cell| {
                let (count, next) = split(cell.usual);
                (cell.reward_sum + count as f64 * values.discounted(next), count as f64)
            }));
        }
        for (transition, &mut count) in self.detours[row].iter_mut() {
            let (joint, next) = split(transition);
            if let Some(first) = first_sum[(joint >> u16::BITS) as usize] {
                let (sum, steps) = &mut sums[first + usize::from(joint as u16)];
                *sum += count as f64 * values.discounted(next);
                *steps += count as f64;
            }
        }
    }
}

impl Critic for Sighted {
    fn observe(&mut self, steps: Steps, _values: &Values) -> Result<(), AgentError> {
        self.columns.resize_with(steps.rows.count(), Probed::default);
        self.detours.resize_with(steps.rows.count(), Probed::default);
        self.transitions.resize(steps.rows.count(), 0);
        self.locate(steps)?;

        // No branch depends on a cell, so the processor can wait for many cells at once.
        let (cells, at) = (&mut self.cells[..], &self.scratch.cells[..]);
        let lanes = at.iter().zip(steps.next).zip(steps.rewards).enumerate();
        let unusual = positions(lanes.map(|(lane, ((&cell, &next), reward))| {
            at.get(lane + AHEAD).inspect(|&&later| prefetch(cells, later as usize));
            let cell = &mut cells[cell as usize];
            let (count, first) = split(cell.usual);
            let usual = (count > 0) & (first == next as usize);
            cell.usual += u64::from(usual) << ROW_BITS;
            cell.reward_sum += reward;
            !usual
        }));
        for lane in unusual {
            let (step, cell) = (steps.get(lane), &mut cells[at[lane] as usize]);
            if cell.usual == 0 {
                self.transitions[step.row] += 1;
                cell.usual = 1 << ROW_BITS | step.next as u64;
            } else if split(cell.usual).1 == step.next {
                cell.usual += 1 << ROW_BITS;
            } else {
                let own = step.slot - steps.rows.slots(step.row).start;
                let detour = transition(key(step.opponent), own, step.next);
                *self.detours[step.row].entry(detour, || {
                    self.transitions[step.row] += 1;
                    self.detour_count += 1;
                    0
                }) += 1;
            }
        }
        Ok(())
    }

    fn estimate(&mut self, rows: &Rows, row: usize, values: &Values, q: &mut [f64]) {
        self.sum_up(row, rows.slots(row), values);
        let recent =
            self.columns[row].iter_mut().map(|(_, column)| std::mem::take(&mut column.recent));
        let columns = self.scratch.sums.chunks_exact_mut(q.len());
        let mut samples = 0.0;
        q.fill(0.0);
        for (recent, column) in recent.filter(|&steps| steps > 0).map(f64::from).zip(columns) {
            // The mean of a joint action that was never seen is NaN, which `max` passes over.
            column.iter_mut().for_each(|(sum, count)| *sum /= *count);
            let best = column.iter().fold(values.get(row), |best, &(mean, _)| best.max(mean));
            for (q, &mut (mean, count)) in q.iter_mut().zip(column) {
                *q += recent * if count > 0.0 { mean } else { best };
            }
            samples += recent;
        }
        q.iter_mut().for_each(|q| *q /= samples);
    }

    fn least_wait(&self, row: usize) -> u32 {
        self.transitions[row] / 16
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(self)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        *self = postcard::from_bytes(saved)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sparring_game::simulator::Outcome;
    use sparring_game::{Observations, StateKey};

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
