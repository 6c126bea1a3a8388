//! The commands.

mod check_agent;
mod eval;
mod exploit;
mod export;
mod games;
mod league;
mod play;
mod regret;
mod report;
mod run;
mod solve;

use std::io::{self, Write};

use clap::Subcommand;
use serde::Serialize;

use crate::exit::Failure;
use crate::{phases, signals};

#[derive(Subcommand)]
pub enum Command {
    Run(run::RunCommand),
    Resume(run::Resume),
    Serve(run::Serve),
    Play(play::Play),
    Match(league::MatchCommand),
    Exploit(exploit::ExploitCommand),
    Regret(regret::RegretCommand),
    CheckAgent(check_agent::CheckAgent),
    Report(report::ReportCommand),
    Solve(solve::Solve),
    Eval(eval::Eval),
    Games(games::Games),
    Export(export::Export),
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        // A player has nothing to save, and the server that starts one has it ignore Ctrl-C.
        if !matches!(self, Command::Play(_)) {
            signals::listen()?;
            phases::show_from_now_on()?;
        }
        match self {
            Command::Run(command) => block_on(command.run()),
            Command::Resume(command) => block_on(command.run()),
            Command::Serve(command) => block_on(command.run()),
            Command::Play(command) => block_on(command.run()),
            Command::Match(command) => block_on(command.run()),
            Command::Exploit(command) => block_on(command.run()),
            Command::Regret(command) => block_on(command.run()),
            Command::CheckAgent(command) => block_on(command.run()),
            Command::Report(command) => command.run(),
            Command::Solve(command) => command.run(),
            Command::Eval(command) => command.run(),
            Command::Games(command) => command.run(),
            Command::Export(command) => command.run(),
        }
    }
}

/// Play is in lock-step, so a second thread would only add the cost of waking it.
fn block_on(command: impl Future<Output = Result<(), Failure>>) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command);
    // Dropping it would wait for a name lookup that is still under way.
    runtime.shutdown_background();
    outcome
}

fn print_json(object: &impl Serialize) -> Result<(), Failure> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(object).map_err(Failure::other)?)?)
}
