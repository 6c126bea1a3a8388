//! Games with hidden information that are unlike poker.

use std::sync::Arc;

use sparring_core::{ActionId, Info, Seat};
use sparring_game::{Game, Model, Size, Successors, Table};

pub fn table_of(model: impl Model) -> Arc<Table> {
    Game::from_model(Arc::new(model), None).unwrap().raw_table().unwrap().clone()
}

fn info(discount: f64, actions: u16) -> Info {
    let names = Vec::from_iter((0..actions).map(|action| action.to_string()));
    Info::new("test", discount, [names.clone(), names], 0)
}

/// Goofspiel with hidden bids. Both seats bid a card at once, and learn only who won. The prizes
/// come in descending order and are paid at once, and the last bid is forced.
pub struct Goofspiel {
    pub cards: u16,
    pub discount: f64,
    /// The worth of the lowest prize.
    pub unit: f64,
}

impl Model for Goofspiel {
    /// The bids so far.
    type State = Vec<[u16; 2]>;

    fn info(&self) -> Info {
        info(self.discount, self.cards)
    }
    fn size(&self) -> Size {
        Size { states: 1e5, transitions: 1e5 }
    }
    fn start(&self) -> Vec<(Self::State, f64)> {
        vec![(Vec::new(), 1.0)]
    }
    fn legal(&self, bids: &Self::State, seat: Seat, out: &mut Vec<ActionId>) {
        let in_hand = |&card: &u16| bids.iter().all(|bid| bid[seat] != card);
        out.extend((0..self.cards).filter(in_hand).map(ActionId));
    }
    fn step(
        &self,
        bids: &Self::State,
        [a, b]: [ActionId; 2],
        out: &mut Successors<Self::State>,
    ) -> f64 {
        let prize = usize::from(self.cards) - bids.len();
        out.push(((prize > 1).then(|| [&bids[..], &[[a.0, b.0]]].concat()), 1.0));
        self.unit * prize as f64 * f64::from(a.cmp(&b) as i8)
    }
    fn state_name(&self, bids: &Self::State) -> String {
        format!("{bids:?}")
    }
    fn view(&self, bids: &Self::State, seat: Seat) -> Option<String> {
        let known = Vec::from_iter(bids.iter().map(|bid| (bid[seat], bid[0].cmp(&bid[1]))));
        Some(format!("{known:?}"))
    }
    fn features(&self, _: &Self::State, _: Seat, _: &mut [f32]) {}
}

/// Seat 1 hides behind one of two doors, and then seat 2 opens one. Finding the hider pays 1 at
/// door 0 and 3 at door 1, so both should pick door 0 three times in four. The seats remember
/// nothing, and after each round they play again with the chance `again`.
pub struct HideAndSeek {
    pub discount: f64,
    pub again: f64,
}

impl Model for HideAndSeek {
    /// The hider's door, once it is chosen.
    type State = Option<u16>;

    fn info(&self) -> Info {
        info(self.discount, 2)
    }
    fn size(&self) -> Size {
        Size { states: 3.0, transitions: 10.0 }
    }
    fn start(&self) -> Vec<(Self::State, f64)> {
        vec![(None, 1.0)]
    }
    fn legal(&self, door: &Self::State, seat: Seat, out: &mut Vec<ActionId>) {
        let moves = door.is_none() == (seat == Seat::One);
        out.extend((0..=u16::from(moves)).map(ActionId));
    }
    fn step(
        &self,
        &door: &Self::State,
        [a, b]: [ActionId; 2],
        out: &mut Successors<Self::State>,
    ) -> f64 {
        let Some(door) = door else {
            out.push((Some(Some(a.0)), 1.0));
            return 0.0;
        };
        let successors = [(Some(None), self.again), (None, 1.0 - self.again)];
        out.extend(successors.into_iter().filter(|&(_, chance)| chance > 0.0));
        if door == b.0 { [-1.0, -3.0][usize::from(door)] } else { 0.0 }
    }
    fn state_name(&self, door: &Self::State) -> String {
        format!("{door:?}")
    }
    fn view(&self, door: &Self::State, _: Seat) -> Option<String> {
        Some(if door.is_none() { "hide" } else { "seek" }.to_owned())
    }
    fn features(&self, _: &Self::State, _: Seat, _: &mut [f32]) {}
}

/// Seat 2 hides a prize behind one of two doors, where it is worth 1 or 3. Seat 1 then walks down
/// a corridor and opens a door. At each step it may turn back instead, and get nothing. The value
/// is 0.75.
pub struct Corridor {
    pub length: u16,
}

impl Model for Corridor {
    /// The position, and the prize's door, which is chosen in the first step.
    type State = (u16, u16);

    fn info(&self) -> Info {
        info(1.0, 2)
    }
    fn size(&self) -> Size {
        Size { states: 1e3, transitions: 1e4 }
    }
    fn start(&self) -> Vec<(Self::State, f64)> {
        vec![((0, 0), 1.0)]
    }
    fn legal(&self, &(position, _): &Self::State, seat: Seat, out: &mut Vec<ActionId>) {
        let moves = (position == 0) == (seat == Seat::Two);
        out.extend((0..=u16::from(moves)).map(ActionId));
    }
    fn step(
        &self,
        &(position, door): &Self::State,
        [a, b]: [ActionId; 2],
        out: &mut Successors<Self::State>,
    ) -> f64 {
        let (next, reward) = match (position, a.0) {
            (0, _) => (Some((1, b.0)), 0.0),
            _ if position == self.length => (None, f64::from(a.0 == door) * [1.0, 3.0][a.index()]),
            (_, 0) => (None, 0.0),
            _ => (Some((position + 1, door)), 0.0),
        };
        out.push((next, 1.0));
        reward
    }
    fn state_name(&self, state: &Self::State) -> String {
        format!("{state:?}")
    }
    fn view(&self, &(position, door): &Self::State, seat: Seat) -> Option<String> {
        Some([format!("{position}"), format!("{position} {door}")][seat].clone())
    }
    fn features(&self, _: &Self::State, _: Seat, _: &mut [f32]) {}
}
