//! Whether the first row and the first column of a matrix hold labels or payoffs.

use std::str::FromStr;

use super::first_row::{
    could_follow_a_heading, counts_up, has_its_own_notation, is_count, is_text, rise_alike,
    stands_out,
};
use super::grid::{Block, Grid, is_corner};
use super::values::has_blank_diagonal;
use crate::Result;
use crate::sheet::{Notation, is_numeric};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Labels {
    /// The rows have labels, in the first column.
    pub rows: bool,
    /// The columns have labels, in the first row.
    pub columns: bool,
}

impl Labels {
    pub const NONE: Labels = Labels { rows: false, columns: false };
    pub const ROWS: Labels = Labels { rows: true, columns: false };
    pub const COLUMNS: Labels = Labels { rows: false, columns: true };
    pub const BOTH: Labels = Labels { rows: true, columns: true };

    pub fn transposed(self) -> Labels {
        Labels { rows: self.columns, columns: self.rows }
    }

    pub fn name(self) -> &'static str {
        match self {
            Labels::NONE => "none",
            Labels::ROWS => "rows",
            Labels::COLUMNS => "columns",
            Labels::BOTH => "both",
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Labels::NONE => "without labels",
            Labels::ROWS => "with row labels",
            Labels::COLUMNS => "with column labels",
            Labels::BOTH => "with row and column labels",
        }
    }
}

impl FromStr for Labels {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Labels, Self::Err> {
        let mut all = [Labels::NONE, Labels::ROWS, Labels::COLUMNS, Labels::BOTH].into_iter();
        all.find(|labels| labels.name() == name).ok_or("expected none, rows, columns or both")
    }
}

/// Every plausible reading, the likeliest first. There is at least one.
pub fn plausible(grid: &Grid) -> Result<Vec<Labels>> {
    let whole = grid.whole();
    let corner = whole.cell(0, 0).text;
    if whole.width == 1 {
        // pandas writes this heading above a single column.
        let heading = (corner == "0" && whole.height > 2).then_some(Labels::COLUMNS);
        return Ok(heading.into_iter().chain([Labels::NONE]).collect());
    }
    if whole.height == 1 {
        return Ok(match is_numeric(corner) {
            true if whole.width > 2 && has_its_own_notation(whole.transposed()) => {
                vec![Labels::NONE, Labels::ROWS]
            }
            true => vec![Labels::NONE],
            false => vec![Labels::ROWS],
        });
    }
    // The first row and the first column without the corner, each above the cells it would label.
    let [top, side] = [whole, whole.transposed()].map(|block| block.without(Labels::ROWS));
    let is_r_table = (is_text(top) || counts_up(top)) && (is_text(side) || is_count(side));
    if grid.lacks_corner && !is_r_table {
        let (first, next) = (whole.cell(0, 1).row, whole.cell(1, 0).row);
        return Err(format!(
            "row {first} is one cell shorter than row {next}; add `:labels=both` to the file's \
             name if it is a header without a corner, or else fill it in or remove it"
        ));
    }
    Ok(if has_blank_diagonal(whole) && !is_text(top) && !is_text(side) {
        // The corner could be the first mirror match. Labels would be the same on both sides.
        let are_labels = top.row(0).zip(side.row(0)).all(|(x, y)| x.text == y.text);
        vec![if are_labels { Labels::BOTH } else { Labels::NONE }]
    } else if is_corner(corner) {
        vec![Labels::BOTH]
    } else if is_numeric(corner) {
        among_numbers(whole, [top, side])
    } else {
        match (is_text(top), is_text(side)) {
            (true, true) => vec![Labels::BOTH],
            (true, false) => beside_text(side, Labels::COLUMNS),
            (false, true) => beside_text(top, Labels::ROWS),
            _ if counts_up(top) && counts_up(side) => vec![Labels::BOTH],
            _ => vec![Labels::BOTH, Labels::COLUMNS, Labels::ROWS],
        }
    })
}

/// The readings of a matrix whose corner is a number.
fn among_numbers(whole: Block, edges: [Block; 2]) -> Vec<Labels> {
    let labelled = [
        (edges.into_iter().all(stands_out) || rise_alike(edges)).then_some(Labels::BOTH),
        stands_out(whole).then_some(Labels::COLUMNS),
        stands_out(whole.transposed()).then_some(Labels::ROWS),
    ];
    let mut readings: Vec<_> = labelled.into_iter().flatten().collect();
    readings.insert(if begins_in_brackets(whole) { 0 } else { readings.len() }, Labels::NONE);
    readings
}

/// The readings of a matrix that has text on one edge and the numbers of `edge` on the other. The
/// corner is either one more text label, or a heading for those numbers.
fn beside_text(edge: Block, text_only: Labels) -> Vec<Labels> {
    if !could_follow_a_heading(edge) {
        vec![text_only]
    } else if begins_in_brackets(edge) {
        vec![text_only, Labels::BOTH]
    } else {
        vec![Labels::BOTH, text_only]
    }
}

/// `(3)` is more often a negative payoff than a label.
fn begins_in_brackets(block: Block) -> bool {
    Notation::of(block.cell(0, 0).text) == Notation::Brackets
}

/// The refusal of a sheet with several readings, which says how to choose each.
pub fn ambiguity(whole: Block, readings: &[Labels]) -> String {
    let varies = |has: fn(&Labels) -> bool| readings.iter().any(|x| has(x) != has(&readings[0]));
    let (cell, edges) = match (varies(|labels| labels.columns), varies(|labels| labels.rows)) {
        (true, false) => (whole.cell(0, usize::from(readings[0].rows)), "row"),
        (false, true) => (whole.cell(usize::from(readings[0].columns), 0), "column"),
        _ => (whole.cell(0, 0), "row and column"),
    };
    let choice = |&labels: &Labels| {
        let (name, size) = (labels.name(), whole.without(labels).size());
        format!("`:labels={name}` for {size} payoffs {}", labels.describe())
    };
    let choices = Vec::from_iter(readings.iter().map(choice)).join(", or ");
    format!(
        "{cell}: the first {edges} could be labels or payoffs; add to the file's name {choices}"
    )
}
