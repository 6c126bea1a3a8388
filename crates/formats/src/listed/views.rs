//! One seat's views in a game that lists its states.

use crate::name_set::{NameList, NameSet};

/// Stands for the state's own name until [`Views::complete`].
const UNNAMED: u32 = u32::MAX;

#[derive(Default)]
pub struct Views {
    names: NameSet,
    /// By state, an index into `names`.
    of_state: Vec<u32>,
}

impl Views {
    pub fn set(&mut self, state: usize, name: &str) {
        if self.of_state.len() <= state {
            self.of_state.resize(state + 1, UNNAMED);
        }
        self.of_state[state] = self.names.insert(name).0;
    }

    /// Gives each state that has no view its own name as one.
    pub fn complete(&mut self, state_names: &NameList) {
        for (state, name) in state_names.iter().enumerate() {
            if self.of_state.get(state).is_none_or(|&view| view == UNNAMED) {
                self.set(state, name);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn number(&self, state: usize) -> usize {
        self.of_state[state] as usize
    }

    pub fn name(&self, state: usize) -> &str {
        &self.names.list()[self.number(state)]
    }
}
