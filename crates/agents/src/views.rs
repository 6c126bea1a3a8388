//! Dense numbers for the views that an agent has met.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sparring_core::hot::prefetch;
use sparring_core::{ActionId, AgentError, Observations, ViewKey};

use crate::saved::{self, check_column, ensure};

/// The row that stands for the end of an episode. It has no slots.
pub const END: usize = 0;
/// The most views that an index holds.
pub const VIEW_LIMIT: usize = 5_000_000;
/// The most legal actions that an index holds, over all its views.
const SLOT_LIMIT: usize = 50_000_000;

/// Gives each view a row, and each of its legal actions a slot, in the order in which they are met.
pub struct KnownViews {
    /// By row.
    keys: Vec<ViewKey>,
    /// By row, with one more entry where the last row stops.
    first_slot: Vec<u32>,
    /// By slot.
    actions: Vec<ActionId>,
    /// Keys below this are small. Enumerated games have no others.
    small_key_limit: u64,
    /// The row of each small key, or [`END`] if it has none.
    by_small_key: Vec<u32>,
    by_large_key: FxHashMap<ViewKey, u32>,
    /// In some row an action's id is not its rank.
    has_gaps: bool,
}

impl Default for KnownViews {
    fn default() -> KnownViews {
        KnownViews { small_key_limit: VIEW_LIMIT as u64, ..KnownViews::hashed() }
    }
}

impl KnownViews {
    /// An index that hashes every key. It is slower, but its memory does not depend on the keys.
    pub fn hashed() -> KnownViews {
        KnownViews {
            keys: vec![ViewKey::default()],
            first_slot: vec![0, 0],
            actions: Vec::new(),
            small_key_limit: 0,
            by_small_key: Vec::new(),
            by_large_key: FxHashMap::default(),
            has_gaps: false,
        }
    }

    /// Forgets every view, and keeps the memory.
    pub fn clear(&mut self) {
        self.keys.truncate(1);
        self.first_slot.truncate(2);
        self.actions.clear();
        self.by_small_key.clear();
        self.by_large_key.clear();
        self.has_gaps = false;
    }

