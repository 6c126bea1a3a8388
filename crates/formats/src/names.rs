//! The limit on the names of games, states and actions.

use crate::Result;
use crate::message::quote;

/// The same limit as for the names that a worker sends.
const MAX_BYTES: usize = 4096;

/// A state of `memory=32` is named by 32 actions of each seat.
const MAX_HISTORY_ACTIONS: usize = 64;

pub fn check_name(name: &str) -> Result<()> {
    if name.len() > MAX_BYTES {
        let (start, bytes) = (quote(name), name.len());
        return Err(format!("the name {start} has {bytes} bytes, and the limit is {MAX_BYTES}"));
    }
    Ok(())
}

/// Policies and exports of a `memory=K` game name a state by its history, as in `a,b;c,d`. There
/// the limit applies to each action, so that such files can be read back.
pub fn check_state_name(name: &str) -> Result<()> {
    let with_punctuation = MAX_BYTES + r#""";"#.len();
    let is_history = || {
        name.len() <= MAX_HISTORY_ACTIONS * with_punctuation
            && name.contains(',')
            && name.split([',', ';']).all(|action| action.trim_matches('"').len() <= MAX_BYTES)
    };
    check_name(name).or_else(|cause| if is_history() { Ok(()) } else { Err(cause) })
}
