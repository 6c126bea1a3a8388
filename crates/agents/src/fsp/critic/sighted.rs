//! The critic of a player that sees the opponent's actions.

use sparring_core::hot::{AHEAD, Positions, prefetch, prefetch_all, refill, warm};
use sparring_core::{ActionId, AgentError};

use super::cell_index::CellIndex;
use super::small_map::SmallMap;
use super::{Critic, Values};
use crate::saved::{self, FINITE, check_column, ensure, unusable};
use crate::transitions::Transitions;
use crate::views::{KnownViews, VIEW_LIMIT};

/// The most cells and other successors that a critic counts.
const COUNT_LIMIT: usize = 100_000_000;

/// Estimates `Q(a) = Σ_b f(b)·q(a, b)`.
///
/// What a joint action leads to never changes, so its value `q(a, b)` is learned from all its
/// samples. The opponent's frequencies `f` come only from the samples since the last estimate.
/// A joint action that was never seen is given the value of the best known reply to `b`, or the
/// view's value if that is higher, so that it gets tried.
///
/// A *cell* is one joint action in one view. Counting transitions is the learner's hottest loop,
/// and its cost is the memory that it touches. Most cells have only one successor, so the first is
/// counted in 8 bytes, and a transition there without a reward touches nothing else.
pub struct SightedCritic {
    index: CellIndex,
    // By cell.
    first_successors: Vec<FirstSuccessor>,
    reward_sums: Vec<f64>,
    /// By row, and then by [`successor_key`]: the counts of all successors but a cell's first.
    other_successors: Vec<SmallMap<u64, u64>>,
    /// The number of entries in all those maps.
    other_successor_total: usize,
    /// By row: the distinct pairs of a cell and a successor, which an estimate has to go through.
    distinct_transitions: Vec<u32>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// By lane.
    cells: Vec<u32>,
    lanes: Positions,
    /// The row and the key of each of the tick's transitions that are not to a first successor.
    others: Vec<(usize, u64)>,
    /// The opponent's recent actions in the row that is being estimated, with their counts.
    recent: Vec<(ActionId, f64)>,
    /// By action of the opponent: where its entries in `sums` begin, if it is recent.
    first_sum: Vec<Option<usize>>,
    /// By recent action, and then by own action: the sum of `r + γ·V(s')`, and the count.
    sums: Vec<(f64, f64)>,
}

/// A row is packed into this many low bits of a word.
const ROW_BITS: u32 = 23;
const _: () = assert!(VIEW_LIMIT + 1 < 1 << ROW_BITS);

fn unpack(word: u64) -> (u64, usize) {
    (word >> ROW_BITS, (word % (1 << ROW_BITS)) as usize)
}

/// A cell's first successor plus 1 in the low bits, and its count above them.
#[derive(Clone, Copy, Default)]
struct FirstSuccessor(u64);

impl FirstSuccessor {
    const COUNT_ONE: u64 = 1 << ROW_BITS;

    fn new(count: u64, next: u32) -> FirstSuccessor {
        FirstSuccessor(count << ROW_BITS | (u64::from(next) + 1))
    }

    fn is_unseen(self) -> bool {
        unpack(self.0).1 == 0
    }

    fn is(self, next: u32) -> bool {
        unpack(self.0).1 as u32 == next.wrapping_add(1)
    }

    fn count_and_row(self) -> (u64, usize) {
        let (count, low) = unpack(self.0);
        (count, low.saturating_sub(1))
    }
}

/// Identifies a joint action and a successor within a row. It is never 0.
fn successor_key(opponent: ActionId, rank: usize, next: usize) -> u64 {
    ((u64::from(opponent.0) + 1) << u16::BITS | rank as u64) << ROW_BITS | next as u64
}

/// The inverse of [`successor_key`].
#[inline]
fn split_key(key: u64) -> (ActionId, usize, usize) {
    let (actions, next) = unpack(key);
    (ActionId((actions >> u16::BITS) as u16 - 1), usize::from(actions as u16), next)
}

