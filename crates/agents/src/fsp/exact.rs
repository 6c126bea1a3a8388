//! `critic=exact`: an agent that takes no samples. In every tick it updates every view, from the
//! true marginalized Q of the two latest policies.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use sparring_core::{
    ActionId, Agent, AgentError, Observations, PolicyAnswer, PolicyKind, Seat, Tick,
};
use sparring_game::{Policy, Table};
use sparring_solve::{marginal_q, own_values};

use super::policy_table::PolicyTable;
use super::schedule::Schedule;
use crate::collector::Collector;
use crate::opponent::OpponentPolicy;
use crate::saved::{self, ensure};

pub struct ExactAgent {
    table: Arc<Table>,
    collector: Collector,
    policies: PolicyTable,
    /// A copy of the current policy, in the form that the solver takes.
    own: Policy,
    opponent: OpponentPolicy,
}

impl ExactAgent {
    pub fn new(
        policies: PolicyTable,
        table: Arc<Table>,
        seat: Seat,
    ) -> Result<ExactAgent, AgentError> {
        let (own, opponent) = (Policy::uniform(&table, seat), OpponentPolicy::new(seat.other()));
        let collector = Collector::new(table.info());
        let mut agent = ExactAgent { table, collector, policies, own, opponent };
        agent.add_all_views().map(|()| agent)
    }

    /// Adds the views in the order of the game's table, so that both number the slots alike.
    fn add_all_views(&mut self) -> Result<(), AgentError> {
        let views = &mut self.collector.views;
        views.find_or_add_all(self.table.views(self.own.seat), &mut Vec::new())?;
        self.policies.grow(views);
        Ok(())
    }
}

/// The marginalized Q of every slot of `own`'s seat, with the schedule's entropy bonus.
fn exact_q(table: &Table, own: &Policy, opponent: &Policy, schedule: &dyn Schedule) -> Vec<f64> {
    let values = own_values(table, own, opponent, |policy| schedule.entropy_bonus(policy));
    marginal_q(table, opponent, &values)
}

impl Agent for ExactAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.policies.rule.observe(tick);
        let (views, _) = self.collector.observe(tick)?;
        if views.slot_count() != self.own.probabilities.len() {
            return Err(AgentError("it was shown a view that is not in the game's table".into()));
        }
        // In the first tick the opponent has not played yet.
        if let Some(opponent) = self.opponent.get() {
            self.own.probabilities.copy_from_slice(self.policies.current_policy());
            let mut q = exact_q(&self.table, &self.own, opponent, &*self.policies.rule.schedule);
            for row in views.rows() {
                self.policies.update(views, row, &mut q[views.slots(row)], 0.0);
                self.policies.follow(views, row, |_| ());
            }
        }
        self.policies.play(&mut self.collector, tick.now.len(), actions);
        Ok(())
    }

    fn observe_opponent(&mut self, probabilities: &[f64]) {
        self.opponent.set(probabilities);
    }

    fn policy(&mut self, kind: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        Some(self.policies.answer(&self.collector.views, kind, views))
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        let table = self.policies.save(&self.collector);
        saved::encode(&saved::ExactAgent { table, opponent_policy: self.opponent.save() })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        let saved::ExactAgent { table, opponent_policy } =
            saved::decode(blob, saved::v1::exact_agent)?;
        // Version 1 listed no views before the first tick.
        let same_views = table.views.keys.is_empty() || table.views == self.collector.views.save();
        ensure(same_views, "its views are not those of the game")?;
        self.policies.restore(table, &mut self.collector)?;
        self.opponent.restore(opponent_policy, &self.table)?;
        self.add_all_views()
    }
}
