//! Version 1 of `fsp` with a table.

use std::borrow::Cow;

use serde::Deserialize;
use sparring_core::{ActionId, AgentError, Rng};

use super::{Experience, Policy, Progress, Rule, by_view, lengths, read, read_all};
use crate::saved::{self, unusable};

pub fn tabular_agent(blob: &[u8]) -> Result<saved::TabularAgent<'static>, AgentError> {
    let (mut learner, critic) = read::<Learner>(blob)?;
    let mut values = by_view(std::mem::take(&mut learner.values));
    values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = 0.0);
    let critic = match learner.rule.blind {
        true => saved::Critic::Blind(returns(read_all(critic)?, &values, &learner.experience)),
        false => saved::Critic::Sighted(read_all::<Sighted>(critic)?.convert(values.len())?.into()),
    };
    let waiting = by_view(std::mem::take(&mut learner.waiting)).into();
    Ok(saved::TabularAgent {
        table: learner.convert(),
        values,
        waiting,
        critic,
        trajectories: None,
        planner: None,
    })
}

pub fn exact_agent(blob: &[u8]) -> Result<saved::ExactAgent<'static>, AgentError> {
    let (learner, opponent): (Learner, Option<Policy>) = read_all(blob)?;
    let opponent_policy = opponent.map(|policy| policy.probabilities);
    Ok(saved::ExactAgent { table: learner.convert(), opponent_policy })
}

/// Version 1 had the sum and the count of each slot's returns.
fn returns(sums: Vec<(f64, f64)>, values: &[f64], views: &Experience) -> saved::Returns {
    let ends = views.first_slot.iter().skip(2).map(|&end| end as usize);
    let by_slot = lengths(ends).zip(values).flat_map(|(n, value)| std::iter::repeat_n(value, n));
    saved::Returns {
        error_sums: sums.iter().zip(by_slot).map(|((sum, n), value)| sum - n * value).collect(),
        error_squares: vec![0.0; sums.len()],
        counts: sums.iter().map(|&(_, count)| count as u32).collect(),
        latest_rewards: vec![0.0; sums.len()],
        latest_successors: vec![0; sums.len()],
    }
}

/// All that came before the critic.
#[derive(Deserialize)]
struct Learner {
    rule: Rule,
    rng: Rng,
    experience: Experience,
    values: Vec<f64>,
    _prior: f64,
    _discount: f64,
    progress: Vec<Progress>,
    waiting: Vec<u32>,
    energy: Cow<'static, [f64]>,
    advantage: Cow<'static, [f64]>,
    policy: Cow<'static, [f64]>,
    played: Cow<'static, [f64]>,
    average: Cow<'static, [f64]>,
    _stride: u32,
    dials: Vec<Dial>,
    _further: Vec<u32>,
    deficit: f64,
}

#[derive(Deserialize)]
struct Dial {
    phase: u32,
    _thresholds: [u32; 4],
    _further: [u32; 2],
}

impl Learner {
    fn convert(self) -> saved::PolicyTable<'static> {
        let ((views, lanes), progress) = (self.experience.convert(), by_view(self.progress));
        saved::PolicyTable {
            views,
            lanes,
            rewards: self.rule.rewards(),
            updates: progress.iter().map(|progress| progress.updates).collect(),
            variations: progress.iter().map(|progress| progress.surprise).collect(),
            typical_rewards: vec![0.0; progress.len()],
            recent_variations: progress.iter().map(|progress| progress.surprise).collect(),
            sampler_phases: self.dials.iter().skip(1).map(|dial| dial.phase).collect(),
            energies: self.energy,
            advantages: self.advantage,
            // Today a probability of 0 marks a barred action.
            policy: self.policy.iter().map(|p| p.max(f64::MIN_POSITIVE)).collect(),
            played: self.played,
            averages: self.average,
            caution_deficit: self.deficit,
            generator: self.rng,
        }
    }
}

/// Its cells were joint actions, numbered from 1.
#[derive(Deserialize)]
struct Sighted {
    _opponents_actions: usize,
    places: Places,
    _cells: usize,
    /// By cell: the count of its first successor, packed with that row plus 1.
    usual: Vec<u64>,
    reward_sums: Vec<f64>,
    /// By row, the other successors' counts. A key packs the opponent's action plus 1, the own
    /// action's rank in 16 bits, and the successor's row.
    detours: Vec<Probed<u64>>,
    _transitions: Vec<u32>,
    _detour_count: usize,
}

