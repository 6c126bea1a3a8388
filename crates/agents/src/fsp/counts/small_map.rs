//! A hash table that is small enough for every view to have its own.

use sparring_core::hot::{prefetch, prefetch_all};

/// Open addressing, with the entries inline, so that a look-up most often costs one cache line.
/// The order of the entries depends only on the order in which their keys first came.
#[derive(Clone, Debug, Default)]
pub struct SmallMap<K, V> {
    /// Their number is 0, or the least power of two of which at most three quarters are taken.
    places: Box<[(K, V)]>,
    len: u32,
}

/// The default key marks a vacant place, and is never looked up.
impl<K: Copy + Default + Eq + Into<u64>, V: Copy + Default> SmallMap<K, V> {
    /// Given another map's [`SmallMap::entries`], it puts each into the place that it had there.
    pub fn from_entries(entries: impl ExactSizeIterator<Item = (K, V)>) -> SmallMap<K, V> {
        let places = (4 * entries.len()).div_ceil(3).next_power_of_two();
        let mut map = SmallMap { places: vec![Default::default(); places].into(), len: 0 };
        entries.for_each(|(key, value)| _ = map.entry(key, || value));
        map
    }

    /// The entries from the first vacant place on. No search passes a vacant place, so each entry
    /// comes after all those that pushed it from its home.
    pub fn entries(&self) -> impl Iterator<Item = (K, V)> {
        let vacant = self.places.iter().position(|&(key, _)| key == K::default());
        let (before, after) = self.places.split_at(vacant.unwrap_or(0));
        after.iter().chain(before).copied().filter(|&(key, _)| key != K::default())
    }

    /// The key's value, or the default if it has none.
    pub fn get(&self, key: K) -> V {
        self.places.get(self.place(key)).map_or(V::default(), |&(_, value)| value)
    }

    /// The key's value, which `new` makes if there is none yet.
    #[inline]
    pub fn entry(&mut self, key: K, new: impl FnOnce() -> V) -> &mut V {
        let mut place = self.home(key);
        if self.places.get(place).is_none_or(|&(found, _)| found != key) {
            place = self.search(key, new);
        }
        &mut self.places[place].1
    }

    #[inline]
    pub fn prefetch(&self, key: K) {
        prefetch(&self.places, self.home(key));
    }

    #[inline]
    pub fn prefetch_all(&self) {
        prefetch_all(&self.places);
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, V)> {
        self.places.iter().copied().filter(|&(key, _)| key != K::default())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (K, &mut V)> {
        let taken = self.places.iter_mut().filter(|(key, _)| *key != K::default());
        taken.map(|(key, value)| (*key, value))
    }

    /// Where the search for a key begins. It is Fibonacci hashing, which spreads keys evenly.
    #[inline]
    fn home(&self, key: K) -> usize {
        let hash = key.into().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        ((hash * self.places.len() as u64) >> 32) as usize
    }

    /// Where the key is, or would go.
    fn place(&self, key: K) -> usize {
        let mut place = self.home(key);
        while self.places.get(place).is_some_and(|&(k, _)| k != key && k != K::default()) {
            place = (place + 1) & (self.places.len() - 1);
        }
        place
    }

    /// Finds or adds a key that is not at its home.
    #[cold]
    fn search(&mut self, key: K, new: impl FnOnce() -> V) -> usize {
        let place = self.place(key);
        if self.places.get(place).is_some_and(|&(found, _)| found == key) {
            return place;
        }
        self.len += 1;
        if 4 * self.len as usize > 3 * self.places.len() {
            let larger = vec![Default::default(); 2 * self.places.len().max(1)].into();
            for (key, value) in std::mem::replace(&mut self.places, larger) {
                if key != K::default() {
                    self.places[self.place(key)] = (key, value);
                }
            }
        }
        let place = self.place(key);
        self.places[place] = (key, new());
        place
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sparring_core::Rng;

    use super::*;

    #[test]
    fn it_counts_as_an_ordered_map_does_and_is_rebuilt_from_its_entries() {
        let (mut rng, mut small, mut map) = (Rng::new(1), SmallMap::default(), BTreeMap::new());
        for spread in 1..100 {
            for _ in 0..20 {
                let key = (1 + rng.below(spread) as u64) << rng.below(50);
                *small.entry(key, || 0) += 1;
                *map.entry(key).or_insert(0) += 1;
            }
            assert_eq!(BTreeMap::from_iter(small.iter_mut().map(|(k, v)| (k, *v))), map);
            let rebuilt = SmallMap::from_entries(Vec::from_iter(small.entries()).into_iter());
            assert_eq!(rebuilt.places, small.places);
        }
    }
}
