//! Lines of a text sheet that begin with `#`.

use super::is_numeric;

const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Empties each comment line, so that the other lines keep their numbers.
pub fn blank_out(text: &str) -> String {
    let mut lines = text.lines().peekable();
    let (mut kept, mut previous) = (String::with_capacity(text.len()), "");
    while let Some(line) = lines.next() {
        let next = lines.peek().copied().unwrap_or_default();
        if !is_comment(line) || is_header(previous, line, next) {
            kept.push_str(line);
            if !line.is_empty() {
                previous = line;
            }
        }
        kept.push('\n');
    }
    kept
}

/// A label such as `#1` and an error value such as `#N/A` begin no comment.
fn is_comment(line: &str) -> bool {
    let Some(after) = line.trim_start_matches(' ').strip_prefix('#') else { return false };
    match after.trim_start_matches('#').chars().next() {
        None | Some(' ') => true,
        Some(first) => {
            first.is_alphabetic()
                && !line.contains(SEPARATORS)
                && !line.split(' ').next().is_some_and(is_numeric)
        }
    }
}

/// numpy writes column names as a comment. It has as many cells as the row of numbers below it,
/// and no row of the table is above it.
fn is_header(previous: &str, comment: &str, next: &str) -> bool {
    let fits = |separator| {
        let width = |line: &str| line.split(separator).count();
        let first_name = comment.split(separator).next().unwrap_or_default();
        let is_table_row = |line: &str| {
            width(line) == width(comment) && line.trim_end_matches(separator).contains(separator)
        };
        width(comment) > 1
            && !is_numeric(first_name.trim_matches(['#', ' ']))
            && is_table_row(next)
            && next.split(separator).any(|cell| is_numeric(cell.trim()))
            && !is_table_row(previous)
    };
    !is_comment(next) && SEPARATORS.into_iter().any(fits)
}
