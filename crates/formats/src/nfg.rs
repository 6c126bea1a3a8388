//! Gambit's strategic game file, in its payoff form and its outcome form.

use std::collections::HashSet;

use sparring_core::Seat;
use sparring_game::{Matrix, Model};

use super::Result;
use super::message::quote;
use super::names::check_name;
use super::payoffs::{check_actions, check_reward, constant_sum, numbered, parse_fraction};

/// `name` is used if the game has no title.
pub fn read(text: &str, name: &str) -> Result<impl Model + use<>> {
    let mut parser = Parser { text, rest: text, token: text };
    let (title, actions, cells) = parser.game().map_err(|cause| parser.locate(&cause))?;
    // Seat 1's strategy changes fastest.
    let rows = actions[0].len();
    constant_sum(&cells, |cell| {
        format!("cell ({}, {})", quote(&actions[0][cell % rows]), quote(&actions[1][cell / rows]))
    })?;
    let payoffs: Vec<_> = cells.into_iter().map(|[own, _]| own).collect();
    let name = if title.is_empty() { name.to_owned() } else { title };
    Ok(Matrix { name, actions, payoff: move |a: usize, b: usize| payoffs[b * rows + a] })
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    /// The text from the latest token on.
    token: &'a str,
}

type Game = (String, [Vec<String>; 2], Vec<[f64; 2]>);

impl Parser<'_> {
    fn game(&mut self) -> Result<Game> {
        self.word("`NFG`", |word| word.eq_ignore_ascii_case("NFG").then_some(()))?;
        self.word("version 1", |word| (word == "1").then_some(()))?;
        self.word("`R` or `D`", |word| matches!(word, "R" | "D" | "r" | "d").then_some(()))?;
        let title = self.name()?;
        let players = self.list(Parser::label)?.len();
        if players != 2 {
            return Err(format!("the game has {players} players, and only two can play"));
        }
        self.expect('{')?;
        let actions = [self.strategies(Seat::One)?, self.strategies(Seat::Two)?];
        self.expect('}')?;
        if self.at('"') {
            self.label()?;
        }
        let count = actions[0].len() * actions[1].len();
        let cells = if self.at('{') {
            let outcomes = self.list(Parser::outcome)?;
            (0..count).map(|_| self.outcome_by_number(&outcomes)).collect::<Result<_>>()?
        } else {
            (0..count).map(|_| self.payoffs()).collect::<Result<_>>()?
        };
        self.skip_space();
        if !self.rest.is_empty() {
            return Err(self.expected(&format!("the end of the file after {count} cells")));
        }
        Ok((title, actions, cells))
    }

    /// A count, or a list of labels. Gambit lets labels be empty or repeat; they are then numbered.
    fn strategies(&mut self, seat: Seat) -> Result<Vec<String>> {
        if !self.at('{') {
            let count = self.word("a number of strategies", |word| word.parse().ok())?;
            return check_actions(seat, count).map(|()| numbered(count));
        }
        let labels = self.list(Parser::name)?;
        check_actions(seat, labels.len())?;
        let distinct: HashSet<_> = labels.iter().filter(|label| !label.is_empty()).collect();
        Ok(if distinct.len() == labels.len() { labels } else { numbered(labels.len()) })
    }

    fn outcome(&mut self) -> Result<[f64; 2]> {
        self.expect('{')?;
        self.label()?;
        let payoffs = self.payoffs()?;
        self.expect('}').map(|()| payoffs)
    }

    /// Outcomes are numbered from 1, and 0 pays nothing.
    fn outcome_by_number(&mut self, outcomes: &[[f64; 2]]) -> Result<[f64; 2]> {
        self.word("the number of a listed outcome", |word| match word.parse::<usize>().ok()? {
            0 => Some([0.0; 2]),
            number => outcomes.get(number - 1).copied(),
        })
    }

    fn payoffs(&mut self) -> Result<[f64; 2]> {
        let mut payoff = || check_reward(self.word("a payoff", parse_fraction)?);
        Ok([payoff()?, payoff()?])
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect('{')?;
        let mut items = Vec::new();
        while !self.at('}') {
            items.push(item(self)?);
        }
        self.expect('}').map(|()| items)
    }

    /// A label that names the game or an action.
    fn name(&mut self) -> Result<String> {
        let name = self.label()?;
        check_name(&name).map(|()| name)
    }

    fn label(&mut self) -> Result<String> {
        self.expect('"')?;
        let (mut label, mut chars) = (String::new(), self.rest.chars());
        loop {
            match chars.next().ok_or("the quotation mark is never closed")? {
                '"' => break,
                '\\' if chars.as_str().starts_with(['"', '\\']) => label.extend(chars.next()),
                other => label.push(other),
            }
        }
        self.rest = chars.as_str();
        Ok(label)
    }

    fn word<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.skip_space();
        let ends = |c| is_space(c) || matches!(c, '{' | '}' | '"');
        let (word, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        let parsed = parse(word).ok_or_else(|| self.expected(what))?;
        self.rest = rest;
        Ok(parsed)
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        if !self.at(mark) {
            return Err(self.expected(&format!("`{mark}`")));
        }
        self.rest = &self.rest[1..];
        Ok(())
    }

    fn at(&mut self, mark: char) -> bool {
        self.skip_space();
        self.rest.starts_with(mark)
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches(is_space);
        self.token = self.rest;
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.split(is_space).next().unwrap_or_default() {
            "" => format!("expected {what}, but the file ends"),
            found => format!("expected {what}, but found {}", quote(found)),
        }
    }

    fn locate(&self, cause: &str) -> String {
        let before = &self.text[..self.text.len() - self.token.len()];
        format!("line {}: {cause}", 1 + before.matches('\n').count())
    }
}

/// The comma that Gambit writes between an outcome's payoffs is optional.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == ','
}
