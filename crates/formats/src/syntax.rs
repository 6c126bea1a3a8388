//! What the JSON formats have in common.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::message::{one_line, quote};
use crate::names::check_state_name;

/// The `version` key. Reading it refuses a version that is not from 1 to `LATEST`.
pub struct Version<const LATEST: u32>(pub u32);

impl<'de, const LATEST: u32> Deserialize<'de> for Version<LATEST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = serde_json::Value::deserialize(deserializer)?;
        let known = (1..=LATEST).find(|&version| written.as_f64() == Some(version.into()));
        known.map(Version).ok_or_else(|| {
            de::Error::custom(format!(
                "the file has version {written}, and the latest that can be read is {LATEST}"
            ))
        })
    }
}

/// A key that is borrowed from the text where it can be.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

/// Probabilities by name, with any repeats kept so that they can be refused. A name on its own has
/// probability 1.
pub struct Distribution<'a>(pub Vec<(Cow<'a, str>, f64)>);

impl<'a, 'de: 'a> Deserialize<'de> for Distribution<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Distribution(Vec::new()))
    }
}

impl<'a, 'de: 'a> Visitor<'de> for Distribution<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name, or an object of names and probabilities")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self, E> {
        check_state_name(name).map_err(E::custom)?;
        Ok(Distribution(vec![(name.to_owned().into(), 1.0)]))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Name(name), probability)) = map.next_entry()? {
            check_state_name(&name).map_err(de::Error::custom)?;
            self.0.push((name, probability));
        }
        Ok(self)
    }
}

/// Reads an object with an entry for each state or view, and passes on one entry at a time. Any
/// error in an entry, even in its syntax, names the entry.
pub struct EachEntry<T, F> {
    /// What messages call an entry.
    noun: &'static str,
    take: F,
    entry: PhantomData<T>,
}

impl<T, F: FnMut(&str, T) -> Result<(), String>> EachEntry<T, F> {
    pub fn new(noun: &'static str, take: F) -> Self {
        EachEntry { noun, take, entry: PhantomData }
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(&str, T) -> Result<(), String>> DeserializeSeed<'de>
    for EachEntry<T, F>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(&str, T) -> Result<(), String>> Visitor<'de>
    for EachEntry<T, F>
{
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an object with an entry for each {}", self.noun)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(Name(name)) = map.next_key()? {
            check_state_name(&name).map_err(de::Error::custom)?;
            let entry = map.next_value().map_err(|error| error.to_string());
            entry.and_then(|entry| (self.take)(&name, entry)).map_err(|cause| {
                de::Error::custom(format!("{} {}: {cause}", self.noun, quote(&name)))
            })?;
        }
        Ok(())
    }
}

/// Stores the value of a key, and refuses a key that is given twice.
pub fn once<T, E: de::Error>(key: &str, place: &mut Option<T>, value: T) -> Result<(), E> {
    match place.replace(value) {
        None => Ok(()),
        Some(_) => Err(E::custom(format!("`{key}` is given twice"))),
    }
}

pub fn required<T, E: de::Error>(key: &'static str, value: Option<T>) -> Result<T, E> {
    value.ok_or_else(|| E::missing_field(key))
}

/// Reads a whole file that is one object.
pub fn read_object<'de, V: Visitor<'de>>(
    text: impl serde_json::de::Read<'de>,
    visitor: V,
) -> Result<V::Value, String> {
    let mut json = serde_json::Deserializer::new(text);
    let value = json.deserialize_map(visitor).and_then(|value| json.end().map(|()| value));
    value.map_err(one_line)
}

/// Serializes pairs as an object.
pub struct Object<I>(pub I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Object<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

/// Writes an object: the keys of `head` on the first line, and then `key`, with a line per state.
pub fn write_by_state(
    out: impl Write,
    head: &serde_json::Value,
    key: &str,
    states: impl Iterator<Item = (impl Serialize, impl Serialize)>,
) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    let mut head = head.to_string();
    head.pop();
    write!(out, "{head},\"{key}\":{{")?;
    for (index, (name, state)) in states.enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &name)?;
        out.write_all(b":")?;
        serde_json::to_writer(&mut out, &state)?;
    }
    out.write_all(b"\n}}\n")?;
    out.flush()
}
