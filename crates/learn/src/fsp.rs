//! Smooth fictitious self-play. `docs/algorithm.md` gives the equations and their reasons.
//!
//! The [`Rule`] improves the policy in one state, at rates that its [`Schedule`] sets. A [`Store`]
//! holds the energies and estimates the marginalized Q. The [`Learner`] joins them into an agent.

mod caution;
pub mod critic;
pub mod equations;
mod neural;
mod rule;
mod sampler;
mod schedule;
mod settings;
mod tabular;
pub mod theorem;

use sparring_game::{ActionId, Observations, Rng};

pub use neural::Neural;
pub use rule::{Rule, Site};
pub use schedule::{Progress, Rates, Schedule};
pub use settings::Settings;
pub use tabular::Tabular;

use crate::{Agent, AgentError, Answer, PolicyKind, Tick};

/// Where a learner keeps its energy and its critic: in a table, or in networks.
pub trait Store: Send {
    /// Takes in a tick's feedback and its new states.
    fn observe(&mut self, tick: &Tick, rule: &Rule) -> Result<(), AgentError>;

    /// Estimates the marginalized Q wherever there is enough new evidence, and applies the rule.
    fn improve(&mut self, rule: &Rule) -> Result<(), AgentError>;

    /// Draws an action in each of the states that were just observed.
    fn play(&mut self, now: &Observations, rng: &mut Rng) -> Vec<ActionId>;

    fn policy(&self, kind: PolicyKind, states: &Observations) -> Answer;

    /// The result as a safetensors file, if it is a network.
    fn network(&self) -> Option<Vec<u8>> {
        None
    }

    fn save(&self) -> Result<Vec<u8>, AgentError>;

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError>;
}

pub struct Learner<S> {
    rule: Rule,
    store: S,
    rng: Rng,
}

impl<S: Store> Learner<S> {
    pub fn new(rule: Rule, store: S, seed: u64) -> Learner<S> {
        Learner { rule, store, rng: Rng::new(seed) }
    }
}

impl<S: Store> Agent for Learner<S> {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        if let Some(feedback) = &tick.feedback {
            self.rule.observe(feedback);
        }
        self.store.observe(tick, &self.rule)?;
        self.store.improve(&self.rule)?;
        Ok(self.store.play(&tick.now, &mut self.rng))
    }

    fn policy(&mut self, kind: PolicyKind, states: &Observations) -> Option<Answer> {
        Some(self.store.policy(kind, states))
    }

    fn network(&self) -> Option<Vec<u8>> {
        self.store.network()
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        let mut saved = postcard::to_stdvec(&(&self.rule, &self.rng))?;
        saved.append(&mut self.store.save()?);
        Ok(saved)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        let store;
        ((self.rule, self.rng), store) = postcard::take_from_bytes(saved)?;
        self.store.restore(store)
    }
}
