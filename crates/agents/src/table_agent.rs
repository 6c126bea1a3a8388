//! An agent that plays a policy of the game's table.

use std::sync::Arc;

use sparring_core::{
    ActionId, Agent, AgentError, Observations, Player, PolicyAnswer, PolicyKind, Profile, Rng,
    Tick, ViewKey, Welcome,
};
use sparring_game::{Policy, Table};

use crate::saved;

pub struct TableAgent {
    table: Arc<Table>,
    policy: Arc<Policy>,
    rng: Rng,
}

impl TableAgent {
    pub fn player(table: Arc<Table>, policy: Arc<Policy>) -> Player {
        Player::new(Profile { name: "policy".to_owned(), ..Profile::built_in() }, move |welcome| {
            Ok(Box::new(TableAgent::new(table.clone(), policy.clone(), welcome)))
        })
    }

    pub(crate) fn new(table: Arc<Table>, policy: Arc<Policy>, welcome: &Welcome) -> TableAgent {
        TableAgent { table, policy, rng: Rng::new(welcome.seed) }
    }
}

fn distribution<'a>(table: &Table, policy: &'a Policy, key: ViewKey) -> &'a [f64] {
    &policy.probabilities[table.view_slots(key.0 as usize, policy.seat)]
}

impl Agent for TableAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let TableAgent { table, policy, rng } = self;
        let views = tick.now.keys.iter().zip(tick.now.masks());
        actions.extend(
            views.map(|(&key, legal)| legal.nth(rng.draw(distribution(table, policy, key)))),
        );
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        let rows = views.keys.iter().flat_map(|&key| distribution(&self.table, &self.policy, key));
        Some(Vec::from_iter(rows.copied()).into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode_rng(&self.rng)
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        saved::decode_rng(blob).map(|rng| self.rng = rng)
    }
}
