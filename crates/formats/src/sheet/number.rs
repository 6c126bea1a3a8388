//! Numbers as people and spreadsheets write them.

use super::{Cell, Sheet};
use crate::Result;
use crate::message::quote;
use crate::payoffs::{check_reward, parse_fraction};

/// The minus sign and the en dash, which word processors put in place of a hyphen.
const MINUS_SIGNS: [char; 2] = ['\u{2212}', '\u{2013}'];
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const THOUSANDS_MARKS: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}', ',', '.'];
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// How a cell is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// A decimal number or a fraction, or an error value such as `#DIV/0!` in its place.
    Plain,
    Percent,
    Currency,
    /// An accountant's negative number, `(3)`.
    Brackets,
    /// Both seats' payoffs, `(3, -3)`.
    Pair,
    /// Spreadsheets turn a typed `1/2` into one.
    Date,
    Text,
}

impl Notation {
    pub fn of(text: &str) -> Notation {
        let is_error_value = || {
            text.eq_ignore_ascii_case("#N/A")
                || text.starts_with('#') && text.ends_with(['!', '?', '#'])
        };
        match parse(text) {
            Some(_) if text.contains('(') => Notation::Brackets,
            Some(_) if text.contains(CURRENCIES) => Notation::Currency,
            Some(_) if text.ends_with('%') => Notation::Percent,
            Some(_) => Notation::Plain,
            None if text.parse::<f64>().is_ok() || is_error_value() => Notation::Plain,
            None if parse_pair(text).is_some() => Notation::Pair,
            None if is_date(text) => Notation::Date,
            None if has_thousands(text) => Notation::Plain,
            None => Notation::Text,
        }
    }

    /// Whether it is rare in titles and notes, unlike a date, a price or a footnote's `(1)`.
    pub fn is_bare_number(self) -> bool {
        matches!(self, Notation::Plain | Notation::Percent)
    }
}

/// Whether the text is a number, or what a spreadsheet has made of one.
pub fn is_numeric(text: &str) -> bool {
    Notation::of(text) != Notation::Text
}

/// Whether the text is empty, or a mark for a missing number.
pub fn is_blank(text: &str) -> bool {
    matches!(text, "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan")
        || text.chars().all(|c| matches!(c, '-' | '\u{2014}') || MINUS_SIGNS.contains(&c))
}

/// Two numbers around a comma or a semicolon, with or without brackets.
pub fn parse_pair(text: &str) -> Option<[f64; 2]> {
    let inside = between(text, '(', ')').or_else(|| between(text, '[', ']')).unwrap_or(text);
    let (own, other) = inside
        .split_once(';')
        .or_else(|| inside.split_once(',').filter(|(_, other)| !other.contains(',')))?;
    Some([parse(own.trim())?, parse(other.trim())?])
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// A decimal number with a point or a comma, a fraction, a percentage or a sum of money.
fn parse(text: &str) -> Option<f64> {
    parse_fraction(text).or_else(|| {
        let plain = normalize(text).replace(',', ".");
        match plain.strip_suffix('%') {
            // Moving the point rounds only once, so that 7% is exactly 0.07.
            Some(percent) => parse_fraction(&format!("{}e-2", percent.trim_end())),
            None => parse_fraction(&plain),
        }
    })
}

/// Removes a currency sign, and writes a negative number with a hyphen.
fn normalize(text: &str) -> String {
    let text = text.replace(MINUS_SIGNS, "-");
    let text = match text.split_once(CURRENCIES) {
        Some((before @ ("" | "-" | "+" | "("), after)) | Some((before, after @ ("" | ")"))) => {
            format!("{}{}", before.trim_end(), after.trim_start())
        }
        _ => text,
    };
    // With a comma, brackets hold a pair.
    match between(&text, '(', ')').filter(|inside| !inside.contains(',')) {
        Some(inside) => format!("-{}", inside.trim()),
        None => text,
    }
}

/// Such as `2-Jan`, `1/2/2024` or `2024-01-02 00:00:00`, or a workbook's date cell.
fn is_date(text: &str) -> bool {
    if let Some(serial) = text.strip_prefix("date ") {
        return serial.parse::<f64>().is_ok();
    }
    let day = text.split_once(':').and_then(|(start, _)| start.rsplit_once([' ', 'T']));
    let day = day.map_or(text, |(day, _hour)| day);
    let parts: Vec<_> = day.split(['-', '/', '.']).map(str::trim).take(4).collect();
    let numbers = parts.iter().filter(|part| part.parse::<u16>().is_ok()).count();
    let has_month = parts.iter().any(|part| MONTHS.iter().any(|m| part.eq_ignore_ascii_case(m)));
    match (parts.len(), numbers) {
        (2, 1) | (3, 2) => has_month,
        // Without a slash or a full year it is more likely a name, such as `4-4-2`.
        (3, 3) => day.contains('/') || parts.iter().any(|part| part.len() == 4),
        _ => false,
    }
}

/// Such as `1 000`, `12'500.5` or `1,000,000`. It is no label, though it is not read either.
fn has_thousands(text: &str) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = text.trim_start_matches(['-', '+']).split(THOUSANDS_MARKS);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first))
        && groups.next().is_some_and(|second| second.len() == 3 && is_digits(second))
        && groups.all(is_digits)
}

