//! Why a run could not begin, or could not go on.

use std::io;

use sparring_core::spec::SpecError;
use sparring_core::{Fault, FaultKind};
use sparring_formats::LoadError;
use sparring_wire::{ServerError, TokenError};

use crate::FolderError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings ask for something that can't be done.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Game(#[from] LoadError),
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Fault(#[from] Fault),
    /// An interrupt came before the match began, or a second one came, so nothing more was saved.
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Error {
    /// Whether the user must change what they asked for, and not merely try again.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Error::Refused(_) | Error::Game(_) => true,
            Error::Folder(error) => !matches!(error, FolderError::Unwritable { .. }),
            Error::Server(error) => matches!(error, ServerError::Tls(_)),
            Error::Fault(_) | Error::Interrupted | Error::System(_) => false,
        }
    }

    /// Whether a resumed run may get further, with the same programs and settings.
    pub fn is_transient(&self) -> bool {
        match self {
            Error::Fault(fault) => {
                matches!(fault.kind, FaultKind::Disconnected(_) | FaultKind::TooSlow(_))
            }
            other => !other.is_bad_input(),
        }
    }
}

impl From<SpecError> for Error {
    fn from(error: SpecError) -> Error {
        Error::Refused(error.0)
    }
}

impl From<TokenError> for Error {
    fn from(error: TokenError) -> Error {
        Error::Refused(error.to_string())
    }
}
