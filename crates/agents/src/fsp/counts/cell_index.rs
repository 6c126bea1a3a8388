//! Numbers the cells that are counted. A *cell* is one joint action in one view.

use std::ops::Range;

use sparring_core::hot::{AHEAD, prefetch, prefetch_all, warm};
use sparring_core::{ActionId, AgentError};

use super::small_map::{Entry, SmallMap};
use crate::saved::{self, check_column, ensure};
use crate::transitions::Transitions;
use crate::views::{END, KnownViews};

/// If the opponent has at most this many action names, every row has a place for each. A look-up is
/// then three times as fast as by hash, and the places take no more memory than the rest of a row.
const DENSE_LIMIT: usize = 16;

/// Gives out cells in groups: when the opponent first plays an action in a view, that action gets
/// a cell for each of the agent's own legal actions.
pub struct CellIndex {
    opponent_names: usize,
    groups: Groups,
    cell_count: usize,
}

/// By row, and then by the opponent's action.
enum Groups {
    Dense(Vec<CellGroup>),
    Hashed(Vec<SmallMap<HashedGroup>>),
}

/// The cells of one action of the opponent in one view.
#[derive(Clone, Copy)]
pub struct CellGroup {
    first_cell: u32,
    /// How often the opponent has played the action since the view's last estimate.
    pub recent: u32,
}

/// The first cell of an action that the opponent has never played.
const UNSEEN: u32 = u32::MAX;

impl Default for CellGroup {
    fn default() -> CellGroup {
        CellGroup { first_cell: UNSEEN, recent: 0 }
    }
}

impl CellGroup {
    /// In a view with that many legal actions.
    pub fn cells(self, actions: usize) -> Range<usize> {
        self.first_cell as usize..self.first_cell as usize + actions
    }

    /// Counts a transition, and returns its cell. A new group takes its cells from `cell_count`.
    #[inline]
    fn visit(&mut self, views: &KnownViews, row: usize, rank: u16, cell_count: &mut usize) -> u32 {
        if self.first_cell == UNSEEN {
            std::hint::cold_path();
            self.first_cell = *cell_count as u32;
            *cell_count += views.slots(row).len();
        }
        self.recent = self.recent.wrapping_add(1);
        self.first_cell.wrapping_add(rank.into())
    }
}

/// A group in a hash table, under its action plus 1.
#[derive(Clone, Copy, Default)]
struct HashedGroup {
    key: u32,
    group: CellGroup,
}

impl HashedGroup {
    fn new(action: ActionId) -> HashedGroup {
        HashedGroup { key: u32::from(action.0) + 1, group: CellGroup::default() }
    }

    fn action(self) -> ActionId {
        ActionId((self.key - 1) as u16)
    }
}

impl Entry for HashedGroup {
    #[inline]
    fn key(self) -> u64 {
        self.key.into()
    }
}

impl CellIndex {
    /// For an opponent with that many action names.
    pub fn new(opponent_names: usize) -> CellIndex {
        let groups = match opponent_names {
            ..=DENSE_LIMIT => Groups::Dense(Vec::new()),
            _ => Groups::Hashed(Vec::new()),
        };
        CellIndex { opponent_names, groups, cell_count: 0 }
    }

    pub fn opponent_names(&self) -> usize {
        self.opponent_names
    }

    pub fn cell_count(&self) -> usize {
        self.cell_count
    }

    /// Counts each transition in its group, and replaces `out` with the transitions' cells.
    pub fn visit(&mut self, views: &KnownViews, transitions: Transitions, out: &mut Vec<u32>) {
        self.grow(views);
        let Transitions { rows, ranks, opponent, .. } = transitions;
        let lanes = rows.iter().zip(opponent).zip(ranks);
        let lanes = lanes.map(|((&row, &action), &rank)| (row as usize, action, rank));
        let (width, mut cell_count) = (self.opponent_names, self.cell_count);
        out.clear();
        match &mut self.groups {
            Groups::Dense(groups) => {
                let groups = &mut groups[..];
                warm(groups, opponent.len());
                out.extend(lanes.map(|(row, action, rank)| {
                    groups[row * width + action.index()].visit(views, row, rank, &mut cell_count)
                }));
            }
            Groups::Hashed(maps) => {
                let mut later = lanes.clone().skip(AHEAD);
                out.extend(lanes.map(|(row, action, rank)| {
                    later.next().inspect(|&(row, action, _)| {
                        maps[row].prefetch(HashedGroup::new(action).key())
                    });
                    let group = &mut maps[row].entry(HashedGroup::new(action)).group;
                    group.visit(views, row, rank, &mut cell_count)
                }));
            }
        }
        self.cell_count = cell_count;
    }

