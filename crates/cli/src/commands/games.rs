use std::io::{self, Write};

use clap::Args;
use sparring_game::builtin;

use crate::exit::Failure;

/// List the built-in games and their parameters
#[derive(Args)]
#[command(after_help = "Examples:
  sparring games
  sparring run oshi-zumo:coins=20,size=3")]
pub struct Games {}

impl Games {
    pub fn run(self) -> Result<(), Failure> {
        let mut out = io::stdout().lock();
        for game in builtin::catalog() {
            let separators = std::iter::once(':').chain(std::iter::repeat(','));
            let parameters =
                separators.zip(&game.parameters).map(|(before, (key, default))| match default {
                    Some(default) => format!("{before}{key}={default}"),
                    None => format!("[{before}{key}=...]"),
                });
            writeln!(out, "{}{}", game.name, String::from_iter(parameters))?;
            writeln!(out, "    {} (discount {})", game.description, game.discount)?;
        }
        Ok(writeln!(
            out,
            "\nThe values shown are the defaults. memory=K repeats a one-shot game, and\n\
            shows the seats the last K joint actions. A GAME may also be a file's path."
        )?)
    }
}
