//! A stochastic game in sgamesolver's layout: a row for each state and joint action.

mod columns;
mod successors;
mod unused;

use std::sync::Arc;

use sparring_core::{ActionId, Seat};

use self::columns::Columns;
pub use self::columns::find_header;
use self::successors::Successors;
use super::Result;
use super::game_file::GameFile;
use super::listed::{Builder, END, END_NAME, Head, ROUNDING, WAIT};
use super::message::{counted, quote, quote_list};
use super::name_set::NameSet;
use super::names::check_state_name;
use super::payoffs::constant_sum;
use super::sheet::{Row, Sheet, is_blank};

/// How many rows before their turn the successors are loaded into the cache.
const ROWS_AHEAD: usize = 4;

/// `discount` is used if the table has none.
pub fn read(sheet: &Sheet, header: usize, name: &str, discount: Option<f64>) -> Result<GameFile> {
    let rows = sheet.rows().skip(header + 1);
    let mut reader = Reader {
        sheet,
        columns: Columns::read(aligned(sheet.row(header), rows.clone()))?,
        builder: Builder::default(),
        states: NameSet::default(),
        entries: Vec::new(),
        payoffs: Vec::new(),
        delta: None,
    };
    for index in header + 1..sheet.rows().len() {
        reader.scan(index)?;
    }
    if reader.entries.is_empty() {
        return Err("the table has no rows under its header".to_owned());
    }
    let unused = reader.columns.unused();
    for &heading in &unused {
        unused::check(heading, &reader.columns, rows.clone(), &reader.states)?;
    }
    let mut reading = format!("a long table of {}", counted(reader.states.len(), "state"));
    if !reader.columns.has_successors() {
        reading += ", played once since it has no `to_state` column";
    }
    if !unused.is_empty() {
        reading += &format!(", ignoring {}", quote_list(unused.iter().map(|cell| cell.text)));
    }
    let discount = reader.discount()?.or(discount);
    reader.build()?;
    let start = vec![(reader.builder.name(0).to_owned(), 1.0)];
    let head = Head { name: name.to_owned(), discount, start, actions: None };
    Ok(GameFile { model: Arc::new(reader.builder.finish(head)?), reading })
}

/// The header above the cells that it names. R numbers the rows in a column without a heading.
fn aligned<'a>(header: Row<'a>, mut rows: impl Iterator<Item = Row<'a>>) -> Row<'a> {
    let (shifted, mut previous) = (header.shifted_right(), 0);
    let is_numbered = |row: Row| {
        let number = row.first().text.parse().unwrap_or(0u32);
        std::mem::replace(&mut previous, number) < number
            && row.last().column == shifted.last().column
    };
    if rows.all(is_numbered) { shifted } else { header }
}

struct Reader<'a> {
    sheet: &'a Sheet,
    columns: Columns<'a>,
    builder: Builder,
    /// In the order of the table, which is also how the builder numbers them.
    states: NameSet,
    entries: Vec<Entry>,
    /// Both seats' payoffs, in the order of the table.
    payoffs: Vec<[f64; 2]>,
    delta: Option<Row<'a>>,
}

/// One row of the game. Sorted, each state's entries are its matrix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    state: u32,
    actions: [ActionId; 2],
    /// The row's index in the sheet.
    row: u32,
    /// Its index among the payoffs.
    payoffs: u32,
}

impl<'a> Reader<'a> {
    /// Reads a row except for its successors, which may be states that are listed later.
    fn scan(&mut self, index: usize) -> Result<()> {
        let row = self.sheet.row(index);
        row.check_not_a_note()?;
        self.columns.check_width(row)?;
        let state = row.cell(self.columns.state);
        if state.text.is_empty() {
            return Err(format!("{state}: the state is missing"));
        }
        if state.text.eq_ignore_ascii_case("delta") {
            return match self.delta.replace(row) {
                None => Ok(()),
                Some(first) => {
                    Err(format!("row {} repeats `delta` of row {}", row.number, first.number))
                }
            };
        }
        let (number, new) = self.states.insert(state.text);
        if new {
            check_state_name(state.text).map_err(|cause| format!("{state}: {cause}"))?;
            // Elsewhere `end` ends the episode, so a state of that name is renamed.
            self.builder.mention(if state.text == END_NAME { "(end)" } else { state.text });
            if self.builder.states() != self.states.len() {
                return Err(format!("{state}: `end` and `(end)` can't both be states"));
            }
            self.builder.check_size()?;
        }
        let [a, b] = Seat::BOTH.map(|seat| {
            let action = self.builder.action(seat, self.columns.action(row, seat));
            action.map_err(|cause| format!("{}: {cause}", row.cell(self.columns.actions[seat])))
        });
        let [own, other] = self.columns.payoffs.map(|column| self.sheet.payoff(row.cell(column)));
        self.entries.push(Entry {
            state: number,
            actions: [a?, b?],
            row: index as u32,
            payoffs: self.payoffs.len() as u32,
        });
        self.payoffs.push([own?, other?]);
        Ok(())
    }

