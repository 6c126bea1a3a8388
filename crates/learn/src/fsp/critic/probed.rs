//! A hash table that is small enough for every state to have its own.

use serde::{Deserialize, Serialize};
use sparring_game::hot::{prefetch, prefetch_all};

/// Open addressing, with the entries inline, so that a look-up most often costs one cache line.
/// The order of the entries depends only on the order in which their keys first came.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Probed<K, V> {
    /// None, or a power of two of which at most three quarters are taken.
    places: Box<[(K, V)]>,
    len: u32,
}

/// The default key marks a vacant place, and is never looked up.
impl<K: Copy + Default + Eq + Into<u64>, V: Copy + Default> Probed<K, V> {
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

    /// Fibonacci hashing, which spreads consecutive keys evenly.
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

    use sparring_game::Rng;

    use super::*;

    #[test]
    fn it_counts_as_an_ordered_map_does() {
        let (mut rng, mut probed, mut map) = (Rng::new(1), Probed::default(), BTreeMap::new());
        for round in 1..100 {
            for _ in 0..20 {
                let key = (1 + rng.below(round) as u64) << rng.below(50);
                *probed.entry(key, || 0) += 1;
                *map.entry(key).or_insert(0) += 1;
            }
            assert_eq!(BTreeMap::from_iter(probed.iter_mut().map(|(k, v)| (k, *v))), map);
        }
    }
}
