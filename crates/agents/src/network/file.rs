//! A policy that is a network, and its safetensors file. `docs/networks.md` gives the format.

use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sparring_core::hot::refill;
use sparring_core::{Info, Observations, Seat};
use sparring_game::{Policy, Table};

use super::mlp::{Activations, CHUNK};
use super::{Inputs, Mlp};
use crate::fsp::equations::{explore, softmax};

const VERSION: u32 = 1;

/// The metadata is one entry, since several would be written in an order that varies.
const HEADER_KEY: &str = "sparring";

/// The softmax of a network's outputs, over the legal actions.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkPolicy {
    header: Header,
    network: Mlp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Header {
    version: u32,
    game: String,
    seat: Seat,
    actions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NetworkError(String);

impl NetworkPolicy {
    pub fn new(network: Mlp, game: &Info, seat: Seat) -> NetworkPolicy {
        let (game, actions) = (game.name.clone(), game.actions[seat].clone());
        NetworkPolicy { header: Header { version: VERSION, game, seat, actions }, network }
    }

    /// Whether a policy file with this name holds a network.
    pub fn is_file(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("safetensors"))
    }

    pub fn read(path: &Path) -> Result<NetworkPolicy, NetworkError> {
        let bytes = std::fs::read(path).map_err(|error| NetworkError(error.to_string()));
        let policy = bytes.and_then(|bytes| NetworkPolicy::from_bytes(&bytes));
        policy.map_err(|cause| NetworkError(format!("{}: {cause}", path.display())))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<NetworkPolicy, NetworkError> {
        let damaged = |cause| NetworkError(format!("it is not a whole safetensors file: {cause}"));
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header = read_header(header).map_err(NetworkError)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let network = read_layers(&tensors).map_err(NetworkError)?;
        let (outputs, actions) = (network.outputs(), header.actions.len());
        if outputs != actions {
            return Err(NetworkError(format!("it has {outputs} outputs for {actions} actions")));
        }
        Ok(NetworkPolicy { header, network })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = Vec::new();
        for layer in 0..self.network.layers() {
            let (weights, biases) = self.network.layer(layer);
            let scale = if layer == 0 { self.network.input_scale } else { 1.0 };
            let weights = &weights.t() * scale;
            tensors.push((name(layer, "weight"), weights.shape().to_vec(), to_bytes(&weights)));
            tensors.push((name(layer, "bias"), vec![biases.len()], to_bytes(biases)));
        }
        let views = tensors.iter().map(|(name, shape, bytes)| {
            (name, TensorView::new(Dtype::F32, shape.clone(), bytes).expect("the shape fits"))
        });
        let header = serde_json::to_string(&self.header).expect("a header is plain data");
        safetensors::serialize(views, Some([(HEADER_KEY.to_owned(), header)].into()))
            .expect("the header is small")
    }

    /// Refuses a seat or a game that the network was not made for.
    pub fn check(&self, game: &Info, seat: Seat) -> Result<(), NetworkError> {
        let (Header { game: own, actions, .. }, features) = (&self.header, self.network.widths[0]);
        Err(NetworkError(if self.header.seat != seat {
            format!("the policy is for {}, not for {seat}", self.header.seat)
        } else if features != game.features {
            format!(
                "the network takes the {features} features of {own}; this game has {}",
                game.features
            )
        } else if *actions != game.actions[seat] {
            format!("the network plays the actions of {own}, and this game has others")
        } else {
            return Ok(());
        }))
    }

    /// Appends, for each view in turn, the probabilities of its legal actions.
    pub fn append_probabilities(
        &self,
        views: &Observations,
        out: &mut Vec<f64>,
    ) -> Result<(), NetworkError> {
        let first = out.len();
        self.network.append_policy(views, 0.0, out);
        match out[first..].iter().any(|p| p.is_nan()) {
            true => Err(NetworkError("the network's output is not finite".to_owned())),
            false => Ok(()),
        }
    }

    /// The policy in every view of a game.
    pub fn to_policy(&self, table: &Table, seat: Seat) -> Result<Policy, NetworkError> {
        self.check(table.info(), seat)?;
        let (count, mut views) = (table.views(seat).len(), Observations::default());
        let mut probabilities = Vec::new();
        for first in (0..count).step_by(CHUNK) {
            table.observe(first..count.min(first + CHUNK), seat, true, &mut views);
            self.append_probabilities(&views, &mut probabilities)?;
        }
        Ok(Policy { seat, probabilities })
    }
}

impl Mlp {
    /// For each view in turn, the softmax of its legal actions' outputs, with a share of uniform play.
    pub(crate) fn policy(&self, views: &Observations, epsilon: f64) -> Vec<f64> {
        let mut probabilities = Vec::new();
        self.append_policy(views, epsilon, &mut probabilities);
        probabilities
    }

    /// It takes the views in chunks, so that its own buffers stay small.
    fn append_policy(&self, views: &Observations, epsilon: f64, out: &mut Vec<f64>) {
        let (mut inputs, mut activations, mut policy) =
            (Inputs::default(), Activations::default(), Vec::new());
        let rows: [usize; CHUNK] = std::array::from_fn(|row| row);
        for first in (0..views.len()).step_by(CHUNK) {
            let chunk = first..views.len().min(first + CHUNK);
            inputs.clear();
            chunk.clone().for_each(|view| inputs.push(views.features(view)));
            let outputs = self.forward(&inputs, &rows[..chunk.len()], &mut activations);
            for (view, outputs) in chunk.zip(outputs.chunks(self.outputs())) {
                refill(&mut policy, views.mask(view).actions().map(|a| outputs[a.index()].into()));
                softmax(&mut policy);
                explore(&mut policy, epsilon);
                out.extend(&policy);
            }
        }
    }
}

/// As PyTorch names the parts of a `Sequential` of `Linear` and `ReLU`.
fn name(layer: usize, part: &str) -> String {
    format!("{}.{part}", 2 * layer)
}

fn to_bytes<'a>(numbers: impl IntoIterator<Item = &'a f32>) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn read_header(text: Option<&String>) -> Result<Header, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = text.ok_or(format!("it is no policy: its metadata has no `{HEADER_KEY}`"))?;
    let malformed = |cause| format!("its metadata is malformed: {cause}");
    match serde_json::from_str(text).map_err(malformed)? {
        Versioned { version: VERSION } => serde_json::from_str(text).map_err(malformed),
        Versioned { version } => Err(format!("it has version {version}; only {VERSION} is known")),
    }
}