    fn discount(&self) -> Result<Option<f64>> {
        let Some(row) = self.delta else { return Ok(None) };
        let cells = self.columns.payoffs.map(|column| row.cell(column));
        let given = cells.into_iter().filter(|cell| !is_blank(cell.text));
        let cause = match given.map(|cell| self.sheet.payoff(cell)).collect::<Result<Vec<_>>>()?[..]
        {
            [] => "`delta` needs the discount in the `u_` columns".to_owned(),
            [one, two] if one != two => format!("the discounts {one} and {two} must be the same"),
            [0.0, ..] => return Ok(Some(0.0)),
            _ if !self.columns.has_successors() => {
                "a discount needs a `to_state` column".to_owned()
            }
            [discount @ 0.0..=1.0, ..] => return Ok(Some(discount)),
            [discount, ..] => format!("the discount is {discount}, and must be from 0 to 1"),
        };
        Err(format!("row {}: {cause}", row.number))
    }

    fn row(&self, entry: &Entry) -> Row<'a> {
        self.sheet.row(entry.row as usize)
    }

    fn build(&mut self) -> Result<()> {
        let place = |index: usize| format!("row {}", self.row(&self.entries[index]).number);
        let sum = constant_sum(&self.payoffs, place)?;
        let successors = Successors::new(self.sheet, &self.columns, &self.states)?;
        self.entries.sort();
        let (mut next, mut may_end, mut may_go_on) = (Vec::new(), None, None);
        let mut coming = self.entries.iter().skip(ROWS_AHEAD);
        for entries in self.entries.chunk_by(|x, y| x.state == y.state) {
            let state = entries[0].state;
            let name = &self.states.list()[state as usize];
            let in_state = |cause| format!("state {}: {cause}", quote(name));
            let [rows, columns] = self.actions(entries).map_err(in_state)?;
            self.builder.add_state(state, [&rows, &columns]).map_err(in_state)?;
            for entry in entries {
                let row = self.row(entry);
                coming.next().inspect(|entry| successors.prefetch(self.row(entry)));
                successors.read(row, &mut next)?;
                let ends = next.iter().find(|&&(state, _)| state == END).map_or(0.0, |&(_, p)| p);
                may_end = may_end.or((ends > ROUNDING).then_some(row.number));
                may_go_on = may_go_on.or((ends < 1.0).then_some(row.number));
                let added =
                    self.builder.add_cell(self.payoffs[entry.payoffs as usize][0], &mut next);
                added.map_err(|cause| format!("row {}: {cause}", row.number))?;
            }
        }
        match may_end.zip(may_go_on) {
            Some((ends, goes_on)) if sum != 0.0 => Err(format!(
                "the payoffs sum to {} at each step, and play can end (row {ends}) or go on \
                 (row {goes_on}), so both seats share an interest in its length; \
                 the payoffs of such a game must sum to 0",
                sum as f32
            )),
            _ => Ok(()),
        }
    }

    /// Each seat's actions in a state. Its sorted `entries` must hold each joint action once.
    fn actions(&self, entries: &[Entry]) -> Result<[Vec<&'a str>; 2]> {
        if let Some([x, y]) = entries.array_windows().find(|[x, y]| x.actions == y.actions) {
            return Err(format!(
                "row {} repeats the actions of row {}",
                self.row(y).number,
                self.row(x).number
            ));
        }
        let [rows, columns] = Seat::BOTH.map(|seat| {
            let mut distinct: Vec<_> = entries.iter().collect();
            distinct.sort_by_key(|entry| entry.actions[seat]);
            distinct.dedup_by_key(|entry| entry.actions[seat]);
            distinct
        });
        for (seat, distinct) in [(Seat::One, &rows), (Seat::Two, &columns)] {
            let mut cells =
                entries.iter().map(|entry| self.row(entry).cell(self.columns.actions[seat]));
            if distinct.len() > 1
                && let Some(cell) = cells.find(|cell| cell.text.is_empty())
            {
                return Err(format!("{cell}: the action is empty, but {seat} has a choice here"));
            }
        }
        let name = |entry: &Entry, seat| self.columns.action(self.row(entry), seat);
        let mut listed = entries.iter().map(|entry| entry.actions);
        let mut matrix = rows.iter().flat_map(|a| columns.iter().map(move |b| (a, b)));
        if let Some((a, b)) =
            matrix.find(|(a, b)| listed.next() != Some([a.actions[0], b.actions[1]]))
        {
            return Err(format!(
                "the row for {} (as in row {}) against {} (as in row {}) is missing, \
                 or its state is spelt another way",
                quote(name(a, Seat::One)),
                self.row(a).number,
                quote(name(b, Seat::Two)),
                self.row(b).number
            ));
        }
        let names =
            |entries: Vec<&Entry>, seat| entries.iter().map(|entry| name(entry, seat)).collect();
        Ok([names(rows, Seat::One), names(columns, Seat::Two)])
    }
}