impl SightedCritic {
    /// Against an opponent with that many action names.
    pub fn new(opponent_names: usize) -> SightedCritic {
        SightedCritic {
            index: CellIndex::new(opponent_names),
            first_successors: Vec::new(),
            reward_sums: Vec::new(),
            other_successors: Vec::new(),
            other_successor_total: 0,
            distinct_transitions: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    /// Makes room for new rows and cells.
    fn grow(&mut self, views: &KnownViews) -> Result<(), AgentError> {
        if self.index.cell_count() + self.other_successor_total > COUNT_LIMIT {
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {COUNT_LIMIT} transitions"
            )));
        }
        self.first_successors.resize(self.index.cell_count(), FirstSuccessor::default());
        self.reward_sums.resize(self.index.cell_count(), 0.0);
        self.other_successors.resize_with(views.row_count(), SmallMap::default);
        self.distinct_transitions.resize(views.row_count(), 0);
        Ok(())
    }

    /// Counts the transitions to their cell's first successor, and lists the others.
    fn count_first_successors(&mut self, transitions: Transitions) {
        let Scratch { cells, lanes, others, .. } = &mut self.scratch;
        let (firsts, cells) = (&mut self.first_successors[..], &cells[..]);
        warm(firsts, cells.len());
        // Every transition is counted here, and the wrong ones are taken back below. So this loop
        // has no branch that would wait for a cell's memory to arrive.
        let mismatches = lanes.of(cells.iter().zip(transitions.next).map(|(&cell, &next)| {
            let first = &mut firsts[cell as usize];
            first.0 = first.0.wrapping_add(FirstSuccessor::COUNT_ONE);
            !first.is(next)
        }));
        mismatches.retain(|&lane| {
            let (first, next) = (&mut firsts[cells[lane] as usize], transitions.next[lane]);
            if first.is_unseen() {
                self.distinct_transitions[transitions.rows[lane] as usize] += 1;
                first.0 += u64::from(next) + 1;
            }
            let is_other = !first.is(next);
            first.0 = first.0.wrapping_sub(u64::from(is_other) * FirstSuccessor::COUNT_ONE);
            is_other
        });
        let listed = mismatches.iter().map(|&lane| transitions.get(lane));
        refill(others, listed.map(|t| (t.row, successor_key(t.opponent, t.rank, t.next))));
    }

    fn count_other_successors(&mut self) {
        let (others, maps) = (&self.scratch.others, &mut self.other_successors);
        for (index, &(row, key)) in others.iter().enumerate() {
            if let Some(&[soon, .., later]) = others.get(index + AHEAD..index + 2 * AHEAD) {
                maps[soon.0].prefetch(soon.1);
                prefetch(maps, later.0);
            }
            *maps[row].entry(key, || {
                self.distinct_transitions[row] += 1;
                self.other_successor_total += 1;
                0
            }) += 1;
        }
    }

    fn add_rewards(&mut self, rewards: &[f64]) {
        let Scratch { cells, lanes, .. } = &mut self.scratch;
        for &lane in lanes.of(rewards.iter().map(|&reward| reward != 0.0)).iter() {
            self.reward_sums[cells[lane] as usize] += rewards[lane];
        }
    }

    /// Sums the returns for each opponent action seen since the last estimate, then resets the
    /// counts of those actions. The view has that many legal `actions`.
    fn sum_returns(&mut self, row: usize, actions: usize, values: &Values) {
        let Scratch { recent, first_sum, sums, .. } = &mut self.scratch;
        first_sum.resize(self.index.opponent_names(), None);
        recent.drain(..).for_each(|(opponent, _)| first_sum[opponent.index()] = None);
        sums.clear();
        self.index.each_recent(row, |opponent, group| {
            recent.push((opponent, std::mem::take(&mut group.recent).into()));
            first_sum[opponent.index()] = Some(sums.len());
            let firsts = &self.first_successors[group.cells(actions)];
            let rewards = &self.reward_sums[group.cells(actions)];
            sums.extend(firsts.iter().zip(rewards).map(|(first, rewards)| {
                let (count, next) = first.count_and_row();
                (rewards + count as f64 * values.discounted(next), count as f64)
            }));
        });
        for (key, count) in self.other_successors[row].iter() {
            let (opponent, rank, next) = split_key(key);
            if let Some(first) = first_sum[opponent.index()] {
                let (sum, total) = &mut sums[first + rank];
                *sum += count as f64 * values.discounted(next);
                *total += count as f64;
            }
        }
    }
}

impl Critic for SightedCritic {
    fn observe(
        &mut self,
        views: &KnownViews,
        transitions: Transitions,
        _: &Values,
    ) -> Result<(), AgentError> {
        let highest = transitions.opponent.iter().fold(0, |highest, action| action.0.max(highest));
        if usize::from(highest) >= self.index.opponent_names() {
            return Err(AgentError(format!("the opponent has no action {highest}")));
        }
        self.index.visit(views, transitions, &mut self.scratch.cells);
        self.grow(views)?;
        self.count_first_successors(transitions);
        self.count_other_successors();
        self.add_rewards(transitions.rewards);
        Ok(())
    }

