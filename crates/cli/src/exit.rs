//! How the process ends.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use sparring_run::Error as RunError;

/// A command's failure, by its exit status.
#[derive(Debug)]
pub enum Failure {
    BadInput(String),
    Other(String),
    Interrupted(String),
    /// Whoever read the output has had enough, as `head` does.
    OutputClosed,
}

impl Failure {
    pub fn bad_input(error: impl Display) -> Failure {
        Failure::BadInput(error.to_string())
    }

    pub fn other(error: impl Display) -> Failure {
        Failure::Other(error.to_string())
    }

    /// Adds a line that says what to do next.
    pub fn with_advice(mut self, advice: &str) -> Failure {
        if let Failure::Other(message) | Failure::Interrupted(message) = &mut self {
            *message = format!("{message}\n{advice}");
        }
        self
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        match error.kind() {
            ErrorKind::BrokenPipe => Failure::OutputClosed,
            _ => Failure::other(error),
        }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        match error {
            RunError::Interrupted => Failure::Interrupted("Interrupted.".to_owned()),
            _ if error.is_bad_input() => Failure::bad_input(error),
            _ => Failure::other(error),
        }
    }
}

pub fn conclude(outcome: Result<(), Failure>) -> ExitCode {
    let (status, message) = match outcome {
        Ok(()) | Err(Failure::OutputClosed) => return ExitCode::SUCCESS,
        Err(Failure::BadInput(message)) => (2, format!("error: {message}")),
        Err(Failure::Other(message)) => (1, format!("error: {message}")),
        Err(Failure::Interrupted(message)) => (130, message),
    };
    // A message may quote a file or a peer, whose control characters must not steer the terminal.
    let message = message.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
    let _ = writeln!(io::stderr(), "{message}");
    ExitCode::from(status)
}
