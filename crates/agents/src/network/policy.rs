//! A network as a policy.

use rayon::prelude::*;
use sparring_core::{ActionId, Info, Observations, Seat};
use sparring_game::{Policy, Table};

use super::architecture::Part;
use super::board::CHANNELS;
use super::{Activations, Input, Network, SHARD, advantage, energy};
use crate::fsp::equations::{explore, softmax};

/// The views of a table whose features are held at once.
const VIEWS_AT_ONCE: usize = 1024;

/// A network's policy is the softmax of this mix of its outputs, over the legal actions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Readout {
    pub energy: f64,
    pub advantage: f64,
}

impl Readout {
    pub const ENERGY: Readout = Readout { energy: 1.0, advantage: 0.0 };

    fn of(self, energy: f32, advantage: f32) -> f64 {
        self.energy * f64::from(energy) + self.advantage * f64::from(advantage)
    }
}

impl Network {
    /// For each view in turn, the probabilities of its legal actions, with a share of uniform play.
    pub fn probabilities(&self, views: &Observations, readout: Readout, epsilon: f64) -> Vec<f64> {
        let choices = Vec::from_iter((0..views.len()).filter(|&row| views.mask(row).count() > 1));
        let buffers = || (vec![Input::default(); SHARD], Activations::default());
        let shards = choices.par_chunks(SHARD).map_init(buffers, |(inputs, activations), rows| {
            for (input, &row) in inputs.iter_mut().zip(rows) {
                input.read(views, row);
                self.architecture.encode(input);
            }
            let (inputs, mut all) = (Vec::from_iter(&inputs[..rows.len()]), Vec::new());
            self.forward(&inputs, activations);
            for (view, input) in inputs.iter().enumerate() {
                let (outputs, first) = (activations.outputs(view), all.len());
                all.extend(
                    input
                        .legal
                        .iter()
                        .map(|&a| readout.of(outputs[energy(a)], outputs[advantage(a)])),
                );
                softmax(&mut all[first..]);
                explore(&mut all[first..], epsilon);
            }
            all
        });
        let mut chosen = shards.collect::<Vec<_>>().into_iter().flatten();
        let mut probabilities = Vec::new();
        for legal in views.masks() {
            match legal.count() {
                1 => probabilities.push(1.0),
                count => probabilities.extend(chosen.by_ref().take(count)),
            }
        }
        probabilities
    }

    /// Replaces each action's energy and its advantage with two mixes of them.
    pub fn remix(&mut self, readouts: [Readout; 2]) {
        let (last, actions) = (self.architecture.widths.len(), self.architecture.actions);
        for (part, matrix) in self.architecture.parts().into_iter().zip(&mut self.weights) {
            let pairs: Vec<_> = match part {
                Part::Dense(layer) if layer == last => {
                    (0..actions as u16).map(ActionId).map(|a| [energy(a), advantage(a)]).collect()
                }
                Part::Filters => {
                    (0..CHANNELS).map(|channel| [channel, CHANNELS + channel]).collect()
                }
                _ => continue,
            };
            for row in 0..matrix.rows() - usize::from(part == Part::Filters) {
                let row = matrix.row_mut(row);
                for &[energy, advantage] in &pairs {
                    [row[energy], row[advantage]] =
                        readouts.map(|readout| readout.of(row[energy], row[advantage]) as f32);
                }
            }
        }
    }
}

/// The softmax of a network's energies, over the legal actions.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkPolicy {
    pub(super) game: String,
    pub(super) seat: Seat,
    pub(super) actions: Vec<String>,
    pub(super) network: Network,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NetworkError(pub(super) String);

impl NetworkPolicy {
    pub(crate) fn new(
        mut network: Network,
        readout: Readout,
        game: &Info,
        seat: Seat,
    ) -> NetworkPolicy {
        network.remix([readout, Readout { energy: 0.0, advantage: 0.0 }]);
        NetworkPolicy {
            game: game.name.clone(),
            seat,
            actions: game.actions[seat].clone(),
            network,
        }
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    /// Refuses a seat or a game that the network was not made for.
    pub fn check(&self, game: &Info, seat: Seat) -> Result<(), NetworkError> {
        let (own, features) = (&self.game, self.network.architecture.features);
        Err(NetworkError(if self.seat != seat {
            format!("the policy is for {}, not for {seat}", self.seat)
        } else if features != game.features {
            format!(
                "the network takes the {features} features of {own}; this game has {}",
                game.features
            )
        } else if self.actions != game.actions[seat] {
            format!("the network plays the actions of {own}, and this game has others")
        } else {
            return Ok(());
        }))
    }

    /// For each view in turn, the probabilities of its legal actions.
    pub fn probabilities(&self, views: &Observations) -> Result<Vec<f64>, NetworkError> {
        let probabilities = self.network.probabilities(views, Readout::ENERGY, 0.0);
        match probabilities.iter().any(|p| p.is_nan()) {
            true => Err(NetworkError("the network's output is not finite".to_owned())),
            false => Ok(probabilities),
        }
    }

    /// The policy in every view of a game.
    pub fn to_policy(&self, table: &Table, seat: Seat) -> Result<Policy, NetworkError> {
        self.check(table.info(), seat)?;
        let (count, mut views) = (table.views(seat).len(), Observations::default());
        let mut probabilities = Vec::new();
        for first in (0..count).step_by(VIEWS_AT_ONCE) {
            table.observe(first..count.min(first + VIEWS_AT_ONCE), seat, true, &mut views);
            probabilities.extend(self.probabilities(&views)?);
        }
        Ok(Policy { seat, probabilities })
    }
}
