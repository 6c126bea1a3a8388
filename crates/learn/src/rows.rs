//! Dense numbers for the states that an agent has met.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sparring_game::{ActionId, Mask, Observations, StateKey};

use crate::AgentError;

/// Numbers states in the order in which they are met, so that tables can be flat arrays.
///
/// A *row* is one state, and a *slot* is one legal action in one state. Row [`Rows::END`] has no
/// slots and stands for the end of an episode.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Listing")]
pub struct Rows {
    listing: Listing,
    /// The row of each small key, or [`Rows::END`]. Enumerated games have no other keys.
    #[serde(skip)]
    by_small_key: Vec<u32>,
    #[serde(skip)]
    by_large_key: FxHashMap<StateKey, u32>,
    /// In some row an action's id is not its rank.
    #[serde(skip)]
    has_gaps: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Listing {
    keys: Vec<StateKey>,
    /// One per row, and one more where the last row stops.
    first_slot: Vec<u32>,
    actions: Vec<ActionId>,
}

impl Rows {
    pub const END: usize = 0;
    /// The most states that a table holds.
    pub const STATE_LIMIT: usize = 5_000_000;
    /// The most legal actions that a table holds, over all its states.
    pub const SLOT_LIMIT: usize = 50_000_000;

    /// The number of rows, [`Rows::END`] included.
    pub fn count(&self) -> usize {
        self.listing.keys.len()
    }

    pub fn key(&self, row: usize) -> StateKey {
        self.listing.keys[row]
    }

    /// The action of every slot.
    #[inline]
    pub fn slot_actions(&self) -> &[ActionId] {
        &self.listing.actions
    }

    /// The row's slots, in ascending order of action.
    #[inline]
    pub fn slots(&self, row: usize) -> Range<usize> {
        self.listing.first_slot[row] as usize..self.listing.first_slot[row + 1] as usize
    }

    /// In each of the rows, the action of the slot with that rank.
    pub fn actions(&self, rows: &[u32], ranks: &[u16]) -> Vec<ActionId> {
        let action = |(&row, &rank): (&u32, &u16)| {
            self.slot_actions()[self.slots(row as usize).start + usize::from(rank)]
        };
        match self.has_gaps {
            true => rows.iter().zip(ranks).map(action).collect(),
            false => ranks.iter().copied().map(ActionId).collect(),
        }
    }

    /// The row of a state that has been met.
    #[inline]
    pub fn find(&self, key: StateKey) -> Option<usize> {
        let row = match usize::try_from(key.0).ok().and_then(|key| self.by_small_key.get(key)) {
            Some(row) => row,
            None => self.by_large_key.get(&key)?,
        };
        Some(*row as usize).filter(|&row| row != Rows::END)
    }

    /// Replaces `out` with the rows of `states`, and adds those that are new.
    pub fn number(&mut self, states: &Observations, out: &mut Vec<u32>) -> Result<(), AgentError> {
        let by_small_key = &self.by_small_key[..];
        let small = |key: &StateKey| by_small_key.get(usize::try_from(key.0).ok()?).copied();
        out.clear();
        out.extend(states.keys.iter().map(|key| small(key).unwrap_or(Rows::END as u32)));
        if !out.contains(&(Rows::END as u32)) {
            return Ok(());
        }
        for (position, (row, &key)) in out.iter_mut().zip(&states.keys).enumerate() {
            *row = match self.find(key) {
                Some(row) => row as u32,
                None => self.add(key, states.mask(position))?,
            };
        }
        Ok(())
    }

    /// A policy in `states`, laid out as in an [`Answer`](crate::Answer). For a state that has been
    /// met, `known` turns the uniform distribution into that of the row.
    pub fn policy(
        &self,
        states: &Observations,
        mut known: impl FnMut(usize, &mut [f64]),
    ) -> Vec<f64> {
        let mut probabilities = Vec::new();
        for (&key, mask) in states.keys.iter().zip(states.masks()) {
            let (first, count) = (probabilities.len(), mask.count());
            probabilities.resize(first + count, 1.0 / count as f64);
            if let Some(row) = self.find(key).filter(|&row| self.slots(row).len() == count) {
                known(row, &mut probabilities[first..]);
            }
        }
        probabilities
    }

