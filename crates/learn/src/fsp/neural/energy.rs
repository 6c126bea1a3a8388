//! The network whose softmax is the policy, fitted by regression on the rule's new energies.

use serde::{Deserialize, Serialize};

use super::lesson::Lesson;
use super::round::Round;
use crate::network::{Mlp, Trainer};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Energy {
    pub trainer: Trainer,
    /// How far the latest fit moved each parameter.
    moved: Vec<f32>,
    /// The weighted mean of the parameters so far, which is the result.
    pub average: Mlp,
    total_weight: f64,
}

impl Energy {
    pub fn new(network: Mlp) -> Energy {
        let (moved, average) = (vec![0.0; network.parameters.len()], network.clone());
        // No momentum: an energy that lags behind its critic makes play go round in circles.
        Energy { trainer: Trainer::new(network, 0.0), moved, average, total_weight: 0.0 }
    }

    /// Moves the energy towards the `targets`, which go by slot, and returns the mean squared error.
    ///
    /// With `optimism` the network then stands as if its next fit had already brought the same
    /// change, and the change that it had anticipated before is taken back.
    pub fn fit(
        &mut self,
        lesson: &Lesson,
        rate: f64,
        targets: &[f64],
        optimism: bool,
    ) -> Option<f64> {
        let before = self.trainer.network.parameters.clone();
        let error = lesson.teach(&mut self.trainer, rate, |row, outputs, slopes| {
            loss(lesson.round, row, lesson.count(row), targets, outputs, slopes)
        });
        if optimism {
            let parameters = &mut self.trainer.network.parameters;
            for ((now, before), moved) in parameters.iter_mut().zip(before).zip(&mut self.moved) {
                let change = *now - before;
                *now += change - std::mem::replace(moved, change);
            }
        }
        error
    }

    /// Adds the network as it stands to the average.
    pub fn accumulate(&mut self, weight: f64) {
        self.total_weight += weight;
        let share = (weight / self.total_weight) as f32;
        for (mean, now) in self.average.parameters.iter_mut().zip(&self.trainer.network.parameters)
        {
            *mean += share * (now - *mean);
        }
    }
}

/// The squared error of a row that was met `count` times, under the policy played (B.2), with the
/// derivatives of its half. A shift of all the energies changes no policy, so it costs nothing.
fn loss(
    round: &Round,
    row: usize,
    count: f64,
    targets: &[f64],
    outputs: &[f32],
    slopes: &mut [f32],
) -> f64 {
    let miss = |slot: usize| f64::from(outputs[round.actions[slot].index()]) - targets[slot];
    let shift: f64 = round.slots(row).map(|slot| round.played[slot] * miss(slot)).sum();
    let squares = round.slots(row).map(|slot| {
        let (weight, error) = (count * round.played[slot], miss(slot) - shift);
        slopes[round.actions[slot].index()] = (weight * error) as f32;
        weight * error * error
    });
    squares.sum()
}
