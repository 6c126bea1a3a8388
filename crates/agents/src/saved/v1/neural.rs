//! Version 1 of `fsp:model=mlp`.

use std::borrow::Cow;

use serde::Deserialize;
use sparring_core::{ActionId, AgentError, Rng, ViewKey};

use super::{Progress, Rule, lengths, read_all};
use crate::saved::{self, unusable};

pub fn neural_agent(blob: &[u8]) -> Result<saved::NeuralAgent<'static>, AgentError> {
    let (rule, generator, neural): (Rule, Rng, Neural) = read_all(blob)?;
    let Neural { round, earlier, energy, .. } = neural;
    let lanes = round.lanes.iter().map(|&(row, slot)| round.view_and_rank(row, slot));
    let (views, ranks): (Vec<_>, Vec<_>) = lanes.collect::<Result<_, _>>()?;
    Ok(saved::NeuralAgent {
        rewards: rule.rewards(),
        steps: neural.steps,
        updates: neural.progress.updates,
        variation: neural.progress.surprise,
        critic: neural.critic.convert(),
        energy: saved::EnergyNetwork {
            trainer: energy.trainer.convert(),
            last_change: energy.moved,
            average: energy.average.convert(),
            total_weight: energy.total_weight,
        },
        errors: neural.errors,
        rollout: round.convert()?,
        lanes: saved::LastActions {
            views: views.into(),
            ranks: ranks.into(),
            ..Default::default()
        },
        previous_views: earlier.views(),
        previous_advantages: earlier.advantage,
        generator,
        shuffle_generator: neural.rng,
    })
}

#[derive(Deserialize)]
struct Neural {
    _game: (String, f64, [Vec<String>; 2], usize),
    _seat: u32,
    round: Round,
    earlier: Round,
    critic: Trainer,
    _layout: (usize, bool),
    energy: Energy,
    progress: Progress,
    steps: u64,
    _epsilon: f64,
    errors: Option<[f64; 2]>,
    rng: Rng,
}

/// A rollout. Its rows were numbered from 0.
#[derive(Deserialize)]
struct Round {
    keys: Vec<ViewKey>,
    input_entries: Vec<(u32, f32)>,
    input_ends: Vec<usize>,
    slot_ends: Vec<usize>,
    known: Cow<'static, [bool]>,
    actions: Vec<ActionId>,
    energy: Cow<'static, [f64]>,
    _policy: Vec<f64>,
    _played: Vec<f64>,
    advantage: Cow<'static, [f64]>,
    lanes: Vec<(usize, usize)>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    row: usize,
    slot: usize,
    opponent: ActionId,
    reward: f64,
    next: Option<usize>,
}

fn view(row: usize) -> u32 {
    (row as u32).saturating_add(1)
}

impl Round {
    fn views(&self) -> saved::Views<'static> {
        saved::Views {
            keys: self.keys.clone().into(),
            action_counts: lengths(self.slot_ends.clone()).map(|count| count as u16).collect(),
            actions: self.actions.clone().into(),
        }
    }

    fn view_and_rank(&self, row: usize, slot: usize) -> Result<(u32, u16), AgentError> {
        let first = row.checked_sub(1).map_or(Some(&0), |before| self.slot_ends.get(before));
        let rank = first.and_then(|&first| u16::try_from(slot.checked_sub(first)?).ok());
        Ok((view(row), rank.ok_or_else(|| unusable("an action is not one of its view's"))?))
    }

    fn convert(self) -> Result<saved::Rollout<'static>, AgentError> {
        let played = self.steps.iter().map(|step| self.view_and_rank(step.row, step.slot));
        let (views, ranks) = played.collect::<Result<_, _>>()?;
        let transitions = saved::Transitions {
            views,
            ranks,
            opponent_actions: self.steps.iter().map(|step| step.opponent).collect(),
            rewards: self.steps.iter().map(|step| step.reward).collect(),
            successors: self.steps.iter().map(|step| step.next.map_or(0, view)).collect(),
        };
        let views = self.views();
        let counts = lengths(self.input_ends).map(|count| count as u32).collect();
        let (positions, values) = self.input_entries.into_iter().unzip();
        let features = saved::Features { counts, positions, values };
        let (evaluated, energies) = (self.known, self.energy);
        Ok(saved::Rollout { views, features, evaluated, energies, transitions })
    }
}

#[derive(Deserialize)]
struct Energy {
    trainer: Trainer,
    moved: Cow<'static, [f32]>,
    average: Mlp,
    total_weight: f64,
}

#[derive(Deserialize)]
struct Trainer {
    network: Mlp,
    _momentum: f32,
    decayed: [f32; 2],
    means: Cow<'static, [f32]>,
    squares: Cow<'static, [f32]>,
}

impl Trainer {
    fn convert(self) -> saved::Trainer<'static> {
        saved::Trainer {
            weights: self.network.convert(),
            first_moments: self.means,
            second_moments: self.squares,
            beta_powers: self.decayed,
        }
    }
}

#[derive(Deserialize)]
struct Mlp {
    widths: Vec<usize>,
    parameters: Cow<'static, [f32]>,
    gain: f32,
}

impl Mlp {
    fn convert(self) -> saved::Weights<'static> {
        saved::Weights { widths: self.widths, parameters: self.parameters, input_scale: self.gain }
    }
}
