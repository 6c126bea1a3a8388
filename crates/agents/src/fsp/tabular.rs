//! The default agent: a table of energies, and a critic that counts sampled transitions.

use std::num::NonZeroU32;

use sparring_core::numbers::dot;
use sparring_core::{
    ActionId, Agent, AgentError, Observations, PolicyAnswer, PolicyKind, Spool, Tick, Welcome,
};

use super::critic::{BlindCritic, Critic, SightedCritic, Values};
use super::planner::Planner;
use super::policy_table::PolicyTable;
use super::schedule::Progress;
use super::trajectories::Trajectories;
use crate::collector::Collector;
use crate::saved::{self, FINITE, check_column, unusable};

/// In standard errors. It keeps a blind player trying its rare actions. With hidden information it
/// does harm.
const BLIND_OPTIMISM: f64 = 2.0;

pub struct TabularAgent {
    collector: Collector,
    policies: PolicyTable,
    /// With hidden information, the critic is given whole returns in place of single steps.
    trajectories: Option<Trajectories>,
    critic: Box<dyn Critic>,
    values: Values,
    planner: Option<Planner>,
    wait: Wait,
    /// By row: the samples still to come before its next update.
    waiting: Vec<u32>,
    /// The rows to update in this tick, and the marginalized Q of one of them.
    due: Vec<usize>,
    q: Vec<f64>,
}

/// How many samples a view waits for between updates.
#[derive(Clone, Copy)]
enum Wait {
    Fixed(u32),
    Sighted,
    Blind,
    Hidden,
}

impl Wait {
    fn new(fixed: Option<NonZeroU32>, welcome: &Welcome) -> Wait {
        match (fixed, welcome.game.hidden_information) {
            // One return alone can't tell a better action from a worse.
            (Some(samples), true) => Wait::Fixed(samples.get().max(2)),
            (Some(samples), false) => Wait::Fixed(samples.get()),
            (None, true) => Wait::Hidden,
            (None, false) if welcome.blind => Wait::Blind,
            (None, false) => Wait::Sighted,
        }
    }

    fn samples(self, progress: Progress, actions: usize) -> u32 {
        let (factor, growth) = match self {
            Wait::Fixed(samples) => return samples,
            Wait::Sighted => (4.0, progress.tau().sqrt()),
            Wait::Blind => (7.0, progress.tau()),
            Wait::Hidden => (2.5, progress.tau().sqrt()),
        };
        (factor * (actions as f64).sqrt() * growth) as u32
    }
}

impl TabularAgent {
    pub fn new(
        policies: PolicyTable,
        wait: Option<NonZeroU32>,
        plans: bool,
        welcome: &Welcome,
    ) -> TabularAgent {
        let (game, hidden) = (&welcome.game, welcome.game.hidden_information);
        let critic: Box<dyn Critic> = match (hidden, welcome.blind) {
            (true, _) => Box::new(BlindCritic::new(0.0)),
            (false, true) => Box::new(BlindCritic::new(BLIND_OPTIMISM)),
            (false, false) => {
                Box::new(SightedCritic::new(game.actions[welcome.seat.other()].len()))
            }
        };
        TabularAgent {
            collector: Collector::new(game),
            policies,
            trajectories: hidden.then(|| Trajectories::new(game.discount)),
            critic,
            values: Values::default(),
            planner: (plans && !welcome.blind && !hidden).then(Planner::default),
            wait: Wait::new(wait, welcome),
            waiting: vec![0],
            due: Vec::new(),
            q: Vec::new(),
        }
    }

    /// Passes the tick's transitions to the critic, and notes the rows that have waited long enough.
    fn observe(&mut self, tick: &Tick) -> Result<(), AgentError> {
        self.policies.rule.observe(tick);
        let (views, transitions) = self.collector.observe(tick)?;
        self.policies.grow(views);
        self.values.refresh(views, &self.policies.rule.rewards);
        if let Some(planner) = &mut self.planner {
            planner.grow(views, &self.policies.rule.rewards);
        }
        for row in self.waiting.len()..views.row_count() {
            self.waiting.push(self.wait.samples(Progress::default(), views.slots(row).len()));
        }

        let transitions = match &mut self.trajectories {
            Some(trajectories) => trajectories.returns(tick, views, transitions, &self.values),
            None => transitions,
        };
        let waiting = &mut self.waiting[..];
        for row in transitions.rows.iter().map(|&row| row as usize) {
            waiting[row] = waiting[row].wrapping_sub(1);
            if waiting[row] == 0 {
                self.due.push(row);
            }
        }
        self.critic.observe(views, transitions, &self.values)
    }

