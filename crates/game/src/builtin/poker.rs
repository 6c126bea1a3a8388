//! Kuhn poker (Kuhn, 1950) and Leduc poker (Southey et al., 2005), by OpenSpiel's rules.
//!
//! Each seat pays an ante of 1 and gets a private card. Seat 1 opens each round of betting. Leduc
//! has a second round, before which a public card is turned up. At the showdown a pair with that
//! card wins, and otherwise the higher rank.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat};

use super::{Built, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

/// A call with nothing to match is a check, and a raise with nothing to match is a bet.
const ACTIONS: [&str; 4] = ["fold", "call", "raise", "wait"];
const FOLD: ActionId = ActionId(0);
const CALL: ActionId = ActionId(1);
const RAISE: ActionId = ActionId(2);
const WAIT: ActionId = ActionId(3);

const RANKS: [&str; 3] = ["J", "Q", "K"];

struct Poker {
    name: &'static str,
    suits: &'static [&'static str],
    /// What a raise adds in each round.
    raise_sizes: &'static [u8],
    /// In one round.
    most_raises: u8,
}

pub fn kuhn(_: &mut Parameters) -> Built {
    Ok(Arc::new(Poker { name: "kuhn-poker", suits: &[""], raise_sizes: &[1], most_raises: 1 }))
}

pub fn leduc(_: &mut Parameters) -> Built {
    let suits = &["s", "h"];
    Ok(Arc::new(Poker { name: "leduc-poker", suits, raise_sizes: &[2, 4], most_raises: 2 }))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct State {
    private: [usize; 2],
    public: Option<usize>,
    rounds: [Betting; 2],
}

/// One round so far, without the call that closes it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Betting {
    /// Seat 1 began by checking.
    checked: bool,
    raises: u8,
}

impl Betting {
    fn mover(self) -> Seat {
        Seat::BOTH[usize::from(u8::from(self.checked) + self.raises) % 2]
    }

    fn actions(self) -> impl Iterator<Item = &'static str> {
        let raises = std::iter::repeat_n("raise", self.raises.into());
        self.checked.then_some("call").into_iter().chain(raises)
    }
}

impl State {
    fn round(self) -> usize {
        self.public.is_some().into()
    }
}

impl Poker {
    fn deck(&self) -> usize {
        RANKS.len() * self.suits.len()
    }

    fn card_name(&self, card: usize) -> String {
        [RANKS[card / self.suits.len()], self.suits[card % self.suits.len()]].concat()
    }

    /// The given private cards, and all that both seats see.
    fn describe(&self, private: &[usize], state: State) -> String {
        let mut words = Vec::from_iter(private.iter().map(|&card| self.card_name(card)));
        words.extend(state.rounds[0].actions().map(String::from));
        if let Some(public) = state.public {
            words.extend(["call /".to_owned(), self.card_name(public)]);
            words.extend(state.rounds[1].actions().map(String::from));
        }
        words.join(" ")
    }

    /// What each seat has put in, once the latest raise is called.
    fn stake(&self, state: State) -> f64 {
        let raised = state.rounds.iter().zip(self.raise_sizes).map(|(b, size)| b.raises * size);
        f64::from(1 + raised.sum::<u8>())
    }

    /// 1 if seat 1 has the better hand, −1 if seat 2 has, and otherwise 0.
    fn showdown(&self, state: State) -> f64 {
        let rank = |card: usize| card / self.suits.len();
        let [one, two] = state.private.map(|c| (state.public.map(rank) == Some(rank(c)), rank(c)));
        f64::from(one.cmp(&two) as i8)
    }

    /// The positions that one round's betting can be in.
    fn positions(&self) -> usize {
        2 * (usize::from(self.most_raises) + 1)
    }
}

impl Model for Poker {
    type State = State;

    fn info(&self) -> Info {
        let features = self.raise_sizes.len() * (self.deck() + self.positions());
        Info::new(self.name, 1.0, both(ACTIONS), features)
    }

    fn size(&self) -> Size {
        let (deck, rounds) = (self.deck() as f64, self.raise_sizes.len() as i32);
        let states = deck * (deck * self.positions() as f64).powi(rounds);
        Size { states, transitions: (2.0 + deck) * states }
    }

    fn start(&self) -> Vec<(State, f64)> {
        let deck = self.deck();
        let deals = (0..deck * deck).map(|n| [n / deck, n % deck]).filter(|[a, b]| a != b);
        let dealt = |private| State { private, public: None, rounds: Default::default() };
        deals.map(|private| (dealt(private), 1.0 / (deck * (deck - 1)) as f64)).collect()
    }

    fn legal(&self, state: &State, seat: Seat, out: &mut Vec<ActionId>) {
        let betting = state.rounds[state.round()];
        if seat != betting.mover() {
            return out.push(WAIT);
        }
        out.extend((betting.raises > 0).then_some(FOLD));
        out.push(CALL);
        out.extend((betting.raises < self.most_raises).then_some(RAISE));
    }

    fn step(&self, &state: &State, actions: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        let (round, mut next) = (state.round(), state);
        let (betting, mover) = (state.rounds[round], state.rounds[round].mover());
        match actions[mover] {
            RAISE => next.rounds[round].raises += 1,
            CALL if betting == Betting::default() => next.rounds[round].checked = true,
            CALL if round + 1 < self.raise_sizes.len() => {
                let left = (0..self.deck()).filter(|card| !state.private.contains(card));
                let chance = 1.0 / (self.deck() - 2) as f64;
                out.extend(left.map(|card| (Some(State { public: Some(card), ..state }), chance)));
                return 0.0;
            }
            last => {
                out.push((None, 1.0));
                let unmatched = f64::from(self.raise_sizes[round]);
                return match last {
                    FOLD => -mover.sign() * (self.stake(state) - unmatched),
                    _ => self.showdown(state) * self.stake(state),
                };
            }
        }
        out.push((Some(next), 1.0));
        0.0
    }

    fn state_name(&self, &state: &State) -> String {
        self.describe(&state.private, state)
    }

    fn view(&self, &state: &State, seat: Seat) -> Option<String> {
        Some(self.describe(&[state.private[seat]], state))
    }

    /// For each round so far: its card, and the position of its betting.
    fn features(&self, state: &State, seat: Seat, out: &mut [f32]) {
        let (cards, mut features) = ([Some(state.private[seat]), state.public], Features(out));
        for (card, betting) in cards.into_iter().flatten().zip(state.rounds) {
            features.one_hot(card, self.deck());
            let position = 2 * usize::from(betting.raises) + usize::from(betting.checked);
            features.one_hot(position, self.positions());
        }
    }
}
