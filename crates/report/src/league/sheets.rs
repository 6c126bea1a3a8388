//! A league's result as CSV. The columns are the keys of its JSON.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use sparring_eval::league::Standings;

pub fn pairs(standings: &Standings, out: &mut dyn Write) -> io::Result<()> {
    write(&standings.pairs, out)
}

pub fn agents(standings: &Standings, out: &mut dyn Write) -> io::Result<()> {
    write(&standings.agents, out)
}

fn write(rows: &[impl Serialize], out: &mut dyn Write) -> io::Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    for (number, row) in rows.iter().enumerate() {
        let Value::Object(row) = serde_json::to_value(row)? else { continue };
        if number == 0 {
            sheet.write_record(row.keys())?;
        }
        sheet.write_record(row.values().map(cell))?;
    }
    sheet.flush()
}

/// A spreadsheet takes text that begins with anything but a letter for a formula, a number or a date,
/// even in quotes. An apostrophe keeps it text.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.starts_with(char::is_alphabetic) => text.clone(),
        Value::String(text) => format!("'{text}"),
        Value::Object(failure) => cell(&failure["agent"]),
        number => number.to_string(),
    }
}
