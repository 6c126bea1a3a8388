//! Where a row of a long table leads.

use std::collections::HashMap;

use super::columns::{Columns, fold};
use crate::Result;
use crate::listed::{END, END_NAME, ROUNDING};
use crate::message::quote;
use crate::name_set::NameSet;
use crate::sheet::{Cell, Row, Sheet};

/// A leftover probability below this is floating-point error.
const NEGLIGIBLE: f64 = 1e-9;

/// How R writes an empty cell.
const R_MISSING: &str = "NA";

pub struct Successors<'a> {
    sheet: &'a Sheet,
    states: &'a NameSet,
    to_state: Option<u32>,
    /// The state of each `phi_` column.
    phi: HashMap<u32, u32>,
}

impl<'a> Successors<'a> {
    pub fn new(sheet: &'a Sheet, columns: &Columns, states: &'a NameSet) -> Result<Self> {
        if !columns.has_successors() && states.len() > 1 {
            let row = columns.header.number;
            return Err(format!(
                "row {row}: the column `to_state`, or `phi_` columns, are missing"
            ));
        }
        let mut successors =
            Successors { sheet, states, to_state: columns.to_state, phi: HashMap::new() };
        // A `phi_` column may spell its state in another case, if only one state then matches.
        let mut folded = HashMap::new();
        for (state, name) in (0..).zip(states.list().iter()).filter(|_| !columns.phi.is_empty()) {
            folded.entry(fold(name)).and_modify(|found| *found = None).or_insert(Some(state));
        }
        for cell in &columns.phi {
            let state = successors.state(cell.text).or_else(|| *folded.get(&fold(cell.text))?);
            let state = state.ok_or_else(|| format!("{cell}: {}", unknown(cell.text)))?;
            successors.phi.insert(cell.column, state);
        }
        Ok(successors)
    }

    /// Makes a coming [`Successors::read`] of the row quicker. Its guess at the names may be wrong.
    pub fn prefetch(&self, row: Row) {
        let Some(column) = self.to_state else { return };
        for item in row.cell(column).text.as_bytes().split(|&byte| matches!(byte, b',' | b';')) {
            let name = item.split(|&byte| byte == b':').next().unwrap_or(item).trim_ascii();
            self.states.prefetch(str::from_utf8(name).unwrap_or_default());
        }
    }

    /// Fills `out` with the row's distribution. Leftover probability ends the episode.
    pub fn read(&self, row: Row, out: &mut Vec<(u32, f64)>) -> Result<()> {
        out.clear();
        let at = |cell: Cell, cause| format!("{cell}: {cause}");
        if let Some(column) = self.to_state {
            let cell = row.cell(column);
            self.parse(cell.text, out).map_err(|cause| at(cell, cause))?;
            let beside = row.cell(column.saturating_add(1));
            if cell.text.contains(':') && self.split_name(beside.text).is_some() {
                return Err(at(
                    cell,
                    "the list runs into the next cell; put it in quotes".to_owned(),
                ));
            }
        } else {
            for cell in row.cells().filter(|cell| cell.text != R_MISSING) {
                let Some(&state) = self.phi.get(&cell.column) else { continue };
                let chance = self.sheet.number(cell.text).map_err(|cause| at(cell, cause))?;
                out.extend((chance != 0.0).then_some((state, chance)));
            }
        }
        let sum: f64 = out.iter().map(|(_, chance)| chance).sum();
        if sum > 1.0 + ROUNDING {
            return Err(format!(
                "row {}: the probabilities sum to {}, above 1",
                row.number, sum as f32
            ));
        }
        if 1.0 - sum > NEGLIGIBLE {
            match out.iter_mut().find(|(state, chance)| *state == END && *chance >= 0.0) {
                Some((_, chance)) => *chance += 1.0 - sum,
                None => out.push((END, 1.0 - sum)),
            }
        }
        Ok(())
    }

    /// Data frames write a whole number as `3.0` in a column that has gaps.
    fn state(&self, name: &str) -> Option<u32> {
        let (find, unquoted) = (|name| self.states.number(name), name.trim_matches(['\'', '"']));
        find(name)
            .or_else(|| find(name.strip_suffix(".0")?))
            .or_else(|| (unquoted != name).then_some(unquoted).and_then(find))
            .or_else(|| (unquoted == END_NAME).then_some(END))
    }

    /// A name, or `A: 0.4, B: 0.1` with or without braces.
    fn parse(&self, text: &str, out: &mut Vec<(u32, f64)>) -> Result<()> {
        if let Some(state) = self.state(text) {
            out.push((state, 1.0));
            return Ok(());
        }
        if text == R_MISSING {
            return Ok(());
        }
        let braced = text.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
        let mut rest = braced.unwrap_or(text).trim();
        while !rest.is_empty() {
            let (state, after) = self.split_name(rest).ok_or_else(|| {
                unknown(rest.split_once(':').map_or(rest, |(name, _)| name.trim_end()))
            })?;
            let (chance, after) = split_probability(after.trim_start());
            out.push((state, self.sheet.number(chance.trim_end())?));
            rest = after.trim_start();
        }
        Ok(())
    }

    /// The state before a colon, and the text after it. A name may hold a few colons itself.
    fn split_name<'t>(&self, text: &'t str) -> Option<(u32, &'t str)> {
        let mut colons = text.match_indices(':').take(8);
        colons.find_map(|(at, _)| Some((self.state(text[..at].trim_end())?, &text[at + 1..])))
    }
}

/// Splits at the comma or semicolon after a probability. In `0,25, B: 0,75` the first comma is
/// a decimal comma, because only digits stand between it and the next separator.
fn split_probability(text: &str) -> (&str, &str) {
    let piece = |text: &str| text.find([',', ';']).unwrap_or(text.len());
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut stop = piece(text);
    if let Some(after) = text[stop..].strip_prefix(',')
        && digits(&text[..stop])
        && digits(after[..piece(after)].trim_end_matches([' ', '%']))
    {
        stop += 1 + piece(after);
    }
    (&text[..stop], text.get(stop + 1..).unwrap_or(""))
}

fn unknown(name: &str) -> String {
    format!("the successor {} is not in the `state` column", quote(name))
}
