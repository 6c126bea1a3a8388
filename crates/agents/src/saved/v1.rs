//! Converts the states that version 1 stored.
//!
//! They were the agents' working structs in postcard, which keeps the order of fields and not their
//! names. The structs here are copies of those, under their old names, and must never change.
//! Settings are read past. The results are checked when they are restored, like any others.

mod neural;
mod tabular;

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use sparring_core::{ActionId, AgentError, Rng, ViewKey};

pub use neural::neural_agent;
pub use tabular::{exact_agent, tabular_agent};

use crate::saved::{self, ensure, unusable};

pub fn scripted_agent(blob: &[u8], lanes: u64) -> Result<saved::ScriptedAgent, AgentError> {
    let (ticks, generator): (u64, _) = read_all(blob)?;
    Ok(saved::ScriptedAgent { steps: ticks.saturating_mul(lanes), generator })
}

pub fn rng_only(blob: &[u8]) -> Result<saved::RngOnly, AgentError> {
    Ok(saved::RngOnly { generator: read_all(blob)? })
}

pub fn best_response(blob: &[u8]) -> Result<saved::BestResponse<'static>, AgentError> {
    let (choices, values, _own_policy, answered): (_, _, Policy, Option<Policy>) = read_all(blob)?;
    Ok(saved::BestResponse { choices, values, opponent_policy: answered.map(|p| p.probabilities) })
}

pub fn classical_agent(blob: &[u8]) -> Result<saved::ClassicalAgent<'static>, AgentError> {
    let (experience, tables, generator): (Experience, Tables, Rng) = read_all(blob)?;
    let mut action_values = saved::ActionValues::default();
    for stage in tables.stages.into_iter().skip(1) {
        action_values.column_counts.push(stage.columns.len() as u16);
        action_values.waiting.push(stage.waiting);
        action_values.opponent_actions.extend(stage.columns);
        for [q, learned, fresh, targets] in stage.entries {
            action_values.q.push(q);
            action_values.counts.push(learned);
            action_values.recent_counts.push(fresh);
            action_values.recent_target_sums.push(targets);
        }
    }
    let (views, lanes) = experience.convert();
    let (values, greedy, played) = (by_view(tables.values).into(), tables.greedy, tables.played);
    Ok(saved::ClassicalAgent { views, lanes, values, action_values, greedy, played, generator })
}

fn read<T: DeserializeOwned>(blob: &[u8]) -> Result<(T, &[u8]), AgentError> {
    postcard::take_from_bytes(blob).map_err(unusable)
}

fn read_all<T: DeserializeOwned>(blob: &[u8]) -> Result<T, AgentError> {
    let (value, rest) = read(blob)?;
    ensure(rest.is_empty(), "it is too long").map(|()| value)
}

/// A table's first row stood for the end of an episode.
fn by_view<T>(mut by_row: Vec<T>) -> Vec<T> {
    by_row.drain(..by_row.len().min(1));
    by_row
}

/// The lengths of the ranges that follow one another from 0, and stop at these `ends`.
fn lengths(ends: impl IntoIterator<Item = usize>) -> impl Iterator<Item = usize> {
    ends.into_iter().scan(0, |start, end| Some(end.wrapping_sub(std::mem::replace(start, end))))
}

#[derive(Deserialize)]
struct Policy {
    _seat: u32,
    probabilities: Cow<'static, [f64]>,
}

#[derive(Deserialize)]
struct Experience {
    keys: Vec<ViewKey>,
    first_slot: Vec<u32>,
    actions: Vec<ActionId>,
    now: Vec<u32>,
    ranks: Vec<u16>,
}

impl Experience {
    fn convert(self) -> (saved::Views<'static>, saved::LastActions<'static>) {
        let ends = self.first_slot.into_iter().skip(2).map(|end| end as usize);
        let views = saved::Views {
            keys: by_view(self.keys).into(),
            action_counts: lengths(ends).map(|count| count as u16).collect(),
            actions: self.actions.into(),
        };
        (
            views,
            saved::LastActions {
                views: self.now.into(),
                ranks: self.ranks.into(),
                ..Default::default()
            },
        )
    }
}

#[derive(Deserialize)]
struct Tables {
    stages: Vec<Stage>,
    values: Vec<f64>,
    greedy: Cow<'static, [f64]>,
    played: Cow<'static, [f64]>,
    _entries: usize,
}

#[derive(Deserialize)]
struct Stage {
    _actions: usize,
    columns: Vec<ActionId>,
    entries: Vec<[f64; 4]>,
    waiting: u32,
}

/// Every state of `fsp` began with this and the generator.
#[derive(Deserialize)]
struct Rule {
    _lambda: Option<f64>,
    _wait: Option<u32>,
    _caution: f64,
    blind: bool,
    _theorem: Option<([f64; 5], usize)>,
    _discount: f64,
    range: Option<(f64, f64)>,
    ends: bool,
}

impl Rule {
    fn rewards(&self) -> saved::Rewards {
        saved::Rewards {
            range: self.range,
            smallest: None,
            episode_ended: self.ends,
            typical: 0.0,
            block: Default::default(),
        }
    }
}

#[derive(Deserialize)]
struct Progress {
    updates: f64,
    surprise: f64,
}
