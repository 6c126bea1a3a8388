//! Excel workbooks, read cell by cell so that a far-off cell costs no more than a near one.

use std::fs::File;
use std::io::{self, BufReader};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};
use zip::ZipArchive;

use super::{Cell, Notation, Sheet};
use crate::Result;
use crate::message::{one_line, quote, quote_list};
use crate::text::check_bytes;

/// Styles are loaded whole, and take many times their size in memory.
const MAX_STYLES: u64 = 16 << 20;

/// How a library that can't calculate formulas asks the spreadsheet to do so.
const UNCALCULATED_MARKS: [&str; 3] =
    [r#"fullCalcOnLoad="1""#, r#"fullCalcOnLoad="true""#, r#"calcOnSave="0""#];

struct Workbook {
    xlsx: Xlsx<BufReader<File>>,
    /// Whether the saved results of formulas may be placeholders.
    awaits_calculation: bool,
}

/// The `chosen` sheet, or else the only visible one that holds numbers.
pub fn from_xlsx(file: File, chosen: Option<&str>) -> Result<Sheet> {
    let mut workbook = open(file)?;
    let mut sheets = workbook.xlsx.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(chosen) = chosen {
        let names = sheets.iter().map(|sheet| sheet.name.as_str());
        let name = names.clone().find(|name| name.trim().eq_ignore_ascii_case(chosen));
        let missing =
            || format!("it has no sheet {}; its sheets are {}", quote(chosen), quote_list(names));
        return read(&mut workbook, name.ok_or_else(missing)?);
    }
    sheets.retain(|sheet| sheet.visible == SheetVisible::Visible);
    if let [only] = &sheets[..] {
        return read(&mut workbook, &only.name);
    }
    let mut found = None;
    for name in sheets.iter().map(|sheet| &sheet.name) {
        let sheet = read(&mut workbook, name)?;
        if sheet.all_cells().any(|cell| Notation::of(cell.text).is_bare_number())
            && let Some((earlier, _)) = found.replace((name, sheet))
        {
            return Err(format!(
                "the sheets {} and {} both hold numbers; choose one by adding {} to the \
                 file's name",
                quote(earlier),
                quote(name),
                quote(&format!(":sheet={earlier}"))
            ));
        }
    }
    let none = "no visible sheet holds a plain number; choose one with `:sheet=NAME`";
    found.map(|(_, sheet)| sheet).ok_or_else(|| none.to_owned())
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
    let settings =
        archive.by_name("xl/workbook.xml").ok().and_then(|part| io::read_to_string(part).ok());
    let awaits_calculation =
        settings.is_some_and(|xml| UNCALCULATED_MARKS.iter().any(|mark| xml.contains(mark)));
    Ok(Workbook { xlsx: Xlsx::new(archive.into_inner()).map_err(damaged)?, awaits_calculation })
}

fn read(workbook: &mut Workbook, name: &str) -> Result<Sheet> {
    let mut sheet = Sheet { percentages: percentages(workbook, name)?, ..Sheet::default() };
    let mut cells = workbook.xlsx.worksheet_cells_reader(name).map_err(damaged)?;
    let (mut first_formula, mut all_results_zero) = (None, true);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = (cell.pos.0.saturating_add(1), cell.pos.1);
        let place = Cell { row, column, text: "" };
        if cell.formula.is_some() {
            first_formula.get_or_insert(place);
            all_results_zero &= matches!(cell.value, DataRef::Int(0) | DataRef::Float(0.0));
        }
        let text = match cell.value {
            DataRef::Empty if cell.formula.is_some() => return Err(uncalculated(place)),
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
    // XlsxWriter saves 0 for each formula, unless its caller supplies the results.
    match first_formula {
        Some(cell) if workbook.awaits_calculation && all_results_zero => Err(uncalculated(cell)),
        _ => Ok(sheet),
    }
}

/// The cells that are formatted as percentages. This takes a pass of its own, since `calamine`
/// gives either a cell's formula or its style.
fn percentages(workbook: &mut Workbook, name: &str) -> Result<Vec<(u32, u32)>> {
    let mut cells = workbook.xlsx.worksheet_cells_reader(name).map_err(damaged)?;
    let is_percentage: Vec<_> = cells.styles().iter().map(shows_percentage).collect();
    let mut found = Vec::new();
    if is_percentage.contains(&true) {
        while let Some((row, column, style)) = cells.next_style_id().map_err(damaged)? {
            found.extend(is_percentage[style].then_some((row.saturating_add(1), column)));
        }
    }
    Ok(found)
}

/// A `%` in quotes or after a backslash is mere text, and does not scale the number.
fn shows_percentage(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        format.format_code.replace(r"\%", "").split('"').step_by(2).any(|code| code.contains('%'))
    })
}

fn uncalculated(cell: Cell) -> String {
    format!(
        "{cell}: the formula has no saved result; open the workbook in a spreadsheet, recalculate \
         and save it"
    )
}

fn damaged(error: impl ToString) -> String {
    format!("it is damaged, has a password, or is no .xlsx workbook: {}", one_line(error))
}
