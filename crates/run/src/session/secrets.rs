//! The tokens that admit peers.

use sparring_wire::{Token, Tokens};

use crate::Error;

#[derive(Clone)]
pub struct Secrets {
    pub(crate) tokens: Tokens,
    /// Whether each seat's token was made up here, and then the workers'.
    pub(crate) made_up: [bool; 3],
}

impl Secrets {
    /// Those that the environment gives, and new ones for the rest.
    pub fn new() -> Result<Secrets, Error> {
        let names = ["SPARRING_TOKEN_1", "SPARRING_TOKEN_2", "SPARRING_TOKEN_WORKERS"];
        let given = names.map(Token::from_env);
        let made_up = given.each_ref().map(|token| matches!(token, Ok(None)));
        let [one, two, workers] = given.map(|token| token?.map_or_else(Token::generate, Ok));
        let tokens = [one?, two?, workers?];
        let equal = |&(a, b): &(usize, usize)| tokens[a].matches(tokens[b].reveal());
        if let Some((a, b)) = [(0, 1), (0, 2), (1, 2)].into_iter().find(equal) {
            let why = format!("{} and {} are equal; each needs its own", names[a], names[b]);
            return Err(Error::Refused(why));
        }
        let [seats @ .., workers] = tokens;
        Ok(Secrets { tokens: Tokens { seats, workers }, made_up })
    }
}
