//! A payoff matrix in a sheet, with or without labels. Rows are seat 1's.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use sparring_core::Seat;
use sparring_game::{Matrix, Model};

use super::Result;
use super::payoffs::{check_actions, numbered};
use super::sheet::{Cell, Row, Sheet, is_numeric, quote};

const SAFE_LAYOUT: &str = "to be plain, label both rows and columns, and leave the corner empty";

pub fn read(sheet: &Sheet, name: &str) -> Result<impl Model + use<>> {
    let Layout { header, body, label_column, columns } = Layout::find(sheet)?;
    let (height, width) = (sheet.rows().len() - body, columns.size_hint().0);
    check_actions(Seat::One, height)?;
    check_actions(Seat::Two, width)?;
    let rows = || (body..body + height).map(|index| sheet.row(index));
    let cells = || rows().flat_map(|row| columns.clone().map(move |column| row.cell(column)));

    rows().try_for_each(Row::check_not_a_note)?;
    let outside =
        |cell: &Cell| !columns.contains(&cell.column) && Some(cell.column) != label_column;
    if let Some(cell) = rows().flat_map(|row| [row.first(), row.last()]).find(outside) {
        return Err(format!(
            "{cell}: {} is outside the matrix's {width} columns",
            quote(cell.text)
        ));
    }
    if !sheet.expects_decimal_commas() && cells().all(|cell| cell.text.contains(',')) {
        let cell = sheet.row(body).cell(*columns.start());
        return Err(format!(
            "{cell}: {} could be a pair of payoffs; write seat 1's alone, with a decimal point",
            quote(cell.text)
        ));
    }
    let labelled = header.is_some() && label_column.is_some();
    let explain = |cause| if labelled { cause } else { format!("{cause}; {SAFE_LAYOUT}") };
    let payoffs =
        cells().map(|cell| sheet.payoff(cell)).collect::<Result<Vec<_>>>().map_err(explain)?;

    let actions = [
        label_column
            .map_or(Ok(numbered(height)), |column| labels(rows().map(|row| row.cell(column))))?,
        header.map_or(Ok(numbered(width)), |row| labels(columns.map(|column| row.cell(column))))?,
    ];
    let payoff = move |a: usize, b: usize| payoffs[a * width + b];
    Ok(Matrix { name: name.to_owned(), actions, payoff })
}

fn labels<'a>(cells: impl Iterator<Item = Cell<'a>>) -> Result<Vec<String>> {
    let mut seen = HashMap::new();
    let label = |cell: Cell<'a>| match seen.insert(cell.text, cell) {
        _ if cell.text.is_empty() => Err(format!("{cell}: a label is missing")),
        Some(first) => Err(format!("{cell}: the label {} is also in {first}", quote(cell.text))),
        None if ["total", "totals", "grand total", "sum"].contains(&&*cell.text.to_lowercase()) => {
            Err(format!("{cell}: remove the totals, or rename `{}` if it is an action", cell.text))
        }
        None => Ok(cell.text.to_owned()),
    };
    cells.map(label).collect()
}

struct Layout<'a> {
    header: Option<Row<'a>>,
    /// The index of the first row of payoffs. They go on to the sheet's last row.
    body: usize,
    label_column: Option<u32>,
    columns: RangeInclusive<u32>,
}

impl<'a> Layout<'a> {
    fn find(sheet: &'a Sheet) -> Result<Layout<'a>> {
        let numeric = |cell: Cell| is_numeric(cell.text);
        let bottom = sheet.rows().rfind(|row| row.cells().any(numeric)).ok_or(
            "it holds no payoffs: expected one number in each cell, \
             with commas, semicolons or tabs between cells",
        )?;
        // A title may hold one number, but not first, and it is not as wide as the matrix.
        let in_matrix = |row: Row| match row.cells().filter(|&cell| numeric(cell)).take(2).count() {
            0 => false,
            1 => numeric(row.first()) || row.cells().len() >= bottom.cells().len(),
            _ => true,
        };
        let top = sheet.rows().position(in_matrix).expect("the bottom row is one");
        let (first, rows) = (sheet.row(top), sheet.rows().skip(top));
        let (left, right) = (first.first().column.min(bottom.first().column), first.last().column);
        let layout = |header: Option<usize>, labelled: bool| Layout {
            header: header.map(|index| sheet.row(index)),
            body: header.map_or(top, |index| index + 1),
            label_column: labelled.then_some(left),
            columns: left + u32::from(labelled)..=right,
        };
        let ambiguous = |what: String| {
            Err(format!("it is ambiguous whether {what} holds labels or payoffs; {SAFE_LAYOUT}"))
        };
        let has_corner =
            |row: Row| row.cell(left).text.is_empty() || row.cell(left).text.contains('\\');
        let side = rows.clone().map(|row| row.cell(left));
        let side_is_text = left < right && !side.clone().any(numeric);

        let spans = |row: Row| {
            let beside_corner = row.cells().filter(|cell| cell.column > left).count();
            row.last().column == right && beside_corner == (right - left) as usize && left < right
        };
        let headers: Vec<_> = (0..top).filter(|&index| spans(sheet.row(index))).collect();
        if let Some(&header) = headers.iter().find(|&&index| has_corner(sheet.row(index))) {
            return Ok(layout(Some(header), true));
        }
        if has_corner(first) && rows.len() > 1 && left < right {
            return Ok(layout(Some(top), true));
        }
        // Where two headers touch, the second is taken for payoffs, and refused as such.
        let touch = |x: &usize, y: &usize| sheet.row(*x).number + 1 == sheet.row(*y).number;
        if let Some(&[header, ..]) = headers.chunk_by(touch).next_back() {
            if !side_is_text && counts_up(sheet, side) {
                return ambiguous("the first column".to_owned());
            }
            return Ok(layout(Some(header), side_is_text));
        }

        if let Some(above) = top.checked_sub(1).map(|index| sheet.row(index))
            && above.cells().len() > 1
            && (above.number + 1 == first.number || above.first().column > left)
        {
            return Err(format!(
                "row {} does not line up with row {}; if it is a title, put an empty row under it",
                above.number, first.number
            ));
        }
        if numeric(first.first()) || left == right {
            return Ok(layout(None, false));
        }
        // The corner holds text, and numbers stand beside it.
        match (rows.len() > 1 && counts_up(sheet, first.cells().skip(1)), side_is_text) {
            (false, true) => Ok(layout(None, true)),
            (true, false) if counts_up(sheet, side.skip(1)) => Ok(layout(Some(top), true)),
            _ => ambiguous(format!(
                "row {}, which begins {},",
                first.number,
                quote(first.first().text)
            )),
        }
    }
}

/// Whether numbers rise as labels would, such as bids or prices: in whole numbers or in equal steps.
/// Two are too few to tell, unless they are the start of a count.
fn counts_up<'a>(sheet: &Sheet, cells: impl Iterator<Item = Cell<'a>>) -> bool {
    match cells.map(|cell| sheet.number(cell.text)).collect::<Result<Vec<_>>>().as_deref() {
        Ok([0.0, 1.0] | [1.0, 2.0]) => true,
        Ok(numbers @ [_, _, _, ..]) if numbers.is_sorted_by(|x, y| x < y) => {
            numbers.iter().all(|number| number.fract() == 0.0)
                || numbers.array_windows().all(|[x, y, z]| ((z - y) / (y - x) - 1.0).abs() < 1e-6)
        }
        _ => false,
    }
}
