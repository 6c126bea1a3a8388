//! Liar's dice with one die each, by OpenSpiel's rules.
//!
//! Each seat rolls in secret. In turn they bid ever higher on how many of the two dice show a face,
//! where the highest face counts as any. A seat may instead call the last bid a lie. The bidder then
//! wins 1 if the bid was true, and otherwise the caller does.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat, ViewKey};

use super::{Built, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

/// The actions are the bids in ascending order, then `liar`, then `wait`.
struct LiarsDice {
    sides: u16,
    /// The names of the faces and of the bids. A policy file needs them for every view.
    faces: Vec<String>,
    bid_names: Vec<String>,
    histories: OnceLock<Histories>,
}

/// Every set of bids, for listing the states in breadth-first order without a search.
struct Histories {
    ordered: Vec<u64>,
    /// By set of bids: its state's position after the first roll, and the distance to the next's.
    places: Vec<(usize, usize)>,
}

impl Histories {
    fn new(bids: u16, rolls: usize) -> Histories {
        let mut ordered = Vec::from_iter(0..1u64 << bids);
        ordered.sort_unstable_by_key(|bids| (bids.count_ones(), !bids.reverse_bits()));
        let (mut places, mut first) = (vec![(0, 0); ordered.len()], 0);
        for level in ordered.chunk_by(|a, b| a.count_ones() == b.count_ones()) {
            (first..).zip(level).for_each(|(at, &bids)| places[bids as usize] = (at, level.len()));
            first += rolls * level.len();
        }
        Histories { ordered, places }
    }
}

pub fn build(parameters: &mut Parameters) -> Built {
    let sides = parameters.number("sides", 6, 2..=20)?;
    let faces: Vec<_> = (1..=sides).map(|face: u16| face.to_string()).collect();
    let bids = |count| faces.iter().map(move |face| format!("{count}x{face}"));
    let bid_names = bids(1).chain(bids(2)).collect();
    Ok(Arc::new(LiarsDice { sides, bid_names, faces, histories: OnceLock::new() }))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct State {
    /// Faces count from 0.
    dice: [u16; 2],
    /// A bit for each bid that was made. Bids only rise, so this gives their order too.
    bids: u64,
}

impl State {
    fn mover(self) -> Seat {
        Seat::BOTH[self.bids.count_ones() as usize % 2]
    }

    /// The lowest bid that may still be made.
    fn next_bid(self) -> u16 {
        (u64::BITS - self.bids.leading_zeros()) as u16
    }
}

impl LiarsDice {
    /// The number of bids, which is also the id of `liar`.
    fn bids(&self) -> u16 {
        2 * self.sides
    }

    /// The count and the face.
    fn meaning(&self, bid: u16) -> (usize, u16) {
        (usize::from(bid / self.sides) + 1, bid % self.sides)
    }

    fn histories(&self) -> &Histories {
        self.histories.get_or_init(|| Histories::new(self.bids(), self.rolls().count()))
    }

    fn rolls(&self) -> impl Iterator<Item = State> + use<> {
        let sides = self.sides;
        (0..sides * sides).map(move |roll| State { dice: [roll / sides, roll % sides], bids: 0 })
    }

    fn describe(&self, dice: &[u16], bids: u64) -> String {
        let made = self.bid_names.iter().enumerate().filter(|(bid, _)| bids >> bid & 1 == 1);
        let mut words = Vec::with_capacity(dice.len() + bids.count_ones() as usize);
        words.extend(dice.iter().map(|&face| self.faces[usize::from(face)].as_str()));
        words.extend(made.map(|(_, name)| name.as_str()));
        words.join(" ")
    }
}

impl Model for LiarsDice {
    type State = State;

    fn info(&self) -> Info {
        let bids = self.bid_names.iter().cloned();
        let actions = both(bids.chain(["liar", "wait"].map(String::from)));
        Info::new("liars-dice", 1.0, actions, usize::from(self.sides + 2 * self.bids()))
    }

    fn size(&self) -> Size {
        let states = f64::from(self.sides).powi(2) * 2f64.powi(self.bids().into());
        Size { states, transitions: 2.0 * states }
    }

    fn start(&self) -> Vec<(State, f64)> {
        self.rolls().map(|state| (state, 1.0 / f64::from(self.sides * self.sides))).collect()
    }

    fn listed_states(&self) -> Vec<State> {
        let levels = self.histories().ordered.chunk_by(|a, b| a.count_ones() == b.count_ones());
        let after = |level: &'_ [u64], roll| {
            Vec::from_iter(level.iter().map(|&bids| State { bids, ..roll }))
        };
        levels.flat_map(|level| self.rolls().flat_map(move |roll| after(level, roll))).collect()
    }

    fn listed_position(&self, &State { dice: [one, two], bids }: &State) -> Option<usize> {
        let (first, stride) = self.histories().places[bids as usize];
        Some(first + stride * usize::from(one * self.sides + two))
    }

    fn legal(&self, state: &State, seat: Seat, out: &mut Vec<ActionId>) {
        if seat != state.mover() {
            return out.push(ActionId(self.bids() + 1));
        }
        out.extend((state.next_bid()..self.bids()).map(ActionId));
        out.extend((state.bids != 0).then_some(ActionId(self.bids())));
    }

    fn step(&self, &state: &State, actions: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        let ActionId(action) = actions[state.mover()];
        if action < self.bids() {
            out.push((Some(State { bids: state.bids | 1 << action, ..state }), 1.0));
            return 0.0;
        }
        out.push((None, 1.0));
        let (count, face) = self.meaning(state.next_bid() - 1);
        let shown = state.dice.iter().filter(|&&die| die == face || die == self.sides - 1).count();
        state.mover().sign() * if shown < count { 1.0 } else { -1.0 }
    }

    fn state_name(&self, state: &State) -> String {
        self.describe(&state.dice, state.bids)
    }

    fn view(&self, state: &State, seat: Seat) -> Option<String> {
        Some(self.describe(&[state.dice[seat]], state.bids))
    }

    fn view_key(&self, state: &State, seat: Seat) -> ViewKey {
        ViewKey(state.bids << 8 | u64::from(state.dice[seat]))
    }

    /// The seat's die, and for each bid whether seat 1 made it or seat 2 did.
    fn features(&self, state: &State, seat: Seat, out: &mut [f32]) {
        let mut features = Features(out);
        features.one_hot(state.dice[seat].into(), self.sides.into());
        let by_bidder = features.group(2 * usize::from(self.bids()));
        let made = (0..usize::from(self.bids())).filter(|bid| state.bids >> bid & 1 == 1);
        made.enumerate().for_each(|(turn, bid)| by_bidder[2 * bid + turn % 2] = 1.0);
    }
}