fn read_layers(tensors: &SafeTensors) -> Result<Mlp, String> {
    let (mut widths, mut parameters) = (Vec::new(), Vec::new());
    for layer in 0..tensors.len().div_ceil(2).max(1) {
        let (shape, weights) = read_tensor(tensors, &name(layer, "weight"))?;
        let (bias_shape, biases) = read_tensor(tensors, &name(layer, "bias"))?;
        if layer == 0 {
            widths.extend(shape.last());
        }
        let (inputs, outputs) = (widths.last().copied().unwrap_or(0), biases.len());
        if shape != [outputs, inputs] || bias_shape != [outputs] || weights.is_empty() {
            return Err(format!(
                "`{}` has a shape that does not fit: {shape:?}",
                name(layer, "weight")
            ));
        }
        parameters.extend((0..inputs).flat_map(|input| weights[input..].iter().step_by(inputs)));
        parameters.extend(biases);
        widths.push(outputs);
    }
    Ok(Mlp { widths, parameters, input_scale: 1.0 })
}

fn read_tensor(tensors: &SafeTensors, name: &str) -> Result<(Vec<usize>, Vec<f32>), String> {
    let tensor = tensors.tensor(name).map_err(|_| format!("it has no tensor `{name}`"))?;
    let numbers = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    if tensor.dtype() != Dtype::F32 || !numbers.clone().all(f32::is_finite) {
        return Err(format!("`{name}` must hold finite float32 numbers"));
    }
    Ok((tensor.shape().to_vec(), numbers.collect()))
}
