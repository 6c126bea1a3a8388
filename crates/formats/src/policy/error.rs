//! Why a policy file can't be used.

use std::path::PathBuf;

use sparring_core::Seat;

use crate::message::quote;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PolicyError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the policy is for {found}, not for {wanted}")]
    WrongSeat { found: Seat, wanted: Seat },
    #[error("{}", misfit.describe(name, if *is_view { "view" } else { "state" }))]
    Entry { name: String, is_view: bool, misfit: Misfit },
}

/// How a policy's entry for one view fails to fit the game.
#[derive(Clone, Debug, PartialEq)]
pub enum Misfit {
    Unknown,
    Missing,
    IllegalAction { action: String, legal: String },
    Negative { action: String, probability: f64 },
    NoDistribution { sum: f64 },
}

impl PolicyError {
    /// Makes the message say "view" for "state", if the game has views.
    pub fn with_views(mut self, has_views: bool) -> PolicyError {
        if let PolicyError::Entry { is_view, .. } = &mut self {
            *is_view = has_views;
        }
        self
    }
}

impl Misfit {
    pub(super) fn at(self, name: &str) -> PolicyError {
        PolicyError::Entry { name: name.to_owned(), is_view: false, misfit: self }
    }

    fn describe(&self, name: &str, noun: &str) -> String {
        let entry = format!("{noun} {}", quote(name));
        match self {
            Misfit::Unknown => format!("the policy has the {entry}, and the game does not"),
            Misfit::Missing => format!(
                "the policy leaves out the {entry}; add it, or add \"otherwise\": \"uniform\""
            ),
            Misfit::IllegalAction { action, legal } => format!(
                "{entry}: the action {} is not legal; the legal ones are {legal}",
                quote(action)
            ),
            Misfit::Negative { action, probability } => {
                format!("{entry}: the probability of {} is {probability}", quote(action))
            }
            Misfit::NoDistribution { sum } => {
                format!("{entry}: the probabilities sum to {}, not 1", *sum as f32)
            }
        }
    }
}
