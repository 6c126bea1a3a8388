//! Oshi-Zumo (Buro, 2004), by OpenSpiel's rules.
//!
//! Both seats bid coins and pay them, and the higher bid pushes the wrestler one place. The game
//! ends when he leaves the field or the coins run out, and he is then in the loser's half. Bids of 0
//! could go on for ever, so that game also ends at a horizon, and its state has a clock.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat, ViewKey};

use super::{Built, MOST_ACTIONS, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

struct OshiZumo {
    coins: i16,
    /// The number of places on each side of the centre.
    size: i16,
    min_bid: i16,
    /// The most steps in an episode, or 0 for no limit.
    horizon: i16,
}

pub fn build(parameters: &mut Parameters) -> Built {
    let coins = parameters.number("coins", 10, 1..=MOST_ACTIONS as i16 - 1)?;
    let size = parameters.number("size", 2, 0..=1000)?;
    let min_bid = parameters.number("min-bid", 1, 0..=coins)?;
    let horizon = parameters.number("horizon", if min_bid == 0 { 1000 } else { 0 }, 0..=10_000)?;
    Ok(Arc::new(OshiZumo { coins, size, min_bid, horizon }))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
struct State {
    coins: [i16; 2],
    /// How far seat 1 has pushed the wrestler from the centre.
    lead: i16,
    /// The steps so far, if there is a horizon.
    clock: i16,
}

impl From<u64> for State {
    fn from(packed: u64) -> State {
        let field = |shift: u32| (packed >> shift) as i16;
        State { coins: [field(0), field(16)], lead: field(32), clock: field(48) }
    }
}

impl From<State> for u64 {
    fn from(State { coins, lead, clock }: State) -> u64 {
        let field = |value: i16, shift: u32| u64::from(value as u16) << shift;
        field(coins[0], 0) | field(coins[1], 16) | field(lead, 32) | field(clock, 48)
    }
}

impl OshiZumo {
    fn places(&self) -> usize {
        2 * self.size as usize + 1
    }

    /// A seat that can't afford the least bid must bid all that it has.
    fn bids(&self, coins: i16) -> std::ops::RangeInclusive<i16> {
        self.min_bid.min(coins)..=coins
    }
}

impl Model for OshiZumo {
    type State = State;

    fn info(&self) -> Info {
        let features = 2 * (self.coins as usize + 1) + self.places() + 4;
        let features = features + usize::from(self.horizon > 0);
        Info::new("oshi-zumo", 1.0, both(0..=self.coins), features)
    }

    fn size(&self) -> Size {
        let bids: f64 = (0..=self.coins).map(|coins| self.bids(coins).len() as f64).sum();
        let (places, purses) = (self.places() as f64, f64::from(self.coins + 1));
        let places = places * f64::from(self.horizon.max(1));
        Size { states: places * purses * purses, transitions: places * bids * bids }
    }

    fn start(&self) -> Vec<(State, f64)> {
        vec![(State { coins: [self.coins; 2], lead: 0, clock: 0 }, 1.0)]
    }

    fn legal(&self, &state: &State, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend(self.bids(state.coins[seat]).map(|bid| ActionId(bid as u16)));
    }

    fn step(&self, &state: &State, [a, b]: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        let State { coins, lead, clock } = state;
        let next = State {
            coins: [coins[0] - a.0 as i16, coins[1] - b.0 as i16],
            lead: lead + a.cmp(&b) as i16,
            clock: clock + self.horizon.signum(),
        };
        let is_late = self.horizon > 0 && next.clock == self.horizon;
        let over = next.lead.abs() > self.size || next.coins == [0, 0] || is_late;
        out.push(((!over).then_some(next), 1.0));
        if over { next.lead.signum().into() } else { 0.0 }
    }

    fn state_name(&self, &state: &State) -> String {
        let State { coins: [one, two], lead, clock } = state;
        let clock = if self.horizon > 0 { format!(" step={clock}") } else { String::new() };
        format!("coins={one},{two} wrestler={lead}{clock}")
    }

    fn view_key(&self, &state: &State, _: Seat) -> ViewKey {
        ViewKey(state.into())
    }

    fn features(&self, &state: &State, _: Seat, out: &mut [f32]) {
        let (State { coins, lead, clock }, mut features) = (state, Features(out));
        for purse in coins {
            features.one_hot(purse as usize, self.coins as usize + 1);
            features.ratio(purse.into(), self.coins.into());
        }
        features.ratio((coins[0] - coins[1]).into(), (coins[0] + coins[1]).into());
        features.one_hot((lead + self.size) as usize, self.places());
        features.ratio(lead.into(), (self.size + 1).into());
        if self.horizon > 0 {
            features.ratio(clock.into(), self.horizon.into());
        }
    }

    fn draw(&self, &state: &State) -> Option<String> {
        let State { coins: [one, two], lead, .. } = state;
        let place = |place| if place == lead { 'W' } else { '.' };
        let field: String = (-self.size..=self.size).map(place).collect();
        Some(format!("{one} |{field}| {two}"))
    }
}
