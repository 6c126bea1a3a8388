//! The names of a game's states, in one piece of memory.
//!
//! A file names its states in any order. With a string for each, every look-up in a large game would
//! miss the cache several times, and reading would slow down as the file grows.

use std::hash::{BuildHasher, RandomState};
use std::ops::Index;

use hashbrown::HashTable;
use sparring_core::hot::prefetch;

/// Names by number, from 0.
#[derive(Default)]
pub struct NameList {
    text: String,
    /// Where each name stops.
    ends: Vec<usize>,
}

impl NameList {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|number| &self[number])
    }

    /// Begins to load the names that are wanted `soon`, and the places of those wanted `later`.
    pub fn prefetch(&self, soon: &[u32], later: &[u32]) {
        soon.iter().for_each(|&number| prefetch(self.text.as_bytes(), self.ends[number as usize]));
        later.iter().for_each(|&number| prefetch(&self.ends, number as usize));
    }

    fn push(&mut self, name: &str) {
        self.text.push_str(name);
        self.ends.push(self.text.len());
    }
}

impl Index<usize> for NameList {
    type Output = str;

    #[inline]
    fn index(&self, number: usize) -> &str {
        let start = number.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[number]]
    }
}

impl<S: AsRef<str>> FromIterator<S> for NameList {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> NameList {
        let mut list = NameList::default();
        names.into_iter().for_each(|name| list.push(name.as_ref()));
        list
    }
}

/// Distinct names, numbered in the order of their insertion.
#[derive(Default)]
pub struct NameSet {
    list: NameList,
    entries: HashTable<Entry>,
    hasher: RandomState,
}

impl NameSet {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn list(&self) -> &NameList {
        &self.list
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.find(name, self.hasher.hash_one(name.as_bytes()))
    }

    /// Begins to load what finding the name will read.
    pub fn prefetch(&self, name: &str) {
        self.entries.find(self.hasher.hash_one(name.as_bytes()), |entry| {
            prefetch(std::slice::from_ref(entry), 0);
            false
        });
    }

    pub fn contains(&self, name: &str) -> bool {
        self.number(name).is_some()
    }

    /// The name's number, and whether it is new.
    pub fn insert(&mut self, name: &str) -> (u32, bool) {
        let hash = self.hasher.hash_one(name.as_bytes());
        if let Some(known) = self.find(name, hash) {
            return (known, false);
        }
        let NameSet { list, entries, hasher } = self;
        let number = list.len() as u32;
        list.push(name);
        let rehash = |entry: &Entry| hasher.hash_one(entry.name(list));
        entries.insert_unique(hash, Entry::new(number, name), rehash);
        (number, true)
    }

    fn find(&self, name: &str, hash: u64) -> Option<u32> {
        let found = self.entries.find(hash, |entry| entry.name(&self.list) == name.as_bytes());
        found.map(|entry| entry.number)
    }
}

/// A name's number. A short name is repeated here, so that finding it need not read the list.
struct Entry {
    number: u32,
    /// Too large for `short` if the name is not there.
    len: u8,
    short: [u8; 11],
}

impl Entry {
    fn new(number: u32, name: &str) -> Entry {
        let mut short = [0; 11];
        short.iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte);
        Entry { number, len: name.len().try_into().unwrap_or(u8::MAX), short }
    }

    fn name<'a>(&'a self, list: &'a NameList) -> &'a [u8] {
        let short = self.short.get(..usize::from(self.len));
        short.unwrap_or_else(|| list[self.number as usize].as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_numbers_as_the_set_grows() {
        let names = Vec::from_iter((0..5000).map(|n| "é".repeat(n % 200) + &(n / 200).to_string()));
        let mut set = NameSet::default();
        for is_new in [true, false] {
            for (number, name) in (0..).zip(&names) {
                assert_eq!(set.insert(name), (number, is_new));
            }
        }
        assert!(set.list().iter().eq(&names));
        assert_eq!(set.number(""), None);
    }
}
