//! Reading a policy file, before its game is known.

use std::fmt;
use std::io::Read;

use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use serde_json::de::SliceRead;
use sparring_core::Seat;

use super::{PolicyFile, VERSION};
use crate::Result;
use crate::message::quote;
use crate::names::check_name;
use crate::syntax::{Distribution, EachEntry, Version, once, read_object, required};

const KEYS: &[&str] = &["version", "game", "seat", "otherwise", "policy"];

pub fn read(mut text: impl Read) -> Result<PolicyFile> {
    // The policy takes as much memory as its text, and names can be borrowed from a slice.
    let mut bytes = Vec::new();
    text.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    read_object(SliceRead::new(&bytes), Reader(PolicyFile::new("", Seat::One, false)))
}

struct Reader(PolicyFile);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Otherwise {
    Uniform,
}

impl Reader {
    fn add(&mut self, view: &str, Distribution(row): Distribution) -> Result<()> {
        let mut actions: Vec<_> = row.iter().map(|(action, _)| action).collect();
        actions.iter().try_for_each(|action| check_name(action))?;
        actions.sort_unstable();
        if let Some(pair) = actions.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("the action {} is listed twice", quote(pair[0])));
        }
        let earlier = self.0.views.len();
        self.0.insert(view.to_owned(), row);
        if self.0.views.len() == earlier {
            return Err("it is listed twice".to_owned());
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = PolicyFile;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a policy: an object with version, seat and policy")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<PolicyFile, A::Error> {
        let (mut version, mut game, mut seat) = (None, None, None);
        let (mut otherwise, mut policy) = (None, None);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "version" => once(&key, &mut version, map.next_value::<Version<VERSION>>()?),
                "game" => {
                    let name: String = map.next_value()?;
                    check_name(&name)
                        .map_err(|cause| de::Error::custom(format!("game: {cause}")))?;
                    once(&key, &mut game, name)
                }
                "seat" => once(&key, &mut seat, map.next_value()?),
                "otherwise" => once(&key, &mut otherwise, map.next_value::<Otherwise>()?),
                "policy" => {
                    let add = |view: &str, row| self.add(view, row);
                    once(
                        &key,
                        &mut policy,
                        map.next_value_seed(EachEntry::new("state or view", add))?,
                    )
                }
                _ => Err(de::Error::unknown_field(&key, KEYS)),
            }?;
        }
        required("version", version)?;
        required("policy", policy)?;
        Ok(PolicyFile {
            game: game.unwrap_or_default(),
            seat: required("seat", seat)?,
            otherwise_uniform: otherwise.is_some(),
            ..self.0
        })
    }
}
