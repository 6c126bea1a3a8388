//! Columns of text.

use std::io::{self, Write};

use crate::words;

/// Cells may hold users' names, whose control characters must not steer the terminal.
pub fn write(rows: &[Vec<String>], out: &mut impl Write) -> io::Result<()> {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width));
    rows.iter().try_for_each(|row| {
        let cells =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}  ", words::name(cell)));
        writeln!(out, "{}", String::from_iter(cells).trim_end())
    })
}
