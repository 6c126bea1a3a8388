//! The JSON policy file.

mod error;
mod reader;

use std::io::{self, Write};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde_json::json;
use sparring_core::Seat;
use sparring_game::{Policy, Table};

pub use self::error::{Misfit, PolicyError};
use crate::message::quote_list;
use crate::syntax::{Object, write_by_state};
use crate::text::{open, text};

const VERSION: u32 = 1;

/// How far from 1 a view's probabilities may sum.
const ROUNDING: f64 = 1e-4;

/// Probabilities by action, which is an index into [`PolicyFile::actions`].
type Row = [(usize, f64)];

/// A policy by the names of views and actions, so it needs no [`Table`].
#[derive(Clone, Debug)]
pub struct PolicyFile {
    game: String,
    seat: Seat,
    otherwise_uniform: bool,
    actions: IndexSet<String, FxBuildHasher>,
    views: IndexMap<String, Box<Row>, FxBuildHasher>,
}

impl PolicyFile {
    /// A policy without views yet. The name of the `game` is only a note to the reader.
    pub fn new(game: &str, seat: Seat, otherwise_uniform: bool) -> PolicyFile {
        let (actions, views) = Default::default();
        PolicyFile { game: game.to_owned(), seat, otherwise_uniform, actions, views }
    }

    /// Sets what is played in a view.
    pub fn insert(&mut self, view: String, row: impl IntoIterator<Item = (impl AsRef<str>, f64)>) {
        let mut number = |name: &str| {
            let known = self.actions.get_index_of(name);
            known.unwrap_or_else(|| self.actions.insert_full(name.to_owned()).0)
        };
        let row = row.into_iter().map(|(name, p)| (number(name.as_ref()), p)).collect();
        self.views.insert(view, row);
    }

    /// Leaves out the views in which it plays uniformly, if it does so in any view that it lacks.
    pub fn drop_uniform_views(&mut self) {
        let is_uniform = |row: &Row| row.iter().all(|&(_, p)| p == row[0].1);
        self.views.retain(|_, row| !(self.otherwise_uniform && is_uniform(row)));
    }

    pub fn from_policy(table: &Table, policy: &Policy) -> PolicyFile {
        let mut file = PolicyFile::new(&table.info().name, policy.seat, false);
        file.actions.extend(table.info().actions[policy.seat].iter().cloned());
        file.views.extend((0..table.views(policy.seat).len()).map(|view| {
            let state = table.state_in(view, policy.seat);
            let actions = table.legal(state, policy.seat).iter().map(|action| action.index());
            let row = actions.zip(policy.at(table, state).iter().copied());
            (table.view_name(view, policy.seat), row.collect())
        }));
        file
    }

    pub fn read(path: &Path) -> Result<PolicyFile, PolicyError> {
        open(path)
            .and_then(|file| reader::read(text(file)))
            .map_err(|cause| PolicyError::File { path: path.to_owned(), cause })
    }

    /// Writes one view a line. Reading gives the same probabilities to the last bit.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut head = json!({"version": VERSION, "game": self.game, "seat": self.seat});
        if self.otherwise_uniform {
            head["otherwise"] = json!("uniform");
        }
        let views = self.views.iter().map(|(view, row)| {
            (view, Object(row.iter().map(|&(action, p)| (&self.actions[action], p))))
        });
        write_by_state(out, &head, "policy", views)
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    /// The policy in every view of the table.
    pub fn to_policy(&self, table: &Table, seat: Seat) -> Result<Policy, PolicyError> {
        if seat != self.seat {
            return Err(PolicyError::WrongSeat { found: self.seat, wanted: seat });
        }
        let actions = &table.info().actions[seat];
        let in_file: Vec<_> = actions.iter().map(|name| self.actions.get_index_of(name)).collect();
        let mut places = vec![None; self.actions.len()];
        let mut probabilities = vec![0.0; table.slot_actions(seat).len()];
        let (mut used, mut first_error) = (vec![false; self.views.len()], None);
        for view in 0..table.views(seat).len() {
            let (name, slots) = (table.view_name(view, seat), table.view_slots(view, seat));
            let legal = table.slot_actions(seat)[slots.clone()].iter().map(|id| id.index());
            let listed = legal.clone().enumerate().filter_map(|(i, id)| Some((i, in_file[id]?)));
            let row = self.views.get_full(&name).map(|(index, _, row)| {
                used[index] = true;
                &**row
            });
            listed.clone().for_each(|(place, action)| places[action] = Some(place));
            let legal = legal.map(|id| &*actions[id]);
            if let Err(misfit) = self.fill(row, legal, |a| places[a], &mut probabilities[slots]) {
                first_error.get_or_insert_with(|| misfit.at(&name));
            }
            listed.for_each(|(_, action)| places[action] = None);
        }
        // Unknown views come first: a misspelt view is also missing, but its spelling says more.
        let unknown = self.views.keys().zip(used).find(|&(_, used)| !used);
        match unknown.map(|(name, _)| Misfit::Unknown.at(name)).or(first_error) {
            None => Ok(Policy { seat, probabilities }),
            Some(error) => Err(error.with_views(table.has_views())),
        }
    }

    /// The probability of each of the view's legal actions.
    pub fn distribution(&self, view: &str, legal: &[&str]) -> Result<Vec<f64>, PolicyError> {
        let places: FxHashMap<_, _> = legal.iter().copied().zip(0..).collect();
        let place = |action: usize| places.get(self.actions[action].as_str()).copied();
        let (row, mut out) = (self.views.get(view).map(|row| &**row), vec![0.0; legal.len()]);
        self.fill(row, legal.iter().copied(), place, &mut out).map_err(|misfit| misfit.at(view))?;
        Ok(out)
    }

    /// Writes a view's row into `out`, which holds a zero for each `legal` action. `place` finds an
    /// action of the row among those.
    fn fill<'a>(
        &self,
        row: Option<&Row>,
        legal: impl Iterator<Item = &'a str>,
        place: impl Fn(usize) -> Option<usize>,
        out: &mut [f64],
    ) -> Result<(), Misfit> {
        let Some(row) = row else {
            out.fill(1.0 / out.len() as f64);
            let may_be_left_out = self.otherwise_uniform || out.len() == 1;
            return if may_be_left_out { Ok(()) } else { Err(Misfit::Missing) };
        };
        for &(action, probability) in row.iter().filter(|&&(_, probability)| probability != 0.0) {
            let name = || self.actions[action].clone();
            let Some(place) = place(action) else {
                return Err(Misfit::IllegalAction { action: name(), legal: quote_list(legal) });
            };
            if probability < 0.0 {
                return Err(Misfit::Negative { action: name(), probability });
            }
            out[place] = probability;
        }
        let sum: f64 = out.iter().sum();
        match (sum - 1.0).abs() {
            ..1e-12 => {}
            ..=ROUNDING => out.iter_mut().for_each(|p| *p /= sum),
            _ => return Err(Misfit::NoDistribution { sum }),
        }
        Ok(())
    }
}
