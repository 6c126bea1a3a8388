//! What each joint action has led to. These counts are a sighted player's model of the game.

mod cell_index;
mod small_map;

use sparring_core::hot::{AHEAD, Positions, prefetch, prefetch_all, refill, warm};
use sparring_core::{ActionId, AgentError};

use crate::saved::{self, NON_NEGATIVE, RETURNS, check_column, ensure};
use crate::transitions::Transitions;
use crate::views::{END, KnownViews, VIEW_LIMIT};
use cell_index::CellIndex;
use small_map::SmallMap;

/// The most cells and other successors that are counted.
const COUNT_LIMIT: usize = 100_000_000;

/// A *cell* is one joint action in one view, and a *column* is the cells of one action of the
/// opponent. Counting transitions is the learner's hottest loop, and its cost is the memory that it
/// touches. Most cells have only one successor, so the first is counted in 8 bytes, and a transition
/// there without a reward touches nothing else.
pub struct Counts {
    index: CellIndex,
    // By cell.
    first_successors: Vec<FirstSuccessor>,
    payments: Vec<Payments>,
    /// By row, and then by [`successor_key`]: the counts of all successors but a cell's first.
    other_successors: Vec<SmallMap<u64, u64>>,
    /// The number of entries in all those maps.
    other_successor_total: usize,
    /// By row: the distinct pairs of a cell and a successor, which [`Counts::sum`] goes through.
    distinct_transitions: Vec<u32>,
    /// By row: the sum of the squared deviations of the payments from the means of their cells.
    payment_noise: Vec<f64>,
    scratch: Scratch,
}

/// A cell's rewards other than 0. Unlike a sum, their mean stays exact while they are all the same.
#[derive(Clone, Copy, Default)]
pub struct Payments {
    pub mean: f64,
    pub count: f64,
}

/// What [`Counts::sum`] gathers for one cell.
pub trait CellSum {
    fn new(payments: Payments) -> Self;
}

#[derive(Default)]
struct Scratch {
    /// By lane.
    cells: Vec<u32>,
    lanes: Positions,
    /// The row and the key of each of the tick's transitions that are not to a first successor.
    others: Vec<(usize, u64)>,
    /// By action of the opponent: where its column begins, while it is being summed.
    first_sums: Vec<Option<u32>>,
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

impl Counts {
    /// Against an opponent with that many action names.
    pub fn new(opponent_names: usize) -> Counts {
        Counts {
            index: CellIndex::new(opponent_names),
            first_successors: Vec::new(),
            payments: Vec::new(),
            other_successors: Vec::new(),
            other_successor_total: 0,
            distinct_transitions: Vec::new(),
            payment_noise: Vec::new(),
            scratch: Scratch { first_sums: vec![None; opponent_names], ..Scratch::default() },
        }
    }

    pub fn observe(
        &mut self,
        views: &KnownViews,
        transitions: Transitions,
    ) -> Result<(), AgentError> {
        let highest = transitions.opponent.iter().fold(0, |highest, action| action.0.max(highest));
        if usize::from(highest) >= self.index.opponent_names() {
            return Err(AgentError(format!("the opponent has no action {highest}")));
        }
        self.index.visit(views, transitions, &mut self.scratch.cells);
        self.grow(views)?;
        self.count_first_successors(transitions);
        self.count_other_successors();
        self.add_payments(transitions);
        Ok(())
    }

    /// It grows whenever a cell or a successor is new.
    pub fn size(&self) -> usize {
        self.index.cell_count() + self.other_successor_total
    }

    pub fn cell_count(&self) -> usize {
        self.index.cell_count()
    }

    pub fn samples(&self) -> u64 {
        let firsts = self.first_successors.iter().map(|first| first.count_and_row().0);
        let others =
            self.other_successors.iter().flat_map(|map| map.iter().map(|(_, count)| count));
        firsts.chain(others).sum()
    }

    pub fn distinct_transitions(&self, row: usize) -> u32 {
        self.distinct_transitions[row]
    }

    pub fn payment_noise(&self, row: usize) -> f64 {
        self.payment_noise[row]
    }

    /// Calls `visit` with each action that the opponent has played in the row, and with the number
    /// of times since that number was last reset.
    #[inline]
    pub fn each_column(&mut self, row: usize, mut visit: impl FnMut(ActionId, &mut u32)) {
        self.index.each(row, |action, group| visit(action, &mut group.recent));
    }

