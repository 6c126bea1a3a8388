//! A column of saved state that is computed while it is written.

use std::ops::Deref;

use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// It is stored as a list. Collecting the large columns of a table before they are written would
/// double the table's memory.
pub struct Column<'a, T> {
    /// What was read. A column that is to be written has none.
    entries: Vec<T>,
    source: Option<(usize, Source<'a, T>)>,
}

type Source<'a, T> = Box<dyn Fn(&mut dyn FnMut(T)) + 'a>;

impl<'a, T> Column<'a, T> {
    /// For writing so many `entries`.
    pub fn lazy<I: Iterator<Item = T>>(len: usize, entries: impl Fn() -> I + 'a) -> Self {
        let source = Box::new(move |write: &mut dyn FnMut(T)| entries().for_each(write));
        Column { entries: Vec::new(), source: Some((len, source)) }
    }
}

impl<T> FromIterator<T> for Column<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Column { entries: Vec::from_iter(entries), source: None }
    }
}

impl<T> Deref for Column<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries
    }
}

impl<T: Serialize> Serialize for Column<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some((len, source)) = &self.source else { return self.entries.serialize(serializer) };
        let (mut list, mut failure) = (serializer.serialize_seq(Some(*len))?, None);
        let mut written = 0;
        source(&mut |entry| {
            written += 1;
            if let Err(error) = list.serialize_element(&entry) {
                failure = Some(error);
            }
        });
        assert_eq!(written, *len, "a column has the length that it announced");
        failure.map_or_else(|| list.end(), Err)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Column<'_, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Column::from_iter)
    }
}
