//! Tic-tac-toe. Seat 1 is `x`, and moves first.

use std::sync::Arc;

use super::{Built, both};
use crate::features::Features;
use crate::spec::Parameters;
use crate::{ActionId, Info, Model, Seat, Size, StateKey, Successors};

/// The squares, by rows from the top, and the action of the seat whose turn it is not.
const ACTIONS: [&str; 10] = ["a1", "b1", "c1", "a2", "b2", "c2", "a3", "b3", "c3", "wait"];
const WAIT: ActionId = ActionId(9);

/// Sets of squares, with one octal digit for each row.
const LINES: [u64; 8] = [0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o124, 0o421];
const FULL: u64 = 0o777;

struct TicTacToe;

pub fn build(_: &mut Parameters) -> Built {
    Ok(Arc::new(TicTacToe))
}

/// Each seat's squares.
fn marks(state: StateKey) -> [u64; 2] {
    [state.0 & FULL, state.0 >> 9]
}

fn mover(state: StateKey) -> Seat {
    Seat::BOTH[state.0.count_ones() as usize % 2]
}

/// 0 for an empty square, or else the number of the seat that has it.
fn owner(state: StateKey, square: usize) -> usize {
    let [x, o] = marks(state).map(|marks| (marks >> square & 1) as usize);
    x + 2 * o
}

fn rows(state: StateKey) -> [String; 3] {
    [0, 3, 6]
        .map(|row| (row..row + 3).map(|square| ['.', 'x', 'o'][owner(state, square)]).collect())
}

impl Model for TicTacToe {
    fn info(&self) -> Info {
        Info { name: "tic-tac-toe".to_owned(), discount: 1.0, actions: both(ACTIONS), features: 29 }
    }

    fn size(&self) -> Size {
        let boards = f64::from(3u32.pow(9));
        Size { states: boards, transitions: 9.0 * boards }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(StateKey(0), 1.0)]
    }

    fn legal(&self, state: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        if seat == mover(state) {
            out.extend((0..9).map(ActionId).filter(|square| owner(state, square.index()) == 0));
        } else {
            out.push(WAIT);
        }
    }

    fn step(&self, state: StateKey, actions: [ActionId; 2], out: &mut Successors) -> f64 {
        let (mut marks, mover) = (marks(state), mover(state));
        marks[mover] |= 1 << actions[mover].0;
        let won = LINES.iter().any(|line| line & !marks[mover] == 0);
        let over = won || marks[0] | marks[1] == FULL;
        out.push(((!over).then_some(StateKey(marks[0] | marks[1] << 9)), 1.0));
        if won { mover.sign() } else { 0.0 }
    }

    fn state_name(&self, state: StateKey) -> String {
        rows(state).join("/")
    }

    fn features(&self, state: StateKey, out: &mut [f32]) {
        let mut features = Features(out);
        (0..9).for_each(|square| features.one_hot(owner(state, square), 3));
        features.one_hot(mover(state) as usize, 2);
    }

    fn draw(&self, state: StateKey) -> Option<String> {
        Some(rows(state).join("\n"))
    }
}
