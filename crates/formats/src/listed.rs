//! A game whose states a file lists one by one.

mod builder;
mod views;

pub use builder::{Builder, Head, ROUNDING, normalize};

use sparring_core::{ActionId, Info, Seat, ViewKey};
use sparring_game::{Model, Size, Successors};

use crate::name_set::NameList;
use views::Views;

/// The successor that ends an episode, and its name.
pub const END: u32 = u32::MAX;
pub const END_NAME: &str = "end";

/// The name of the action of a seat that has no choice.
pub const WAIT: &str = "wait";

/// A state is its position in the file.
pub struct Listed {
    info: Info,
    start: Vec<(u32, f64)>,
    names: NameList,
    /// `None` if both seats see every state.
    views: Option<[Views; 2]>,
    rules: Rules,
}

/// Each state's matrix, with its rows and columns in the order of the file.
#[derive(Default)]
struct Rules {
    /// For each state, the end of its range in `slots` and in `rewards`.
    ends: Vec<Ends>,
    /// Each state's legal actions in ascending order, with their row or column.
    slots: [Vec<(ActionId, u16)>; 2],
    rewards: Vec<f64>,
    /// For each cell, the end of its range in `successors`.
    successor_ends: Vec<u32>,
    successors: Vec<u32>,
    probabilities: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Ends {
    slot: [u32; 2],
    cell: u32,
}

impl Rules {
    fn before(&self, state: usize) -> Ends {
        state.checked_sub(1).map(|previous| self.ends[previous]).unwrap_or_default()
    }

    fn slots(&self, state: usize, seat: Seat) -> std::ops::Range<usize> {
        self.before(state).slot[seat] as usize..self.ends[state].slot[seat] as usize
    }
}

impl Listed {
    fn view_number(&self, state: u32, seat: Seat) -> usize {
        self.views.as_ref().map_or(state as usize, |views| views[seat].number(state as usize))
    }
}

impl Model for Listed {
    type State = u32;

    fn info(&self) -> Info {
        self.info.clone()
    }

    fn size(&self) -> Size {
        Size { states: self.names.len() as f64, transitions: self.rules.successors.len() as f64 }
    }

    fn start(&self) -> Vec<(u32, f64)> {
        self.start.clone()
    }

    fn legal(&self, &state: &u32, seat: Seat, out: &mut Vec<ActionId>) {
        let slots = &self.rules.slots[seat][self.rules.slots(state as usize, seat)];
        out.extend(slots.iter().map(|&(action, _)| action));
    }

    fn step(&self, &state: &u32, actions: [ActionId; 2], out: &mut Successors<u32>) -> f64 {
        let (rules, state) = (&self.rules, state as usize);
        let [row, column] = Seat::BOTH.map(|seat| {
            let slots = &rules.slots[seat][rules.slots(state, seat)];
            usize::from(slots[slots.partition_point(|&(action, _)| action < actions[seat])].1)
        });
        let columns = rules.slots(state, Seat::Two).len();
        let cell = rules.before(state).cell as usize + row * columns + column;
        let first = cell.checked_sub(1).map_or(0, |previous| rules.successor_ends[previous]);
        out.extend((first as usize..rules.successor_ends[cell] as usize).map(|index| {
            let next = rules.successors[index];
            ((next != END).then_some(next), rules.probabilities[index])
        }));
        rules.rewards[cell]
    }

    fn state_name(&self, &state: &u32) -> String {
        self.names[state as usize].to_string()
    }

    fn view(&self, &state: &u32, seat: Seat) -> Option<String> {
        self.views.as_ref().map(|views| views[seat].name(state as usize).to_owned())
    }

    fn view_key(&self, &state: &u32, seat: Seat) -> ViewKey {
        ViewKey(self.view_number(state, seat) as u64)
    }

    fn features(&self, &state: &u32, seat: Seat, out: &mut [f32]) {
        out[self.view_number(state, seat)] = 1.0;
    }

    fn listed_states(&self) -> Vec<u32> {
        (0..self.names.len() as u32).collect()
    }

    fn listed_position(&self, &state: &u32) -> Option<usize> {
        Some(state as usize)
    }
}
