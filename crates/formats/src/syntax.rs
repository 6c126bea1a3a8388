//! What the JSON formats have in common.

use std::fmt;
use std::io::{self, Write};
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::VERSION;
use crate::message::{one_line, quote};
use crate::names::check_state_name;

/// The `version` key. Reading it refuses any version other than [`VERSION`].
pub struct Version;

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Version, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            version if version.as_f64() == Some(VERSION.into()) => Ok(Version),
            version => Err(de::Error::custom(format!(
                "the file has version {version}, and only version {VERSION} can be read"
            ))),
        }
    }
}

/// Probabilities by name, with any repeats kept so that they can be refused. A name on its own has
/// probability 1.
pub struct Distribution(pub Vec<(String, f64)>);

impl<'de> Deserialize<'de> for Distribution {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Distribution, D::Error> {
        deserializer.deserialize_any(Distribution(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Distribution {
    type Value = Distribution;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name, or an object of names and probabilities")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Distribution, E> {
        check_state_name(name).map_err(E::custom)?;
        Ok(Distribution(vec![(name.to_owned(), 1.0)]))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Distribution, A::Error> {
        while let Some((name, probability)) = map.next_entry::<String, _>()? {
            check_state_name(&name).map_err(de::Error::custom)?;
            self.0.push((name, probability));
        }
        Ok(self)
    }
}

/// Reads an object with an entry for each state, and passes on one entry at a time. Any error in an
/// entry, even in its syntax, names the state.
pub struct EachState<T, F>(F, PhantomData<T>);

impl<T, F: FnMut(&str, T) -> Result<(), String>> EachState<T, F> {
    pub fn new(take: F) -> Self {
        EachState(take, PhantomData)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(&str, T) -> Result<(), String>> DeserializeSeed<'de>
    for EachState<T, F>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(&str, T) -> Result<(), String>> Visitor<'de>
    for EachState<T, F>
{
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with an entry for each state")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            check_state_name(&name).map_err(de::Error::custom)?;
            let entry = map.next_value().map_err(|error| error.to_string());
            entry
                .and_then(|entry| self.0(&name, entry))
                .map_err(|cause| de::Error::custom(format!("state {}: {cause}", quote(&name))))?;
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
pub fn read_object<V: Visitor<'static>>(
    text: impl io::Read,
    visitor: V,
) -> Result<V::Value, String> {
    let mut json = serde_json::Deserializer::from_reader(text);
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
