//! How the process ends.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::ExitCode;

use sparring_run::{Error as RunError, RunFolder};

use crate::{screen, words};

/// Why a command did not succeed.
#[derive(Debug)]
pub struct Failure {
    kind: Kind,
    message: String,
    /// A second line, which says what to do next.
    advice: Option<String>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    BadInput,
    Other,
    Interrupted,
    /// The reader closed standard output, as `head` does.
    OutputClosed,
}

impl Failure {
    fn new(kind: Kind, message: impl Display) -> Failure {
        Failure { kind, message: message.to_string(), advice: None }
    }

    pub fn bad_input(error: impl Display) -> Failure {
        Failure::new(Kind::BadInput, error)
    }

    pub fn other(error: impl Display) -> Failure {
        Failure::new(Kind::Other, error)
    }

    pub fn interrupted() -> Failure {
        Failure::new(Kind::Interrupted, "Interrupted.")
    }

    pub fn saved() -> Failure {
        Failure::new(Kind::Interrupted, "Interrupted; the run is saved.")
    }

    pub fn server_interrupted() -> Failure {
        Failure::new(Kind::Interrupted, "The server was interrupted.")
    }

    /// What stopped the run in this folder. It advises `resume` only where that can get further.
    pub fn of_run(error: RunError, folder: &Path) -> Failure {
        let has_checkpoint = RunFolder::open(folder).is_ok_and(|run| run.has_checkpoint());
        match error.is_transient() && has_checkpoint {
            true => Failure::from(error).advise_resume(folder),
            false => error.into(),
        }
    }

    pub fn advise_resume(self, folder: &Path) -> Failure {
        let advice = Some(format!("To continue: sparring resume {}", words::path(folder)));
        Failure { advice, ..self }
    }

    /// Prints it, and returns the exit status.
    fn report(self) -> u8 {
        let (status, prefix) = match self.kind {
            Kind::OutputClosed => return 0,
            Kind::BadInput => (2, "error: "),
            Kind::Other => (1, "error: "),
            Kind::Interrupted => (130, ""),
        };
        screen::clear();
        // A message may quote a file or a peer, whose control characters must not steer the terminal.
        for line in [format!("{prefix}{}", self.message)].into_iter().chain(self.advice) {
            screen::say(&words::name(&line));
        }
        status
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        let closed = error.kind() == ErrorKind::BrokenPipe;
        Failure::new(if closed { Kind::OutputClosed } else { Kind::Other }, error)
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        match error {
            RunError::Interrupted => Failure::interrupted(),
            _ if error.is_bad_input() => Failure::bad_input(error),
            _ => Failure::other(error),
        }
    }
}

pub fn conclude(outcome: Result<(), Failure>) -> ExitCode {
    outcome.map_or_else(|failure| failure.report().into(), |()| ExitCode::SUCCESS)
}

/// Ends the process from any thread.
pub fn now(failure: Failure) -> ! {
    std::process::exit(failure.report().into())
}
