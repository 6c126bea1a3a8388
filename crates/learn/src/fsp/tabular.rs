//! The store that keeps a row of numbers for every state that it has met.

use serde::{Deserialize, Serialize};
use sparring_game::hot::{prefetch, prefetch_all};
use sparring_game::{ActionId, Observations, Rng, Seat};

use super::caution::Caution;
use super::critic::{Critic, Values};
use super::equations::normalize;
use super::sampler::Sampler;
use super::{Progress, Rule, Site, Store};
use crate::{AgentError, Answer, Experience, PolicyKind, Rows, Tick};

pub struct Tabular {
    experience: Experience,
    columns: Columns,
    sampler: Sampler,
    caution: Caution,
    critic: Box<dyn Critic>,
    /// The rows that have waited long enough.
    due: Vec<usize>,
    q: Vec<f64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Columns {
    // By row.
    values: Values,
    progress: Vec<Progress>,
    /// The samples still to come before the next update.
    waiting: Vec<u32>,
    // By slot, as in a `Site`.
    energy: Vec<f64>,
    advantage: Vec<f64>,
    policy: Vec<f64>,
    played: Vec<f64>,
    average: Vec<f64>,
}

impl Columns {
    /// Gives each new row a uniform policy.
    fn grow(&mut self, rows: &Rows, rule: &Rule, sampler: &mut Sampler) {
        for slots in (self.progress.len()..rows.count()).map(|row| rows.slots(row)) {
            self.progress.push(Progress::default());
            self.waiting.push(rule.schedule.wait(Progress::default(), slots.len()));
            for column in [&mut self.energy, &mut self.advantage, &mut self.average] {
                column.resize(slots.end, 0.0);
            }
            for column in [&mut self.policy, &mut self.played] {
                column.resize(slots.end, 1.0 / slots.len() as f64);
            }
            sampler.push(&self.played[slots]);
        }
        self.values.grow(rows, rule);
    }

    fn prefetch(&self, rows: &Rows, row: usize) {
        prefetch(&self.progress, row);
        for column in [&self.energy, &self.advantage, &self.policy, &self.played, &self.average] {
            prefetch_all(&column[rows.slots(row)]);
        }
    }

    fn site(&mut self, rows: &Rows, row: usize) -> Site<'_> {
        Site {
            progress: &mut self.progress[row],
            energy: &mut self.energy[rows.slots(row)],
            advantage: &mut self.advantage[rows.slots(row)],
            policy: &mut self.policy[rows.slots(row)],
            played: &mut self.played[rows.slots(row)],
            average: &mut self.average[rows.slots(row)],
        }
    }
}

impl Tabular {
    pub fn new(critic: Box<dyn Critic>, seat: Seat) -> Tabular {
        let (experience, columns, caution, due, q) = Default::default();
        Tabular { experience, columns, sampler: Sampler::new(seat), caution, critic, due, q }
    }
}

impl Store for Tabular {
    fn observe(&mut self, tick: &Tick, rule: &Rule) -> Result<(), AgentError> {
        if let Some(states) = self.critic.states() {
            self.experience.enroll(states)?;
            self.columns.grow(self.experience.observe(tick)?.rows, rule, &mut self.sampler);
            return Ok(());
        }
        let steps = self.experience.observe(tick)?;
        self.columns.grow(steps.rows, rule, &mut self.sampler);
        let waiting = &mut self.columns.waiting[..];
        for row in steps.before[..steps.rewards.len()].iter().map(|&row| row as usize) {
            waiting[row] = waiting[row].wrapping_sub(1);
            if waiting[row] == 0 {
                self.due.push(row);
            }
        }
        self.critic.observe(steps, &self.columns.values)
    }

    fn improve(&mut self, rule: &Rule) -> Result<(), AgentError> {
        let (rows, columns) = (self.experience.rows(), &mut self.columns);
        if self.critic.evaluate(&columns.policy, rule) {
            self.due.extend(Rows::END + 1..rows.count());
        }
        for (index, &row) in self.due.iter().enumerate() {
            self.critic.prepare(rows, &self.due[index + 1..]);
            if let Some(&later) = self.due.get(index + 2) {
                columns.prefetch(rows, later);
                self.sampler.prefetch(later);
            }
            let slots = rows.slots(row);
            self.q.resize(slots.len(), 0.0);
            self.critic.estimate(rows, row, &columns.values, &mut self.q);
            self.caution.record(rule, &columns.played[slots.clone()], &self.q);
            let value = rule.update(&self.q, columns.site(rows, row));
            columns.values.set(row, value);
            self.caution.retreat(rule, &mut columns.played[slots.clone()]);
            self.sampler.set(row, &columns.played[slots]);
            let wait = rule.schedule.wait(columns.progress[row], self.q.len());
            columns.waiting[row] = wait.max(self.critic.least_wait(row));
        }
        self.due.clear();
        Ok(())
    }

    fn play(&mut self, now: &Observations, rng: &mut Rng) -> Vec<ActionId> {
        let mut draw = self.sampler.draws(now.len(), rng);
        self.experience.play(move |_, row| draw(row))
    }

    fn policy(&self, kind: PolicyKind, states: &Observations) -> Answer {
        let rows = self.experience.rows();
        let policy = rows.policy(states, |row, out| match kind {
            PolicyKind::Played => out.copy_from_slice(&self.columns.played[rows.slots(row)]),
            PolicyKind::Result => {
                let average = &self.columns.average[rows.slots(row)];
                if average.iter().any(|&sum| sum > 0.0) {
                    out.copy_from_slice(average);
                    normalize(out);
                }
            }
        });
        policy.into()
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        let mut saved =
            postcard::to_stdvec(&(&self.experience, &self.columns, &self.sampler, self.caution))?;
        saved.append(&mut self.critic.save()?);
        Ok(saved)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        let critic;
        ((self.experience, self.columns, self.sampler, self.caution), critic) =
            postcard::take_from_bytes(saved)?;
        self.critic.restore(critic)
    }
}
