//! Converts a checkpoint of version 1. It is in postcard's encoding, which has no names: what
//! counts is the order of the fields, here and in the types that version 2 took over.

use std::sync::Arc;

use serde::Deserialize;
use serde_bytes::ByteBuf;
use sparring_core::simulator::Outcome;
use sparring_core::{ActionId, ViewKey};
use sparring_eval::SavedEvaluator;

use super::match_state::{SavedAgent, SavedViews};
use super::{Checkpoint, Identity, SavedMatch};

#[derive(Deserialize)]
struct Contents {
    identity: Identity,
    seconds: f64,
    /// One entry for each measurement that the run took, in this order: the exact figures (always
    /// empty), the paper's gap, and regret.
    measurements: Vec<ByteBuf>,
    ticks: u64,
    rewards: Vec<f64>,
    outcomes: Vec<Outcome>,
    now: [SavedViews; 2],
    cut: [SavedViews; 2],
    actions: [Vec<ActionId>; 2],
    _seen_numbers: Vec<(ViewKey, usize)>,
    seen_views: [SavedViews; 2],
    seen_names: Vec<String>,
    _seen_name_bytes: usize,
    simulator: Option<ByteBuf>,
    agents: [Option<ByteBuf>; 2],
}

pub fn convert(contents: &[u8]) -> postcard::Result<Checkpoint> {
    let old: Contents = postcard::from_bytes(contents)?;
    let mut taken = old.measurements.iter().map(|bytes| &bytes[..]).filter(|b| !b.is_empty());
    let regret = old.identity.has_setting("regret").then(|| taken.next_back()).flatten();
    Ok(Checkpoint {
        evaluator: SavedEvaluator::from_version_1(taken.next(), regret)?,
        identity: old.identity,
        seconds: old.seconds,
        pending: Vec::new(),
        play: Arc::new(SavedMatch {
            ticks: old.ticks,
            actions: old.actions,
            rewards: old.rewards,
            outcomes: old.outcomes,
            now: old.now,
            cut: old.cut,
            seen_views: old.seen_views,
            seen_names: [old.seen_names, Vec::new()],
            simulator: old.simulator,
            agents: old.agents.map(|blob| Some(SavedAgent(blob?.into_vec().into()))),
        }),
    })
}
