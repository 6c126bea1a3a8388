//! The Big Match (Gillette, 1957).
//!
//! Seat 1 earns 1 whenever it matches seat 2's side. Once it plays `tails`, that step's reward is
//! paid at every step for ever.

use std::sync::Arc;

use super::{Built, both};
use crate::spec::Parameters;
use crate::{ActionId, Info, Model, Seat, Size, StateKey, Successors};

const OPEN: StateKey = StateKey(0);
const WON: StateKey = StateKey(1);
const LOST: StateKey = StateKey(2);

const HEADS: ActionId = ActionId(0);
const TAILS: ActionId = ActionId(1);
const WAIT: ActionId = ActionId(2);

struct BigMatch;

pub fn build(_: &mut Parameters) -> Built {
    Ok(Arc::new(BigMatch))
}

impl Model for BigMatch {
    fn info(&self) -> Info {
        let actions = both(["heads", "tails", "wait"]);
        Info { name: "big-match".to_owned(), discount: 0.9, actions, features: 3 }
    }

    fn size(&self) -> Size {
        Size { states: 3.0, transitions: 6.0 }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(OPEN, 1.0)]
    }

    fn legal(&self, state: StateKey, _: Seat, out: &mut Vec<ActionId>) {
        out.extend_from_slice(if state == OPEN { &[HEADS, TAILS] } else { &[WAIT] });
    }

    fn step(&self, state: StateKey, actions: [ActionId; 2], out: &mut Successors) -> f64 {
        let (reward, next) = match (state, actions) {
            (OPEN, [HEADS, HEADS]) => (1.0, OPEN),
            (OPEN, [HEADS, _]) => (0.0, OPEN),
            (OPEN, [_, TAILS]) | (WON, _) => (1.0, WON),
            _ => (0.0, LOST),
        };
        out.push((Some(next), 1.0));
        reward
    }

    fn state_name(&self, state: StateKey) -> String {
        ["open", "won", "lost"][state.0 as usize].to_owned()
    }

    fn features(&self, state: StateKey, out: &mut [f32]) {
        out[state.0 as usize] = 1.0;
    }
}