    /// Replaces `sums` with one for each cell in some `columns` of a row, which has that many legal
    /// `actions`. `add` is given each of a cell's successors, and its count.
    #[inline]
    pub fn sum<S: CellSum>(
        &mut self,
        (row, actions): (usize, usize),
        columns: impl Iterator<Item = ActionId> + Clone,
        sums: &mut Vec<S>,
        add: impl Fn(&mut S, usize, f64),
    ) {
        let first_sums = &mut self.scratch.first_sums;
        sums.clear();
        for opponent in columns.clone() {
            first_sums[opponent.index()] = Some(sums.len() as u32);
            let cells = self.index.group(row, opponent).cells(actions);
            let firsts = &self.first_successors[cells.clone()];
            sums.extend(firsts.iter().zip(&self.payments[cells]).map(|(first, &payments)| {
                let ((count, next), mut sum) = (first.count_and_row(), S::new(payments));
                add(&mut sum, next, count as i64 as f64);
                sum
            }));
        }
        for (key, count) in self.other_successors[row].iter() {
            let (opponent, rank, next) = split_key(key);
            if let Some(first) = first_sums[opponent.index()] {
                add(&mut sums[first as usize + rank], next, count as i64 as f64);
            }
        }
        columns.for_each(|opponent| first_sums[opponent.index()] = None);
    }

    /// Calls `visit` with the successors of each cell in a row with that many legal `actions`.
    pub fn each_successor(&mut self, row: usize, actions: usize, mut visit: impl FnMut(usize)) {
        self.index.each(row, |_, group| {
            let firsts = &self.first_successors[group.cells(actions)];
            firsts.iter().for_each(|first| visit(first.count_and_row().1));
        });
        self.other_successors[row].iter().for_each(|(key, _)| visit(split_key(key).2));
    }

    /// Begins to load what summing the `coming` rows will read. A row's cells are found through its
    /// index, so the index is loaded two rows earlier.
    pub fn prefetch(&mut self, views: &KnownViews, coming: &[usize]) {
        if let Some(&row) = coming.get(3) {
            self.index.prefetch(row);
            prefetch(&self.other_successors, row);
            prefetch(&self.distinct_transitions, row);
        }
        if let Some(&row) = coming.get(1) {
            self.other_successors[row].prefetch_all();
            self.index.each(row, |_, group| {
                prefetch_all(&self.first_successors[group.cells(views.slots(row).len())]);
                prefetch_all(&self.payments[group.cells(views.slots(row).len())]);
            });
        }
    }

    /// Makes room for new rows and cells.
    fn grow(&mut self, views: &KnownViews) -> Result<(), AgentError> {
        if self.size() > COUNT_LIMIT {
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {COUNT_LIMIT} transitions"
            )));
        }
        self.first_successors.resize(self.index.cell_count(), FirstSuccessor::default());
        self.payments.resize(self.index.cell_count(), Payments::default());
        self.payment_noise.resize(views.row_count(), 0.0);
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

    fn add_payments(&mut self, Transitions { rows, rewards, .. }: Transitions) {
        let Scratch { cells, lanes, .. } = &mut self.scratch;
        for &lane in lanes.of(rewards.iter().map(|&reward| reward != 0.0)).iter() {
            let Payments { mean, count } = &mut self.payments[cells[lane] as usize];
            let deviation = rewards[lane] - *mean;
            *count += 1.0;
            if deviation != 0.0 {
                *mean += deviation / *count;
                self.payment_noise[rows[lane] as usize] += deviation * (rewards[lane] - *mean);
            }
        }
    }

    pub fn save(&self) -> saved::JointActions<'_> {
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
                successors.push(self.index.group(row, opponent).cells(rank).end, next, count);
            }
        }
        saved::JointActions {
            opponent_actions,
            payment_means: self.payments.iter().map(|payments| payments.mean).collect(),
            payment_counts: self.payments.iter().map(|payments| payments.count).collect(),
            payment_noise: self.payment_noise.get(END + 1..).unwrap_or_default().into(),
            successors,
        }
    }

    pub fn restore(
        &mut self,
        saved: saved::JointActions,
        views: &KnownViews,
    ) -> Result<(), AgentError> {
        let saved::JointActions { opponent_actions: groups, successors, .. } = saved;
        *self = Counts::new(self.index.opponent_names());
        let first_cells = self.index.restore(&groups, views)?;
        let cell_count = self.index.cell_count();
        check_column("mean payments", &saved.payment_means, cell_count, RETURNS)?;
        check_column("payment counts", &saved.payment_counts, cell_count, NON_NEGATIVE)?;
        check_column("payment noises", &saved.payment_noise, views.rows().len(), NON_NEGATIVE)?;
        let payments = saved.payment_means.into_iter().zip(saved.payment_counts);
        self.payments = payments.map(|(mean, count)| Payments { mean, count }).collect();
        self.payment_noise = [&[0.0], &*saved.payment_noise].concat();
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
