//! Pig (Neller and Presser, 2004).
//!
//! A turn is one or more rolls of a die. A 1 ends it with nothing; holding banks its total. The
//! first to bank the target wins 1.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat, ViewKey};

use super::{Built, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

const ROLL: ActionId = ActionId(0);
const HOLD: ActionId = ActionId(1);
const WAIT: ActionId = ActionId(2);

/// The features say into which of this many bands each count of points falls.
const BANDS: usize = 10;

struct Pig {
    target: u16,
}

pub fn build(parameters: &mut Parameters) -> Built {
    Ok(Arc::new(Pig { target: parameters.number("target", 100, 1..=10_000)? }))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
struct State {
    banked: [u16; 2],
    /// The turn's total, up to what the mover still needs.
    at_stake: u16,
    mover: Seat,
}

impl From<u64> for State {
    fn from(packed: u64) -> State {
        let [one, two, at_stake, mover] = [0, 16, 32, 48].map(|shift| (packed >> shift) as u16);
        State { banked: [one, two], at_stake, mover: Seat::BOTH[usize::from(mover % 2)] }
    }
}

impl From<State> for u64 {
    fn from(State { banked, at_stake, mover }: State) -> u64 {
        let fields = [mover as u16, at_stake, banked[1], banked[0]];
        fields.into_iter().fold(0, |packed, field| packed << 16 | u64::from(field))
    }
}

impl State {
    /// The start of the next turn, after the mover has banked these points.
    fn pass(mut self, points: u16) -> State {
        self.banked[self.mover] += points;
        State { at_stake: 0, mover: self.mover.other(), ..self }
    }
}

impl Pig {
    fn needed(&self, state: State) -> u16 {
        self.target - state.banked[state.mover]
    }
}

impl Model for Pig {
    type State = State;

    fn info(&self) -> Info {
        let actions = both(["roll", "hold", "wait"]);
        Info::new("pig", 1.0, actions, 2 + 4 * (BANDS + 1))
    }

    fn size(&self) -> Size {
        let target = f64::from(self.target);
        let states = target * target * (target + 3.0);
        Size { states, transitions: 7.0 * states }
    }

    fn start(&self) -> Vec<(State, f64)> {
        vec![(State { banked: [0, 0], at_stake: 0, mover: Seat::One }, 1.0)]
    }

    fn legal(&self, &state: &State, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend_from_slice(match state.at_stake {
            _ if seat != state.mover => &[WAIT],
            0 => &[ROLL],
            enough if enough == self.needed(state) => &[HOLD],
            _ => &[ROLL, HOLD],
        });
    }

    fn step(&self, &state: &State, actions: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        let needed = self.needed(state);
        if actions[state.mover] == ROLL {
            let scored = |pips| State { at_stake: needed.min(state.at_stake + pips), ..state };
            let rolled = (1..=6).map(|pips| if pips == 1 { state.pass(0) } else { scored(pips) });
            out.extend(rolled.map(|next| (Some(next), 1.0 / 6.0)));
            return 0.0;
        }
        let won = state.at_stake == needed;
        out.push(((!won).then(|| state.pass(state.at_stake)), 1.0));
        if won { state.mover.sign() } else { 0.0 }
    }

    fn state_name(&self, &state: &State) -> String {
        let State { banked: [one, two], at_stake, mover } = state;
        format!("score={one},{two} turn={} total={at_stake}", mover.number())
    }

    fn view_key(&self, &state: &State, _: Seat) -> ViewKey {
        ViewKey(state.into())
    }

    fn features(&self, &state: &State, _: Seat, out: &mut [f32]) {
        let (State { banked, at_stake, mover }, mut features) = (state, Features(out));
        features.one_hot(mover as usize, 2);
        for points in [banked[mover], banked[mover.other()], at_stake, banked[mover] + at_stake] {
            features.one_hot(usize::from(points) * BANDS / usize::from(self.target + 1), BANDS);
            features.ratio(points.into(), self.target.into());
        }
    }
}
