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
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Self-play, exact exploitability and regret in two-player zero-sum games.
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
    let wanted = std::env::var("RUST_LOG").ok().filter(|levels| !levels.is_empty());
    let filter = wanted.and_then(|levels| levels.parse().ok());
    let log = tracing_subscriber::fmt::layer()
        .with_writer(screen::LogWriter::default)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false);
    let usual = || Targets::new().with_default(tracing::Level::WARN);
    tracing_subscriber::registry().with(log).with(filter.unwrap_or_else(usual)).init();
    exit::conclude(cli.command.run())
}
