//! The views that play has reached, in a game without a table.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sparring_core::simulator::Batch;
use sparring_core::{FaultKind, Observations, Seat, ViewKey};

/// What names, masks and features may take together, however few the views.
const BYTE_LIMIT: usize = 1 << 30;

/// Each seat's views, in the order in which they were first seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeenViews {
    views: [Observations; 2],
    /// Without hidden information both seats have the same keys and names, and only seat 1's list
    /// is kept.
    lists: [NameList; 2],
    hidden_information: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct NameList {
    numbers: FxHashMap<ViewKey, usize>,
    names: IndexSet<String, FxBuildHasher>,
    bytes: usize,
}

impl SeenViews {
    pub fn empty(hidden_information: bool) -> SeenViews {
        SeenViews { hidden_information, ..SeenViews::default() }
    }

    /// The inverse of [`SeenViews::views`] and [`SeenViews::own_names`].
    pub fn new(views: [Observations; 2], names: [Vec<String>; 2]) -> Result<SeenViews, FaultKind> {
        let mut seen = SeenViews { views, ..SeenViews::empty(!names[1].is_empty()) };
        for (seat, names) in seen.seats_with_lists().zip(names) {
            seen.lists[seat].numbers = seen.views[seat].keys.iter().copied().zip(0..).collect();
            seen.add_names(seat, names)?;
        }
        Ok(seen)
    }

    pub fn views(&self, seat: Seat) -> &Observations {
        &self.views[seat]
    }

    /// The names of the seat's views. Seat 2 has none if it shares those of seat 1.
    pub fn own_names(&self, seat: Seat) -> impl Iterator<Item = &str> {
        self.lists[seat].names.iter().map(String::as_str)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.views[0].is_empty()
    }

    pub(crate) fn seats_with_lists(&self) -> impl Iterator<Item = Seat> + use<> {
        Seat::BOTH.into_iter().take(1 + usize::from(self.hidden_information))
    }

    fn list(&self, seat: Seat) -> &NameList {
        &self.lists[if self.hidden_information { seat } else { Seat::One }]
    }

    pub(crate) fn name(&self, view: usize, seat: Seat) -> &str {
        &self.list(seat).names[view]
    }

    /// Adds the batch's new views to the list of `owner`, and returns their keys. Their names must
    /// follow.
    pub(crate) fn add(&mut self, owner: Seat, batch: &Batch) -> Result<Vec<ViewKey>, FaultKind> {
        let known = self.lists[owner].numbers.len();
        let seats = if self.hidden_information { &[owner][..] } else { &Seat::BOTH };
        for &seat in seats.iter().filter(|_| known == 0) {
            self.views[seat] = batch.now[seat].empty_like();
        }
        for shown in [&batch.cut, &batch.now] {
            for (row, &key) in shown[owner].keys.iter().enumerate() {
                let numbers = &mut self.lists[owner].numbers;
                let next = numbers.len();
                let number = *numbers.entry(key).or_insert(next);
                for &seat in seats {
                    if number == next {
                        self.views[seat].extend(&shown[seat], row..row + 1);
                    } else if self.views[seat].mask(number) != shown[seat].mask(row) {
                        return Err(FaultKind::Failed(format!(
                            "{seat} has other legal actions than before in state {}, so that name \
                             leaves out a part of the state",
                            self.describe(key, seat)
                        )));
                    }
                }
            }
        }
        Ok(self.views[owner].keys[known..].to_vec())
    }

    /// Names the views that were last added to the list of `owner`.
    pub(crate) fn add_names(&mut self, owner: Seat, names: Vec<String>) -> Result<(), FaultKind> {
        let list = &mut self.lists[owner];
        let (given, unnamed) = (names.len(), list.numbers.len() - list.names.len());
        if given != unnamed {
            return Err(FaultKind::Malformed(format!("{given} names for {unnamed} states")));
        }
        list.bytes += names.iter().map(String::len).sum::<usize>();
        for name in names {
            if let (earlier, false) = list.names.insert_full(name) {
                let name = &list.names[earlier];
                return Err(FaultKind::Malformed(format!("two states have the name {name:?}")));
            }
        }
        Ok(())
    }

    pub(crate) fn is_full(&self, max_views: usize) -> bool {
        let bytes = |seat: Seat| {
            let Observations { legal, features, .. } = &self.views[seat];
            self.lists[seat].bytes + legal.len() + size_of_val(&features[..])
        };
        self.views.iter().any(|views| views.len() > max_views)
            || bytes(Seat::One) + bytes(Seat::Two) > BYTE_LIMIT
    }

    pub(crate) fn describe(&self, key: ViewKey, seat: Seat) -> String {
        let list = self.list(seat);
        let name = list.numbers.get(&key).and_then(|&number| list.names.get_index(number));
        name.map_or_else(|| format!("{:#018x}", key.0), |name| format!("{name:?}"))
    }
}
