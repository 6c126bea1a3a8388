//! An agent's state between two ticks, as a checkpoint holds it.
//!
//! A blob is the line `sparring-agent 2`, and then one of the structs in [`layout`] as MessagePack,
//! with the names of its fields. A blob without that line has version 1, which [`v1`] converts.
//!
//! A blob holds nothing that the spec or the welcome says. Whoever restores a part checks it.

mod column;
mod layout;
pub mod v1;

use std::io::BufWriter;
use std::ops::{RangeBounds, RangeInclusive};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sparring_core::{AgentError, Rng, Spool};

pub use column::Column;
pub use layout::*;

const MAGIC: &[u8] = b"sparring-agent ";
const VERSION: &[u8] = b"2\n";

/// Ranges for [`check_column`]. None contains NaN.
pub const FINITE: RangeInclusive<f64> = f64::MIN..=f64::MAX;
pub const NON_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::MAX;
/// Wider than any sum of rewards, and narrow enough for a solver not to overflow.
pub const RETURNS: RangeInclusive<f64> = -1e150..=1e150;

pub fn encode(state: &impl Serialize) -> Result<Vec<u8>, AgentError> {
    spool(state).map(Spool::into_vec)
}

pub fn spool(state: &impl Serialize) -> Result<Spool, AgentError> {
    let mut blob = Spool::from([MAGIC, VERSION].concat());
    rmp_serde::encode::write_named(&mut BufWriter::new(&mut blob), state)
        .map_err(|cause| AgentError(format!("the agent's state can't be saved: {cause}")))?;
    Ok(blob)
}

/// Reads a blob of any known version. `from_v1` is the function of [`v1`] for this kind of agent.
pub fn decode<T: DeserializeOwned>(
    blob: &[u8],
    from_v1: impl FnOnce(&[u8]) -> Result<T, AgentError>,
) -> Result<T, AgentError> {
    ensure(!MAGIC.starts_with(blob), "it is cut short")?;
    let Some(rest) = blob.strip_prefix(MAGIC) else { return from_v1(blob) };
    let body = rest.strip_prefix(VERSION).ok_or_else(|| unusable("its version is unknown"))?;
    rmp_serde::from_slice(body).map_err(unusable)
}

/// The blob of an agent whose only state is its random generator.
pub fn encode_rng(rng: &Rng) -> Result<Vec<u8>, AgentError> {
    encode(&RngOnly { generator: rng.clone() })
}

pub fn decode_rng(blob: &[u8]) -> Result<Rng, AgentError> {
    decode(blob, v1::rng_only).map(|saved| saved.generator)
}

pub fn unusable(cause: impl std::fmt::Display) -> AgentError {
    AgentError(format!("the agent's saved state can't be used: {cause}"))
}

pub fn ensure(condition: bool, otherwise: &str) -> Result<(), AgentError> {
    if condition { Ok(()) } else { Err(unusable(otherwise)) }
}

/// Refuses a column unless it has `len` entries, all within `range`.
pub fn check_column<T: PartialOrd>(
    name: &str,
    column: &[T],
    len: usize,
    range: impl RangeBounds<T>,
) -> Result<(), AgentError> {
    if column.len() != len {
        Err(unusable(format!("it has {} {name}, and should have {len}", column.len())))
    } else if !column.iter().all(|entry| range.contains(entry)) {
        Err(unusable(format!("one of its {name} is out of range")))
    } else {
        Ok(())
    }
}

/// Refuses a policy unless it has a distribution for each view, given their numbers of actions.
pub fn check_policy(
    name: &str,
    mut policy: &[f64],
    action_counts: impl IntoIterator<Item = usize>,
) -> Result<(), AgentError> {
    // An opponent in another process may have rounded its probabilities.
    let is_distribution =
        |p: &[f64]| p.iter().all(|&p| p >= 0.0) && (p.iter().sum::<f64>() - 1.0).abs() < 1e-2;
    let mut counts = action_counts.into_iter();
    match counts.all(|n| policy.split_off(..n).is_some_and(is_distribution)) && policy.is_empty() {
        true => Ok(()),
        false => Err(unusable(format!("its {name} is not one distribution for each view"))),
    }
}
