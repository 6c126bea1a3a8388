//! A run's checkpoint, as it is stored.
//!
//! The contents are MessagePack, in which each field goes by its name. What an agent or a simulator
//! saved is opaque here, and has a version of its own. To change these types, raise [`VERSION`] and
//! convert the old ones as [`v1`] does.

mod envelope;
mod identity;
mod match_state;
mod pending;
mod v1;

use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_eval::SavedEvaluator;

pub use identity::{AgentIdentity, Identity, changed_setting, fingerprint};
pub use match_state::SavedMatch;
pub use pending::{Pending, SavedAnswer, SavedSteps};

const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    pub identity: Identity,
    /// The wall-clock time played.
    pub seconds: f64,
    pub evaluator: SavedEvaluator,
    /// The records that the evaluator had yet to take, if an interrupt did not wait for it.
    pub pending: Vec<Pending>,
    pub play: Arc<SavedMatch>,
}

impl Checkpoint {
    pub fn steps(&self) -> u64 {
        self.identity.lanes().steps(self.play.ticks)
    }

    pub fn encode(&self, out: &mut dyn Write) -> io::Result<()> {
        envelope::seal(VERSION, out, |mut contents| {
            rmp_serde::encode::write_named(&mut contents, self).map_err(encoding_error)
        })
    }

    /// Reads a checkpoint of this version or an earlier one.
    pub fn decode(file: &[u8]) -> Result<Checkpoint, String> {
        match envelope::unseal(file)? {
            (1, contents) => v1::convert(contents).map_err(|error| error.to_string()),
            (2 | VERSION, contents) => rmp_serde::from_slice(contents).map_err(|e| e.to_string()),
            (later, _) => {
                Err(format!("it has version {later}, and this release reads up to {VERSION}"))
            }
        }
    }
}

/// The encoder's own message would hide the cause, such as a full disk.
fn encoding_error(error: rmp_serde::encode::Error) -> io::Error {
    match error {
        rmp_serde::encode::Error::InvalidValueWrite(cause) => cause.into(),
        other => io::Error::other(other),
    }
}
