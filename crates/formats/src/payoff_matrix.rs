//! A payoff matrix in a sheet, with or without labels. Rows are seat 1's.
//!
//! A sheet is accepted only if it has one plausible reading. The parameter `labels` overrides that:
//! the sheet is then read as it stands.

mod first_row;
mod grid;
mod labels;
mod lookalikes;
mod values;

use std::collections::HashMap;
use std::sync::Arc;

use sparring_game::Matrix;

use self::grid::{Block, Grid};
pub use self::labels::Labels;
use self::values::Payoffs;
use crate::Result;
use crate::game_file::GameFile;
use crate::message::quote;
use crate::names::check_name;
use crate::payoffs::{check_matrix, numbered};
use crate::sheet::{Cell, Sheet};

pub fn read(sheet: &Sheet, name: &str, given: Option<Labels>) -> Result<GameFile> {
    let grid = Grid::find(sheet, given)?;
    let whole = grid.whole();
    let plausible = given.map_or_else(|| labels::plausible(&grid), |labels| Ok(vec![labels]))?;
    let labels = plausible[0];
    let body = whole.without(labels);
    check_matrix([body.height, body.width])?;

    // This comes before any advice to give `labels`, which would override it.
    let lookalike = lookalikes::find(whole, labels);
    if let (Some(lookalike), None) = (&lookalike, given) {
        return Err(format!(
            "{}; or state `:labels=` to read the sheet as it is",
            lookalike.problem
        ));
    }
    if plausible.len() > 1 {
        return Err(labels::ambiguity(whole, &plausible));
    }

    let Payoffs { values, assumption } = values::read(sheet, whole, labels)?;
    let (rows, columns) = (whole.transposed(), whole);
    let actions = [
        if labels.rows { names(rows, labels.columns)? } else { numbered(body.height) },
        if labels.columns { names(columns, labels.rows)? } else { numbered(body.width) },
    ];
    let mut reading = vec![format!("{} payoffs", body.size()), labels.describe().to_owned()];
    reading.extend(assumption.into_iter().chain(lookalike.map(|lookalike| lookalike.assumption)));
    let width = body.width;
    let payoff = move |a: usize, b: usize| values[a * width + b];
    let model = Arc::new(Matrix { name: name.to_owned(), actions, payoff });
    Ok(GameFile { model, reading: reading.join(", ") })
}

/// The action names in the block's first row.
fn names<'a>(block: Block<'a>, skip_corner: bool) -> Result<Vec<String>> {
    let mut seen = HashMap::new();
    let name = |cell: Cell<'a>| {
        check_name(cell.text).map_err(|cause| format!("{cell}: {cause}"))?;
        match seen.insert(cell.text, cell) {
            _ if cell.text.is_empty() => Err(format!("{cell}: a label is missing")),
            Some(first) => {
                Err(format!("{cell}: the label {} is also in {first}", quote(cell.text)))
            }
            None => Ok(cell.text.to_owned()),
        }
    };
    block.row(0).skip(usize::from(skip_corner)).map(name).collect()
}
