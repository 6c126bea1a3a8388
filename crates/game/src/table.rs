//! A game written out as flat arrays.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{ActionId, Info, Model, Observations, Seat, Size, StateKey, Successors};

/// Every state and transition of a [`Model`].
///
/// States are numbered from 0, and agents see that number as the state's key. The number after
/// the last, [`Table::end`], stands for the end of an episode.
///
/// A *slot* is one legal action of one seat in one state. A *cell* is one legal joint action in
/// one state; a state's cells form a matrix, stored by rows, with a row for each slot of seat 1.
pub struct Table {
    model: Arc<dyn Model>,
    info: Info,
    model_keys: Vec<StateKey>,
    start: Vec<(usize, f64)>,
    /// One per state, and one more where the last state stops.
    offsets: Vec<Offsets>,
    slot_actions: [Vec<ActionId>; 2],
    masks: [Observations; 2],
    rewards: Vec<f64>,
    /// One per cell, and one more where the last cell stops.
    first_successor: Vec<u32>,
    successors: Vec<u32>,
    probabilities: Vec<f64>,
}

/// Where a state's slots and cells begin.
#[derive(Clone, Copy, Default)]
struct Offsets {
    slot: [u32; 2],
    cell: u32,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "the game is too large to enumerate: it has up to {:.0} states and {:.0} transitions, \
     and the limits are {} and {}",
    .0.states, .0.transitions, Table::LIMIT.states, Table::LIMIT.transitions
)]
pub struct TooLarge(pub Size);

impl Table {
    pub const LIMIT: Size = Size { states: 5e6, transitions: 1e8 };

    /// Lists the model's own states and all that play can reach, breadth first.
    pub fn enumerate(model: Arc<dyn Model>, discount: f64) -> Result<Table, TooLarge> {
        let info = Info { discount, ..model.info() };
        Table::with_info(model, info)
    }

    pub(crate) fn check_size(size: Size) -> Result<(), TooLarge> {
        let fits =
            size.states <= Table::LIMIT.states && size.transitions <= Table::LIMIT.transitions;
        if fits { Ok(()) } else { Err(TooLarge(size)) }
    }

    pub(crate) fn with_info(model: Arc<dyn Model>, info: Info) -> Result<Table, TooLarge> {
        Table::check_size(model.size())?;
        let mut found: IndexSet<_, FxBuildHasher> = model.listed_states().into_iter().collect();
        let mut table = Table {
            start: model.start().into_iter().map(|(s, p)| (found.insert_full(s).0, p)).collect(),
            masks: info.actions.each_ref().map(|names| Observations::new(names.len(), 0)),
            model,
            info,
            model_keys: Vec::new(),
            offsets: vec![Offsets::default()],
            slot_actions: Default::default(),
            rewards: Vec::new(),
            first_successor: vec![0],
            successors: Vec::new(),
            probabilities: Vec::new(),
        };
        // Keys that count from 0 are their own numbers, which saves a cache miss per transition.
        let counted = found.iter().zip(0..).take_while(|(key, number)| key.0 == *number).count();
        while let Some(&key) = found.get_index(table.states()) {
            table.add_state(key, |next| match next.0 < counted as u64 {
                true => next.0 as u32,
                false => found.insert_full(next).0 as u32,
            });
        }
        let end = table.end() as u32;
        table.successors.iter_mut().for_each(|next| *next = end.min(*next));
        Ok(table)
    }

