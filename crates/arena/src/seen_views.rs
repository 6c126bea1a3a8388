//! The views that play has reached, in a game without a table.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sparring_core::simulator::Batch;
use sparring_core::{FaultKind, Observations, Seat, ViewKey};

/// What names, masks and features may take together, however few the views.
const BYTE_LIMIT: usize = 1 << 30;

/// Views, in the order in which they were first seen. Both seats have the same keys and names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenViews {
    numbers: FxHashMap<ViewKey, usize>,
    views: [Observations; 2],
    names: IndexSet<String, FxBuildHasher>,
    name_bytes: usize,
}

impl SeenViews {
    /// The inverse of [`SeenViews::views`] and [`SeenViews::names`].
    pub fn new(views: [Observations; 2], names: Vec<String>) -> Result<SeenViews, FaultKind> {
        let numbers = views[0].keys.iter().copied().zip(0..).collect();
        let mut seen = SeenViews { numbers, views, ..SeenViews::default() };
        seen.add_names(names).map(|()| seen)
    }

    pub fn views(&self, seat: Seat) -> &Observations {
        &self.views[seat]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub(crate) fn name(&self, view: usize, _seat: Seat) -> &str {
        &self.names[view]
    }

    /// Lists the batch's new views, and returns their keys. Their names must follow.
    pub(crate) fn add(&mut self, batch: &Batch) -> Result<Vec<ViewKey>, FaultKind> {
        let known = self.numbers.len();
        if known == 0 {
            self.views = batch.now.each_ref().map(Observations::empty_like);
        }
        for shown in [&batch.cut, &batch.now] {
            for (row, &key) in shown[0].keys.iter().enumerate() {
                let next = self.numbers.len();
                let number = *self.numbers.entry(key).or_insert(next);
                for seat in Seat::BOTH {
                    if number == next {
                        self.views[seat].extend(&shown[seat], row..row + 1);
                    } else if self.views[seat].mask(number) != shown[seat].mask(row) {
                        return Err(FaultKind::Malformed(format!(
                            "{seat} has other legal actions than before in state {}, so its key \
                             does not identify a state of the game",
                            self.describe(key, seat)
                        )));
                    }
                }
            }
        }
        Ok(self.views[0].keys[known..].to_vec())
    }

    /// Names the views that were last added.
    pub(crate) fn add_names(&mut self, names: Vec<String>) -> Result<(), FaultKind> {
        let (given, unnamed) = (names.len(), self.numbers.len() - self.names.len());
        if given != unnamed {
            return Err(FaultKind::Malformed(format!("{given} names for {unnamed} states")));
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

    pub(crate) fn is_full(&self, max_views: usize) -> bool {
        let bytes = |seen: &Observations| seen.legal.len() + size_of_val(&seen.features[..]);
        let bytes = self.name_bytes + self.views.iter().map(bytes).sum::<usize>();
        self.names.len() > max_views || bytes > BYTE_LIMIT
    }

    pub(crate) fn describe(&self, key: ViewKey, _seat: Seat) -> String {
        let name = self.numbers.get(&key).and_then(|&number| self.names.get_index(number));
        name.map_or_else(|| format!("{:#018x}", key.0), |name| format!("{name:?}"))
    }
}