    #[cold]
    fn add(&mut self, key: StateKey, legal: Mask) -> Result<u32, AgentError> {
        let (row, slots) = (self.count(), self.slot_actions().len() + legal.count());
        if legal.count() == 0 {
            return Err(AgentError(format!("state {} has no legal action", key.0)));
        }
        if row > Rows::STATE_LIMIT || slots > Rows::SLOT_LIMIT {
            return Err(AgentError(format!(
                "the game is too large for a table, which holds {} states and {} legal actions",
                Rows::STATE_LIMIT,
                Rows::SLOT_LIMIT
            )));
        }
        self.listing.keys.push(key);
        self.listing.actions.extend(legal.actions());
        self.listing.first_slot.push(slots as u32);
        self.index(row);
        Ok(row as u32)
    }

    fn index(&mut self, row: usize) {
        let (key, slots) = (self.key(row), self.slots(row));
        self.has_gaps |= self.slot_actions()[slots.end - 1].index() + 1 != slots.len();
        if key.0 < Rows::STATE_LIMIT as u64 {
            let len = self.by_small_key.len().max(key.0 as usize + 1);
            self.by_small_key.resize(len, Rows::END as u32);
            self.by_small_key[key.0 as usize] = row as u32;
        } else {
            self.by_large_key.insert(key, row as u32);
        }
    }
}

impl Default for Rows {
    fn default() -> Rows {
        Listing { keys: vec![StateKey(0)], first_slot: vec![0, 0], actions: Vec::new() }.into()
    }
}

impl From<Listing> for Rows {
    fn from(listing: Listing) -> Rows {
        let (by_small_key, by_large_key, has_gaps) = Default::default();
        let mut rows = Rows { listing, by_small_key, by_large_key, has_gaps };
        (1..rows.count()).for_each(|row| rows.index(row));
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn states(listed: &[(u64, &[u16])]) -> Observations {
        let mut states = Observations::new(9, 0);
        for (key, legal) in listed {
            states.push(StateKey(*key), legal.iter().copied().map(ActionId));
        }
        states
    }

    #[test]
    fn small_and_large_keys_keep_their_rows_when_saved() {
        let met = states(&[(7, &[1, 8]), (u64::MAX, &[0]), (0, &[2, 3, 4]), (7, &[1, 8])]);
        let (mut rows, mut numbers) = (Rows::default(), Vec::new());
        rows.number(&met, &mut numbers).unwrap();
        assert_eq!(numbers, [1, 2, 3, 1]);

        let rows: Rows = postcard::from_bytes(&postcard::to_stdvec(&rows).unwrap()).unwrap();
        let found = [7, u64::MAX, 0, 3, 1 << 40].map(|key| rows.find(StateKey(key)));
        assert_eq!(found, [Some(1), Some(2), Some(3), None, None]);
        assert_eq!(rows.slot_actions()[rows.slots(3)], [2, 3, 4].map(ActionId));
    }

    #[test]
    fn a_state_that_was_never_met_is_played_uniformly() {
        let mut rows = Rows::default();
        rows.number(&states(&[(7, &[1, 8])]), &mut Vec::new()).unwrap();
        let asked = states(&[(5, &[0, 1]), (7, &[1, 8])]);
        let policy = rows.policy(&asked, |_, out| out.copy_from_slice(&[0.9, 0.1]));
        assert_eq!(policy, [0.5, 0.5, 0.9, 0.1]);
    }

    #[test]
    fn a_table_past_its_limit_is_refused() {
        let mut rows = Rows::default();
        rows.listing.keys.resize(Rows::STATE_LIMIT + 1, StateKey(0));
        let error = rows.number(&states(&[(1, &[0])]), &mut Vec::new()).unwrap_err();
        assert!(error.0.contains("5000000 states"), "{error}");
    }
}
