use std::io::{self, BufWriter, IsTerminal, Write};

use clap::Args;
use sparring_core::progress::{Counted, Phase};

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
        // On a terminal, the output is its own sign of life.
        let _phase = (!io::stdout().is_terminal()).then(|| Phase::begin("Writing the game"));
        let mut out = BufWriter::new(Counted(io::stdout().lock()));
        sparring_formats::export(game.raw_table().map_err(Failure::bad_input)?, &mut out)?;
        Ok(out.flush()?)
    }
}
