//! Version 1 of `fsp:model=mlp`. Its energy network and that network's average are kept. Today's network
//! is its own critic, and begins with the Q for which those energies are a fixed point.

use serde::Deserialize;
use sparring_core::{ActionId, AgentError, Rng, ViewKey};

use super::{Progress, Rule, read_all};
use crate::network::{Architecture, Network};
use crate::saved::{self, ensure};

pub fn neural_agent(blob: &[u8]) -> Result<saved::NeuralAgent, AgentError> {
    let (rule, generator, neural): (Rule, Rng, Neural) = read_all(blob)?;
    let Neural { energy, steps, errors, progress, .. } = neural;
    Ok(saved::NeuralAgent {
        rewards: rule.rewards(),
        network: energy.trainer.network.convert()?,
        optimizers: None,
        average: energy.average.convert()?,
        replay: saved::ReplayBuffer::default(),
        rounds: saved::Iterations {
            count: progress.updates,
            simultaneous: true,
            steps,
            learned_steps: steps,
            errors,
            ..Default::default()
        },
        generator,
    })
}

#[derive(Deserialize)]
struct Neural {
    _game: (String, f64, [Vec<String>; 2], usize),
    _seat: u32,
    _rounds: [Round; 2],
    _critic: Trainer,
    _layout: (usize, bool),
    energy: Energy,
    progress: Progress,
    steps: u64,
    _epsilon: f64,
    errors: Option<[f64; 2]>,
    _rng: Rng,
}

#[derive(Deserialize)]
struct Round {
    _keys: Vec<ViewKey>,
    _input_entries: Vec<(u32, f32)>,
    _input_and_slot_ends: [Vec<usize>; 2],
    _known: Vec<bool>,
    _actions: Vec<ActionId>,
    _energy_policy_played_and_advantage: [Vec<f64>; 4],
    _lanes: Vec<(usize, usize)>,
    _steps: Vec<(usize, usize, ActionId, f64, Option<usize>)>,
}

#[derive(Deserialize)]
struct Energy {
    trainer: Trainer,
    _moved: Vec<f32>,
    average: Mlp,
    _total_weight: f64,
}

#[derive(Deserialize)]
struct Trainer {
    network: Mlp,
    _momentum: f32,
    _decayed: [f32; 2],
    _means_and_squares: [Vec<f32>; 2],
}

#[derive(Deserialize)]
struct Mlp {
    /// Of the input, the two hidden layers and the output.
    widths: Vec<usize>,
    /// Each layer in turn: the weights from each of its inputs, then the biases.
    parameters: Vec<f32>,
    gain: f32,
}

impl Mlp {
    fn convert(self) -> Result<saved::Network, AgentError> {
        let Mlp { widths, parameters, gain } = self;
        let size = |&[inputs, outputs]: &[usize; 2]| (inputs + 1) * outputs;
        let is_whole = widths.len() == 4
            && widths.iter().all(|width| (1..1 << 16).contains(width))
            && widths.array_windows().map(size).sum::<usize>() == parameters.len();
        ensure(is_whole, "its network has an impossible shape")?;
        let (mut rest, mut tensors) = (&parameters[..], Vec::new());
        for &[inputs, outputs] in widths.array_windows() {
            let (weights, biases);
            ((weights, biases), rest) = (
                rest[..(inputs + 1) * outputs].split_at(inputs * outputs),
                &rest[(inputs + 1) * outputs..],
            );
            let by_output =
                (0..outputs).flat_map(|output| weights[output..].iter().step_by(outputs));
            tensors.extend([by_output.copied().collect(), biases.to_vec()]);
        }
        let architecture = Architecture::new(widths[0], widths[3], widths[1..3].to_vec(), None);
        Ok(saved::Network {
            scales: [gain, 1.0],
            ..Network::of_energies(architecture, tensors).save()
        })
    }
}
