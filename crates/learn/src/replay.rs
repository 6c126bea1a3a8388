//! An opponent that plays a policy file.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sparring_game::{ActionId, Mask, Observations, PolicyFile, Rng, StateKey};

use crate::{Agent, AgentError, Answer, PolicyKind, Tick, Welcome};

/// The file goes by names, so this agent's profile must ask for them.
pub struct Replay {
    file: Arc<PolicyFile>,
    actions: Vec<String>,
    /// States that were named, and not yet shown with their legal actions.
    names: FxHashMap<StateKey, String>,
    distributions: FxHashMap<StateKey, Vec<f64>>,
    rng: Rng,
}

impl Replay {
    pub fn new(file: Arc<PolicyFile>, welcome: &Welcome) -> Result<Replay, AgentError> {
        if file.seat() != welcome.seat {
            let message = format!("the policy is for {}, not for {}", file.seat(), welcome.seat);
            return Err(AgentError(message));
        }
        let actions = welcome.game.actions[welcome.seat].clone();
        let (names, distributions) = Default::default();
        Ok(Replay { file, actions, names, distributions, rng: Rng::new(welcome.seed) })
    }

    fn distribution(&mut self, key: StateKey, legal: Mask) -> Result<&[f64], AgentError> {
        if !self.distributions.contains_key(&key) {
            let unnamed = || AgentError(format!("state {} was never named", key.0));
            let name = self.names.get(&key).ok_or_else(unnamed)?;
            let legal: Vec<_> = legal.actions().map(|a| self.actions[a.index()].as_str()).collect();
            let found =
                self.file.distribution(name, &legal).map_err(|e| AgentError(e.to_string()))?;
            self.distributions.insert(key, found);
            self.names.remove(&key);
        }
        Ok(&self.distributions[&key])
    }
}

impl Agent for Replay {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        let mut rng = self.rng.clone();
        let states = tick.now.keys.iter().zip(tick.now.masks());
        let choose =
            |(&key, legal): (_, Mask)| Ok(legal.nth(rng.draw(self.distribution(key, legal)?)));
        let actions = states.map(choose).collect();
        self.rng = rng;
        actions
    }

    fn policy(&mut self, _: PolicyKind, states: &Observations) -> Option<Answer> {
        let mut probabilities = Vec::new();
        for (&key, legal) in states.keys.iter().zip(states.masks()) {
            probabilities.extend_from_slice(self.distribution(key, legal).ok()?);
        }
        Some(probabilities.into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(&self.rng)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        self.rng = postcard::from_bytes(saved)?;
        Ok(())
    }

    fn name_state(&mut self, key: StateKey, name: &str) -> Result<(), AgentError> {
        self.names.insert(key, name.to_owned());
        Ok(())
    }
}
