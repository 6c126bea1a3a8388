//! Text with commas, semicolons or tabs between its cells.

use super::{Row, Sheet, TOP, is_numeric};
use crate::{Result, long_table};

pub fn from_csv(mut text: String) -> Result<Sheet> {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // A quotation mark opens a cell only right after the separator, where people type a space.
    if text.contains(" \"") {
        let pieces = text.split('"').zip([true, false].into_iter().cycle());
        let trim =
            |(piece, outside)| if outside { str::trim_end_matches(piece, ' ') } else { piece };
        text = Vec::from_iter(pieces.map(trim)).join("\"");
    }
    let mut best = (Default::default(), b',');
    // Of equals the last wins, as decimal commas can pass for separators.
    for separator in *b",;\t" {
        let fit = split(&text, separator, TOP).map(|top| fit(&top)).unwrap_or_default();
        if fit >= best.0 && fit != Default::default() {
            best = (fit, separator);
        }
    }
    split(&text, best.1, usize::MAX)
}

/// How well a separator has split the top of a file. A long table's header decides, or else the
/// lowest row of payoffs, since a title may hold any punctuation.
fn fit(top: &Sheet) -> (bool, Option<u32>, bool) {
    let is_split = |row: &Row| {
        let first = row.first().text;
        row.cells().len() > 1 && !first.contains([';', '\t']) && !first.ends_with(',')
    };
    let mut split_rows = top.rows().filter(is_split);
    let payoffs =
        split_rows.clone().rfind(|row| row.cells().skip(1).all(|cell| is_numeric(cell.text)));
    let has_header = long_table::find_header(top).is_some();
    (has_header, payoffs.map(|row| row.number), split_rows.next().is_some())
}

fn split(text: &str, separator: u8, rows: usize) -> Result<Sheet> {
    let mut sheet = Sheet { separator: Some(separator), ..Sheet::default() };
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    while sheet.rows.len() < rows {
        // The reader passes over empty lines, which still count.
        let (byte, line) = (reader.position().byte() as usize, reader.position().line() as usize);
        let empty = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
        let row = (line + empty) as u32;
        if !reader.read_record(&mut record).map_err(|error| error.to_string())? {
            break;
        }
        let written = &text.as_bytes()[byte..reader.position().byte() as usize];
        let quotes = || written.iter().filter(|&&byte| byte == b'"').count();
        if record.as_slice().contains('\n') && quotes() % 2 == 1 {
            return Err(format!("row {row}: a quotation mark is never closed"));
        }
        (0..).zip(&record).try_for_each(|(column, cell)| sheet.push(row, column, cell))?;
    }
    Ok(sheet)
}
