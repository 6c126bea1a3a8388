//! The tokens that admit peers.

use sparring_wire::{Token, Tokens};

use crate::Error;

#[derive(Clone)]
pub struct Secrets {
    pub(crate) tokens: Tokens,
    /// Which tokens the server generated: seat 1's, seat 2's and the workers'.
    pub(crate) generated: [bool; 3],
}

impl Secrets {
    /// Reads the tokens that the environment gives, and generates the others.
    pub fn new() -> Result<Secrets, Error> {
        let names = ["SPARRING_TOKEN_1", "SPARRING_TOKEN_2", "SPARRING_TOKEN_WORKERS"];
        let given = names.map(Token::from_env);
        let generated = given.each_ref().map(|token| matches!(token, Ok(None)));
        let [one, two, workers] = given.map(|token| token?.map_or_else(Token::generate, Ok));
        let tokens = [one?, two?, workers?];
        let equal = |&(a, b): &(usize, usize)| tokens[a].matches(tokens[b].reveal());
        if let Some((a, b)) = [(0, 1), (0, 2), (1, 2)].into_iter().find(equal) {
            let why = format!("{} and {} are equal; each needs its own", names[a], names[b]);
            return Err(Error::Refused(why));
        }
        let [seats @ .., workers] = tokens;
        Ok(Secrets { tokens: Tokens { seats, workers }, generated })
    }
}
