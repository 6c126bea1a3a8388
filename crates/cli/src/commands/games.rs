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
            let parameters = game.parameters.iter().map(|(key, default)| match default {
                Some(default) => format!("{key}={default}"),
                None => format!("[{key}=...]"),
            });
            let parameters = Vec::from_iter(parameters).join(",");
            let colon = if parameters.is_empty() { "" } else { ":" };
            writeln!(out, "{}{colon}{parameters}", game.name)?;
            writeln!(out, "    {} (discount {})", game.description, game.discount)?;
        }
        Ok(writeln!(
            out,
            "\nThe values shown are the defaults. memory=K repeats a one-shot game, and\n\
            shows the seats its last K rounds. A GAME may also be a file's path."
        )?)
    }
}