    /// The end of an episode is stored as `u32::MAX` until the number of states is known.
    fn add_state(&mut self, key: StateKey, mut number: impl FnMut(StateKey) -> u32) {
        let state = self.states();
        let first = self.offsets[state].slot.map(|slot| slot as usize);
        for seat in Seat::BOTH {
            self.model.legal(key, seat, &mut self.slot_actions[seat]);
            let legal = &self.slot_actions[seat][first[seat]..];
            self.masks[seat].push(StateKey(state as u64), legal.iter().copied());
        }
        let (mut next, mut numbered) = (Successors::new(), Vec::new());
        for &a in &self.slot_actions[0][first[0]..] {
            for &b in &self.slot_actions[1][first[1]..] {
                self.rewards.push(self.model.step(key, [a, b], &mut next));
                let possible = next.drain(..).filter(|&(_, probability)| probability > 0.0);
                numbered.clear();
                numbered.extend(possible.map(|(key, p)| (key.map_or(u32::MAX, &mut number), p)));
                // In the table's own order, a game and its exported file sample alike.
                numbered.sort_by_key(|&(successor, _)| successor);
                for same in numbered.chunk_by(|x, y| x.0 == y.0) {
                    let sum = || same.iter().map(|(_, p)| p).sum();
                    self.successors.push(same[0].0);
                    self.probabilities.push(if same.len() == numbered.len() { 1.0 } else { sum() });
                }
                self.first_successor.push(self.successors.len() as u32);
            }
        }
        self.model_keys.push(key);
        self.offsets.push(Offsets {
            slot: self.slot_actions.each_ref().map(|slots| slots.len() as u32),
            cell: self.rewards.len() as u32,
        });
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn discount(&self) -> f64 {
        self.info.discount
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.model_keys.len()
    }

    /// The successor that ends an episode. It is worth 0.
    pub fn end(&self) -> usize {
        self.states()
    }

    /// The distribution of an episode's first state.
    pub fn start(&self) -> &[(usize, f64)] {
        &self.start
    }

    pub fn state_name(&self, state: usize) -> String {
        self.model.state_name(self.model_keys[state])
    }

    /// A picture of the state, if the game draws one.
    pub fn draw(&self, state: usize) -> Option<String> {
        self.model.draw(self.model_keys[state])
    }

    /// The action of every slot of the seat.
    pub fn slot_actions(&self, seat: Seat) -> &[ActionId] {
        &self.slot_actions[seat]
    }

    #[inline]
    pub fn slots(&self, state: usize, seat: Seat) -> Range<usize> {
        self.offsets[state].slot[seat] as usize..self.offsets[state + 1].slot[seat] as usize
    }

    /// The seat's legal actions in the state, in ascending order.
    #[inline]
    pub fn legal(&self, state: usize, seat: Seat) -> &[ActionId] {
        &self.slot_actions[seat][self.slots(state, seat)]
    }

    #[inline]
    pub fn cells(&self, state: usize) -> Range<usize> {
        self.offsets[state].cell as usize..self.offsets[state + 1].cell as usize
    }

    /// The cell of a joint action, if it is legal.
    pub fn cell(&self, state: usize, [a, b]: [ActionId; 2]) -> Option<usize> {
        let [rows, columns] = [self.legal(state, Seat::One), self.legal(state, Seat::Two)];
        let (row, column) = (rows.binary_search(&a).ok()?, columns.binary_search(&b).ok()?);
        Some(self.cells(state).start + row * columns.len() + column)
    }

    /// Seat 1's reward in every cell.
    #[inline]
    pub fn rewards(&self) -> &[f64] {
        &self.rewards
    }

    /// In absolute value. It takes a pass over all cells.
    pub fn largest_reward(&self) -> f64 {
        self.rewards.iter().fold(0.0, |most, reward| reward.abs().max(most))
    }

    /// The distinct successors of a cell, and their probabilities, which are positive.
    #[inline]
    pub fn successors(&self, cell: usize) -> (&[u32], &[f64]) {
        let range = self.first_successor[cell] as usize..self.first_successor[cell + 1] as usize;
        (&self.successors[range.clone()], &self.probabilities[range])
    }

    /// The successors of all the state's cells, one cell after another.
    #[inline]
    pub fn neighbors(&self, state: usize) -> &[u32] {
        let Range { start, end } = self.cells(state);
        &self.successors[self.first_successor[start] as usize..self.first_successor[end] as usize]
    }

    /// The number of successors of all cells together.
    pub fn transitions(&self) -> usize {
        self.successors.len()
    }

    /// What the seat sees in each of these states.
    pub fn observe(&self, keys: Vec<StateKey>, seat: Seat, with_features: bool) -> Observations {
        let all = &self.masks[seat];
        let rows = keys.iter().map(|key| key.0 as usize);
        let legal = match all.mask_len {
            // A copy of unknown length costs a call per row, which most games need not pay.
            1 => rows.clone().map(|state| all.legal[state]).collect(),
            _ => rows.clone().fold(Vec::new(), |mut legal, state| {
                legal.extend_from_slice(all.mask(state).0);
                legal
            }),
        };
        let feature_len = if with_features { self.info.features } else { 0 };
        let mut features = vec![0.0; keys.len() * feature_len];
        for (out, state) in features.chunks_mut(feature_len.max(1)).zip(rows) {
            self.model.features(self.model_keys[state], out);
        }
        Observations { keys, legal, mask_len: all.mask_len, features, feature_len }
    }

    /// The key and the seat's legal actions of every state.
    pub fn masks(&self, seat: Seat) -> &Observations {
        &self.masks[seat]
    }
}
