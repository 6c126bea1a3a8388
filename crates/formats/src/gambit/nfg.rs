//! Gambit's strategic game file, in its payoff form and its outcome form.

use sparring_core::Seat;
use sparring_game::{Matrix, Model};

use super::tokens::{self, Tokens};
use super::{action_names, payoffs, prologue};
use crate::Result;
use crate::message::quote;
use crate::payoffs::{check_actions, check_matrix, constant_sum, numbered};

/// `name` is used if the game has no title.
pub fn read(text: &str, name: &str) -> Result<impl Model + use<>> {
    let (name, actions, cells) = tokens::parse(text, |tokens| {
        let name = prologue(tokens, "NFG", "1", name)?;
        tokens.expect('{')?;
        let actions = [strategies(tokens, Seat::One)?, strategies(tokens, Seat::Two)?];
        tokens.expect('}')?;
        let cells = cells(tokens, check_matrix(actions.each_ref().map(Vec::len))?)?;
        Ok((name, actions, cells))
    })?;
    // Seat 1's strategy changes fastest.
    let rows = actions[0].len();
    constant_sum(&cells, |cell| {
        format!("cell ({}, {})", quote(&actions[0][cell % rows]), quote(&actions[1][cell / rows]))
    })?;
    let payoffs: Vec<_> = cells.into_iter().map(|[own, _]| own).collect();
    Ok(Matrix { name, actions, payoff: move |a: usize, b: usize| payoffs[b * rows + a] })
}

/// A count, or a list of labels.
fn strategies(tokens: &mut Tokens, seat: Seat) -> Result<Vec<String>> {
    if tokens.at('{') {
        return tokens.list(Tokens::name).map(action_names);
    }
    let count = tokens.number("a number of strategies")?;
    check_actions(seat, count).map(|()| numbered(count))
}

fn cells(tokens: &mut Tokens, count: usize) -> Result<Vec<[f64; 2]>> {
    let _comment = tokens.optional('"', Tokens::label)?;
    let outcomes = tokens.optional('{', |tokens| tokens.list(outcome))?;
    let cell = |_| match &outcomes {
        Some(outcomes) => outcome_by_number(tokens, outcomes),
        None => payoffs(tokens),
    };
    let cells = (0..count).map(cell).collect::<Result<_>>()?;
    tokens.expect_end(&format!("{count} cells")).map(|()| cells)
}

fn outcome(tokens: &mut Tokens) -> Result<[f64; 2]> {
    tokens.expect('{')?;
    tokens.label()?;
    let payoffs = payoffs(tokens)?;
    tokens.expect('}').map(|()| payoffs)
}

/// Outcomes are numbered from 1, and 0 pays nothing.
fn outcome_by_number(tokens: &mut Tokens, outcomes: &[[f64; 2]]) -> Result<[f64; 2]> {
    tokens.word("the number of a listed outcome", |word| match word.parse::<usize>().ok()? {
        0 => Some([0.0; 2]),
        number => outcomes.get(number - 1).copied(),
    })
}
