//! The network whose softmax is the policy, fitted by regression on the results of the energy step.

use sparring_core::AgentError;

use super::minibatches::Minibatches;
use super::rollout::Rollout;
use crate::fsp::equations::highest;
use crate::network::{Mlp, Trainer};
use crate::saved::{self, NON_NEGATIVE, check_column};

/// An action is pushed no lower once all such actions together have about this probability.
const NEGLIGIBLE: f64 = 1e-3;

pub struct EnergyNetwork {
    pub trainer: Trainer,
    /// How far the latest fit moved each parameter.
    last_change: Vec<f32>,
    /// The weighted mean of the parameters so far, which is the result.
    pub average: Mlp,
    total_weight: f64,
    /// A buffer for the parameters before a fit.
    before: Vec<f32>,
}

impl EnergyNetwork {
    pub fn new(network: Mlp) -> EnergyNetwork {
        let (last_change, average) = (vec![0.0; network.parameters.len()], network.clone());
        // No momentum: an energy that lags behind its critic makes play cycle.
        EnergyNetwork {
            trainer: Trainer::new(network, 0.0),
            last_change,
            average,
            total_weight: 0.0,
            before: Vec::new(),
        }
    }

    /// Moves the energies towards the `targets`, which go by slot. Returns the mean squared error.
    ///
    /// An `optimistic` fit then adds its change to the parameters a second time, as a guess at the
    /// next fit, and takes back the previous guess.
    pub fn fit(
        &mut self,
        rollout: &Rollout,
        batches: &Minibatches,
        rate: f64,
        targets: &[f64],
        optimistic: bool,
    ) -> Option<f64> {
        self.before.clone_from(&self.trainer.network.parameters);
        let error = batches.fit(rollout, &mut self.trainer, rate, |row, outputs, gradients| {
            loss(rollout, row, batches.visits(row), targets, outputs, gradients)
        });
        if optimistic {
            let parameters = self.trainer.network.parameters.iter_mut();
            for ((now, before), last_change) in
                parameters.zip(&self.before).zip(&mut self.last_change)
            {
                let change = *now - before;
                *now += change - std::mem::replace(last_change, change);
            }
        }
        error
    }

    pub fn add_to_average(&mut self, weight: f64) {
        self.total_weight += weight;
        let (share, latest) = ((weight / self.total_weight) as f32, &self.trainer.network);
        for (mean, now) in self.average.parameters.iter_mut().zip(&latest.parameters) {
            *mean += share * (now - *mean);
        }
    }

    pub fn save(&self) -> saved::EnergyNetwork<'_> {
        saved::EnergyNetwork {
            trainer: self.trainer.save(),
            last_change: (&self.last_change).into(),
            average: self.average.save(),
            total_weight: self.total_weight,
        }
    }

    pub fn restore(&mut self, saved: saved::EnergyNetwork) -> Result<(), AgentError> {
        check_column("changes of weights", &saved.last_change, self.last_change.len(), ..)?;
        check_column("total weights", &[saved.total_weight], 1, NON_NEGATIVE)?;
        (self.last_change, self.total_weight) =
            (saved.last_change.into_owned(), saved.total_weight);
        self.trainer.restore(saved.trainer)?;
        self.average.restore(saved.average)
    }
}

/// Stops a step from pushing an energy far below the highest. That would hardly change the policy,
/// and would spend the network's capacity on actions that are never played.
pub fn floor_energies(before: &[f64], after: &mut [f64]) {
    let (old_top, new_top) = (highest(before), highest(after));
    let floor = libm::log(NEGLIGIBLE / before.len() as f64);
    for (after, before) in after.iter_mut().zip(before) {
        *after = after.max(new_top + floor.min(before - old_top));
    }
}

/// A row's squared error, weighted by its visits and the policy played (the paper's B.2). It also
/// writes the gradients of half that error. A shift of all the energies changes no policy, so it
/// counts as no error.
fn loss(
    rollout: &Rollout,
    row: usize,
    visits: f64,
    targets: &[f64],
    outputs: &[f32],
    gradients: &mut [f32],
) -> f64 {
    let (views, played) = (&rollout.views, &rollout.played);
    let residual = |slot| f64::from(outputs[views.action(slot).index()]) - targets[slot];
    let shift: f64 = views.slots(row).map(|slot| played[slot] * residual(slot)).sum();
    let squares = views.slots(row).map(|slot| {
        let (weight, error) = (visits * played[slot], residual(slot) - shift);
        gradients[views.action(slot).index()] = (weight * error) as f32;
        weight * error * error
    });
    squares.sum()
}
