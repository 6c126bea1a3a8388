//! The secret that admits a peer.

use std::{env, fmt, fs};

use subtle::ConstantTimeEq;

/// It has no `Display`, and its `Debug` hides it, so it can't slip into a log.
#[derive(Clone)]
pub struct Token(String);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TokenError(String);

impl Token {
    /// 128 random bits from the operating system.
    pub fn generate() -> Result<Token, TokenError> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| TokenError(format!("no token: {error}")))?;
        Ok(Token(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    /// The token in the variable `NAME`, or else in the file that `NAME_FILE` names.
    pub fn from_env(name: &str) -> Result<Option<Token>, TokenError> {
        let file_variable = format!("{name}_FILE");
        let text = match (env::var_os(name), env::var_os(&file_variable)) {
            (Some(text), _) => text.to_string_lossy().into_owned(),
            (None, Some(path)) => fs::read_to_string(&path).map_err(|error| {
                TokenError(format!("{file_variable}: can't read {}: {error}", path.display()))
            })?,
            (None, None) => return Ok(None),
        };
        match text.trim() {
            "" => Err(TokenError(format!("the token in {name} or {file_variable} is empty"))),
            token => Ok(Some(Token(token.to_owned()))),
        }
    }

    /// Compares in constant time, apart from the length.
    pub fn matches(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.trim().as_bytes()).into()
    }

    /// The secret itself, to be handed to its owner.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_matches_itself_alone_and_stays_out_of_logs() {
        let [token, other] = [(); 2].map(|()| Token::generate().unwrap());
        assert!(token.matches(token.reveal()));
        assert!(![other.reveal(), &token.reveal()[..31], ""].iter().any(|t| token.matches(t)));
        assert!(!format!("{token:?}").contains(token.reveal()));
    }
}
