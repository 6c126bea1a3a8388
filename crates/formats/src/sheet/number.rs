//! Numbers as people and spreadsheets write them.

use super::{Cell, Sheet, quote};
use crate::Result;
use crate::payoffs::{check_reward, parse_fraction};

/// Whether the text is a number, or what a spreadsheet leaves where one failed. Neither is a label.
pub fn is_numeric(text: &str) -> bool {
    let failed = text.parse::<f64>().is_ok()
        || text.eq_ignore_ascii_case("#N/A")
        || text.starts_with('#') && text.ends_with(['!', '?', '#']);
    failed || parse(text).is_some()
}

/// A decimal number with a point or a comma, a fraction, or a percentage.
fn parse(text: &str) -> Option<f64> {
    parse_fraction(text).or_else(|| {
        let plain = text.replace(',', ".").replace('\u{2212}', "-");
        match plain.strip_suffix('%') {
            // Moving the point rounds only once, so that 7% is exactly 0.07.
            Some(percent) => parse_fraction(&format!("{}e-2", percent.trim_end())),
            None => parse_fraction(&plain),
        }
    })
}

/// The mark in text like `1.234` or `12,500`, which could also set off thousands.
fn doubtful_mark(text: &str) -> Option<u8> {
    let digits = text.trim_start_matches(['-', '+', '\u{2212}']).as_bytes();
    let (whole @ [b'1'..=b'9', ..], [mark @ (b'.' | b','), fraction @ ..]) =
        digits.split_at(digits.len().checked_sub(4)?)
    else {
        return None;
    };
    (whole.len() <= 3 && whole.iter().chain(fraction).all(u8::is_ascii_digit)).then_some(*mark)
}

impl Sheet {
    /// Reads a number that is all or part of a cell.
    pub fn number(&self, text: &str) -> Result<f64> {
        match (parse(text), doubtful_mark(text)) {
            (None, _) if text.is_empty() => Err("a number is missing".to_owned()),
            (None, _) => Err(format!("{} is not a finite number", quote(text))),
            (_, Some(mark)) if !self.is_decimal_mark(mark) => {
                let whole = text.replace(char::from(mark), "");
                Err(format!("`{text}` is ambiguous: write {whole} for thousands, or else {text}0"))
            }
            (Some(number), _) => Ok(number),
        }
    }

    pub fn payoff(&self, cell: Cell) -> Result<f64> {
        self.number(cell.text).and_then(check_reward).map_err(|cause| format!("{cell}: {cause}"))
    }

    /// Whether numbers with decimal commas are to be expected, by the separator alone.
    pub fn expects_decimal_commas(&self) -> bool {
        matches!(self.separator, Some(b';' | b'\t'))
    }

    /// The sheet's other numbers decide, and if they can't, its separator.
    fn is_decimal_mark(&self, mark: u8) -> bool {
        if mark == b'.' && !self.expects_decimal_commas() {
            return true;
        }
        let seen = self.decimal_marks.get_or_init(|| {
            ['.', ','].map(|mark| {
                let mut marked = self.all_cells().filter(|cell| cell.text.contains(mark));
                marked.any(|cell| doubtful_mark(cell.text).is_none() && parse(cell.text).is_some())
            })
        });
        match seen {
            [true, _] => mark == b'.',
            [false, true] => mark == b',',
            [false, false] => (mark == b',') == (self.separator == Some(b';')),
        }
    }
}
