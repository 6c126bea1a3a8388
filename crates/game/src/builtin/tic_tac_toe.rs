//! Tic-tac-toe. Seat 1 is `x`, and moves first.

use std::sync::Arc;

use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Seat};

use super::{Built, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

/// The squares, by rows from the top, and the action of the seat whose turn it is not.
const ACTIONS: [&str; 10] = ["a1", "b1", "c1", "a2", "b2", "c2", "a3", "b3", "c3", "wait"];
const WAIT: ActionId = ActionId(9);

/// Sets of squares, with one octal digit for each row.
const LINES: [u16; 8] = [0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o124, 0o421];
const FULL: u16 = 0o777;

struct TicTacToe;

pub fn build(_: &mut Parameters) -> Built {
    Ok(Arc::new(TicTacToe))
}

/// Each seat's squares.
type Board = [u16; 2];

fn mover([x, o]: Board) -> Seat {
    Seat::BOTH[(x | o).count_ones() as usize % 2]
}

/// 0 for an empty square, or else the number of the seat that has it.
fn owner(board: Board, square: usize) -> usize {
    let [x, o] = board.map(|marks| (marks >> square & 1) as usize);
    x + 2 * o
}

fn rows(board: Board) -> [String; 3] {
    [0, 3, 6]
        .map(|row| (row..row + 3).map(|square| ['.', 'x', 'o'][owner(board, square)]).collect())
}

impl Model for TicTacToe {
    type State = Board;

    fn info(&self) -> Info {
        Info { shapes: vec![vec![3, 3, 3]], ..Info::new("tic-tac-toe", 1.0, both(ACTIONS), 29) }
    }

    fn size(&self) -> Size {
        let boards = f64::from(3u32.pow(9));
        Size { states: boards, transitions: 9.0 * boards }
    }

    fn start(&self) -> Vec<(Board, f64)> {
        vec![([0, 0], 1.0)]
    }

    fn legal(&self, &board: &Board, seat: Seat, out: &mut Vec<ActionId>) {
        if seat == mover(board) {
            out.extend((0..9).map(ActionId).filter(|square| owner(board, square.index()) == 0));
        } else {
            out.push(WAIT);
        }
    }

    fn step(&self, &board: &Board, actions: [ActionId; 2], out: &mut Successors<Board>) -> f64 {
        let (mut marks, mover) = (board, mover(board));
        marks[mover] |= 1 << actions[mover].0;
        let won = LINES.iter().any(|line| line & !marks[mover] == 0);
        let over = won || marks[0] | marks[1] == FULL;
        out.push(((!over).then_some(marks), 1.0));
        if won { mover.sign() } else { 0.0 }
    }

    fn state_name(&self, &board: &Board) -> String {
        rows(board).join("/")
    }

    fn features(&self, &board: &Board, _: Seat, out: &mut [f32]) {
        let mut features = Features(out);
        (0..9).for_each(|square| features.one_hot(owner(board, square), 3));
        features.one_hot(mover(board) as usize, 2);
    }

    fn draw(&self, &board: &Board) -> Option<String> {
        Some(rows(board).join("\n"))
    }
}
