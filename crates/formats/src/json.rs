//! Reading the JSON game file, one state at a time.

use std::fmt;
use std::io::Read;

use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use serde_json::de::IoRead;

use super::Result;
use super::listed::{Builder, Head, Listed};
use super::message::quote;
use super::syntax::{Distribution, EachEntry, Version, once, read_object, required};

const KEYS: &[&str] = &["version", "name", "discount", "start", "actions", "states"];

/// How many of a state's successors are loaded into the cache together.
const PREFETCHED: usize = 256;

/// The latest version. It added `views`.
pub const VERSION_WITH_VIEWS: u32 = 2;

/// `name` and `discount` are used if the file has none.
pub fn read(text: impl Read, name: &str, discount: Option<f64>) -> Result<Listed> {
    let mut builder = Builder::default();
    let head = read_object(IoRead::new(text), GameFile { builder: &mut builder, name, discount })?;
    builder.finish(head)
}

struct GameFile<'a> {
    builder: &'a mut Builder,
    name: &'a str,
    discount: Option<f64>,
}

impl<'de> Visitor<'de> for GameFile<'_> {
    type Value = Head;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a game: an object with version, discount, start and states")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Head, A::Error> {
        let (mut version, mut name, mut discount) = (None, None, None);
        let (mut start, mut actions, mut states) = (None, None, None);
        let mut first_with_views = None;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "version" => {
                    once(&key, &mut version, map.next_value::<Version<VERSION_WITH_VIEWS>>()?)
                }
                "name" => once(&key, &mut name, map.next_value()?),
                "discount" => once(&key, &mut discount, map.next_value()?),
                "start" => once(&key, &mut start, map.next_value::<Distribution>()?),
                "actions" => once(&key, &mut actions, map.next_value()?),
                "states" => {
                    let add = |name: &str, state: State| {
                        if state.views.is_some() {
                            first_with_views.get_or_insert_with(|| quote(name));
                        }
                        state.add_to(self.builder, name)
                    };
                    once(&key, &mut states, map.next_value_seed(EachEntry::new("state", add))?)
                }
                _ => Err(de::Error::unknown_field(&key, KEYS)),
            }?;
        }
        let Version(version) = required("version", version)?;
        if let Some(state) = first_with_views.filter(|_| version < VERSION_WITH_VIEWS) {
            return Err(de::Error::custom(format!(
                "state {state}: version {version} has no `views`; write \
                 \"version\": {VERSION_WITH_VIEWS}"
            )));
        }
        required("states", states)?;
        let Distribution(start) = required("start", start)?;
        Ok(Head {
            name: name.unwrap_or_else(|| self.name.to_owned()),
            discount: discount.or(self.discount),
            start: start.into_iter().map(|(name, chance)| (name.into_owned(), chance)).collect(),
            actions,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with actions, reward and next")]
struct State<'a> {
    views: Option<[String; 2]>,
    actions: [Vec<String>; 2],
    reward: Vec<Vec<f64>>,
    #[serde(borrow)]
    next: Vec<Vec<Distribution<'a>>>,
}

impl State<'_> {
    fn add_to(self, builder: &mut Builder, name: &str) -> Result<()> {
        let [rows, columns] = &self.actions;
        builder.prefetch(name);
        let successors = self.next.iter().flatten().flat_map(|Distribution(next)| next);
        successors.take(PREFETCHED).for_each(|(name, _)| builder.prefetch(name));
        let state = builder.mention(name);
        builder.add_state(state, [rows, columns])?;
        if let Some([one, two]) = &self.views {
            builder.set_views([one, two])?;
        }
        self.check_shape("reward", &self.reward)?;
        self.check_shape("next", &self.next)?;
        let mut successors = Vec::new();
        for ((a, rewards), nexts) in rows.iter().zip(&self.reward).zip(&self.next) {
            for ((b, &reward), Distribution(next)) in columns.iter().zip(rewards).zip(nexts) {
                successors.clear();
                successors.extend(next.iter().map(|(name, p)| (builder.mention(name), *p)));
                let added = builder.add_cell(reward, &mut successors);
                added.map_err(|cause| format!("{} against {}: {cause}", quote(a), quote(b)))?;
            }
        }
        Ok(())
    }

    fn check_shape<T>(&self, key: &str, matrix: &[Vec<T>]) -> Result<()> {
        let [rows, columns] = self.actions.each_ref().map(Vec::len);
        if matrix.len() != rows {
            let found = matrix.len();
            return Err(format!(
                "`{key}` needs a row for each of seat 1's {rows} actions, and has {found}"
            ));
        }
        match (1..).zip(matrix).find(|(_, row)| row.len() != columns) {
            None => Ok(()),
            Some((number, row)) => Err(format!(
                "row {number} of `{key}` needs an entry for each of seat 2's {columns} actions, \
                 and has {}",
                row.len()
            )),
        }
    }
}
