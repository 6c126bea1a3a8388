//! The states that a match can name, and can ask agents about.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use sparring_game::simulator::Batch;
use sparring_game::{Observations, Seat, StateKey, Table};

use crate::FaultKind;

/// States, numbered from 0.
#[derive(Clone)]
pub enum Directory {
    /// Every state of the game.
    Table(Arc<Table>),
    /// Those that play has reached.
    Census(Box<Census>),
}

impl Directory {
    pub fn len(&self) -> usize {
        match self {
            Directory::Table(table) => table.states(),
            Directory::Census(census) => census.names.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn entry(&self, number: usize) -> (StateKey, String) {
        match self {
            Directory::Table(table) => (StateKey(number as u64), table.state_name(number)),
            Directory::Census(census) => {
                (census.states[0].keys[number], census.names[number].clone())
            }
        }
    }

    /// What the seat sees in some states. A census has features only where play showed them.
    pub fn observe(&self, numbers: Range<usize>, seat: Seat, with_features: bool) -> Observations {
        match self {
            Directory::Table(table) => {
                table.observe(table.masks(seat).keys[numbers].to_vec(), seat, with_features)
            }
            Directory::Census(census) => {
                let mut states = no_rows_like(&census.states[seat]);
                states.extend(&census.states[seat], numbers);
                states
            }
        }
    }

    /// A state, for an error message.
    pub(crate) fn describe(&self, key: StateKey) -> String {
        match self {
            Directory::Table(table) => format!("{:?}", table.state_name(key.0 as usize)),
            Directory::Census(census) => census.describe(key),
        }
    }
}

impl fmt::Debug for Directory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a directory of {} states", self.len())
    }
}

/// The states that play has reached in a game without a table, in the order of their discovery.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    numbers: FxHashMap<StateKey, usize>,
    states: [Observations; 2],
    names: IndexSet<String, FxBuildHasher>,
    name_bytes: usize,
}

impl Census {
    /// What names, masks and features may take together, however few the states.
    const BYTE_LIMIT: usize = 1 << 30;

    /// Lists the batch's new states, and returns their keys. Their names must follow.
    pub(crate) fn enroll(&mut self, batch: &Batch) -> Result<Vec<StateKey>, FaultKind> {
        let known = self.numbers.len();
        if known == 0 {
            self.states = batch.now.each_ref().map(|view| no_rows_like(view));
        }
        for views in [&batch.cut, &batch.now] {
            for (row, &key) in views[0].keys.iter().enumerate() {
                let next = self.numbers.len();
                let number = *self.numbers.entry(key).or_insert(next);
                for seat in Seat::BOTH {
                    if number == next {
                        self.states[seat].extend(&views[seat], row..row + 1);
                    } else if self.states[seat].mask(number) != views[seat].mask(row) {
                        return Err(FaultKind::Malformed(format!(
                            "{seat} has other legal actions than before in state {}, so its key \
                             does not identify a state of the game",
                            self.describe(key)
                        )));
                    }
                }
            }
        }
        Ok(self.states[0].keys[known..].to_vec())
    }

    /// Names the states that were last enrolled.
    pub(crate) fn name(&mut self, names: Vec<String>) -> Result<(), FaultKind> {
        let unnamed = self.numbers.len() - self.names.len();
        if names.len() != unnamed {
            return Err(FaultKind::Malformed(format!(
                "{} names for {unnamed} states",
                names.len()
            )));
        }
        self.name_bytes += names.iter().map(String::len).sum::<usize>();
        for name in names {
            if let (earlier, false) = self.names.insert_full(name) {
                let name = &self.names[earlier];
                return Err(FaultKind::Malformed(format!("two states have the name {name:?}")));
            }
        }
        Ok(())
    }

    pub(crate) fn is_full(&self, max_states: usize) -> bool {
        let bytes = |seen: &Observations| seen.legal.len() + size_of_val(&seen.features[..]);
        let bytes = self.name_bytes + self.states.iter().map(bytes).sum::<usize>();
        self.names.len() > max_states || bytes > Census::BYTE_LIMIT
    }

    fn describe(&self, key: StateKey) -> String {
        let name = self.numbers.get(&key).and_then(|&number| self.names.get_index(number));
        name.map_or_else(|| format!("{:#018x}", key.0), |name| format!("{name:?}"))
    }
}

fn no_rows_like(other: &Observations) -> Observations {
    Observations { mask_len: other.mask_len, feature_len: other.feature_len, ..Default::default() }
}
