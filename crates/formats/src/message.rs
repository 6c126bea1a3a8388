//! Wording for messages, which stay one short line whatever a file holds.

const MAX_QUOTED_CHARS: usize = 60;
const MAX_MESSAGE_CHARS: usize = 500;

/// The start of some text from a file, in backticks.
pub fn quote(text: &str) -> String {
    let shown: String = text.chars().take(MAX_QUOTED_CHARS).map(printable).collect();
    let more = if text.chars().nth(MAX_QUOTED_CHARS).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

/// The first few names of a list, quoted.
pub fn quote_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(6).map(quote).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Makes a library's error safe to print, since libraries quote their input in full. The middle of
/// a long message is dropped: its start has the cause, and its end the position.
pub fn one_line(error: impl ToString) -> String {
    let (message, kept) = (error.to_string(), MAX_MESSAGE_CHARS / 2);
    let offsets = || message.char_indices().map(|(offset, _)| offset);
    let short = match offsets().nth(kept).zip(offsets().nth_back(kept)) {
        Some((head, tail)) if head < tail => format!("{}...{}", &message[..head], &message[tail..]),
        _ => message,
    };
    short.chars().map(printable).collect()
}

/// Such as `1 state` or `2 states`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn printable(c: char) -> char {
    if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') { '\u{fffd}' } else { c }
}
