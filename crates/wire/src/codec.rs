//! Between the match's types and the protocol's messages.

pub mod agent;
mod columns;
mod common;
pub mod simulator;

/// A peer's own words are cut to this many characters, since they go into logs and reports.
const TEXT_LIMIT: usize = 1000;

/// A peer's text as one line, which can't pass for lines of the server's own.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c.is_whitespace()).filter(|w| !w.is_empty());
    let mut characters = words.flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let kept: String = characters.by_ref().take(TEXT_LIMIT).collect();
    if characters.next().is_some() { kept + "…" } else { kept }
}

/// What is wrong with a message.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl From<Malformed> for sparring_core::FaultKind {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Malformed(what)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peers_text_becomes_one_short_line() {
        assert_eq!(one_line("no\r\nerror: \u{1b}[2J\u{2028}made up\n"), "no error: [2J made up");
        assert_eq!(one_line(&"é".repeat(5000)), "é".repeat(1000) + "…");
    }
}
