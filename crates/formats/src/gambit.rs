//! Gambit's game files, in strategic and in extensive form.

pub mod efg;
pub mod nfg;
mod tokens;

use std::collections::HashSet;

use crate::Result;
use crate::payoffs::{check_reward, numbered, parse_fraction};
use tokens::Tokens;

/// Reads how both formats begin, and returns the game's title, or `name` if it has none.
fn prologue(tokens: &mut Tokens, format: &str, version: &str, name: &str) -> Result<String> {
    tokens.word(&format!("`{format}`"), |word| word.eq_ignore_ascii_case(format).then_some(()))?;
    tokens.word(&format!("version {version}"), |word| (word == version).then_some(()))?;
    tokens.word("`R` or `D`", |word| matches!(word, "R" | "D" | "r" | "d").then_some(()))?;
    let title = tokens.name()?;
    match tokens.list(Tokens::label)?.len() {
        2 => Ok(if title.is_empty() { name.to_owned() } else { title }),
        1 => Err("the game has 1 player, and it takes two".to_owned()),
        players => Err(format!("the game has {players} players, and only two can play")),
    }
}

/// Both seats' payoffs.
fn payoffs(tokens: &mut Tokens) -> Result<[f64; 2]> {
    let mut payoff = || check_reward(tokens.word("a payoff", parse_fraction)?);
    Ok([payoff()?, payoff()?])
}

/// Gambit lets the labels of actions be empty or repeat. The actions are then numbered.
fn action_names(labels: Vec<String>) -> Vec<String> {
    let distinct: HashSet<_> = labels.iter().filter(|label| !label.is_empty()).collect();
    if distinct.len() == labels.len() { labels } else { numbered(labels.len()) }
}
