//! A network and its optimizers in a checkpoint.

use sparring_core::AgentError;

use super::matrix::Matrix;
use super::{Architecture, Network, Trainer};
use crate::saved::{self, Floats, check_column, ensure};

impl Network {
    pub fn save(&self) -> saved::Network {
        let Architecture { widths, scales, .. } = self.architecture.clone();
        let matrices = self.weights.iter().map(|matrix| matrix.numbers().into()).collect();
        saved::Network { widths, scales, board: self.architecture.board().cloned(), matrices }
    }

    /// For a game with so many `features` and `actions`.
    pub fn restore(
        saved: saved::Network,
        features: usize,
        actions: usize,
    ) -> Result<Network, AgentError> {
        let saved::Network { widths, scales, board, matrices } = saved;
        let fits = board.as_ref().is_none_or(|board| board.fits(features, actions))
            && !widths.is_empty()
            && widths.iter().all(|width| (1..=Architecture::MAX_WIDTH).contains(width));
        ensure(
            fits && scales.iter().all(|scale| scale.is_normal()),
            "its network has an impossible shape",
        )?;
        let architecture =
            Architecture { scales, ..Architecture::new(features, actions, widths, board) };
        let mut network = Network::zeros(architecture);
        fill("weights", network.weights.iter_mut().map(Matrix::numbers_mut).collect(), matrices)?;
        Ok(network)
    }
}

impl Trainer {
    pub fn save(&self) -> saved::Optimizers {
        let columns = self.optimizers.iter().flat_map(|optimizer| {
            let whitening = optimizer
                .whitening
                .iter()
                .flat_map(|w| [w.covariance.numbers(), w.inverse.numbers()]);
            [&optimizer.squares[..]].into_iter().chain(whitening)
        });
        saved::Optimizers { steps: self.steps, columns: columns.map(Floats::from).collect() }
    }

    pub fn restore(&mut self, saved: saved::Optimizers) -> Result<(), AgentError> {
        check_column("gradient steps", &[saved.steps], 1, ..u64::MAX / 2)?;
        self.steps = saved.steps;
        let columns = self.optimizers.iter_mut().flat_map(|optimizer| {
            let whitening = optimizer.whitening.iter_mut();
            let whitening =
                whitening.flat_map(|w| [w.covariance.numbers_mut(), w.inverse.numbers_mut()]);
            [&mut optimizer.squares[..]].into_iter().chain(whitening)
        });
        fill("figures of an optimizer", columns.collect(), saved.columns)
    }
}

fn fill(name: &str, columns: Vec<&mut [f32]>, saved: Vec<Floats>) -> Result<(), AgentError> {
    ensure(saved.len() == columns.len(), "its network has other parts")?;
    for (column, saved) in columns.into_iter().zip(saved) {
        let numbers = saved.to_vec();
        check_column(name, &numbers, column.len(), f32::MIN..=f32::MAX)?;
        column.copy_from_slice(&numbers);
    }
    Ok(())
}
