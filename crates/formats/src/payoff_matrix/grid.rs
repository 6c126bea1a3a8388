//! The rectangle of a sheet that holds a matrix and its labels, below any title.

use sparring_core::{ActionId, Seat};

use super::Labels;
use super::first_row::stands_out;
use crate::Result;
use crate::message::quote;
use crate::payoffs::check_actions;
use crate::sheet::{Cell, Notation, Row, Sheet, is_numeric, not_a_number};

/// Up to this many cells, a grid is laid out even if it is mostly empty.
const SMALL_GRID: usize = 1 << 20;

pub struct Grid<'a> {
    sheet: &'a Sheet,
    rows: Vec<Row<'a>>,
    /// The sheet's column in which the grid begins.
    left: u32,
    width: usize,
    /// Each cell's number, by rows, or NaN if it holds none.
    numbers: Vec<f64>,
    /// Whether the first row was one cell short and has been moved right, as R's header needs.
    pub lacks_corner: bool,
}

impl<'a> Grid<'a> {
    pub fn find(sheet: &'a Sheet, given: Option<Labels>) -> Result<Grid<'a>> {
        let bottom = sheet.rows().rfind(|&row| has_number(row)).ok_or_else(|| no_payoffs(sheet))?;
        let top = (0..sheet.rows().len())
            .find(|&index| begins_numbers(sheet, index, bottom))
            .expect("the bottom row qualifies");
        let first = sheet.row(top);
        let left = first.first().column.min(bottom.first().column);
        let mut right = first.last().column;
        let above = top.checked_sub(1).map(|index| sheet.row(index));
        let wants_header = given.is_some_and(|labels| labels.columns);
        let may_lack_corner = given.is_none_or(|labels| labels == Labels::BOTH);
        let is_full = |row: Row, right: u32| row.cells().len() == (right - left + 1) as usize;
        let is_one_short = |row: Row, right: u32| {
            left < right && row.last().column == right - 1 && is_full(row, right - 1)
        };

        let (start, lacks_corner) = if let Some(header) =
            (left < right || wants_header).then(|| find_header(sheet, top, left, right)).flatten()
        {
            (header, false)
        } else if let Some(above) = above.filter(|above| above.cells().len() > 1)
            && (above.number + 1 == first.number || above.first().column > left)
        {
            match is_one_short(above, right) {
                true if may_lack_corner => (top - 1, true),
                true if !wants_header => (top, false),
                _ => return Err(misaligned(above, first)),
            }
        } else if may_lack_corner
            && is_full(first, right)
            && sheet.rows().len() > top + 2
            && sheet.rows().skip(top + 1).all(|row| row.last().column == right + 1)
        {
            right += 1;
            (top, true)
        } else {
            (top, false)
        };

        let mut rows: Vec<_> = sheet.rows().skip(start).collect();
        if lacks_corner {
            rows[0] = rows[0].shifted_right();
        }
        let mut grid = Grid::new(sheet, rows, left, right, lacks_corner)?;
        if grid.begins_with_title(given) {
            grid.rows.remove(0);
            grid.numbers.drain(..grid.width);
        }
        Ok(grid)
    }

    /// Text that is as wide as the matrix, with an empty row under it, may be a header or a title.
    /// It is a title if the columns have no labels, or seem to have them in the next row.
    fn begins_with_title(&self, given: Option<Labels>) -> bool {
        let [first, second, third, ..] = self.rows[..] else { return false };
        let is_set_apart = second.number - first.number > third.number - second.number;
        if !is_set_apart || has_number(first) || is_corner(first.cell(self.left).text) {
            return false;
        }
        let below = self.whole().without(Labels::COLUMNS);
        let has_row_labels = self.width > 1 && !is_numeric(below.cell(0, 0).text);
        given.is_some_and(|labels| !labels.columns)
            || stands_out(below.without(Labels { rows: has_row_labels, columns: false }))
    }

    fn new(
        sheet: &'a Sheet,
        rows: Vec<Row<'a>>,
        left: u32,
        right: u32,
        lacks_corner: bool,
    ) -> Result<Grid<'a>> {
        let width = (right - left) as usize + 1;
        for (seat, lines) in [(Seat::One, rows.len()), (Seat::Two, width)] {
            // One line may be labels. The exact count is checked once that is known.
            if lines > ActionId::LIMIT + 1 {
                check_actions(seat, lines)?;
            }
        }
        rows[1..].iter().try_for_each(|row| row.check_not_a_note())?;
        let mut ends = rows[1..].iter().flat_map(|row| [row.first(), row.last()]);
        if let Some(cell) = ends.find(|cell| !(left..=right).contains(&cell.column)) {
            let (text, first) = (quote(cell.text), rows[0].number);
            return Err(format!("{cell}: {text} is outside the columns that row {first} fills"));
        }
        check_filled(&rows, width)?;
        let mut numbers = vec![f64::NAN; rows.len() * width];
        for (row, numbers) in rows.iter().zip(numbers.chunks_mut(width)) {
            for cell in row.cells().filter(|cell| cell.column >= left) {
                numbers[(cell.column - left) as usize] =
                    sheet.number(cell.text).unwrap_or(f64::NAN);
            }
        }
        Ok(Grid { sheet, rows, left, width, numbers, lacks_corner })
    }

    pub fn whole(&self) -> Block<'_> {
        let (height, width) = (self.rows.len(), self.width);
        Block { grid: self, origin: [0, 0], is_transposed: false, height, width }
    }
}

/// Whether the text is what stands above row labels and nowhere else.
pub fn is_corner(text: &str) -> bool {
    text.is_empty() || text.contains('\\') || is_pandas_index(text)
}

