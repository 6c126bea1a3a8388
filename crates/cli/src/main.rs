//! The `sparring` binary: arguments, progress and what is printed.

mod caller;
mod commands;
mod exit;
mod options;
mod phases;
mod progress;
mod scoreboard;
mod screen;
mod signals;
mod table;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use sparring_report::words;
use tracing_subscriber::EnvFilter;

/// Self-play, exact exploitability and regret in two-player zero-sum Markov games.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(after_help = "Start with:\n  sparring run markov-soccer\n\n\
    NashConv is what both seats together would gain by best responses: 0 at an equilibrium.\n\
    Exit status: 0 done, 2 wrong use or bad input, 1 any other failure, 130 interrupted.\n\
    Set RUST_LOG=info for more logs.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let filter = EnvFilter::builder().with_default_directive(tracing::Level::WARN.into());
    tracing_subscriber::fmt()
        .with_env_filter(filter.from_env_lossy())
        .with_writer(screen::LogWriter::default)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        .init();
    exit::conclude(cli.command.run())
}
