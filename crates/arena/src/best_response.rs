//! The adversary: an exact best response to what the other seat is about to play.

use std::sync::Arc;

use sparring_game::{ActionId, Observations, Policy, Seat, Table};
use sparring_learn::{Agent, AgentError, Answer, PolicyKind, Tick};
use sparring_solve::Responder;

use crate::Window;

pub(crate) struct BestResponse {
    table: Arc<Table>,
    window: Window,
    responder: Responder,
    /// The latest response, and the policy that it answers.
    policy: Policy,
    answered: Option<Arc<Policy>>,
}

impl BestResponse {
    pub fn new(table: Arc<Table>, seat: Seat, window: Window) -> BestResponse {
        let policy = Policy::uniform(&table, seat);
        BestResponse { table, window, responder: Responder::default(), policy, answered: None }
    }
}

impl Agent for BestResponse {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        let unseen = || AgentError("the other seat's policy was not shown".to_owned());
        let opponent = self.window.opponent().ok_or_else(unseen)?;
        if self.answered.as_ref() != Some(&opponent) {
            self.policy = self.responder.respond(&self.table, &opponent).policy;
            self.answered = Some(opponent);
        }
        let states = tick.now.keys.iter().zip(tick.now.masks());
        let chosen = |state| self.policy.at(&self.table, state).iter().take_while(|&&p| p == 0.0);
        Ok(states.map(|(key, legal)| legal.nth(chosen(key.0 as usize).count())).collect())
    }

    fn policy(&mut self, _: PolicyKind, states: &Observations) -> Option<Answer> {
        let rows = states.keys.iter().map(|key| self.policy.at(&self.table, key.0 as usize));
        Some(Vec::from_iter(rows.flatten().copied()).into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(&(&self.responder, &self.policy, &self.answered))?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        (self.responder, self.policy, self.answered) = postcard::from_bytes(saved)?;
        Ok(())
    }
}