/// By row, and then by the opponent's action. A hashed one's key is that action plus 1.
#[derive(Deserialize)]
enum Places {
    Dense { width: usize, columns: Vec<Column> },
    Hashed(Vec<Probed<Column>>),
}

#[derive(Clone, Copy, Deserialize)]
struct Column {
    /// 0 if the opponent never played the action.
    first_cell: u32,
    recent: u32,
}

/// A hash table with linear probing, in which the key 0 marks a vacant place.
#[derive(Deserialize)]
struct Probed<V> {
    places: Vec<(u64, V)>,
    _len: u32,
}

impl<V: Copy> Probed<V> {
    /// From the first vacant place on, which is an order of insertion that rebuilds the table.
    fn entries(&self) -> impl Iterator<Item = (u64, V)> {
        let vacant = self.places.iter().position(|&(key, _)| key == 0).unwrap_or(0);
        let (before, after) = self.places.split_at(vacant);
        after.iter().chain(before).copied().filter(|&(key, _)| key != 0)
    }
}

/// Splits a row, in the low 23 bits, from what was packed above it.
fn unpack(word: u64) -> (u64, usize) {
    (word >> 23, (word % (1 << 23)) as usize)
}

impl Sighted {
    fn convert(self, views: usize) -> Result<saved::JointActions<'static>, AgentError> {
        let mut columns: Vec<(u32, ActionId, Column)> = match self.places {
            Places::Dense { width, columns } => {
                let rows = (0..).zip(columns.chunks(width.max(1)));
                let all = rows.flat_map(|(row, columns)| {
                    columns.iter().enumerate().map(move |(a, &c)| (row, ActionId(a as u16), c))
                });
                all.filter(|(.., column)| column.first_cell != 0).collect()
            }
            Places::Hashed(tables) => {
                let all = (0..).zip(&tables).flat_map(|(row, table)| {
                    table.entries().map(move |(key, c)| (row, ActionId((key - 1) as u16), c))
                });
                all.collect()
            }
        };

        let mut successors = Vec::new();
        for (joint_action, (count, low)) in self.usual.into_iter().skip(1).map(unpack).enumerate() {
            if let Some(next) = low.checked_sub(1) {
                successors.push((joint_action, next, count));
            }
        }
        columns.sort_unstable_by_key(|&(row, action, _)| (row, action));
        for (row, detours) in (0..).zip(self.detours) {
            for (key, count) in detours.entries() {
                let (actions, next) = unpack(key);
                let (opponent, rank) = ((actions >> 16).wrapping_sub(1) as u16, actions as u16);
                let found = columns.binary_search_by_key(&(row, opponent), |c| (c.0, c.1.0));
                let found = found.map_err(|_| unusable("a successor has no joint action"))?;
                let cell = columns[found].2.first_cell as usize + usize::from(rank);
                successors.push((cell.wrapping_sub(1), next, count));
            }
        }

        let mut opponent_actions = saved::OpponentActions::default();
        columns.sort_unstable_by_key(|(.., column)| column.first_cell);
        for (row, action, column) in columns {
            opponent_actions.push(row, action, column.recent);
        }
        // Its sums did not tell a reward of 0 from any other, so all count as payments.
        let mut payment_counts = vec![0.0; self.reward_sums.len().saturating_sub(1)];
        for &(cell, _, count) in &successors {
            payment_counts.get_mut(cell).into_iter().for_each(|sum| *sum += count as f64);
        }
        let sums = self.reward_sums.iter().skip(1).zip(&payment_counts);
        Ok(saved::JointActions {
            opponent_actions,
            payment_means: sums.map(|(sum, count)| sum / count.max(1.0)).collect(),
            payment_counts: payment_counts.into_iter().collect(),
            payment_noise: vec![0.0; views].into(),
            successors: saved::Successors {
                joint_actions: successors.iter().map(|&(cell, ..)| cell as u32).collect(),
                views: successors.iter().map(|&(_, next, _)| next as u32).collect(),
                counts: successors.iter().map(|&(.., count)| count).collect(),
            },
        })
    }
}
