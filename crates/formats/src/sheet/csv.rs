//! Text with commas, semicolons, tabs or spaces between its cells.

use std::borrow::Cow;

use super::{PREVIEW_ROWS, Row, Sheet, comments, is_blank, is_numeric, parse_pair};
use crate::{Result, long_table};

pub fn from_csv(mut text: String) -> Result<Sheet> {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.contains('#') {
        text = comments::blank_out(&text);
    }
    if text.contains('(') {
        text = with_pairs_in_quotes(&text);
    }
    let trimmed = without_spaces_before_quotes(&text);
    // The last of equal fits wins, since decimal commas can pass for separators.
    let fits = b",;\t".map(|separator| (Fit::of(&trimmed, separator), separator));
    let (fit, separator) = fits.into_iter().max_by_key(|&(fit, _)| fit).expect("there are three");
    // Labels and titles hold spaces too, so spaces must give a header or end in payoffs.
    let spaced = Fit::of(&text, b' ');
    let has_lower_payoffs = spaced.ends_in_payoffs && spaced.last_payoff_row > fit.last_payoff_row;
    if !fit.has_header && (spaced.has_header || has_lower_payoffs) {
        return split(&text, b' ', usize::MAX);
    }
    split(&trimmed, if fit == Fit::default() { b',' } else { separator }, usize::MAX)
}

/// Brackets hold a pair such as `(3, -3)` together, as quotation marks would.
fn with_pairs_in_quotes(text: &str) -> String {
    let is_border = |c: Option<char>| c.is_none_or(|c| ", ;\t\n".contains(c));
    let quote_pairs = |unquoted: &str| {
        let mut pieces = unquoted.split('(');
        let mut out = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let pair = piece.split_once(')').filter(|(inside, rest)| {
                let stands_alone =
                    is_border(out.chars().next_back()) && is_border(rest.chars().next());
                stands_alone && !inside.contains('\n') && parse_pair(inside).is_some()
            });
            match pair {
                Some((inside, rest)) => out.extend(["\"(", inside, ")\"", rest]),
                None => out.extend(["(", piece]),
            }
        }
        out
    };
    let pieces = text.split('"').zip([true, false].into_iter().cycle());
    let edit = |(piece, outside)| if outside { quote_pairs(piece) } else { String::from(piece) };
    Vec::from_iter(pieces.map(edit)).join("\"")
}

/// People type a space after a separator, where it would keep a quotation mark from opening a cell.
fn without_spaces_before_quotes(text: &str) -> Cow<'_, str> {
    if !text.contains(" \"") {
        return text.into();
    }
    let pieces = text.split('"').zip([true, false].into_iter().cycle());
    let trim = |(piece, outside)| if outside { str::trim_end_matches(piece, ' ') } else { piece };
    Vec::from_iter(pieces.map(trim)).join("\"").into()
}

/// How well a separator splits the top of a file. Fits compare by their fields, in order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// Whether it finds a long table's header.
    has_header: bool,
    /// The lowest row that it splits into payoffs. A title higher up may hold any punctuation.
    last_payoff_row: Option<u32>,
    splits_a_row: bool,
    ends_in_payoffs: bool,
}

impl Fit {
    fn of(text: &str, separator: u8) -> Fit {
        let Ok(top) = split(text, separator, PREVIEW_ROWS) else { return Fit::default() };
        let is_split = |row: &Row| {
            let first = row.first().text;
            let is_pair = first.starts_with('(') && first.ends_with(')') && is_numeric(first);
            let holds_separator = first.contains([';', '\t']) && !is_pair;
            row.cells().len() > 1 && !holds_separator && !first.ends_with(',')
        };
        let holds_payoffs = |row: &Row| {
            let is_payoff = |text| is_numeric(text) || is_blank(text);
            is_split(row) && row.cells().skip(1).all(|cell| is_payoff(cell.text))
        };
        let last_payoff_row = top.rows().rfind(holds_payoffs).map(|row| row.number);
        Fit {
            has_header: long_table::find_header(&top).is_some(),
            last_payoff_row,
            splits_a_row: top.rows().any(|row| is_split(&row)),
            ends_in_payoffs: top.rows().next_back().is_some_and(|row| holds_payoffs(&row)),
        }
    }
}

fn split(text: &str, separator: u8, rows: usize) -> Result<Sheet> {
    let mut sheet = Sheet { separator: Some(separator), ..Sheet::default() };
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    while sheet.rows.len() < rows {
        // The reader skips empty lines, but row numbers must count them.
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
        // A run of spaces is one separator.
        let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
        (0..).zip(cells).try_for_each(|(column, cell)| sheet.push(row, column, cell))?;
    }
    Ok(sheet)
}
