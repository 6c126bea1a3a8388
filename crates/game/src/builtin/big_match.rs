//! The Big Match (Gillette, 1957).
//!
//! Seat 1 earns 1 whenever it matches seat 2's side. Once it plays `tails`, that step's reward is
//! paid at every step for ever.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat};

use super::{Built, both};
use crate::{Model, Size, Successors};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum State {
    Open,
    Won,
    Lost,
}

const HEADS: ActionId = ActionId(0);
const TAILS: ActionId = ActionId(1);
const WAIT: ActionId = ActionId(2);

struct BigMatch;

pub fn build(_: &mut Parameters) -> Built {
    Ok(Arc::new(BigMatch))
}

impl Model for BigMatch {
    type State = State;

    fn info(&self) -> Info {
        let actions = both(["heads", "tails", "wait"]);
        Info::new("big-match", 0.9, actions, 3)
    }

    fn size(&self) -> Size {
        Size { states: 3.0, transitions: 6.0 }
    }

    fn start(&self) -> Vec<(State, f64)> {
        vec![(State::Open, 1.0)]
    }

    fn legal(&self, &state: &State, _: Seat, out: &mut Vec<ActionId>) {
        out.extend_from_slice(if state == State::Open { &[HEADS, TAILS] } else { &[WAIT] });
    }

    fn step(&self, &state: &State, actions: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        let (reward, next) = match (state, actions) {
            (State::Open, [HEADS, HEADS]) => (1.0, State::Open),
            (State::Open, [HEADS, _]) => (0.0, State::Open),
            (State::Open, [_, TAILS]) | (State::Won, _) => (1.0, State::Won),
            _ => (0.0, State::Lost),
        };
        out.push((Some(next), 1.0));
        reward
    }

    fn state_name(&self, &state: &State) -> String {
        ["open", "won", "lost"][state as usize].to_owned()
    }

    fn features(&self, &state: &State, _: Seat, out: &mut [f32]) {
        out[state as usize] = 1.0;
    }
}