/// pandas gives this name to an empty header cell when it reads a file.
pub fn is_pandas_index(text: &str) -> bool {
    text.starts_with("Unnamed: ")
}

fn has_number(row: Row) -> bool {
    row.cells().any(|cell| is_numeric(cell.text))
}

/// Whether the row with this index holds numbers of the matrix. A title may hold one number too,
/// but not in its first cell, and it is narrower than the matrix.
fn begins_numbers(sheet: &Sheet, index: usize, bottom: Row) -> bool {
    let row = sheet.row(index);
    let is_wide = row.cells().len() >= bottom.cells().len();
    let is_bare = |cell: &Cell| Notation::of(cell.text).is_bare_number();
    match row.cells().filter(is_bare).take(2).count() {
        0 if row.number == bottom.number => true,
        // Directly above bare numbers, prices or dates may be labels. `find_header` finds that row.
        0 => {
            let next = sheet.row(index + 1);
            let may_be_header = bottom.cells().len() > 1 && next.cells().any(|cell| is_bare(&cell));
            is_wide && has_number(row) && has_number(next) && !may_be_header
        }
        1 => is_wide || is_bare(&row.first()),
        _ => true,
    }
}

/// The index of the row of column labels, if its shape shows it. The numbers begin in row `top`.
fn find_header(sheet: &Sheet, top: usize, left: u32, right: u32) -> Option<usize> {
    let spans = |&index: &usize| {
        let row = sheet.row(index);
        let beside_corner = row.cells().filter(|cell| cell.column > left).count();
        row.last().column == right && beside_corner == (right - left) as usize
    };
    let spanning: Vec<_> = (0..top).filter(spans).collect();
    let with_numbers = (top + 1 < sheet.rows().len()).then_some(top);
    let mut candidates = spanning.iter().copied().chain(with_numbers);
    candidates.find(|&index| is_corner(sheet.row(index).cell(left).text)).or_else(|| {
        // Of adjacent headers the first is taken, so that the others are refused as payoffs.
        let adjacent = |x: &usize, y: &usize| sheet.row(*x).number + 1 == sheet.row(*y).number;
        spanning.chunk_by(adjacent).next_back().map(|headers| headers[0])
    })
}

fn no_payoffs(sheet: &Sheet) -> String {
    match sheet.rows().next_back().map(Row::last) {
        Some(cell) => format!("it holds no payoffs: {cell}: {}", not_a_number(cell.text)),
        None => "it holds no payoffs".to_owned(),
    }
}

fn misaligned(above: Row, first: Row) -> String {
    format!(
        "{}: the row does not line up with row {}; keep at most one row and one column of labels, \
         and put an empty row under a title",
        above.first(),
        first.number
    )
}

/// A rectangular part of a grid. Transposing it lets a rule for rows apply to columns.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    grid: &'a Grid<'a>,
    origin: [usize; 2],
    is_transposed: bool,
    pub height: usize,
    pub width: usize,
}

impl<'a> Block<'a> {
    pub fn transposed(self) -> Block<'a> {
        let (height, width) = (self.width, self.height);
        Block { is_transposed: !self.is_transposed, height, width, ..self }
    }

    /// What is left without the row and the column that hold these labels.
    pub fn without(self, labels: Labels) -> Block<'a> {
        let (down, across) = (usize::from(labels.columns), usize::from(labels.rows));
        let (height, width) = (self.height - down, self.width - across);
        Block { origin: self.in_grid(down, across), height, width, ..self }
    }

    fn in_grid(self, row: usize, column: usize) -> [usize; 2] {
        let (down, across) = if self.is_transposed { (column, row) } else { (row, column) };
        [self.origin[0] + down, self.origin[1] + across]
    }

    pub fn cell(self, row: usize, column: usize) -> Cell<'a> {
        let [row, column] = self.in_grid(row, column);
        self.grid.rows[row].cell(self.grid.left + column as u32)
    }

    /// NaN if the cell holds no number.
    pub fn number(self, row: usize, column: usize) -> f64 {
        let [row, column] = self.in_grid(row, column);
        self.grid.numbers[row * self.grid.width + column]
    }

    pub fn row(self, row: usize) -> impl Iterator<Item = Cell<'a>> + Clone {
        (0..self.width).map(move |column| self.cell(row, column))
    }

    pub fn row_numbers(self, row: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.width).map(move |column| self.number(row, column))
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> + Clone {
        (0..self.height).flat_map(move |row| self.row(row))
    }

    /// The cells that hold `mark`. One search of the whole sheet usually shows that there are none.
    pub fn cells_with(self, mark: char) -> impl Iterator<Item = Cell<'a>> {
        let cells = self.grid.sheet.contains(mark).then(|| self.cells());
        cells.into_iter().flatten().filter(move |cell| cell.text.contains(mark))
    }

    pub fn sheet(self) -> &'a Sheet {
        self.grid.sheet
    }

    pub fn numbers(self) -> impl Iterator<Item = f64> {
        (0..self.height).flat_map(move |row| self.row_numbers(row))
    }

    /// Such as `3 × 2`.
    pub fn size(self) -> String {
        format!("{} × {}", self.height, self.width)
    }
}

/// Refuses a large grid that is mostly empty, before its empty cells take memory.
fn check_filled(rows: &[Row], width: usize) -> Result<()> {
    let filled = |row: &Row| row.cells().len();
    let allowed = SMALL_GRID.max(2 * rows.iter().map(filled).sum::<usize>());
    match rows.iter().min_by_key(|row| filled(row)) {
        Some(row) if rows.len() * width > allowed => Err(format!(
            "row {} fills {} of the {width} columns, and a matrix needs a payoff in every cell",
            row.number,
            filled(row)
        )),
        _ => Ok(()),
    }
}
