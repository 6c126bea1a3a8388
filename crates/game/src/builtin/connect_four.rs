//! Connect Four, on bitboards. Seat 1 is `x`, and moves first.
//!
//! Its actions, features and state names are those that the Python package gives PettingZoo's
//! `connect_four_v3`, so a policy that was learned here plays there.

use std::sync::Arc;

use sparring_core::spec::{Parameters, SpecError};
use sparring_core::{ActionId, Info, Seat, ViewKey};

use super::{Built, both};
use crate::{Model, Size, Successors};

/// What the seat that waits must play.
const WAIT: ActionId = ActionId(0);

/// Each seat's stones. A column has `rows + 1` bits, from the bottom up. The spare bit is always 0,
/// so no line runs from one column into the next.
type Board = [u64; 2];

struct ConnectFour {
    rows: usize,
    cols: usize,
    /// The lowest cell of every column.
    bottom: u64,
}

pub fn build(parameters: &mut Parameters) -> Built {
    let rows = parameters.number("rows", 6, 1..=31)?;
    let cols = parameters.number("cols", 7, 1..=32)?;
    if (rows + 1) * cols > 64 {
        let cause = format!("(rows + 1) × cols is at most 64, not {}", (rows + 1) * cols);
        return Err(SpecError(format!("connect-four: {cause}")));
    }
    let bottom = (0..cols).map(|col| 1 << (col * (rows + 1))).sum();
    Ok(Arc::new(ConnectFour { rows, cols, bottom }))
}

fn mover([x, o]: Board) -> Seat {
    Seat::BOTH[(x | o).count_ones() as usize % 2]
}

impl ConnectFour {
    /// With rows counted from the top.
    fn cell(&self, row: usize, col: usize) -> u64 {
        1 << (col * (self.rows + 1) + self.rows - 1 - row)
    }

    fn has_four(&self, stones: u64) -> bool {
        let after = |stones: u64, bits: usize| stones.unbounded_shr(bits as u32);
        [1, self.rows, self.rows + 1, self.rows + 2].into_iter().any(|step| {
            let pairs = stones & after(stones, step);
            pairs & after(pairs, 2 * step) != 0
        })
    }
}

impl Model for ConnectFour {
    type State = Board;

    fn info(&self) -> Info {
        let features = 2 * self.rows * self.cols + 2;
        let info = Info::new("connect-four", 1.0, both(0..self.cols), features);
        Info { shapes: vec![vec![self.rows, self.cols, 2]], ..info }
    }

    /// It counts the ways to stack the stones of two seats that have taken turns.
    fn size(&self) -> Size {
        // By the number of stones: the ways to share them among the columns.
        let mut stacks = vec![1.0];
        for _ in 0..self.cols {
            let shares = |stones: usize| {
                stacks.iter().take(stones + 1).skip(stones.saturating_sub(self.rows))
            };
            stacks = (0..stacks.len() + self.rows).map(|stones| shares(stones).sum()).collect();
        }
        let colourings =
            |n: usize| (1..=n / 2).map(|k| (n + 1 - k) as f64 / k as f64).product::<f64>();
        let states: f64 = stacks.iter().enumerate().map(|(n, ways)| ways * colourings(n)).sum();
        Size { states, transitions: states * self.cols as f64 }
    }

    fn start(&self) -> Vec<(Board, f64)> {
        vec![([0, 0], 1.0)]
    }

    fn legal(&self, &board: &Board, seat: Seat, out: &mut Vec<ActionId>) {
        if seat == mover(board) {
            let open = (0..self.cols).filter(|&col| (board[0] | board[1]) & self.cell(0, col) == 0);
            out.extend(open.map(|col| ActionId(col as u16)));
        } else {
            out.push(WAIT);
        }
    }

    fn step(&self, &board: &Board, actions: [ActionId; 2], out: &mut Successors<Board>) -> f64 {
        let (mut stones, mover, taken) = (board, mover(board), board[0] | board[1]);
        // The carry runs up the column to its first empty cell.
        let stone = (taken + self.cell(self.rows - 1, actions[mover].index())) & !taken;
        stones[mover] |= stone;
        let won = self.has_four(stones[mover]);
        let over = won || (taken | stone).count_ones() as usize == self.rows * self.cols;
        out.push(((!over).then_some(stones), 1.0));
        if won { mover.sign() } else { 0.0 }
    }

    /// The board's features as digits, and the mover from 0.
    fn state_name(&self, board: &Board) -> String {
        let mut features = vec![0.0; 2 * self.rows * self.cols + 2];
        self.features(board, Seat::One, &mut features);
        let digits =
            features[..features.len() - 2].iter().map(|&x| if x > 0.0 { '1' } else { '0' });
        format!("{}|{}", String::from_iter(digits), mover(*board) as usize)
    }

    /// Seat 1's stones, and a mark on top of each column.
    fn view_key(&self, &[x, o]: &Board, _: Seat) -> ViewKey {
        ViewKey(x | ((x | o) + self.bottom))
    }

    /// By row, by column, the mover's stone and the other's; then whose turn it is.
    fn features(&self, &board: &Board, _: Seat, out: &mut [f32]) {
        let mover = mover(board);
        for (plane, stones) in [board[mover], board[mover.other()]].into_iter().enumerate() {
            let mut left = stones;
            while left != 0 {
                let (bit, height) = (left.trailing_zeros(), self.rows as u32 + 1);
                let (row, col) = (self.rows - 1 - (bit % height) as usize, (bit / height) as usize);
                out[2 * (row * self.cols + col) + plane] = 1.0;
                left &= left - 1;
            }
        }
        out[2 * self.rows * self.cols + mover as usize] = 1.0;
    }

    fn draw(&self, &[x, o]: &Board) -> Option<String> {
        let symbol = |cell: u64| {
            ['.', 'x', 'o'][usize::from(x & cell != 0) + 2 * usize::from(o & cell != 0)]
        };
        let line = |row| (0..self.cols).map(|col| symbol(self.cell(row, col))).collect::<String>();
        Some((0..self.rows).map(line).collect::<Vec<_>>().join("\n"))
    }
}
