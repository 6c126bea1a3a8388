//! The JSON policy file.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use serde_json::json;
use sparring_core::Seat;
use sparring_game::{Policy, Table};

use super::syntax::{
    Distribution, EachState, Object, Version, once, read_object, required, write_by_state,
};
use crate::VERSION;
use crate::message::{quote, quote_list};
use crate::names::check_name;
use crate::text::{open, text};

const KEYS: &[&str] = &["version", "game", "seat", "otherwise", "policy"];

/// How far from 1 a state's probabilities may sum.
const ROUNDING: f64 = 1e-4;

/// A policy by the names of views and actions, so it needs no [`Table`].
#[derive(Clone, Debug)]
pub struct PolicyFile {
    game: String,
    seat: Seat,
    otherwise_uniform: bool,
    actions: IndexSet<String>,
    /// Each action is an index into `actions`.
    states: IndexMap<String, Box<[(usize, f64)]>>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PolicyError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the policy is for {found}, not for {wanted}")]
    WrongSeat { found: Seat, wanted: Seat },
    #[error("the policy has the state {}, and the game does not", quote(.0))]
    UnknownState(String),
    #[error(
        "the policy leaves out the state {}; add it, or add \"otherwise\": \"uniform\"",
        quote(.0)
    )]
    MissingState(String),
    #[error(
        "state {}: the action {} is not legal; the legal ones are {legal}",
        quote(state),
        quote(action)
    )]
    IllegalAction { state: String, action: String, legal: String },
    #[error("state {}: the probability of {} is {probability}", quote(state), quote(action))]
    Negative { state: String, action: String, probability: f64 },
    #[error("state {}: the probabilities sum to {}, not 1", quote(state), *sum as f32)]
    NoDistribution { state: String, sum: f64 },
}

impl PolicyFile {
    /// A policy without states yet. The name of the `game` is only a note to the reader.
    pub fn new(game: &str, seat: Seat, otherwise_uniform: bool) -> PolicyFile {
        let (actions, states) = Default::default();
        PolicyFile { game: game.to_owned(), seat, otherwise_uniform, actions, states }
    }

    /// Sets what is played in a state.
    pub fn insert(&mut self, state: String, actions: impl IntoIterator<Item = (String, f64)>) {
        let row = actions.into_iter().map(|(name, p)| (self.actions.insert_full(name).0, p));
        self.states.insert(state, row.collect());
    }

    pub fn from_policy(table: &Table, policy: &Policy) -> PolicyFile {
        let mut file = PolicyFile::new(&table.info().name, policy.seat, false);
        file.actions.extend(table.info().actions[policy.seat].iter().cloned());
        file.states.extend((0..table.views(policy.seat).len()).map(|view| {
            let state = table.state_in(view, policy.seat);
            let actions = table.legal(state, policy.seat).iter().map(|action| action.index());
            let row = actions.zip(policy.at(table, state).iter().copied());
            (table.view_name(view, policy.seat), row.collect())
        }));
        file
    }

    pub fn read(path: &Path) -> Result<PolicyFile, PolicyError> {
        let empty = PolicyFile::new("", Seat::One, false);
        open(path)
            .and_then(|file| read_object(text(file), Reader(empty)))
            .map_err(|cause| PolicyError::File { path: path.to_owned(), cause })
    }

    /// Writes one state a line. Reading gives the same probabilities to the last bit.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut head = json!({"version": VERSION, "game": self.game, "seat": self.seat});
        if self.otherwise_uniform {
            head["otherwise"] = json!("uniform");
        }
        let states = self.states.iter().map(|(state, row)| {
            (state, Object(row.iter().map(|&(action, p)| (&self.actions[action], p))))
        });
        write_by_state(out, &head, "policy", states)
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    /// The policy in every view of the table.
    pub fn to_policy(&self, table: &Table, seat: Seat) -> Result<Policy, PolicyError> {
        if seat != self.seat {
            return Err(PolicyError::WrongSeat { found: self.seat, wanted: seat });
        }
        let names: Vec<_> =
            (0..table.views(seat).len()).map(|v| table.view_name(v, seat)).collect();
        // Unknown states come first: a misspelt state is also missing, but its spelling says more.
        let mut known = vec![false; self.states.len()];
        names
            .iter()
            .filter_map(|name| self.states.get_index_of(name))
            .for_each(|i| known[i] = true);
        if let Some((state, _)) = self.states.keys().zip(known).find(|&(_, known)| !known) {
            return Err(PolicyError::UnknownState(state.clone()));
        }
        let actions = &table.info().actions[seat];
        let mut probabilities = Vec::with_capacity(table.slot_actions(seat).len());
        for (view, name) in names.iter().enumerate() {
            let state = table.state_in(view, seat);
            let legal = table.legal(state, seat).iter().map(|action| &*actions[action.index()]);
            probabilities.extend(self.distribution(name, &Vec::from_iter(legal))?);
        }
        Ok(Policy { seat, probabilities })
    }

    /// The probability of each of the state's legal actions.
    pub fn distribution(&self, state: &str, legal: &[&str]) -> Result<Vec<f64>, PolicyError> {
        let row = match self.states.get(state) {
            Some(row) => row,
            None if self.otherwise_uniform => {
                return Ok(vec![1.0 / legal.len() as f64; legal.len()]);
            }
            None => return Err(PolicyError::MissingState(state.to_owned())),
        };
        let places: FxHashMap<_, _> = legal.iter().copied().zip(0..).collect();
        let mut probabilities = vec![0.0; legal.len()];
        for &(action, probability) in row.iter().filter(|&&(_, probability)| probability != 0.0) {
            let action = &self.actions[action];
            let named = || (state.to_owned(), action.clone());
            let Some(&place) = places.get(action.as_str()) else {
                let (state, action) = named();
                let legal = quote_list(legal.iter().copied());
                return Err(PolicyError::IllegalAction { state, action, legal });
            };
            if probability < 0.0 {
                let (state, action) = named();
                return Err(PolicyError::Negative { state, action, probability });
            }
            probabilities[place] = probability;
        }
        let sum: f64 = probabilities.iter().sum();
        match (sum - 1.0).abs() {
            ..1e-12 => {}
            ..=ROUNDING => probabilities.iter_mut().for_each(|p| *p /= sum),
            _ => return Err(PolicyError::NoDistribution { state: state.to_owned(), sum }),
        }
        Ok(probabilities)
    }
}

struct Reader(PolicyFile);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Otherwise {
    Uniform,
}

impl Reader {
    fn add(&mut self, state: &str, Distribution(row): Distribution) -> Result<(), String> {
        if self.0.states.contains_key(state) {
            return Err("it is listed twice".to_owned());
        }
        let mut actions: Vec<_> = row.iter().map(|(action, _)| action).collect();
        actions.iter().try_for_each(|action| check_name(action))?;
        actions.sort_unstable();
        if let Some(pair) = actions.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("the action {} is listed twice", quote(pair[0])));
        }
        self.0.insert(state.to_owned(), row);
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
                "version" => once(&key, &mut version, map.next_value::<Version>()?),
                "game" => {
                    let name: String = map.next_value()?;
                    check_name(&name)
                        .map_err(|cause| de::Error::custom(format!("game: {cause}")))?;
                    once(&key, &mut game, name)
                }
                "seat" => once(&key, &mut seat, map.next_value()?),
                "otherwise" => once(&key, &mut otherwise, map.next_value::<Otherwise>()?),
                "policy" => {
                    let states = EachState::new(|state: &str, row| self.add(state, row));
                    once(&key, &mut policy, map.next_value_seed(states)?)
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
