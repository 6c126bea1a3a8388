//! An opponent that plays a policy file.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sparring_core::{
    ActionId, Agent, AgentError, Mask, Observations, PolicyAnswer, PolicyKind, Rng, Seat, Tick,
    ViewKey, Welcome,
};
use sparring_formats::PolicyFile;

use crate::saved;

/// The file goes by names, so this agent's profile must ask for them.
pub struct PolicyAgent {
    file: Arc<PolicyFile>,
    actions: Vec<String>,
    /// Views that were named, and not yet shown with their legal actions.
    names: FxHashMap<ViewKey, String>,
    distributions: FxHashMap<ViewKey, Vec<f64>>,
    has_views: bool,
    rng: Rng,
}

impl PolicyAgent {
    pub fn check(file: &PolicyFile, seat: Seat) -> Result<(), AgentError> {
        match file.seat() {
            own if own == seat => Ok(()),
            own => Err(AgentError(format!("the policy is for {own}, not for {seat}"))),
        }
    }

    pub fn new(file: Arc<PolicyFile>, welcome: &Welcome) -> Result<PolicyAgent, AgentError> {
        PolicyAgent::check(&file, welcome.seat)?;
        let actions = welcome.game.actions[welcome.seat].clone();
        let (names, distributions) = Default::default();
        let (has_views, rng) = (welcome.game.hidden_information, Rng::new(welcome.seed));
        Ok(PolicyAgent { file, actions, names, distributions, has_views, rng })
    }

    fn distribution(&mut self, key: ViewKey, legal: Mask) -> Result<&[f64], AgentError> {
        if !self.distributions.contains_key(&key) {
            let unnamed = || AgentError(format!("state {} was never named", key.0));
            let name = self.names.get(&key).ok_or_else(unnamed)?;
            let legal: Vec<_> = legal.actions().map(|a| self.actions[a.index()].as_str()).collect();
            let found = self.file.distribution(name, &legal);
            let found = found.map_err(|e| AgentError(e.with_views(self.has_views).to_string()))?;
            self.distributions.insert(key, found);
            self.names.remove(&key);
        }
        Ok(&self.distributions[&key])
    }
}

impl Agent for PolicyAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let mut rng = self.rng.clone();
        for (&key, legal) in tick.now.keys.iter().zip(tick.now.masks()) {
            actions.push(legal.nth(rng.draw(self.distribution(key, legal)?)));
        }
        self.rng = rng;
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        let mut probabilities = Vec::new();
        for (&key, legal) in views.keys.iter().zip(views.masks()) {
            probabilities.extend_from_slice(self.distribution(key, legal).ok()?);
        }
        Some(probabilities.into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode_rng(&self.rng)
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        saved::decode_rng(blob).map(|rng| self.rng = rng)
    }

    fn name_view(&mut self, key: ViewKey, name: &str) -> Result<(), AgentError> {
        self.names.insert(key, name.to_owned());
        Ok(())
    }
}
