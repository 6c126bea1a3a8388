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
    /// A buffer for the policy in one tick's views.
    probabilities: Vec<f64>,
    rng: Rng,
}

impl NetworkAgent {
    pub fn new(policy: Arc<NetworkPolicy>, welcome: &Welcome) -> Result<NetworkAgent, AgentError> {
        policy.check(&welcome.game, welcome.seat)?;
        Ok(NetworkAgent { policy, probabilities: Vec::new(), rng: Rng::new(welcome.seed) })
    }
}

impl From<NetworkError> for AgentError {
    fn from(error: NetworkError) -> AgentError {
        AgentError(error.to_string())
    }
}

impl Agent for NetworkAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.probabilities.clear();
        self.policy.append_probabilities(tick.now, &mut self.probabilities)?;
        let mut rest = &self.probabilities[..];
        actions.extend(tick.now.masks().map(|legal| {
            let own;
            (own, rest) = rest.split_at(legal.count());
            legal.nth(self.rng.draw(own))
        }));
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        let mut answer = PolicyAnswer::default();
        self.policy.append_probabilities(views, &mut answer.probabilities).ok().map(|()| answer)
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode(&saved::PolicyAgent { generator: self.rng.clone() })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        self.rng = saved::decode(blob, saved::v1::policy_agent)?.generator;
        Ok(())
    }
}
