//! Writing a model out as a table.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sparring_core::progress::{self, Phase};
use sparring_core::{Info, Observations, Seat, ViewKey};

use super::{Offsets, Table, TableError};
use crate::model::{has_views, view_name};
use crate::{Model, Successors};

/// How the end of an episode is stored until the number of states is known.
const END: u32 = u32::MAX;
/// Room is made for at most this many states at first, since a model's size may be a loose bound.
const RESERVED_STATES: usize = 1 << 18;

/// A model's states by number, for what a table asks the model only on demand.
pub(super) trait StateList: Send + Sync {
    fn has_views(&self) -> bool;
    fn name(&self, state: usize) -> String;
    fn view_name(&self, state: usize, seat: Seat) -> String;
    fn features(&self, state: usize, seat: Seat, out: &mut [f32]);
    fn draw(&self, state: usize) -> Option<String>;
}

struct Numbered<M: Model> {
    model: Arc<M>,
    states: Vec<M::State>,
}

impl<M: Model> StateList for Numbered<M> {
    fn has_views(&self) -> bool {
        has_views(&*self.model)
    }

    fn name(&self, state: usize) -> String {
        self.model.state_name(&self.states[state])
    }

    fn view_name(&self, state: usize, seat: Seat) -> String {
        view_name(&*self.model, &self.states[state], seat)
    }

    fn features(&self, state: usize, seat: Seat, out: &mut [f32]) {
        self.model.features(&self.states[state], seat, out);
    }

    fn draw(&self, state: usize) -> Option<String> {
        self.model.draw(&self.states[state])
    }
}

/// The states that have been found, in the order of their numbers.
struct Found<'a, M: Model> {
    model: &'a M,
    /// The listed states, if the model knows their positions. They need no hashing.
    positioned: Vec<M::State>,
    others: IndexSet<M::State, FxBuildHasher>,
}

impl<'a, M: Model> Found<'a, M> {
    fn listed(model: &'a M, expected: usize) -> Found<'a, M> {
        let (listed, mut others) = (model.listed_states(), IndexSet::default());
        let has_positions = listed.iter().all(|state| model.listed_position(state).is_some());
        if has_positions && !listed.is_empty() {
            return Found { model, positioned: listed, others };
        }
        others.reserve(RESERVED_STATES.min(expected));
        others.extend(listed);
        Found { model, positioned: Vec::new(), others }
    }

    /// The number of a state, which may be new.
    #[inline]
    fn number(&mut self, state: &M::State) -> usize {
        self.model.listed_position(state).unwrap_or_else(|| {
            let known = self.others.get_index_of(state);
            self.positioned.len()
                + known.unwrap_or_else(|| self.others.insert_full(state.clone()).0)
        })
    }

    fn get(&self, number: usize) -> Option<M::State> {
        let other = || self.others.get_index(number - self.positioned.len());
        self.positioned.get(number).or_else(other).cloned()
    }

    fn into_states(mut self) -> Vec<M::State> {
        self.positioned.extend(self.others);
        self.positioned
    }
}

/// The successors of some cells. In a large game each look-up of a state misses the cache, and the
/// CPU can wait for many at once only if nothing comes between them.
struct PendingCells<S> {
    /// What the model writes for one cell.
    step: Successors<S>,
    successors: Successors<S>,
    numbered: Vec<(u32, f64)>,
    /// By cell, where its successors stop.
    ends: Vec<usize>,
}

impl<S> PendingCells<S> {
    const FULL: usize = 256;

