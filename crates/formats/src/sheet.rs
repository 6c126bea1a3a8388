//! A grid of text, from a CSV file or a workbook. Only cells that hold something take memory.

mod comments;
mod csv;
mod number;
mod xlsx;

use std::cell::OnceCell;
use std::fmt;

use unicode_normalization::UnicodeNormalization;

pub use self::csv::from_csv;
pub use self::number::{Notation, is_blank, is_numeric, not_a_number, parse_pair};
pub use self::xlsx::from_xlsx;
use crate::Result;
use crate::message::quote;
use crate::text::check_bytes;

const MAX_CELLS: usize = 50_000_000;

/// How many non-empty rows are searched for a header, and used to detect the separator.
pub const PREVIEW_ROWS: usize = 100;

#[derive(Default)]
pub struct Sheet {
    /// The separator, if the sheet is a text file.
    separator: Option<u8>,
    /// The text of all cells, end to end.
    text: String,
    cells: Vec<Stored>,
    /// Each row's number, from 1, and the index of its first cell.
    rows: Vec<(u32, u32)>,
    /// In a workbook, the row and column of each cell that is formatted as a percentage, in order.
    percentages: Vec<(u32, u32)>,
    /// Whether some cell has an unambiguous decimal point, and the same for a decimal comma.
    decimal_marks: OnceCell<[bool; 2]>,
}

struct Stored {
    column: u32,
    /// Where its text begins.
    start: u32,
}

/// A row with at least one cell.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    pub number: u32,
    first: usize,
    stop: usize,
    /// Added to the column of each cell.
    shift: u32,
}

/// Its text is trimmed, and empty if the cell is.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub row: u32,
    /// From 0.
    pub column: u32,
    pub text: &'a str,
}

impl Sheet {
    /// Adds a cell after all others, in reading order.
    fn push(&mut self, row: u32, column: u32, text: &str) -> Result<()> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(());
        }
        let last = self.rows.last().zip(self.cells.last()).map(|(row, cell)| (row.0, cell.column));
        if last >= Some((row, column)) {
            return Err(format!("{} is out of order", Cell { row, column, text }));
        }
        if self.cells.len() == MAX_CELLS {
            return Err(format!("it has more than the limit of {MAX_CELLS} cells"));
        }
        check_bytes((self.text.len() + text.len()) as u64)?;
        if last.is_none_or(|(last_row, _)| last_row != row) {
            self.rows.push((row, self.cells.len() as u32));
        }
        self.cells.push(Stored { column, start: self.text.len() as u32 });
        // Names that look the same must be the same, however their accents are stored.
        if text.is_ascii() {
            self.text.push_str(text)
        } else {
            self.text.extend(text.nfc())
        }
        Ok(())
    }

    /// The row with this index among those that hold something.
    pub fn row(&self, index: usize) -> Row<'_> {
        let (number, first) = self.rows[index];
        let stop = self.rows.get(index + 1).map_or(self.cells.len(), |&(_, next)| next as usize);
        Row { sheet: self, number, first: first as usize, stop, shift: 0 }
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator + Clone {
        (0..self.rows.len()).map(|index| self.row(index))
    }

    pub fn contains(&self, mark: char) -> bool {
        self.text.contains(mark)
    }

    pub fn has_percentages(&self) -> bool {
        !self.percentages.is_empty() || self.contains('%')
    }

    pub fn is_percentage(&self, cell: Cell) -> bool {
        cell.text.contains('%') || self.percentages.binary_search(&(cell.row, cell.column)).is_ok()
    }

    fn all_cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.rows().flat_map(Row::cells)
    }
}

impl<'a> Row<'a> {
    fn stored(self, index: usize) -> Cell<'a> {
        let Sheet { cells, text, .. } = self.sheet;
        let stop = cells.get(index + 1).map_or(text.len(), |next| next.start as usize);
        let Stored { column, start } = cells[index];
        Cell { row: self.number, column: column + self.shift, text: &text[start as usize..stop] }
    }

    /// The cells that hold something.
    pub fn cells(self) -> impl DoubleEndedIterator<Item = Cell<'a>> + ExactSizeIterator + Clone {
        (self.first..self.stop).map(move |index| self.stored(index))
    }

    pub fn first(self) -> Cell<'a> {
        self.stored(self.first)
    }

    pub fn last(self) -> Cell<'a> {
        self.stored(self.stop - 1)
    }

    /// The row one column further right. R writes no header cell above its row names.
    pub fn shifted_right(self) -> Row<'a> {
        Row { shift: self.shift + 1, ..self }
    }

    /// Refuses a row of data that holds one piece of text and nothing else.
    pub fn check_not_a_note(self) -> Result<()> {
        let cell = self.first();
        if self.cells().len() == 1 && !is_numeric(cell.text) {
            let text = quote(cell.text);
            return Err(format!("{cell}: the row holds only {text}; fill it in, or remove it"));
        }
        Ok(())
    }

    pub fn cell(self, column: u32) -> Cell<'a> {
        let cells = &self.sheet.cells[self.first..self.stop];
        let column_of = |cell: &Stored| cell.column + self.shift;
        // A row without gaps needs no search.
        let guess = column.wrapping_sub(column_of(&cells[0])) as usize;
        if cells.get(guess).is_some_and(|cell| column_of(cell) == column) {
            return self.stored(self.first + guess);
        }
        match cells.binary_search_by_key(&column, column_of) {
            Ok(index) => self.stored(self.first + index),
            Err(_) => Cell { row: self.number, column, text: "" },
        }
    }
}

/// The cell's place, as both a spreadsheet and a text editor would find it.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = std::iter::successors(Some(self.column), |rest| (rest / 26).checked_sub(1));
        let letters: Vec<_> = digits.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
        write!(f, "row {0}, cell {1}{0}", self.row, String::from_iter(letters.iter().rev()))
    }
}
