use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use sparring_agents::BuiltinSpec;
use sparring_core::Seat;
use sparring_wire::{ClientError, ConnectOptions, Finished, Token};
use tokio::signal::ctrl_c;
use tokio::signal::unix::{SignalKind, signal};

use crate::exit::Failure;
use crate::options::{DEFAULT_ADDRESS, parse_seat};
use crate::words;

/// Take a seat at a server with a built-in agent
#[derive(Args)]
#[command(after_help = "\
The seat's token comes from SPARRING_TOKEN, or from the file that SPARRING_TOKEN_FILE names.

Examples:
  SPARRING_TOKEN=... sparring play fsp --seat 1
  SPARRING_TOKEN=... sparring play uniform --seat 2 --connect arena.example:7727 --tls-ca ca.pem")]
pub struct Play {
    /// Any built-in agent that does not need the model, such as fsp or uniform
    agent: BuiltinSpec,
    /// The server
    #[arg(long, value_name = "HOST:PORT", env = "SPARRING_ADDRESS", default_value = DEFAULT_ADDRESS)]
    connect: String,
    /// 1 or 2
    #[arg(long, value_name = "N", env = "SPARRING_SEAT", value_parser = parse_seat)]
    seat: Seat,
    /// Use TLS, and trust this certificate authority
    #[arg(long, value_name = "FILE.pem", env = "SPARRING_TLS_CA")]
    tls_ca: Option<PathBuf>,
    /// How long to keep dialling a server that is not there, or whose seat is still taken
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, default_value = "60s")]
    patience: Duration,
    /// Leave it to the server to say how the match ended
    #[arg(long, hide = true)]
    quiet: bool,
}

impl Play {
    pub async fn run(self) -> Result<(), Failure> {
        let agent = self
            .agent
            .in_seat(self.seat)
            .and_then(|agent| agent.load())
            .map_err(Failure::bad_input)?;
        if agent.is_local() {
            let why = "only the server can seat it; give it to `run` as --p1 or --p2";
            return Err(Failure::bad_input(format!("{}: {why}", self.agent)));
        }
        let token = Token::from_env("SPARRING_TOKEN").map_err(Failure::bad_input)?;
        let options = ConnectOptions {
            address: self.connect,
            seat: self.seat,
            token: token.ok_or(Failure::bad_input("set SPARRING_TOKEN to the seat's token"))?,
            trust: self.tls_ca,
            patience: self.patience,
        };
        let outcome = tokio::select! {
            outcome = sparring_wire::play(agent.player(None), &options) => outcome,
            // These signals end any other process by themselves, but not a container's first.
            Ok(()) = stop_signal(), if std::process::id() == 1 => {
                return Err(Failure::interrupted());
            }
        };
        match outcome {
            Ok(_) | Err(ClientError::Aborted(_) | ClientError::Agent(_)) if self.quiet => Ok(()),
            Ok(Finished { steps, interrupted: false }) => Ok(writeln!(
                io::stdout(),
                "The match is over after {} steps.",
                words::count(steps)
            )?),
            Ok(_) => Err(Failure::server_interrupted()),
            Err(error @ ClientError::BadOptions(_)) => Err(Failure::bad_input(error)),
            Err(error) => Err(Failure::other(format!("{}: {error}", options.seat))),
        }
    }
}

async fn stop_signal() -> io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        caught = ctrl_c() => caught,
        _ = terminate.recv() => Ok(()),
    }
}
