//! A game written out as flat arrays.

mod as_model;
mod enumerate;
mod return_range;

use std::ops::Range;
use std::sync::OnceLock;

use sparring_core::{ActionId, Info, Observations, Seat, ViewKey};

use crate::{Intractable, SequenceForm, Size};
pub(crate) use as_model::TableModel;
use enumerate::StateList;

/// Every state and transition of a [`Model`](crate::Model).
///
/// States are numbered from 0. The number after the last, [`Table::end`], stands for the end of an
/// episode. Each seat's views are numbered from 0 too, and agents see that number as the key.
///
/// A *slot* is one legal action in one view. A *cell* is one legal joint action in one state; a
/// state's cells form a matrix, stored by rows, with a row for each slot of seat 1.
pub struct Table {
    info: Info,
    states: Box<dyn StateList>,
    start: Vec<(usize, f64)>,
    /// One per state, and one more where the last state stops.
    offsets: Vec<Offsets>,
    slot_actions: [Vec<ActionId>; 2],
    /// The key and the legal actions of every view.
    views: [Observations; 2],
    /// `None` if every state is a view of its own, with the same number.
    sharing: Option<[ViewSharing; 2]>,
    rewards: Vec<f64>,
    /// One per cell, and one more where the last cell stops.
    first_successor: Vec<u32>,
    successors: Vec<u32>,
    probabilities: Vec<f64>,
    /// Built on first use, and only with hidden information.
    sequence_form: OnceLock<Result<SequenceForm, Intractable>>,
    /// See [`Table::is_mostly_recurrent`].
    pub(crate) mostly_recurrent: OnceLock<bool>,
}

/// Which states share one seat's views.
#[derive(Default)]
struct ViewSharing {
    /// By state.
    view_of: Vec<u32>,
    /// By view, the first state that has it.
    state_in: Vec<u32>,
}

/// Where a state's slots and cells begin.
#[derive(Clone, Copy, Default)]
struct Offsets {
    slot: [u32; 2],
    /// The number of each seat's legal actions.
    actions: [u16; 2],
    cell: u32,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "the game is too large to enumerate: it has up to {:.2e} states and {:.2e} transitions, \
     and the limits are {:e} and {:e}",
    .0.states, .0.transitions, Table::LIMIT.states, Table::LIMIT.transitions
)]
pub struct TooLarge(pub Size);

#[derive(Clone, Debug, thiserror::Error)]
pub enum TableError {
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    #[error(
        "{seat} has the view {view:?} in the states {:?} and {:?}, with other legal actions in \
         each; a view must tell a seat what it may play",
        states[0], states[1]
    )]
    InconsistentView { seat: Seat, view: String, states: [String; 2] },
}

impl Table {
    pub const LIMIT: Size = Size { states: 5e6, transitions: 1e8 };

