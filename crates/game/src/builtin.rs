//! The games that come with the product.

mod big_match;
mod connect_four;
mod liars_dice;
mod one_shot;
mod oshi_zumo;
mod pig;
mod poker;
mod random;
mod soccer;
mod tic_tac_toe;

use std::sync::Arc;

use sparring_core::spec::{self, Parameters, SpecError};

use crate::AnyModel;

type Built = Result<Arc<dyn AnyModel>, SpecError>;
type Build = fn(&mut Parameters) -> Built;

/// The most actions that a seat of a built-in game has.
const MOST_ACTIONS: usize = 4096;

const GAMES: [(&str, &str, Build); 14] = [
    ("markov-soccer", "OpenSpiel's grid soccer, which begins with a loose ball", soccer::markov),
    ("littman-soccer", "Littman's grid soccer, in which a player has the ball", soccer::littman),
    ("oshi-zumo", "bid coins in secret to push a wrestler off the field", oshi_zumo::build),
    ("tic-tac-toe", "three in a row, taking turns", tic_tac_toe::build),
    ("connect-four", "drop stones into columns, and get four in a row", connect_four::build),
    ("pig", "the dice game: roll on or hold, and race to the target", pig::build),
    ("big-match", "seat 1 can fix the reward for ever, once", big_match::build),
    ("random", "random rewards and transitions; it never ends", random::build),
    ("rps", "rock, paper, scissors", one_shot::rps),
    ("biased-rps", "rock, paper, scissors for stakes of 25, 50 and 5", one_shot::biased_rps),
    ("blotto", "split coins among fields, and win most of the fields", one_shot::blotto),
    ("kuhn-poker", "poker with three cards and one bet; each card is hidden", poker::kuhn),
    ("leduc-poker", "poker with a hidden card each, a public card and two rounds", poker::leduc),
    ("liars-dice", "bid on two hidden dice, or call the last bid a lie", liars_dice::build),
];

/// What there is to say about a built-in game.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: &'static str,
    pub description: &'static str,
    /// Each parameter, with its default if it has one.
    pub parameters: Vec<(&'static str, Option<String>)>,
    pub discount: f64,
}

pub fn catalog() -> Vec<Entry> {
    let describe = |(name, description, build): (_, _, Build)| {
        let mut parameters = Parameters::parse(name, "").expect("nothing is given");
        let discount =
            build(&mut parameters).expect("the defaults are valid").describe().0.discount;
        Entry { name, description, parameters: parameters.declared().to_vec(), discount }
    };
    GAMES.map(describe).into()
}

pub fn exists(name: &str) -> bool {
    GAMES.iter().any(|&(known, ..)| known == name)
}

pub(crate) fn load(spec: &str) -> Built {
    let (name, given) = spec::split(spec);
    let Some((.., build)) = GAMES.iter().find(|&&(known, ..)| known == name) else {
        let valid = GAMES.map(|(name, ..)| name).join(", ");
        return Err(SpecError(format!(
            "`{name}` is neither a file nor a built-in game; the built-in games are {valid}"
        )));
    };
    let mut parameters = Parameters::parse(name, given)?;
    let model = build(&mut parameters)?;
    parameters.finish().map(|()| model)
}

/// The same action names for both seats.
fn both<T: ToString>(names: impl IntoIterator<Item = T>) -> [Vec<String>; 2] {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    [names.clone(), names]
}
