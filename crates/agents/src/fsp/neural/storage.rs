//! The agent in a checkpoint.

use sparring_core::AgentError;

use super::NeuralAgent;
use crate::network::{Network, Readout, Trainer};
use crate::saved::{self, FINITE, NON_NEGATIVE, check_column, ensure};

impl NeuralAgent {
    pub(super) fn to_saved(&self) -> saved::NeuralAgent {
        saved::NeuralAgent {
            rewards: self.rule.rewards.save(),
            network: self.trainer.network.save(),
            optimizers: Some(self.trainer.save()),
            average: self.average.save(),
            replay: self.replay.save(),
            rounds: self.iterations,
            generator: self.rng.clone(),
        }
    }

    pub(super) fn restore_saved(&mut self, saved: saved::NeuralAgent) -> Result<(), AgentError> {
        let saved::Iterations { count, steps, learned_steps, fresh, residual, errors, .. } =
            saved.rounds;
        ensure(learned_steps <= steps && steps < 1 << 60, "its step counts are impossible")?;
        // A step leads to at most two decisions. Those of a new or a held lane follow no step.
        let most_fresh = 2 * steps + saved.replay.decisions.len() as u64;
        ensure(fresh <= most_fresh, "its count of new decisions is impossible")?;
        check_column("progress figures", &[count, residual], 2, NON_NEGATIVE)?;
        check_column("errors", &errors.unwrap_or_default(), 2, FINITE)?;
        self.rule.restore(saved.rewards)?;
        (self.iterations, self.rng) = (saved.rounds, saved.generator);
        self.rule.schedule.observe_turns(self.iterations.takes_turns());

        let (features, actions) = (self.game.features, self.game.actions[self.seat].len());
        let mut network = Network::restore(saved.network, features, actions)?;
        let mut average = Network::restore(saved.average, features, actions)?;
        let widths = self.options.widths(network.architecture.board().is_some());
        let is_alike =
            network.architecture == average.architecture && network.architecture.widths == widths;
        ensure(is_alike, "its network has another shape")?;
        if saved.optimizers.is_none() {
            // Version 1 had no advantages. With `A = λ·E`, the energy step keeps the policy as it was.
            let decider = self.decider();
            let at_rest =
                Readout { energy: decider.rates.lambda / decider.normalizer.scale, advantage: 0.0 };
            [&mut network, &mut average]
                .into_iter()
                .for_each(|own| own.remix([Readout::ENERGY, at_rest]));
        }
        self.replay.restore(saved.replay, &network.architecture)?;
        (self.trainer, self.average) = (Trainer::new(network), average);
        saved.optimizers.map_or(Ok(()), |optimizers| self.trainer.restore(optimizers))
    }
}
