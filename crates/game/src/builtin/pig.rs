//! Pig (Neller and Presser, 2004).
//!
//! A turn is one or more rolls of a die. A 1 ends it with nothing; holding banks its total. The
//! first to bank the target wins 1.

use std::sync::Arc;

use super::{Built, both};
use crate::features::Features;
use crate::spec::Parameters;
use crate::{ActionId, Info, Model, Seat, Size, StateKey, Successors};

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

#[derive(Clone, Copy)]
struct State {
    banked: [u16; 2],
    /// The turn's total, up to what the mover still needs.
    at_stake: u16,
    mover: Seat,
}

impl State {
    fn of(key: StateKey) -> State {
        let [one, two, at_stake, mover] = [0, 16, 32, 48].map(|shift| (key.0 >> shift) as u16);
        State { banked: [one, two], at_stake, mover: Seat::BOTH[usize::from(mover)] }
    }

    fn key(self) -> StateKey {
        let fields = [self.mover as u16, self.at_stake, self.banked[1], self.banked[0]];
        StateKey(fields.into_iter().fold(0, |key, field| key << 16 | u64::from(field)))
    }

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
    fn info(&self) -> Info {
        let actions = both(["roll", "hold", "wait"]);
        Info { name: "pig".to_owned(), discount: 1.0, actions, features: 2 + 4 * (BANDS + 1) }
    }

    fn size(&self) -> Size {
        let target = f64::from(self.target);
        let states = target * target * (target + 3.0);
        Size { states, transitions: 7.0 * states }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(State { banked: [0, 0], at_stake: 0, mover: Seat::One }.key(), 1.0)]
    }

    fn legal(&self, state: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        let state = State::of(state);
        out.extend_from_slice(match state.at_stake {
            _ if seat != state.mover => &[WAIT],
            0 => &[ROLL],
            enough if enough == self.needed(state) => &[HOLD],
            _ => &[ROLL, HOLD],
        });
    }

    fn step(&self, state: StateKey, actions: [ActionId; 2], out: &mut Successors) -> f64 {
        let state = State::of(state);
        let needed = self.needed(state);
        if actions[state.mover] == ROLL {
            let scored = |pips| State { at_stake: needed.min(state.at_stake + pips), ..state };
            let rolled = (1..=6).map(|pips| if pips == 1 { state.pass(0) } else { scored(pips) });
            out.extend(rolled.map(|next| (Some(next.key()), 1.0 / 6.0)));
            return 0.0;
        }
        let won = state.at_stake == needed;
        out.push(((!won).then(|| state.pass(state.at_stake).key()), 1.0));
        if won { state.mover.sign() } else { 0.0 }
    }

    fn state_name(&self, state: StateKey) -> String {
        let State { banked: [one, two], at_stake, mover } = State::of(state);
        format!("score={one},{two} turn={} total={at_stake}", mover.number())
    }

    fn features(&self, state: StateKey, out: &mut [f32]) {
        let (State { banked, at_stake, mover }, mut features) = (State::of(state), Features(out));
        features.one_hot(mover as usize, 2);
        for points in [banked[mover], banked[mover.other()], at_stake, banked[mover] + at_stake] {
            features.one_hot(usize::from(points) * BANDS / usize::from(self.target + 1), BANDS);
            features.ratio(points.into(), self.target.into());
        }
    }
}
