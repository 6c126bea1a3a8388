//! What each joint action has led to. These counts are a sighted player's model of the game.

mod cell_index;
mod small_map;
mod storage;
mod successor;

use std::hint::select_unpredictable;

use sparring_core::hot::{AHEAD, Positions, prefetch, prefetch_all, refill, warm};
use sparring_core::{ActionId, AgentError};

use crate::transitions::Transitions;
use crate::views::{END, KnownViews};
use cell_index::CellIndex;
use small_map::{Entry, SmallMap};
use successor::{OtherSuccessor, Successor};

/// The most cells and other successors that are counted.
const COUNT_LIMIT: usize = 100_000_000;

/// A *cell* is one joint action in one view, and a *column* is the cells of one action of the
/// opponent. Counting transitions is the learner's hottest loop, and its cost is the memory that it
/// touches. Most cells have only one successor, so the first is counted in 8 bytes, and a transition
/// there without a reward touches nothing else.
pub struct Counts {
    index: CellIndex,
    // By cell.
    first_successors: Vec<Successor>,
    payments: Vec<Payments>,
    /// By row: all successors but the first of each cell.
    other_successors: Vec<SmallMap<OtherSuccessor>>,
    /// The number of entries in all those maps.
    other_successor_total: usize,
    /// By row: the cells that have been seen.
    seen_cells: Vec<u32>,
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
    /// The tick's transitions that are not to a first successor, with their rows.
    others: Vec<(u32, OtherSuccessor)>,
    /// By [`OtherSuccessor::column`]: where its sums begin while it is being summed, or [`UNWANTED`].
    first_sums: Vec<u32>,
}

const UNWANTED: u32 = u32::MAX;