    fn new() -> PendingCells<S> {
        PendingCells {
            step: Vec::new(),
            successors: Vec::new(),
            numbered: Vec::new(),
            ends: Vec::new(),
        }
    }
}

impl Table {
    pub(crate) fn enumerate<M: Model>(model: Arc<M>, info: Info) -> Result<Table, TableError> {
        let size = model.size();
        Table::check_size(size)?;
        let _phase = Phase::begin("Listing the game");
        let mut found = Found::listed(&*model, size.states as usize);
        let mut table = Table {
            start: model.start().into_iter().map(|(s, p)| (found.number(&s), p)).collect(),
            views: info.actions.each_ref().map(|names| Observations::new(names.len(), 0)),
            sharing: has_views(&*model).then(Default::default),
            states: Box::new(Numbered { model: model.clone(), states: Vec::new() }),
            info,
            offsets: vec![Offsets::default()],
            slot_actions: Default::default(),
            rewards: Vec::new(),
            first_successor: vec![0],
            successors: Vec::new(),
            probabilities: Vec::new(),
            sequence_form: Default::default(),
            mostly_recurrent: Default::default(),
        };
        let mut view_numbers: [FxHashMap<ViewKey, u32>; 2] = Default::default();
        let mut batch = PendingCells::new();
        while let Some(state) = found.get(table.states()) {
            if table.states().is_multiple_of(256) {
                progress::count(table.states(), None, "states");
            }
            for seat in Seat::BOTH {
                let (new, known) = (table.views[seat].len() as u32, &mut view_numbers[seat]);
                let view = match table.sharing {
                    Some(_) => *known.entry(model.view_key(&state, seat)).or_insert(new),
                    None => new,
                } as usize;
                if !table.add_view(&*model, &state, seat, view) {
                    let first = found.get(table.state_in(view, seat)).expect("it was found");
                    let states = [&first, &state].map(|state| model.state_name(state));
                    let view = view_name(&*model, &state, seat);
                    return Err(TableError::InconsistentView { seat, view, states });
                }
            }
            table.add_cells(&*model, &state, &mut batch, &mut found);
        }
        let end = table.end() as u32;
        table.successors.iter_mut().for_each(|next| *next = end.min(*next));
        let states = found.into_states();
        table.info.hidden_information = table.views.iter().any(|views| views.len() < states.len());
        table.sharing.take_if(|_| !table.info.hidden_information);
        table.states = Box::new(Numbered { model, states });
        Ok(table)
    }

    /// Gives the next state its view, which may be new. Returns whether the state's legal actions
    /// are those of the view.
    fn add_view<M: Model>(&mut self, model: &M, state: &M::State, seat: Seat, view: usize) -> bool {
        let (number, first) = (self.states(), self.slot_actions[seat].len());
        let is_new = view == self.views[seat].len();
        if let Some(sharing) = &mut self.sharing {
            sharing[seat].view_of.push(view as u32);
            sharing[seat].state_in.extend(is_new.then_some(number as u32));
        }
        model.legal(state, seat, &mut self.slot_actions[seat]);
        let legal = &self.slot_actions[seat][first..];
        let slots = if is_new { first..first + legal.len() } else { self.view_slots(view, seat) };
        let consistent = *legal == self.slot_actions[seat][slots.clone()];
        match is_new {
            true => _ = self.views[seat].push(ViewKey(view as u64), legal.iter().copied()),
            false => self.slot_actions[seat].truncate(first),
        }
        let offsets = &mut self.offsets[number];
        (offsets.slot[seat], offsets.actions[seat]) = (slots.start as u32, slots.len() as u16);
        consistent
    }

    /// Completes the next state, whose views have been added.
    fn add_cells<M: Model>(
        &mut self,
        model: &M,
        state: &M::State,
        batch: &mut PendingCells<M::State>,
        found: &mut Found<M>,
    ) {
        let [rows, columns] = Seat::BOTH.map(|seat| self.slots(self.states(), seat));
        for row in rows {
            for column in columns.clone() {
                let actions = [self.slot_actions[0][row], self.slot_actions[1][column]];
                self.rewards.push(model.step(state, actions, &mut batch.step));
                batch.successors.extend(batch.step.drain(..).filter(|&(_, p)| p > 0.0));
                batch.ends.push(batch.successors.len());
                if batch.successors.len() >= PendingCells::<M::State>::FULL {
                    self.add_successors(batch, found);
                }
            }
        }
        self.add_successors(batch, found);
        self.offsets.push(Offsets { cell: self.rewards.len() as u32, ..Offsets::default() });
    }

    /// Empties the batch into the table.
    fn add_successors<M: Model>(
        &mut self,
        batch: &mut PendingCells<M::State>,
        found: &mut Found<M>,
    ) {
        // Chance often makes no difference, and comparing states is cheaper than finding them.
        for same in batch.successors.chunk_by(|x, y| x.0 == y.0) {
            let successor = same[0].0.as_ref().map_or(END, |state| found.number(state) as u32);
            same.iter().for_each(|&(_, p)| batch.numbered.push((successor, p)));
        }
        let mut start = 0;
        for end in batch.ends.drain(..) {
            let numbered = &mut batch.numbered[std::mem::replace(&mut start, end)..end];
            // Sorted by number, a game and its exported file draw the same successors.
            numbered.sort_by_key(|&(successor, _)| successor);
            for same in numbered.chunk_by(|x, y| x.0 == y.0) {
                let sum = || same.iter().map(|(_, p)| p).sum();
                self.successors.push(same[0].0);
                self.probabilities.push(if same.len() == numbered.len() { 1.0 } else { sum() });
            }
            self.first_successor.push(self.successors.len() as u32);
        }
        batch.successors.clear();
        batch.numbered.clear();
    }
}
