use std::io::{self, BufWriter, Write};

use clap::Args;

use crate::exit::Failure;
use crate::options::GameOptions;

/// Print a game as a JSON game file
#[derive(Args)]
#[command(after_help = "Examples:
  sparring export big-match
  sparring export markov-soccer --discount 0.99 > soccer.json")]
pub struct Export {
    #[command(flatten)]
    game: GameOptions,
}

impl Export {
    pub fn run(self) -> Result<(), Failure> {
        let game = self.game.load()?;
        let mut out = BufWriter::new(io::stdout().lock());
        sparring_formats::export(game.raw_table().map_err(Failure::bad_input)?, &mut out)?;
        Ok(out.flush()?)
    }
}