impl Counts {
    /// Against an opponent with that many action names.
    pub fn new(opponent_names: usize) -> Counts {
        Counts {
            index: CellIndex::new(opponent_names),
            first_successors: Vec::new(),
            payments: Vec::new(),
            other_successors: Vec::new(),
            other_successor_total: 0,
            seen_cells: Vec::new(),
            payment_noise: Vec::new(),
            scratch: Scratch {
                first_sums: vec![UNWANTED; opponent_names + 1],
                ..Scratch::default()
            },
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

    pub fn cell_count(&self) -> usize {
        self.index.cell_count()
    }

    pub fn samples(&self) -> u64 {
        self.transitions().map(|(_, successor)| successor.count()).sum()
    }

    /// The row's pairs of a cell and a successor, which [`Counts::sum`] goes through.
    pub fn distinct_transitions(&self, row: usize) -> u32 {
        self.seen_cells[row] + self.other_successors[row].len() as u32
    }

    pub fn payment_noise(&self, row: usize) -> f64 {
        self.payment_noise[row]
    }

    /// Calls `visit` with each action that the opponent has played in the row.
    #[inline]
    pub fn each_column(&self, row: usize, mut visit: impl FnMut(ActionId)) {
        self.index.each(row, |action, _| visit(action));
    }

    /// Replaces `out` with the opponent's actions in the row since the last call, and their counts.
    #[inline]
    pub fn take_recent(&mut self, row: usize, out: &mut Vec<(ActionId, f64)>) {
        out.clear();
        self.index.each(row, |action, group| {
            out.extend((group.recent > 0).then(|| (action, group.recent.into())));
        });
        self.index.reset_recent(row);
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
            first_sums[opponent.index() + 1] = sums.len() as u32;
            let cells = self.index.group(row, opponent).cells(actions);
            let firsts = &self.first_successors[cells.clone()];
            sums.extend(firsts.iter().zip(&self.payments[cells]).map(|(first, &payments)| {
                let mut sum = S::new(payments);
                add(&mut sum, first.row(), first.count() as i64 as f64);
                sum
            }));
        }
        // Vacant places and the other columns go to a spare sum. A branch would be mispredicted, and
        // the successors' values would then be fetched one at a time.
        let spare = sums.len();
        sums.push(S::new(Payments::default()));
        for &OtherSuccessor { successor, column, rank } in self.other_successors[row].places() {
            let first = first_sums[usize::from(column)];
            let next = select_unpredictable(first == UNWANTED, END, successor.row());
            let sum = &mut sums[spare.min(first as usize + usize::from(rank))];
            add(sum, next, successor.count() as i64 as f64);
        }
        sums.pop();
        columns.for_each(|opponent| first_sums[opponent.index() + 1] = UNWANTED);
    }

    /// Calls `visit` with the successors of each cell in a row with that many legal `actions`.
    #[inline]
    pub fn each_successor(&self, row: usize, actions: usize, mut visit: impl FnMut(usize)) {
        self.index.each(row, |_, group| {
            let firsts = &self.first_successors[group.cells(actions)];
            firsts.iter().for_each(|first| visit(first.row()));
        });
        self.other_successors[row].entries().for_each(|other| visit(other.successor.row()));
    }

    /// Begins to load what summing the `coming` rows will read. A row's cells are found through its
    /// index, so the index is loaded two rows earlier.
    pub fn prefetch(&self, views: &KnownViews, coming: &[usize]) {
        if let Some(&row) = coming.get(3) {
            views.prefetch(row);
            self.index.prefetch(row);
            prefetch(&self.other_successors, row);
            prefetch(&self.seen_cells, row);
            prefetch(&self.payment_noise, row);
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
        if self.cell_count() + self.other_successor_total > COUNT_LIMIT {
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {COUNT_LIMIT} transitions"
            )));
        }
        self.first_successors.resize(self.index.cell_count(), Successor::default());
        self.payments.resize(self.index.cell_count(), Payments::default());
        self.payment_noise.resize(views.row_count(), 0.0);
        self.other_successors.resize_with(views.row_count(), SmallMap::default);
        self.seen_cells.resize(views.row_count(), 0);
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
            *first = first.plus(1);
            !first.is(next)
        }));
        mismatches.retain(|&lane| {
            let (first, next) = (&mut firsts[cells[lane] as usize], transitions.next[lane]);
            if first.is_unseen() {
                self.seen_cells[transitions.rows[lane] as usize] += 1;
                *first = Successor::new(next, first.count());
            }
            let is_other = !first.is(next);
            *first = first.plus(-i64::from(is_other));
            is_other
        });
        let listed = mismatches.iter().map(|&lane| transitions.get(lane));
        refill(
            others,
            listed.map(|t| {
                (
                    t.row as u32,
                    OtherSuccessor::new(t.opponent, t.rank, Successor::new(t.next as u32, 0)),
                )
            }),
        );
    }

    fn count_other_successors(&mut self) {
        let (others, maps) = (&self.scratch.others, &mut self.other_successors);
        for (index, &(row, new)) in others.iter().enumerate() {
            if let Some(&[soon, .., later]) = others.get(index + AHEAD..index + 2 * AHEAD) {
                maps[soon.0 as usize].prefetch(soon.1.key());
                prefetch(maps, later.0 as usize);
            }
            let other = maps[row as usize].entry(new);
            self.other_successor_total += usize::from(other.successor.count() == 0);
            other.successor = other.successor.plus(1);
        }
    }

    fn add_payments(&mut self, Transitions { rows, rewards, .. }: Transitions) {
        let Scratch { cells, lanes, .. } = &mut self.scratch;
        let paid = lanes.of(rewards.iter().map(|&reward| reward != 0.0));
        for (index, &lane) in paid.iter().enumerate() {
            if let Some(&later) = paid.get(index + AHEAD) {
                prefetch(&self.payments, cells[later] as usize);
            }
            let Payments { mean, count } = &mut self.payments[cells[lane] as usize];
            let deviation = rewards[lane] - *mean;
            *count += 1.0;
            if deviation != 0.0 {
                *mean += deviation / *count;
                self.payment_noise[rows[lane] as usize] += deviation * (rewards[lane] - *mean);
            }
        }
    }

    /// Each successor with its cell: the first ones, and then the others by row.
    fn transitions(&self) -> impl Iterator<Item = (usize, Successor)> {
        let firsts = self.first_successors.iter().copied().enumerate();
        let others = self.other_successors.iter().enumerate().flat_map(move |(row, others)| {
            others.entries().map(move |other| {
                let cells_before = self.index.group(row, other.opponent()).cells(other.rank.into());
                (cells_before.end, other.successor)
            })
        });
        firsts.filter(|(_, first)| !first.is_unseen()).chain(others)
    }
}
