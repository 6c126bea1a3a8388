//! The adversary: an exact best response to what the other seat is about to play.

use std::sync::Arc;

use sparring_core::{
    ActionId, Agent, AgentError, Observations, PolicyAnswer, PolicyKind, Seat, Tick, ViewKey,
};
use sparring_game::Table;
use sparring_solve::Responder;

use crate::opponent::OpponentPolicy;
use crate::saved::{self, RETURNS, check_column, ensure};
use crate::scripted::pure_or_uniform;

pub struct BestResponse {
    table: Arc<Table>,
    seat: Seat,
    opponent: OpponentPolicy,
    /// It holds the response to the opponent's policy.
    responder: Responder,
}

impl BestResponse {
    pub fn new(table: Arc<Table>, seat: Seat) -> BestResponse {
        let opponent = OpponentPolicy::new(seat.other());
        BestResponse { table, seat, opponent, responder: Responder::default() }
    }

    /// The action in a view. There is none before the opponent's policy has been shown.
    fn action(&self, key: ViewKey) -> Option<ActionId> {
        let (choices, _) = self.responder.warm_start();
        let slot = *choices.get(key.0 as usize)?;
        Some(self.table.slot_actions(self.seat)[slot])
    }
}

impl Agent for BestResponse {
    fn observe_opponent(&mut self, probabilities: &[f64]) {
        if self.opponent.get().is_none_or(|answered| answered.probabilities != probabilities) {
            self.responder.best_value(&self.table, self.opponent.set(probabilities));
        }
    }

    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let unseen = || AgentError("the other seat's policy was not shown".to_owned());
        for &key in &tick.now.keys {
            actions.push(self.action(key).ok_or_else(unseen)?);
        }
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        Some(pure_or_uniform(views, |key, _| self.action(key)))
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        let (choices, values) = self.responder.warm_start();
        saved::encode(&saved::BestResponse {
            choices: choices.into(),
            values: values.into(),
            opponent_policy: self.opponent.save(),
        })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        let saved::BestResponse { choices, values, opponent_policy } =
            saved::decode(blob, saved::v1::best_response)?;
        let views = if opponent_policy.is_some() { self.table.views(self.seat).len() } else { 0 };
        let valued = if self.table.info().hidden_information { 0 } else { views };
        check_column("values", &values, valued, RETURNS)?;
        check_column("choices", &choices, views, ..)?;
        let legal = |view| self.table.view_slots(view, self.seat).contains(&choices[view]);
        ensure((0..views).all(legal), "one of its choices is not legal")?;
        self.responder = Responder::from_warm_start(choices.into_owned(), values.into_owned());
        self.opponent.restore(opponent_policy, &self.table)
    }
}