/// The mark in text like `1.234` or `$12,500`, which could also be a thousands separator.
fn ambiguous_mark(text: &str) -> Option<u8> {
    let digits = text.trim_matches(|c: char| !c.is_ascii_digit() && !".,%".contains(c)).as_bytes();
    let (whole @ [b'1'..=b'9', ..], [mark @ (b'.' | b','), fraction @ ..]) =
        digits.split_at(digits.len().checked_sub(4)?)
    else {
        return None;
    };
    (whole.len() <= 3 && whole.iter().chain(fraction).all(u8::is_ascii_digit)).then_some(*mark)
}

/// Why the text can't be read as a number, with the fix if there is a usual one.
pub fn not_a_number(text: &str) -> String {
    let is_score = text
        .split_once(['-', '\u{2013}', ':'])
        .is_some_and(|(wins, losses)| parse(wins).is_some() && parse(losses).is_some());
    let cause = match Notation::of(text) {
        _ if text.is_empty() => return "a number is missing".to_owned(),
        Notation::Date => {
            "is a date, which a spreadsheet makes of a fraction such as 1/2; type it as a decimal"
        }
        Notation::Pair => "is two numbers, or has a thousands separator; write one plain number",
        _ if is_score => "looks like wins and losses; write seat 1's payoff alone",
        _ if has_thousands(text) => "has a thousands separator; write one plain number",
        _ => "is not a finite number",
    };
    format!("{} {cause}", quote(text))
}

impl Sheet {
    /// Reads a number that is all or part of a cell.
    pub fn number(&self, text: &str) -> Result<f64> {
        match (parse(text), ambiguous_mark(text)) {
            (None, _) => Err(not_a_number(text)),
            (_, Some(mark)) if !self.is_decimal_mark(mark) => {
                let plain = normalize(text);
                let whole = plain.replace(char::from(mark), "");
                let text = quote(text);
                Err(format!("{text} is ambiguous: write {whole} for thousands, or else {plain}0"))
            }
            (Some(number), _) => Ok(number),
        }
    }

    pub fn payoff(&self, cell: Cell) -> Result<f64> {
        self.number(cell.text).and_then(check_reward).map_err(|cause| format!("{cell}: {cause}"))
    }

    /// Whether the separator is one that is used together with decimal commas.
    pub fn expects_decimal_commas(&self) -> bool {
        matches!(self.separator, Some(b';' | b'\t'))
    }

    /// Goes by the sheet's unambiguous numbers, or by its separator if none of them has a mark.
    fn is_decimal_mark(&self, mark: u8) -> bool {
        if mark == b'.' && !self.expects_decimal_commas() {
            return true;
        }
        let seen = self.decimal_marks.get_or_init(|| {
            ['.', ','].map(|mark| {
                let mut marked = self.all_cells().filter(|cell| cell.text.contains(mark));
                marked.any(|cell| ambiguous_mark(cell.text).is_none() && parse(cell.text).is_some())
            })
        });
        match seen {
            [true, _] => mark == b'.',
            [false, true] => mark == b',',
            [false, false] => (mark == b',') == (self.separator == Some(b';')),
        }
    }
}