    /// Calls `visit` with each of the row's groups.
    #[inline]
    pub fn each(&self, row: usize, mut visit: impl FnMut(ActionId, CellGroup)) {
        let width = self.opponent_names;
        match &self.groups {
            Groups::Dense(groups) => (0..)
                .zip(&groups[row * width..][..width])
                .filter(|(_, group)| group.first_cell != UNSEEN)
                .for_each(|(id, &group)| visit(ActionId(id), group)),
            Groups::Hashed(maps) => (maps[row].places().iter())
                .filter(|entry| entry.key != 0)
                .for_each(|entry| visit(entry.action(), entry.group)),
        }
    }

    /// Sets the recent counts of the row's groups to 0.
    #[inline]
    pub fn reset_recent(&mut self, row: usize) {
        let width = self.opponent_names;
        match &mut self.groups {
            Groups::Dense(groups) => {
                groups[row * width..][..width].iter_mut().for_each(|group| group.recent = 0);
            }
            Groups::Hashed(maps) => maps[row].iter_mut().for_each(|entry| entry.group.recent = 0),
        }
    }

    /// The group of an action that has been seen.
    #[inline]
    pub fn group(&self, row: usize, opponent: ActionId) -> CellGroup {
        match &self.groups {
            Groups::Dense(groups) => groups[row * self.opponent_names + opponent.index()],
            Groups::Hashed(maps) => maps[row].get(HashedGroup::new(opponent).key()).group,
        }
    }

    pub fn prefetch(&self, row: usize) {
        let width = self.opponent_names;
        match &self.groups {
            Groups::Dense(groups) => prefetch_all(&groups[row * width..][..width]),
            Groups::Hashed(maps) => prefetch(maps, row),
        }
    }

    fn grow(&mut self, views: &KnownViews) {
        let rows = views.row_count();
        match &mut self.groups {
            Groups::Dense(groups) => {
                groups.resize(rows * self.opponent_names, CellGroup::default())
            }
            Groups::Hashed(maps) => maps.resize_with(rows, SmallMap::default),
        }
    }

    /// Lists the groups in the order of their cells, which is the order in which they were made.
    pub fn save(&self, rows: usize) -> saved::OpponentActions {
        let mut seen = Vec::new();
        for row in 0..rows {
            self.each(row, |action, group| seen.push((row as u32, action, group)));
        }
        seen.sort_unstable_by_key(|(.., group)| group.first_cell);
        let mut saved = saved::OpponentActions::default();
        seen.into_iter().for_each(|(row, action, group)| saved.push(row, action, group.recent));
        saved
    }

    /// Makes the groups again in the same order, so they get the same cells and the same places.
    /// Returns the first cell of each.
    pub fn restore(
        &mut self,
        saved: &saved::OpponentActions,
        views: &KnownViews,
    ) -> Result<Vec<u32>, AgentError> {
        let saved::OpponentActions { views: rows, actions, recent_counts } = saved;
        let (count, width) = (rows.len(), self.opponent_names);
        check_column("opponent's views", rows, count, END as u32 + 1..views.row_count() as u32)?;
        check_column("opponent's actions", actions, count, ..ActionId(width as u16))?;
        check_column("recent counts", recent_counts, count, ..)?;
        *self = CellIndex::new(width);
        self.grow(views);
        let mut first_cells = Vec::with_capacity(count);
        for ((&row, &action), &recent) in rows.iter().zip(actions).zip(recent_counts) {
            let group = match &mut self.groups {
                Groups::Dense(groups) => &mut groups[row as usize * width + action.index()],
                Groups::Hashed(maps) => {
                    &mut maps[row as usize].entry(HashedGroup::new(action)).group
                }
            };
            ensure(group.first_cell == UNSEEN, "an opponent's action is listed twice")?;
            first_cells.push(group.visit(views, row as usize, 0, &mut self.cell_count));
            group.recent = recent;
        }
        Ok(first_cells)
    }
}