    fn update_due_rows(&mut self) {
        let views = &self.collector.views;
        for (index, &row) in self.due.iter().enumerate() {
            self.critic.prefetch(views, &self.due[index + 1..]);
            if let Some(&later) = self.due.get(index + 2) {
                self.policies.prefetch(views, later);
            }
            let (slots, q) = (views.slots(row), &mut self.q);
            q.resize(slots.len(), 0.0);
            let policy = &self.policies.current_policy()[slots.clone()];
            let batch = self.critic.estimate(views, row, &self.values, policy, q);
            self.values.set(row, self.policies.update(views, row, q, batch.noise));
            match &mut self.planner {
                Some(planner) => {
                    let played = &self.policies.played_policy()[slots];
                    planner.add_deficit(row, -batch.samples * dot(played, q));
                    self.policies
                        .follow(views, row, |played| planner.mix_in_explorer(views, row, played));
                }
                None => self.policies.follow(views, row, |_| ()),
            }
            if let Some(trajectories) = &mut self.trajectories {
                trajectories.set_bonus(row, self.policies.bonus(views, row));
            }
            let wait = self.wait.samples(self.policies.progress(row), self.q.len());
            self.waiting[row] = wait.max(self.critic.least_wait(row));
        }
        self.due.clear();
    }

    fn plan(&mut self, steps: usize) {
        if let (Some(planner), Some(counts)) = (&mut self.planner, self.critic.counts()) {
            planner.plan(steps, &self.collector.views, counts, &mut self.policies);
        }
    }
}

impl Agent for TabularAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.observe(tick)?;
        self.update_due_rows();
        self.plan(tick.feedback.map_or(0, |feedback| feedback.steps()));
        self.policies.play(&mut self.collector, tick.now.len(), actions);
        Ok(())
    }

    fn policy(&mut self, kind: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        let known = &self.collector.views;
        Some(match (kind, &self.planner) {
            (PolicyKind::Result, Some(planner)) if planner.is_reliable() => {
                known.policy(views, |row, out| planner.result(known, row, out)).into()
            }
            _ => self.policies.answer(known, kind, views),
        })
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        self.spool().map(Spool::into_vec)
    }

    fn spool(&self) -> Result<Spool, AgentError> {
        let views = &self.collector.views;
        saved::spool(&saved::TabularAgent {
            table: self.policies.save(&self.collector),
            values: views.rows().map(|row| self.values.learned(row).unwrap_or(0.0)).collect(),
            waiting: self.waiting[views.rows()].into(),
            critic: self.critic.save(),
            trajectories: self.trajectories.as_ref().map(Trajectories::save),
            planner: self.planner.as_ref().map(Planner::save),
        })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        let saved::TabularAgent { table, values, waiting, critic, trajectories, planner } =
            saved::decode(blob, saved::v1::tabular_agent)?;
        self.policies.restore(table, &mut self.collector)?;
        let views = &self.collector.views;
        check_column("values", &values, views.rows().len(), FINITE)?;
        check_column("waits", &waiting, views.rows().len(), ..)?;
        self.values = Values::default();
        self.values.refresh(views, &self.policies.rule.rewards);
        for (row, value) in views.rows().zip(values) {
            if self.policies.progress(row).updates > 0.0 {
                self.values.set(row, value);
            }
        }
        self.waiting = [&[0], &*waiting].concat();
        match (&mut self.trajectories, trajectories) {
            (Some(own), Some(saved)) => own.restore(saved, views)?,
            (None, None) => {}
            _ => return Err(unusable("it is from another kind of game")),
        }
        self.critic.restore(critic, views)?;
        if let (Some(own), Some(counts)) = (&mut self.planner, self.critic.counts()) {
            *own = match planner {
                Some(saved) => Planner::restore(saved, views, counts)?,
                None => Planner::inherit(views, counts, &self.values, &self.policies.rule.rewards),
            };
        }
        Ok(())
    }
}
