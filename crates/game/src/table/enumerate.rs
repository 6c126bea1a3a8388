//! Writing a model out as a table.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use sparring_core::{Info, Observations, Seat, ViewKey};

use super::{Offsets, Table, TooLarge};
use crate::Model;

/// How the end of an episode is stored until the number of states is known.
const END: u32 = u32::MAX;

/// A model's states by number, for what a table asks the model only on demand.
pub(super) trait StateList: Send + Sync {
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
    fn name(&self, state: usize) -> String {
        self.model.state_name(&self.states[state])
    }

    fn view_name(&self, state: usize, seat: Seat) -> String {
        self.model.view_name(&self.states[state], seat)
    }

    fn features(&self, state: usize, seat: Seat, out: &mut [f32]) {
        self.model.features(&self.states[state], seat, out);
    }

    fn draw(&self, state: usize) -> Option<String> {
        self.model.draw(&self.states[state])
    }
}

impl Table {
    pub(crate) fn enumerate<M: Model>(model: Arc<M>, info: Info) -> Result<Table, TooLarge> {
        Table::check_size(model.size())?;
        let mut found: IndexSet<_, FxBuildHasher> = model.listed_states().into_iter().collect();
        let mut table = Table {
            start: model.start().into_iter().map(|(s, p)| (found.insert_full(s).0, p)).collect(),
            views: info.actions.each_ref().map(|names| Observations::new(names.len(), 0)),
            states: Box::new(Numbered { model: model.clone(), states: Vec::new() }),
            info,
            offsets: vec![Offsets::default()],
            slot_actions: Default::default(),
            rewards: Vec::new(),
            first_successor: vec![0],
            successors: Vec::new(),
            probabilities: Vec::new(),
        };
        while let Some(state) = found.get_index(table.states()).cloned() {
            table.add_state(&*model, &state, |next| {
                model.listed_position(&next).unwrap_or_else(|| found.insert_full(next).0) as u32
            });
        }
        let end = table.end() as u32;
        table.successors.iter_mut().for_each(|next| *next = end.min(*next));
        table.states = Box::new(Numbered { model, states: found.into_iter().collect() });
        Ok(table)
    }

    fn add_state<M: Model>(
        &mut self,
        model: &M,
        state: &M::State,
        mut number: impl FnMut(M::State) -> u32,
    ) {
        let first = self.offsets[self.states()].slot.map(|slot| slot as usize);
        for seat in Seat::BOTH {
            model.legal(state, seat, &mut self.slot_actions[seat]);
            let (views, legal) = (&mut self.views[seat], &self.slot_actions[seat][first[seat]..]);
            views.push(ViewKey(views.len() as u64), legal.iter().copied());
        }
        let (mut next, mut numbered) = (Vec::new(), Vec::new());
        for &a in &self.slot_actions[0][first[0]..] {
            for &b in &self.slot_actions[1][first[1]..] {
                self.rewards.push(model.step(state, [a, b], &mut next));
                let possible = next.drain(..).filter(|&(_, probability)| probability > 0.0);
                numbered.clear();
                numbered.extend(possible.map(|(next, p)| (next.map_or(END, &mut number), p)));
                // Sorted by number, a game and its exported file draw the same successors.
                numbered.sort_by_key(|&(successor, _)| successor);
                for same in numbered.chunk_by(|x, y| x.0 == y.0) {
                    let sum = || same.iter().map(|(_, p)| p).sum();
                    self.successors.push(same[0].0);
                    self.probabilities.push(if same.len() == numbered.len() { 1.0 } else { sum() });
                }
                self.first_successor.push(self.successors.len() as u32);
            }
        }
        self.offsets.push(Offsets {
            slot: self.slot_actions.each_ref().map(|slots| slots.len() as u32),
            cell: self.rewards.len() as u32,
        });
    }
}
