//! The critic of a player that sees the opponent's actions.

use serde::{Deserialize, Serialize};
use sparring_game::ActionId;
use sparring_game::hot::{AHEAD, positions, prefetch, prefetch_all, warm};

use super::cell_index::CellIndex;
use super::probed::Probed;
use super::{Critic, Values};
use crate::{AgentError, Rows, Steps};

/// Learns what each joint action leads to, which never changes, from all its samples. Only the
/// opponent's frequencies come from the samples since the last estimate:
/// `Q(a) = Σ_b f(b)·q(a, b)`. A joint action that was never seen is taken to be as good as the best
/// known reply to `b`, and no worse than the state's value, which gets it tried.
///
/// A *cell* is one joint action in one state. Counting steps is the learner's hottest loop, and its
/// cost is the memory that it touches. So a cell's first successor, which most often is its only
/// one, is counted in 8 bytes, and a step that pays nothing touches no others.
#[derive(Serialize, Deserialize)]
pub struct Sighted {
    opponents_actions: usize,
    index: CellIndex,
    /// By cell.
    usual: Vec<Usual>,
    /// By cell, over all its steps.
    reward_sums: Vec<f64>,
    /// By row, and then by [`transition`]: the steps that led elsewhere than their cell's first.
    detours: Vec<Probed<u64, u64>>,
    /// By row: the distinct transitions seen.
    transitions: Vec<u32>,
    detour_count: usize,
    #[serde(skip)]
    scratch: Scratch,
}

const ROW_BITS: u32 = 23;
const _: () = assert!(Rows::STATE_LIMIT + 1 < 1 << ROW_BITS);

fn split(word: u64) -> (u64, usize) {
    (word >> ROW_BITS, (word % (1 << ROW_BITS)) as usize)
}

/// A cell's first successor plus 1 in the low bits, and above them the steps that led there.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Usual(u64);

impl Usual {
    const STEP: u64 = 1 << ROW_BITS;

    fn is_unseen(self) -> bool {
        split(self.0).1 == 0
    }

    fn leads_to(self, next: u32) -> bool {
        split(self.0).1 as u32 == next.wrapping_add(1)
    }

    /// The steps, and where they led.
    fn read(self) -> (f64, usize) {
        let (steps, low) = split(self.0);
        (steps as f64, low.saturating_sub(1))
    }
}

/// A key that is never 0, and that [`split`] takes apart.
fn transition(opponent: ActionId, rank: usize, next: usize) -> u64 {
    ((u64::from(opponent.0) + 1) << u16::BITS | rank as u64) << ROW_BITS | next as u64
}

#[derive(Default)]
struct Scratch {
    /// By lane.
    cells: Vec<u32>,
    /// The actions that the opponent has played lately in the row that is estimated, and how often.
    recent: Vec<(ActionId, f64)>,
    /// By action of the opponent: where its sums begin, if it is among those.
    first_sum: Vec<Option<usize>>,
    /// By joint action of those: the sum of `r + γ·V(s')`, and the number of steps.
    sums: Vec<(f64, f64)>,
}

impl Sighted {
    /// The most joint actions and further successors that it counts.
    pub const LIMIT: usize = 100_000_000;

    /// Against an opponent with that many action names.
    pub fn new(opponents_actions: usize) -> Sighted {
        let (usual, reward_sums, detours, transitions, detour_count, scratch) = Default::default();
        let index = CellIndex::new(opponents_actions);
        Sighted {
            opponents_actions,
            index,
            usual,
            reward_sums,
            detours,
            transitions,
            detour_count,
            scratch,
        }
    }

