//! A hash table that is small enough for every view to have its own.

use sparring_core::hot::{prefetch, prefetch_all};

/// A key and a value in one, so that they can share their bits.
pub trait Entry: Copy + Default {
    /// It is 0 in the default entry, which marks a vacant place, and in no other.
    fn key(self) -> u64;
}

/// Open addressing, with the entries inline, so that a look-up most often costs one cache line.
/// The order of the entries depends only on the order in which their keys first came.
#[derive(Clone, Debug, Default)]
pub struct SmallMap<E> {
    places: Box<[E]>,
    len: u32,
}

/// The least of 2, 3, 4, 6, 8, 12 and so on, of which so many entries take at most four fifths.
/// These maps are most of a table's memory, so they grow by less than doubling.
fn places_for(len: usize) -> usize {
    let least = (5 * len).div_ceil(4);
    let power = least.next_power_of_two();
    if power / 4 * 3 >= least { power / 4 * 3 } else { power }
}

impl<E: Entry> SmallMap<E> {
    /// Given another map's [`SmallMap::entries`], it puts each into the place that it had there.
    pub fn from_entries(entries: impl ExactSizeIterator<Item = E>) -> SmallMap<E> {
        let (len, places) = (entries.len() as u32, vec![E::default(); places_for(entries.len())]);
        let mut map = SmallMap { places: places.into(), len };
        entries.for_each(|entry| map.put(entry));
        map
    }

    /// The entries from the first vacant place on. No search passes a vacant place, so each entry
    /// comes after all those that pushed it from its home.
    pub fn entries(&self) -> impl Iterator<Item = E> {
        let vacant = self.places.iter().position(|entry| entry.key() == 0);
        let (before, after) = self.places.split_at(vacant.unwrap_or(0));
        after.iter().chain(before).copied().filter(|entry| entry.key() != 0)
    }

    /// The entries and the vacant places. A hot loop is faster if it need not tell them apart.
    #[inline]
    pub fn places(&self) -> &[E] {
        &self.places
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut E> {
        self.places.iter_mut().filter(|entry| entry.key() != 0)
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The key's entry, or the default if it has none.
    pub fn get(&self, key: u64) -> E {
        self.places.get(self.place(key)).copied().unwrap_or_default()
    }

    /// The entry with the key of `new`, which is added if there is none yet.
    #[inline]
    pub fn entry(&mut self, new: E) -> &mut E {
        let mut place = self.place(new.key());
        if self.places.get(place).is_none_or(|found| found.key() == 0) {
            place = self.add(new);
        }
        &mut self.places[place]
    }

    /// Begins to load where the search for a key begins, and where it most often ends.
    #[inline]
    pub fn prefetch(&self, key: u64) {
        prefetch(&self.places, self.home(key));
        prefetch(&self.places, self.home(key) + 4);
    }

    #[inline]
    pub fn prefetch_all(&self) {
        prefetch_all(&self.places);
    }

    /// Where the search for a key begins. It is Fibonacci hashing, which spreads keys evenly.
    #[inline]
    fn home(&self, key: u64) -> usize {
        let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        ((hash * self.places.len() as u64) >> 32) as usize
    }

    /// Where the key is, or would go.
    #[inline]
    fn place(&self, key: u64) -> usize {
        let mut place = self.home(key);
        while self.places.get(place).is_some_and(|found| found.key() != key && found.key() != 0) {
            place = if place + 1 == self.places.len() { 0 } else { place + 1 };
        }
        place
    }

    fn put(&mut self, entry: E) {
        self.places[self.place(entry.key())] = entry;
    }

    /// Returns the place of the new entry.
    #[cold]
    fn add(&mut self, new: E) -> usize {
        self.len += 1;
        if places_for(self.len()) > self.places.len() {
            let larger = vec![E::default(); places_for(self.len())].into();
            let old = std::mem::replace(&mut self.places, larger);
            old.into_iter().filter(|entry| entry.key() != 0).for_each(|entry| self.put(entry));
        }
        let place = self.place(new.key());
        self.places[place] = new;
        place
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sparring_core::Rng;

    use super::*;

    impl Entry for (u64, u32) {
        fn key(self) -> u64 {
            self.0
        }
    }

    #[test]
    fn it_counts_as_an_ordered_map_does_and_is_rebuilt_from_its_entries() {
        let (mut rng, mut small, mut map) = (Rng::new(1), SmallMap::default(), BTreeMap::new());
        for spread in 1..100 {
            for _ in 0..20 {
                let key = (1 + rng.below(spread) as u64) << rng.below(50);
                small.entry((key, 0)).1 += 1;
                *map.entry(key).or_insert(0) += 1;
            }
            assert_eq!(BTreeMap::from_iter(small.entries()), map);
            let rebuilt = SmallMap::from_entries(Vec::from_iter(small.entries()).into_iter());
            assert_eq!(rebuilt.places, small.places);
        }
    }
}