    fn estimate(&mut self, _: &KnownViews, row: usize, values: &Values, q: &mut [f64]) {
        self.sum_returns(row, q.len(), values);
        let Scratch { recent, sums, .. } = &mut self.scratch;
        let mut samples = 0.0;
        q.fill(0.0);
        for (&(_, recent), group) in recent.iter().zip(sums.chunks_exact_mut(q.len())) {
            // The mean of a joint action that was never seen is NaN, which `max` passes over.
            group.iter_mut().for_each(|(sum, count)| *sum /= *count);
            let best = group.iter().fold(values.get(row), |best, &(mean, _)| best.max(mean));
            for (q, &mut (mean, count)) in q.iter_mut().zip(group) {
                *q += recent * if count > 0.0 { mean } else { best };
            }
            samples += recent;
        }
        q.iter_mut().for_each(|q| *q /= samples);
    }

    /// A row's cells are found through its index, so the index is loaded two rows earlier.
    fn prefetch(&mut self, views: &KnownViews, coming: &[usize]) {
        if let Some(&row) = coming.get(3) {
            self.index.prefetch(row);
            prefetch(&self.other_successors, row);
            prefetch(&self.distinct_transitions, row);
        }
        if let Some(&row) = coming.get(1) {
            self.other_successors[row].prefetch_all();
            self.index.each_recent(row, |_, group| {
                prefetch_all(&self.first_successors[group.cells(views.slots(row).len())]);
                prefetch_all(&self.reward_sums[group.cells(views.slots(row).len())]);
            });
        }
    }

    fn least_wait(&self, row: usize) -> u32 {
        self.distinct_transitions[row] / 16
    }

    fn save(&self) -> saved::Critic<'_> {
        let (opponent_actions, mut successors) = (self.index.save(), saved::Successors::default());
        for (cell, first) in self.first_successors.iter().enumerate() {
            if !first.is_unseen() {
                let (count, next) = first.count_and_row();
                successors.push(cell, next, count);
            }
        }
        for (row, others) in self.other_successors.iter().enumerate() {
            for (key, count) in others.entries() {
                let (opponent, rank, next) = split_key(key);
                successors.push(self.index.cell(row, opponent, rank), next, count);
            }
        }
        let reward_sums = (&self.reward_sums).into();
        saved::Critic::Sighted(saved::JointActions { opponent_actions, reward_sums, successors })
    }

    fn restore(&mut self, saved: saved::Critic, views: &KnownViews) -> Result<(), AgentError> {
        let saved::Critic::Sighted(saved) = saved else {
            return Err(unusable("it is from blind play"));
        };
        let saved::JointActions { opponent_actions: groups, reward_sums, successors } = saved;
        *self = SightedCritic::new(self.index.opponent_names());
        let first_cells = self.index.restore(&groups, views)?;
        check_column("sums of rewards", &reward_sums, self.index.cell_count(), FINITE)?;
        self.reward_sums = reward_sums.into_owned();
        self.grow(views)?;

        let saved::Successors { joint_actions: cells, views: nexts, counts } = successors;
        check_column("joint actions", &cells, cells.len(), ..self.index.cell_count() as u32)?;
        check_column("successors", &nexts, cells.len(), ..views.row_count() as u32)?;
        check_column("successor counts", &counts, cells.len(), 1..=u64::MAX >> ROW_BITS)?;
        let (mut others, mut group) = (Vec::new(), 0);
        for ((cell, next), count) in cells.into_iter().zip(nexts).zip(counts) {
            // Most cells are in the same group as the one before, and need no search.
            if cell < first_cells[group] || first_cells.get(group + 1).is_some_and(|&c| cell >= c) {
                group = first_cells.partition_point(|&first| first <= cell) - 1;
            }
            let (row, rank) = (groups.views[group] as usize, (cell - first_cells[group]) as usize);
            self.distinct_transitions[row] += 1;
            match &mut self.first_successors[cell as usize] {
                first if first.is_unseen() => *first = FirstSuccessor::new(count, next),
                _ => others.push((
                    row,
                    (successor_key(groups.actions[group], rank, next as usize), count),
                )),
            }
        }
        ensure(others.is_sorted_by_key(|&(row, _)| row), "its successors are out of order")?;
        for entries in others.chunk_by(|a, b| a.0 == b.0) {
            let map = SmallMap::from_entries(entries.iter().map(|&(_, entry)| entry));
            self.other_successors[entries[0].0] = map;
        }
        self.other_successor_total = others.len();
        Ok(())
    }
}
