//! An opponent that plays a stored network.

use std::sync::Arc;

use sparring_core::{
    ActionId, Agent, AgentError, Observations, PolicyAnswer, PolicyKind, Rng, Tick, Welcome,
};

use super::{NetworkError, NetworkPolicy};
use crate::saved;

/// Its profile must ask for features.
pub struct NetworkAgent {
    policy: Arc<NetworkPolicy>,
    rng: Rng,
}

impl NetworkAgent {
    pub fn new(policy: Arc<NetworkPolicy>, welcome: &Welcome) -> Result<NetworkAgent, AgentError> {
        policy.check(&welcome.game, welcome.seat)?;
        Ok(NetworkAgent { policy, rng: Rng::new(welcome.seed) })
    }
}

impl From<NetworkError> for AgentError {
    fn from(error: NetworkError) -> AgentError {
        AgentError(error.to_string())
    }
}

impl Agent for NetworkAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let probabilities = self.policy.probabilities(tick.now)?;
        let mut rest = &probabilities[..];
        actions.extend(tick.now.masks().map(|legal| {
            let own;
            (own, rest) = rest.split_at(legal.count());
            legal.nth(self.rng.draw(own))
        }));
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        self.policy.probabilities(views).ok().map(PolicyAnswer::from)
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode_rng(&self.rng)
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        saved::decode_rng(blob).map(|rng| self.rng = rng)
    }
}
