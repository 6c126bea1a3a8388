//! An opponent that plays a stored network.

use std::sync::Arc;

use sparring_game::{ActionId, Observations, Rng};

use super::{NetworkError, NetworkPolicy};
use crate::{Agent, AgentError, Answer, PolicyKind, Tick, Welcome};

/// Its profile must ask for features.
pub struct NetworkPlayer {
    policy: Arc<NetworkPolicy>,
    rng: Rng,
}

impl NetworkPlayer {
    pub fn new(policy: Arc<NetworkPolicy>, welcome: &Welcome) -> Result<NetworkPlayer, AgentError> {
        policy.check(&welcome.game, welcome.seat)?;
        Ok(NetworkPlayer { policy, rng: Rng::new(welcome.seed) })
    }
}

impl From<NetworkError> for AgentError {
    fn from(error: NetworkError) -> AgentError {
        AgentError(error.to_string())
    }
}

impl Agent for NetworkPlayer {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        let mut rest = &self.policy.probabilities(&tick.now)?[..];
        let actions = tick.now.masks().map(|legal| {
            let own;
            (own, rest) = rest.split_at(legal.count());
            legal.nth(self.rng.draw(own))
        });
        Ok(actions.collect())
    }

    fn policy(&mut self, _: PolicyKind, states: &Observations) -> Option<Answer> {
        self.policy.probabilities(states).ok().map(Answer::from)
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(&self.rng)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        self.rng = postcard::from_bytes(saved)?;
        Ok(())
    }
}