    /// The number of rows, [`END`] included.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn slot_count(&self) -> usize {
        self.actions.len()
    }

    /// The rows of the views, which are all but [`END`].
    pub fn rows(&self) -> Range<usize> {
        END + 1..self.row_count()
    }

    /// The number of legal actions of each view in turn.
    pub fn action_counts(&self) -> impl Iterator<Item = usize> {
        self.rows().map(|row| self.slots(row).len())
    }

    /// The row's slots, in ascending order of action.
    #[inline]
    pub fn slots(&self, row: usize) -> Range<usize> {
        self.first_slot[row] as usize..self.first_slot[row + 1] as usize
    }

    /// Begins to load what [`KnownViews::slots`] reads.
    #[inline]
    pub fn prefetch(&self, row: usize) {
        prefetch(&self.first_slot, row);
    }

    #[inline]
    pub fn slot(&self, row: usize, rank: usize) -> usize {
        self.first_slot[row] as usize + rank
    }

    #[inline]
    pub fn action(&self, slot: usize) -> ActionId {
        self.actions[slot]
    }

    /// Appends, for each of the `rows`, its action with the given rank.
    pub fn actions_by_rank(&self, rows: &[u32], ranks: &[u16], out: &mut Vec<ActionId>) {
        let action =
            |(&row, &rank): (&u32, &u16)| self.action(self.slot(row as usize, rank.into()));
        match self.has_gaps {
            true => out.extend(rows.iter().zip(ranks).map(action)),
            false => out.extend(ranks.iter().copied().map(ActionId)),
        }
    }

    /// The row of a view that has been met.
    #[inline]
    pub fn find(&self, key: ViewKey) -> Option<usize> {
        let row = match usize::try_from(key.0).ok().and_then(|key| self.by_small_key.get(key)) {
            Some(row) => row,
            None => self.by_large_key.get(&key)?,
        };
        Some(*row as usize).filter(|&row| row != END)
    }

    /// The row of one of the `views`, which is added if it is new.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        views: &Observations,
        position: usize,
    ) -> Result<usize, AgentError> {
        let key = views.keys[position];
        self.find(key).map_or_else(|| self.add(key, views.mask(position).actions()), Ok)
    }

    /// Replaces `out` with the rows of all the `views`, and adds those that are new.
    pub fn find_or_add_all(
        &mut self,
        views: &Observations,
        out: &mut Vec<u32>,
    ) -> Result<(), AgentError> {
        // Most ticks have only small keys that were met before, and need only this fast pass.
        let by_small_key = &self.by_small_key[..];
        let small = |key: &ViewKey| by_small_key.get(usize::try_from(key.0).ok()?).copied();
        out.clear();
        out.extend(views.keys.iter().map(|key| small(key).unwrap_or(END as u32)));
        if out.contains(&(END as u32)) {
            for (position, row) in out.iter_mut().enumerate() {
                *row = self.find_or_add(views, position)? as u32;
            }
        }
        Ok(())
    }

    /// A policy in `views`, laid out as in a [`PolicyAnswer`](sparring_core::PolicyAnswer). It is
    /// uniform, except where `overwrite` changes it, which is called with each row that is found.
    pub fn policy(
        &self,
        views: &Observations,
        mut overwrite: impl FnMut(usize, &mut [f64]),
    ) -> Vec<f64> {
        let mut probabilities = Vec::new();
        for (&key, mask) in views.keys.iter().zip(views.masks()) {
            let (first, count) = (probabilities.len(), mask.count());
            probabilities.resize(first + count, 1.0 / count as f64);
            if let Some(row) = self.find(key).filter(|&row| self.slots(row).len() == count) {
                overwrite(row, &mut probabilities[first..]);
            }
        }
        probabilities
    }

    #[cold]
    fn add(
        &mut self,
        key: ViewKey,
        legal: impl Iterator<Item = ActionId>,
    ) -> Result<usize, AgentError> {
        let (row, first) = (self.row_count(), self.slot_count());
        self.actions.extend(legal);
        let Some(last) = self.actions[first..].last() else {
            return Err(AgentError(format!("state {} has no legal action", key.0)));
        };
        if row > VIEW_LIMIT || self.slot_count() > SLOT_LIMIT {
            self.actions.truncate(first);
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {VIEW_LIMIT} states and \
                 {SLOT_LIMIT} legal actions"
            )));
        }
        self.has_gaps |= last.index() + 1 != self.slot_count() - first;
        self.keys.push(key);
        self.first_slot.push(self.slot_count() as u32);
        if key.0 < self.small_key_limit {
            let len = self.by_small_key.len().max(key.0 as usize + 1);
            self.by_small_key.resize(len, END as u32);
            self.by_small_key[key.0 as usize] = row as u32;
        } else {
            self.by_large_key.insert(key, row as u32);
        }
        Ok(row)
    }

    pub fn save(&self) -> saved::Views<'_> {
        saved::Views {
            keys: self.keys[self.rows()].into(),
            action_counts: self.action_counts().map(|count| count as u16).collect(),
            actions: (&self.actions).into(),
        }
    }

    /// For a seat with that many action names.
    pub fn restore(&mut self, saved: saved::Views, action_names: usize) -> Result<(), AgentError> {
        let saved::Views { keys, action_counts, actions } = saved;
        let slots = action_counts.iter().map(|&count| usize::from(count)).sum();
        check_column("action counts", &action_counts, keys.len(), 1..)?;
        check_column("legal actions", &actions, slots, ..ActionId(action_names as u16))?;
        self.clear();
        let mut rest = &actions[..];
        for (&key, count) in keys.iter().zip(action_counts) {
            let legal;
            (legal, rest) = rest.split_at(count.into());
            ensure(legal.is_sorted_by(|a, b| a < b), "a view's actions are out of order")?;
            ensure(self.find(key).is_none(), "a view is listed twice")?;
            self.add(key, legal.iter().copied())?;
        }
        Ok(())
    }

    /// Refuses saved actions unless each of the `rows` has a slot with the given rank.
    pub fn check_ranks(&self, rows: &[u32], ranks: &[u16]) -> Result<(), AgentError> {
        let exists = |(&row, &rank): (&u32, &u16)| {
            self.rows().contains(&(row as usize))
                && usize::from(rank) < self.slots(row as usize).len()
        };
        let valid = rows.len() == ranks.len() && rows.iter().zip(ranks).all(exists);
        ensure(valid, "an action is not one of its view's")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn views(listed: &[(u64, &[u16])]) -> Observations {
        let mut views = Observations::new(9, 0);
        for (key, legal) in listed {
            views.push(ViewKey(*key), legal.iter().copied().map(ActionId));
        }
        views
    }

    #[test]
    fn small_and_large_keys_keep_their_rows_when_saved() {
        let met = views(&[(7, &[1, 8]), (u64::MAX, &[0]), (0, &[2, 3, 4]), (7, &[1, 8])]);
        let (mut index, mut rows) = (KnownViews::default(), Vec::new());
        index.find_or_add_all(&met, &mut rows).unwrap();
        assert_eq!(rows, [1, 2, 3, 1]);

        let mut restored = KnownViews::default();
        restored.restore(index.save(), 9).unwrap();
        let found = [7, u64::MAX, 0, 3, 1 << 40].map(|key| restored.find(ViewKey(key)));
        assert_eq!(found, [Some(1), Some(2), Some(3), None, None]);
        assert_eq!(restored.actions[restored.slots(3)], [2, 3, 4].map(ActionId));
        assert!(restored.restore(index.save(), 8).is_err());
    }

    #[test]
    fn a_view_that_was_never_met_is_played_uniformly() {
        let mut index = KnownViews::default();
        index.find_or_add(&views(&[(7, &[1, 8])]), 0).unwrap();
        let asked = views(&[(5, &[0, 1]), (7, &[1, 8])]);
        let policy = index.policy(&asked, |_, out| out.copy_from_slice(&[0.9, 0.1]));
        assert_eq!(policy, [0.5, 0.5, 0.9, 0.1]);
    }

    #[test]
    fn a_view_past_the_limit_is_refused() {
        let mut index = KnownViews::default();
        index.keys.resize(VIEW_LIMIT + 1, ViewKey(0));
        let error = index.find_or_add(&views(&[(1, &[0])]), 0).unwrap_err();
        assert!(error.0.contains("5000000 states"), "{error}");
    }
}
