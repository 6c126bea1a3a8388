//! Columns of a long table that the reader does not use.

use super::columns::{Columns, fold};
use crate::Result;
use crate::listed::END_NAME;
use crate::message::quote;
use crate::name_set::NameSet;
use crate::sheet::{Cell, Row, is_blank};

const PROBABILITY_NAMES: [&str; 4] = ["p", "prob", "probability", "chance"];

/// Refuses a column that seems to hold transitions, since ignoring it would change the game.
pub fn check<'a>(
    heading: Cell,
    columns: &Columns,
    rows: impl Iterator<Item = Row<'a>>,
    states: &NameSet,
) -> Result<()> {
    let cells = rows.map(|row| row.cell(heading.column).text);
    let mut filled = cells.filter(|&text| !is_blank(text) && text != END_NAME).peekable();
    if filled.peek().is_none() {
        return Ok(());
    }
    let begins_with_state = |text: &str| {
        let first = text.split_once(':').map_or(text, |(first, _)| first);
        states.contains(text) || states.contains(first.trim_matches(['{', '\'', '"', ' ']))
    };
    let name = fold(heading.text);
    let ends_with_state = || {
        let mut words =
            heading.text.trim_end_matches([')', ']']).rsplitn(2, ['_', ' ', '.', '(', '[']);
        words.next().is_some_and(|last| states.contains(last))
    };
    let fix = if PROBABILITY_NAMES.contains(&&*name) {
        let matters = columns.has_successors() && filled.any(|text| text.parse() != Ok(1.0));
        matters.then_some("write probabilities in `to_state`, as in `A: 0.4, B: 0.6`")
    } else if columns.has_successors() {
        None
    } else if ends_with_state() {
        Some("name it `phi_STATE`")
    } else {
        let is_named = name.starts_with("next") || name.starts_with("successor");
        (is_named || filled.all(begins_with_state)).then_some("name it `to_state`")
    };
    let Some(fix) = fix else { return Ok(()) };
    let text = quote(heading.text);
    Err(format!("{heading}: the column {text} seems to hold transitions; {fix}, or remove it"))
}