    pub(crate) fn check_size(size: Size) -> Result<(), TooLarge> {
        let fits =
            size.states <= Table::LIMIT.states && size.transitions <= Table::LIMIT.transitions;
        if fits { Ok(()) } else { Err(TooLarge(size)) }
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn discount(&self) -> f64 {
        self.info.discount
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.offsets.len() - 1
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
        self.states.name(state)
    }

    /// A picture of the state, if the game draws one.
    pub fn draw(&self, state: usize) -> Option<String> {
        self.states.draw(state)
    }

    /// The action of every slot of the seat.
    pub fn slot_actions(&self, seat: Seat) -> &[ActionId] {
        &self.slot_actions[seat]
    }

    /// The slots of the seat's view of a state.
    #[inline]
    pub fn slots(&self, state: usize, seat: Seat) -> Range<usize> {
        let Offsets { slot, actions, .. } = &self.offsets[state];
        slot[seat] as usize..slot[seat] as usize + usize::from(actions[seat])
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
        self.transitions_in(self.transitions_of(cell))
    }

    /// Where a cell's transitions lie among all.
    #[inline]
    pub(crate) fn transitions_of(&self, cell: usize) -> Range<usize> {
        self.first_successor[cell] as usize..self.first_successor[cell + 1] as usize
    }

    #[inline]
    pub(crate) fn transitions_in(&self, range: Range<usize>) -> (&[u32], &[f64]) {
        (&self.successors[range.clone()], &self.probabilities[range])
    }

    /// The successors of all the state's cells, one cell after another.
    #[inline]
    pub fn neighbors(&self, state: usize) -> &[u32] {
        let Range { start, end } = self.cells(state);
        &self.successors[self.first_successor[start] as usize..self.first_successor[end] as usize]
    }

    /// The probability of each of [`Table::neighbors`], given its cell.
    #[inline]
    pub(crate) fn neighbor_chances(&self, state: usize) -> &[f64] {
        let Range { start, end } = self.cells(state);
        &self.probabilities
            [self.first_successor[start] as usize..self.first_successor[end] as usize]
    }

    /// The number of successors of all cells together.
    pub fn transitions(&self) -> usize {
        self.successors.len()
    }

    /// The key and the legal actions of each of the seat's views.
    pub fn views(&self, seat: Seat) -> &Observations {
        &self.views[seat]
    }

    /// The number of the seat's view of a state.
    #[inline]
    pub fn view_of(&self, state: usize, seat: Seat) -> usize {
        self.sharing.as_ref().map_or(state, |sharing| sharing[seat].view_of[state] as usize)
    }

    /// The first state in which the seat has this view.
    #[inline]
    pub fn state_in(&self, view: usize, seat: Seat) -> usize {
        self.sharing.as_ref().map_or(view, |sharing| sharing[seat].state_in[view] as usize)
    }

    /// The slots of one of the seat's views.
    #[inline]
    pub fn view_slots(&self, view: usize, seat: Seat) -> Range<usize> {
        self.slots(self.state_in(view, seat), seat)
    }

    /// Whether the game names its views apart from its states.
    pub fn has_views(&self) -> bool {
        self.states.has_views()
    }

    pub fn view_name(&self, view: usize, seat: Seat) -> String {
        self.states.view_name(self.state_in(view, seat), seat)
    }

    /// The sequence form, if the game has hidden information.
    ///
    /// # Panics
    ///
    /// If [`Game::table`](crate::Game::table) refuses this table.
    pub fn sequence_form(&self) -> Option<&SequenceForm> {
        self.try_sequence_form().unwrap_or_else(|refusal| panic!("{refusal}"))
    }

    pub(crate) fn try_sequence_form(&self) -> Result<Option<&SequenceForm>, Intractable> {
        let built = || self.sequence_form.get_or_init(|| SequenceForm::new(self)).as_ref();
        self.info.hidden_information.then(built).transpose().map_err(Intractable::clone)
    }

    /// Overwrites `out` with some of the seat's views.
    pub fn observe(
        &self,
        views: impl Iterator<Item = usize>,
        seat: Seat,
        with_features: bool,
        out: &mut Observations,
    ) {
        let feature_len = if with_features { self.info.features } else { 0 };
        out.reset(self.info.actions[seat].len(), feature_len);
        out.keys.extend(views.map(|view| ViewKey(view as u64)));
        let (all, views) = (&self.views[seat], out.keys.iter().map(|key| key.0 as usize));
        match all.mask_len {
            // A copy of unknown length costs a call per row, which most games need not pay.
            1 => out.legal.extend(views.clone().map(|view| all.legal[view])),
            _ => views.clone().for_each(|view| out.legal.extend_from_slice(all.mask(view).0)),
        }
        out.features.resize(out.keys.len() * feature_len, 0.0);
        for (features, view) in out.features.chunks_mut(feature_len.max(1)).zip(views) {
            self.states.features(self.state_in(view, seat), seat, features);
        }
    }
}
