//! Excel workbooks, read cell by cell so that a far-off cell costs no more than a near one.

use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::{Cell, Sheet, is_numeric};
use crate::Result;
use crate::text::check_bytes;

/// Styles are loaded whole, and take many times their size in memory.
const MAX_STYLES: u64 = 16 << 20;

type Workbook = Xlsx<BufReader<File>>;

/// The `chosen` sheet, or else the only visible one that holds numbers.
pub fn from_xlsx(file: File, chosen: Option<&str>) -> Result<Sheet> {
    let mut workbook = open(file)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(chosen) = chosen {
        let names: Vec<_> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
        let name = names.iter().find(|name| name.trim().eq_ignore_ascii_case(chosen));
        let missing = || format!("it has no sheet `{chosen}`; its sheets are {}", names.join(", "));
        return read(&mut workbook, name.ok_or_else(missing)?);
    }
    let mut found = None;
    for entry in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let sheet = read(&mut workbook, &entry.name)?;
        if sheet.all_cells().any(|cell| is_numeric(cell.text))
            && let Some((earlier, _)) = found.replace((&entry.name, sheet))
        {
            return Err(format!(
                "the sheets `{earlier}` and `{}` both hold numbers; choose one by adding \
                 `:sheet={earlier}` to the file's name",
                entry.name
            ));
        }
    }
    found.map(|(_, sheet)| sheet).ok_or_else(|| "no visible sheet holds a number".to_owned())
}

fn open(file: File) -> Result<Workbook> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    // `zip` unpacks no part beyond the size that the archive states for it.
    let mut unpacked = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        let is_styles = part.name_raw().to_ascii_lowercase().ends_with(b"styles.xml");
        if is_styles && part.size() > MAX_STYLES {
            let limit = MAX_STYLES >> 20;
            return Err(format!(
                "its styles are larger than the limit of {limit} MiB; save it as CSV"
            ));
        }
        unpacked = unpacked.saturating_add(part.size());
    }
    check_bytes(unpacked)?;
    Xlsx::new(archive.into_inner()).map_err(damaged)
}

fn read(workbook: &mut Workbook, name: &str) -> Result<Sheet> {
    let mut sheet = Sheet::default();
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = (cell.pos.0.saturating_add(1), cell.pos.1);
        let text = match cell.value {
            DataRef::Empty if cell.formula.is_some() => {
                return Err(format!(
                    "{}: the formula has no saved result; save the workbook from a spreadsheet",
                    Cell { row, column, text: "" }
                ));
            }
            DataRef::Empty => continue,
            DataRef::SharedString(text) => {
                sheet.push(row, column, text)?;
                continue;
            }
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
            DataRef::Int(number) => number.to_string(),
            DataRef::Float(number) => number.to_string(),
            DataRef::Bool(truth) => truth.to_string(),
            DataRef::DateTime(date) => format!("date {date}"),
            DataRef::Error(error) => error.to_string(),
        };
        sheet.push(row, column, &text)?;
    }
    Ok(sheet)
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is damaged, has a password, or is no .xlsx workbook: {error}")
}
