//! The tokens of Gambit's files: words, quoted labels and braces.

use crate::Result;
use crate::message::quote;
use crate::names::check_name;

pub struct Tokens<'a> {
    text: &'a str,
    rest: &'a str,
    /// Where the latest token begins.
    offset: usize,
}

/// Runs `parse` over the text, and gives its error the line of the latest token.
pub fn parse<T>(text: &str, parse: impl FnOnce(&mut Tokens) -> Result<T>) -> Result<T> {
    let mut tokens = Tokens { text, rest: text, offset: 0 };
    parse(&mut tokens).map_err(|cause| format!("line {}: {cause}", line(text, tokens.offset)))
}

/// It takes a pass over the text, so it is for messages only.
pub fn line(text: &str, offset: usize) -> usize {
    1 + text[..offset].matches('\n').count()
}

impl Tokens<'_> {
    /// Where the latest token begins, in bytes.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Makes the next error point at an earlier token.
    pub fn blame(&mut self, offset: usize) {
        self.offset = offset;
    }

    /// Items between braces.
    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect('{')?;
        let mut items = Vec::new();
        while !self.at('}') {
            items.push(item(self)?);
        }
        self.expect('}').map(|()| items)
    }

    /// Reads an item only if its opening `mark` comes next.
    pub fn optional<T>(
        &mut self,
        mark: char,
        item: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.at(mark).then(|| item(self)).transpose()
    }

    /// A label that becomes a name in the game.
    pub fn name(&mut self) -> Result<String> {
        let name = self.label()?;
        check_name(&name).map(|()| name)
    }

    pub fn label(&mut self) -> Result<String> {
        self.expect('"')?;
        let (mut label, mut chars) = (String::new(), self.rest.chars());
        loop {
            match chars.next().ok_or("the quotation mark is never closed")? {
                '"' => break,
                '\\' if chars.as_str().starts_with(['"', '\\']) => label.extend(chars.next()),
                '\r' if chars.as_str().starts_with('\n') => {}
                other => label.push(other),
            }
        }
        self.rest = chars.as_str();
        Ok(label)
    }

    pub fn word<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.skip_space();
        let ends = |c| is_space(c) || matches!(c, '{' | '}' | '"');
        let (word, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        let parsed = parse(word).ok_or_else(|| self.expected(what))?;
        self.rest = rest;
        Ok(parsed)
    }

    pub fn number(&mut self, what: &str) -> Result<usize> {
        self.word(what, |word| word.parse().ok())
    }

    pub fn expect(&mut self, mark: char) -> Result<()> {
        if !self.at(mark) {
            return Err(self.expected(&format!("`{mark}`")));
        }
        self.rest = &self.rest[1..];
        Ok(())
    }

    /// `last` is what has just been read.
    pub fn expect_end(&mut self, last: &str) -> Result<()> {
        self.skip_space();
        match self.rest {
            "" => Ok(()),
            _ => Err(self.expected(&format!("the end of the file after {last}"))),
        }
    }

    pub fn at(&mut self, mark: char) -> bool {
        self.skip_space();
        self.rest.starts_with(mark)
    }

    /// Skips comments too, which run from a `#` to the end of the line.
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches(is_space);
        while self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n').trim_start_matches(is_space);
        }
        self.offset = self.text.len() - self.rest.len();
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.split(is_space).next().unwrap_or_default() {
            "" => format!("expected {what}, but the file ends"),
            found => format!("expected {what}, but found {}", quote(found)),
        }
    }
}

/// The comma that Gambit writes between an outcome's payoffs is optional.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == ','
}
