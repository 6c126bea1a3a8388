//! A league's result as CSV. The columns are the keys of its JSON.

use std::io;

use serde::Serialize;
use serde_json::Value;

pub fn to_csv(rows: &[impl Serialize]) -> io::Result<Vec<u8>> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    for (number, row) in rows.iter().enumerate() {
        let Value::Object(row) = serde_json::to_value(row)? else { continue };
        if number == 0 {
            sheet.write_record(row.keys())?;
        }
        sheet.write_record(row.values().map(cell))?;
    }
    sheet.into_inner().map_err(|error| error.into_error())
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
