//! The header of a long table.

use std::collections::HashSet;

use sparring_core::Seat;

use super::WAIT;
use crate::Result;
use crate::message::quote;
use crate::sheet::{Cell, PREVIEW_ROWS, Row, Sheet};

pub struct Columns<'a> {
    pub header: Row<'a>,
    pub state: u32,
    pub actions: [u32; 2],
    pub payoffs: [u32; 2],
    pub to_state: Option<u32>,
    /// The `phi_` columns, with the name that follows the prefix as their text.
    pub phi: Vec<Cell<'a>>,
}

/// The index of the row that heads a long table, if the sheet holds one.
pub fn find_header(sheet: &Sheet) -> Option<usize> {
    sheet.rows().take(PREVIEW_ROWS).position(|row| {
        let has = |prefix| !prefixed(row, prefix).is_empty();
        let is = |name| !named(row, name).is_empty();
        let signs = [has("a"), has("u"), has("phi") || is("tostate")];
        signs.into_iter().filter(|&sign| sign).count() >= if is("state") { 1 } else { 3 }
    })
}

/// The name in lower case, without spaces, underscores or the `#` of numpy's header.
pub fn fold(name: &str) -> String {
    name.trim_start_matches("# ")
        .chars()
        .filter(|&c| !is_gap(c))
        .flat_map(char::to_lowercase)
        .collect()
}

fn is_gap(c: char) -> bool {
    c == '_' || c.is_whitespace()
}

/// The cells that could name a column. Most of a payoff matrix is ruled out by one byte a cell.
fn headings(row: Row<'_>) -> impl Iterator<Item = Cell<'_>> {
    row.cells().filter(|cell| !matches!(cell.text.as_bytes(), [b'0'..=b'9' | b'-', ..]))
}

fn named<'a>(header: Row<'a>, folded: &str) -> Vec<Cell<'a>> {
    headings(header).filter(|cell| fold(cell.text) == folded).collect()
}

/// The cells named `PREFIX_NAME`, with NAME as their text. `PREFIX NAME` counts only if there are
/// none, so that a column like `a note` is ignored.
fn prefixed<'a>(header: Row<'a>, prefix: &str) -> Vec<Cell<'a>> {
    let split_at = |gap: fn(char) -> bool| {
        let strip = |cell: Cell<'a>| {
            let (head, text) = cell.text.split_once(gap)?;
            head.trim().eq_ignore_ascii_case(prefix).then(|| Cell { text: text.trim(), ..cell })
        };
        headings(header).filter_map(strip).collect::<Vec<_>>()
    };
    Some(split_at(|c| c == '_'))
        .filter(|cells| !cells.is_empty())
        .unwrap_or_else(|| split_at(is_gap))
}

impl<'a> Columns<'a> {
    pub fn read(header: Row<'a>) -> Result<Columns<'a>> {
        Columns::parse(header).map_err(|cause| format!("row {}: {cause}", header.number))
    }

    fn parse(header: Row<'a>) -> Result<Columns<'a>> {
        let single = |name: &str| match named(header, &fold(name))[..] {
            [] => Ok(None),
            [cell] => Ok(Some(cell.column)),
            _ => Err(format!("the column `{name}` is there twice")),
        };
        let (players, payoffs) = (prefixed(header, "a"), prefixed(header, "u"));
        let [one, two] = match players[..] {
            [one, two] if fold(one.text) != fold(two.text) => [one, two],
            [_, _, _, ..] => {
                return Err(format!(
                    "the game has {} players, and only two can play",
                    players.len()
                ));
            }
            _ => return Err("each of the two players needs a column `a_NAME`".to_owned()),
        };
        let payoff = |player: Cell| {
            let own = payoffs.iter().find(|cell| fold(cell.text) == fold(player.text));
            own.map(|cell| cell.column).ok_or_else(|| {
                format!("the column {} is missing", quote(&format!("u_{}", player.text)))
            })
        };
        let columns = Columns {
            header,
            state: single("state")?.ok_or("the column `state` is missing")?,
            actions: [one.column, two.column],
            payoffs: [payoff(one)?, payoff(two)?],
            to_state: single("to_state")?,
            phi: prefixed(header, "phi"),
        };
        if payoffs.len() > 2 {
            return Err(format!(
                "there are payoffs for {} players, and only two can play",
                payoffs.len()
            ));
        }
        if columns.to_state.is_some() && !columns.phi.is_empty() {
            return Err("give successors in `to_state` or in `phi_` columns, not both".to_owned());
        }
        Ok(columns)
    }

    pub fn has_successors(&self) -> bool {
        self.to_state.is_some() || !self.phi.is_empty()
    }

    /// The headings of all other columns.
    pub fn unused(&self) -> Vec<Cell<'a>> {
        let mut used: HashSet<_> = self.phi.iter().map(|cell| cell.column).collect();
        used.extend(
            [self.state].into_iter().chain(self.actions).chain(self.payoffs).chain(self.to_state),
        );
        self.header.cells().filter(|cell| !used.contains(&cell.column)).collect()
    }

    pub fn action(&self, row: Row<'a>, seat: Seat) -> &'a str {
        Some(row.cell(self.actions[seat]).text).filter(|text| !text.is_empty()).unwrap_or(WAIT)
    }

    /// Refuses a cell beyond the header. The usual cause is an unquoted comma in an earlier cell.
    pub fn check_width(&self, row: Row) -> Result<()> {
        let last = row.last();
        if last.column > self.header.last().column {
            return Err(format!(
                "{last}: {} is under no header; put a cell that holds the separator in quotes",
                quote(last.text)
            ));
        }
        Ok(())
    }
}
