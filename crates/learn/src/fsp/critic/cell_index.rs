//! Finds the cells that a sighted critic keeps for an action of the opponent in a state.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sparring_game::ActionId;
use sparring_game::hot::{AHEAD, prefetch, prefetch_all, warm};

use super::probed::Probed;
use crate::{Rows, Steps};

/// Up to so many action names, every state has a place for each. Finding a column is then three
/// times as fast as by its hash, and takes no more memory than the rest of a state.
const FEW: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct CellIndex {
    places: Places,
    /// The cells that have been given out. Cell 0 is nobody's.
    cells: usize,
}

/// By row, and then by the opponent's action.
#[derive(Serialize, Deserialize)]
enum Places {
    Dense { width: usize, columns: Vec<Column> },
    Hashed(Vec<Probed<u32, Column>>),
}

/// One action of the opponent in one state. It has a cell for each of one's own.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Column {
    /// 0 until the opponent plays the action.
    first_cell: u32,
    /// The steps since the last estimate.
    pub recent: u32,
}

impl Column {
    pub fn cells(self, slots: usize) -> Range<usize> {
        self.first_cell as usize..self.first_cell as usize + slots
    }

    /// Counts a step, and returns its cell.
    #[inline]
    fn visit(&mut self, rows: &Rows, row: usize, rank: u16, cells: &mut usize) -> u32 {
        if self.first_cell == 0 {
            std::hint::cold_path();
            self.first_cell = *cells as u32;
            *cells += rows.slots(row).len();
        }
        self.recent += 1;
        self.first_cell.wrapping_add(rank.into())
    }
}

/// A hashed column's key, which is never 0.
fn key(action: ActionId) -> u32 {
    u32::from(action.0) + 1
}

impl CellIndex {
    /// For an opponent with that many action names.
    pub fn new(width: usize) -> CellIndex {
        let places = match width {
            ..=FEW => Places::Dense { width, columns: Vec::new() },
            _ => Places::Hashed(Vec::new()),
        };
        CellIndex { places, cells: 1 }
    }

    pub fn cells(&self) -> usize {
        self.cells
    }

    /// Counts each step in its column, and replaces `out` with the steps' cells.
    pub fn locate(&mut self, steps: Steps, out: &mut Vec<u32>) {
        let (Steps { rows, before, ranks, opponent, .. }, mut cells) = (steps, self.cells);
        let lanes = before.iter().zip(opponent).zip(ranks);
        let lanes = lanes.map(|((&row, &action), &rank)| (row as usize, action, rank));
        out.clear();
        match &mut self.places {
            &mut Places::Dense { width, ref mut columns } => {
                columns.resize(rows.count() * width, Column::default());
                let columns = &mut columns[..];
                warm(columns, opponent.len());
                out.extend(lanes.map(|(row, action, rank)| {
                    columns[row * width + action.index()].visit(rows, row, rank, &mut cells)
                }));
            }
            Places::Hashed(tables) => {
                tables.resize_with(rows.count(), Probed::default);
                let mut later = lanes.clone().skip(AHEAD);
                out.extend(lanes.map(|(row, action, rank)| {
                    later.next().inspect(|&(row, action, _)| tables[row].prefetch(key(action)));
                    let column = tables[row].entry(key(action), Column::default);
                    column.visit(rows, row, rank, &mut cells)
                }));
            }
        }
        self.cells = cells;
    }

    /// Visits the row's columns that have recent steps.
    #[inline]
    pub fn each_recent(&mut self, row: usize, mut visit: impl FnMut(ActionId, &mut Column)) {
        let mut pass_on = |action: u32, column: &mut Column| {
            if column.recent > 0 {
                visit(ActionId(action as u16), column);
            }
        };
        match &mut self.places {
            Places::Dense { width, columns } => {
                let columns = (0..).zip(&mut columns[row * *width..][..*width]);
                columns.for_each(|(action, column)| pass_on(action, column));
            }
            Places::Hashed(tables) => {
                tables[row].iter_mut().for_each(|(key, column)| pass_on(key - 1, column));
            }
        }
    }

    pub fn prefetch(&self, row: usize) {
        match &self.places {
            Places::Dense { width, columns } => prefetch_all(&columns[row * width..][..*width]),
            Places::Hashed(tables) => prefetch(tables, row),
        }
    }
}