    /// Notes each step's cell, and makes room for those that are new.
    fn locate(&mut self, steps: Steps) -> Result<(), AgentError> {
        let highest = steps.opponent.iter().fold(0, |highest, action| action.0.max(highest));
        if usize::from(highest) >= self.opponents_actions {
            return Err(AgentError(format!("the opponent has no action {highest}")));
        }
        self.index.locate(steps, &mut self.scratch.cells);
        if self.index.cells() + self.detour_count > Sighted::LIMIT {
            let limit = Sighted::LIMIT;
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {limit} transitions"
            )));
        }
        self.usual.resize(self.index.cells(), Usual::default());
        self.reward_sums.resize(self.index.cells(), 0.0);
        self.detours.resize_with(steps.rows.count(), Probed::default);
        self.transitions.resize(steps.rows.count(), 0);
        Ok(())
    }

    /// Counts the steps that led to their cell's first successor, and returns the other lanes.
    fn count_usual(&mut self, steps: Steps) -> Vec<usize> {
        let (usual, cells) = (&mut self.usual[..], &self.scratch.cells[..]);
        warm(usual, cells.len());
        // Every step is counted at first, so that nothing waits for a cell's memory to arrive.
        let mut others = positions(cells.iter().zip(steps.next).map(|(&cell, &next)| {
            let cell = &mut usual[cell as usize];
            cell.0 += Usual::STEP;
            !cell.leads_to(next)
        }));
        others.retain(|&lane| {
            let (cell, next) = (&mut usual[cells[lane] as usize], steps.next[lane]);
            if cell.is_unseen() {
                self.transitions[steps.before[lane] as usize] += 1;
                cell.0 += u64::from(next) + 1;
            }
            let is_detour = !cell.leads_to(next);
            cell.0 -= u64::from(is_detour) * Usual::STEP;
            is_detour
        });
        others
    }

    fn count_detours(&mut self, steps: Steps, lanes: &[usize]) {
        let steps = lanes.iter().map(|&lane| steps.get(lane));
        let detours =
            Vec::from_iter(steps.map(|s| (s.row, transition(s.opponent, s.rank, s.next))));
        for (index, &(row, detour)) in detours.iter().enumerate() {
            if let Some(&[(soon, key), .., (later, _)]) =
                detours.get(index + AHEAD..index + 2 * AHEAD)
            {
                self.detours[soon].prefetch(key);
                prefetch(&self.detours, later);
            }
            *self.detours[row].entry(detour, || {
                self.transitions[row] += 1;
                self.detour_count += 1;
                0
            }) += 1;
        }
    }

    /// Sums up the joint actions in which the opponent's action is a recent one, which it then is
    /// no longer.
    fn sum_up(&mut self, row: usize, slots: usize, values: &Values) {
        let Scratch { recent, first_sum, sums, .. } = &mut self.scratch;
        first_sum.resize(self.opponents_actions, None);
        recent.drain(..).for_each(|(action, _)| first_sum[action.index()] = None);
        sums.clear();
        self.index.each_recent(row, |action, column| {
            recent.push((action, std::mem::take(&mut column.recent).into()));
            first_sum[action.index()] = Some(sums.len());
            let cells = self.usual[column.cells(slots)].iter();
            sums.extend(cells.zip(&self.reward_sums[column.cells(slots)]).map(
                |(&usual, rewards)| {
                    let (count, next) = usual.read();
                    (rewards + count * values.discounted(next), count)
                },
            ));
        });
        for (transition, count) in self.detours[row].iter() {
            let (joint, next) = split(transition);
            if let Some(first) = first_sum[(joint >> u16::BITS) as usize - 1] {
                let (sum, steps) = &mut sums[first + usize::from(joint as u16)];
                *sum += count as f64 * values.discounted(next);
                *steps += count as f64;
            }
        }
    }
}

impl Critic for Sighted {
    fn observe(&mut self, steps: Steps, _values: &Values) -> Result<(), AgentError> {
        self.locate(steps)?;
        let detours = self.count_usual(steps);
        self.count_detours(steps, &detours);
        for lane in positions(steps.rewards.iter().map(|&reward| reward != 0.0)) {
            self.reward_sums[self.scratch.cells[lane] as usize] += steps.rewards[lane];
        }
        Ok(())
    }

    /// The second stage reads what the first asked for, two rows earlier.
    fn prepare(&mut self, rows: &Rows, coming: &[usize]) {
        if let Some(&row) = coming.get(3) {
            self.index.prefetch(row);
            prefetch(&self.detours, row);
            prefetch(&self.transitions, row);
        }
        if let Some(&row) = coming.get(1) {
            self.detours[row].prefetch_all();
            self.index.each_recent(row, |_, column| {
                prefetch_all(&self.usual[column.cells(rows.slots(row).len())]);
                prefetch_all(&self.reward_sums[column.cells(rows.slots(row).len())]);
            });
        }
    }

    fn estimate(&mut self, _rows: &Rows, row: usize, values: &Values, q: &mut [f64]) {
        self.sum_up(row, q.len(), values);
        let Scratch { recent, sums, .. } = &mut self.scratch;
        let mut samples = 0.0;
        q.fill(0.0);
        for (&(_, recent), column) in recent.iter().zip(sums.chunks_exact_mut(q.len())) {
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
        let mut tick = Tick { feedback: None, now: now.into(), last: false };
        experience.observe(&tick).unwrap();
        let mut own = steps.iter().map(|step| step.0);
        experience.play(|_, _| own.next().unwrap());
        tick.feedback = Some(Feedback {
            rewards: steps.iter().map(|step| step.2).collect(),
            outcomes: vec![Outcome::Continued; steps.len()],
            opponent: steps.iter().map(|step| ActionId(step.1)).collect(),
            cut: Observations::new(3, 0).into(),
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
        let mut critic = Sighted::new(2);
        assert_eq!(estimate(&mut critic, &STEPS), [3.5, -1.0, 3.5]);
        assert_eq!(estimate(&mut critic, &[(2, 0, 0.0)]), [4.0, 0.0, 1.0]);
    }

    #[test]
    fn without_sight_each_action_gets_the_mean_of_its_returns_and_the_states() {
        // The returns are (3, 5), (0, −4) and none, and their mean is 1.
        assert_eq!(estimate(&mut Blind::default(), &STEPS), [3.0, -1.0, 1.0]);
    }
}
