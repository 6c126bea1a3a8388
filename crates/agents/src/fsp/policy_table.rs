//! The energies and policies of every view that has been met. It is told each view's `Q`.

use sparring_core::hot::{prefetch, prefetch_all};
use sparring_core::numbers::entropy;
use sparring_core::{ActionId, AgentError, Observations, PolicyAnswer, PolicyKind, Rng, Welcome};

use super::caution::Caution;
use super::equations::normalize;
use super::rule::{RowMut, Rule};
use super::sampler::ActionSampler;
use super::schedule::Progress;
use crate::collector::Collector;
use crate::saved::{self, FINITE, NON_NEGATIVE, check_column, check_policy};
use crate::views::KnownViews;

pub struct PolicyTable {
    pub rule: Rule,
    /// By row.
    progress: Vec<Progress>,
    // By slot, as in a `RowMut`.
    energy: Vec<f64>,
    advantage: Vec<f64>,
    policy: Vec<f64>,
    played: Vec<f64>,
    average: Vec<f64>,
    caution: Caution,
    /// It draws from `played`.
    sampler: ActionSampler,
    rng: Rng,
    action_names: usize,
}

impl PolicyTable {
    pub fn new(rule: Rule, caution: f64, welcome: &Welcome) -> PolicyTable {
        PolicyTable {
            rule,
            progress: Vec::new(),
            energy: Vec::new(),
            advantage: Vec::new(),
            policy: Vec::new(),
            played: Vec::new(),
            average: Vec::new(),
            caution: Caution { strength: caution, deficit: 0.0 },
            sampler: ActionSampler::new(
                welcome.seat,
                welcome.stratified.then_some(welcome.seed as u32),
            ),
            rng: Rng::new(welcome.seed),
            action_names: welcome.game.actions[welcome.seat].len(),
        }
    }

    /// Gives each new row a uniform policy.
    pub fn grow(&mut self, views: &KnownViews) {
        for slots in (self.progress.len()..views.row_count()).map(|row| views.slots(row)) {
            self.progress.push(Progress::default());
            for column in [&mut self.energy, &mut self.advantage] {
                column.resize(slots.end, 0.0);
            }
            for column in [&mut self.policy, &mut self.played] {
                column.resize(slots.end, 1.0 / slots.len() as f64);
            }
            self.average.resize(slots.end, self.rule.schedule.prior_weight() / slots.len() as f64);
            self.sampler.push(&self.played[slots]);
        }
    }

    /// Updates a row from its marginalized Q, which is replaced by the advantages, and the variance
    /// of one sample. Returns the view's value. What is played changes only with [`Self::follow`].
    pub fn update(&mut self, views: &KnownViews, row: usize, q: &mut [f64], noise: f64) -> f64 {
        let slots = views.slots(row);
        let played = &self.played[slots.clone()];
        self.caution.record(played, q);
        let numbers = RowMut {
            progress: &mut self.progress[row],
            energy: &mut self.energy[slots.clone()],
            advantage: &mut self.advantage[slots.clone()],
            policy: &mut self.policy[slots.clone()],
            played,
            average: &mut self.average[slots],
        };
        self.rule.update(q, noise, numbers)
    }

    /// Has the row play its policy, as `amend` changes it, with exploration.
    #[inline]
    pub fn follow(&mut self, views: &KnownViews, row: usize, amend: impl FnOnce(&mut [f64])) {
        let slots = views.slots(row);
        if slots.len() > 1 {
            let (played, policy) = (&mut self.played[slots.clone()], &self.policy[slots.clone()]);
            played.copy_from_slice(policy);
            amend(played);
            self.rule.explore(played, policy, &self.advantage[slots], self.progress[row]);
            self.caution.mix_in_uniform(played, self.rule.rewards.scale());
            self.sampler.set(row, played);
        }
    }

    /// Begins to load what an update of the row will touch.
    pub fn prefetch(&self, views: &KnownViews, row: usize) {
        prefetch(&self.progress, row);
        for column in [&self.energy, &self.advantage, &self.policy, &self.played, &self.average] {
            prefetch_all(&column[views.slots(row)]);
        }
        self.sampler.prefetch(row);
    }

    /// Appends an action for each of the collector's `lanes`.
    pub fn play(&mut self, collector: &mut Collector, lanes: usize, actions: &mut Vec<ActionId>) {
        let mut draw = self.sampler.draws(lanes, &mut self.rng);
        collector.play(move |_, row| draw(row), actions);
    }

    pub fn progress(&self, row: usize) -> Progress {
        self.progress[row]
    }

    /// What a Monte Carlo return gains by reaching the row.
    pub fn bonus(&self, views: &KnownViews, row: usize) -> f64 {
        let rates = self.rule.rates(self.progress[row], self.progress[row].tau());
        rates.entropy_weight * entropy(&self.policy[views.slots(row)])
    }

    /// `π`, by slot.
    pub fn current_policy(&self) -> &[f64] {
        &self.policy
    }

    /// `μ`, by slot.
    pub fn played_policy(&self) -> &[f64] {
        &self.played
    }

    pub fn answer(
        &self,
        views: &KnownViews,
        kind: PolicyKind,
        asked: &Observations,
    ) -> PolicyAnswer {
        let policy = views.policy(asked, |row, out| match kind {
            PolicyKind::Played => out.copy_from_slice(&self.played[views.slots(row)]),
            PolicyKind::Result => {
                let average = &self.average[views.slots(row)];
                if average.iter().any(|&sum| sum > 0.0) {
                    out.copy_from_slice(average);
                    normalize(out);
                }
            }
        });
        policy.into()
    }

    pub fn save<'a>(&'a self, collector: &'a Collector) -> saved::PolicyTable<'a> {
        let ((views, lanes), rows) = (collector.save(), collector.views.rows());
        saved::PolicyTable {
            views,
            lanes,
            rewards: self.rule.rewards.save(),
            updates: rows.clone().map(|row| self.progress[row].updates).collect(),
            variations: rows.clone().map(|row| self.progress[row].variation).collect(),
            recent_variations: rows
                .clone()
                .map(|row| self.progress[row].recent_variation)
                .collect(),
            typical_rewards: rows.clone().map(|row| self.progress[row].typical_reward).collect(),
            sampler_phases: rows.map(|row| self.sampler.phase(row)).collect(),
            energies: (&self.energy).into(),
            advantages: (&self.advantage).into(),
            policy: (&self.policy).into(),
            played: (&self.played).into(),
            averages: (&self.average).into(),
            caution_deficit: self.caution.deficit,
            generator: self.rng.clone(),
        }
    }

    /// Restores the `collector` too.
    pub fn restore(
        &mut self,
        saved: saved::PolicyTable,
        collector: &mut Collector,
    ) -> Result<(), AgentError> {
        collector.restore(saved.views, saved.lanes, self.action_names)?;
        let views = &collector.views;
        let (count, slots) = (views.rows().len(), views.slot_count());
        check_column("update counts", &saved.updates, count, NON_NEGATIVE)?;
        check_column("variations", &saved.variations, count, NON_NEGATIVE)?;
        check_column("recent variations", &saved.recent_variations, count, NON_NEGATIVE)?;
        check_column("typical rewards", &saved.typical_rewards, count, NON_NEGATIVE)?;
        check_column("sampler phases", &saved.sampler_phases, count, ..)?;
        check_column("energies", &saved.energies, slots, FINITE)?;
        check_column("advantages", &saved.advantages, slots, FINITE)?;
        check_column("averages", &saved.averages, slots, NON_NEGATIVE)?;
        check_column("deficits", &[saved.caution_deficit], 1, FINITE)?;
        check_policy("policy", &saved.policy, views.action_counts())?;
        check_policy("played policy", &saved.played, views.action_counts())?;

        self.rule.restore(saved.rewards)?;
        self.progress = vec![Progress::default()];
        self.progress.extend((0..count).map(|view| Progress {
            updates: saved.updates[view],
            variation: saved.variations[view],
            recent_variation: saved.recent_variations[view],
            typical_reward: saved.typical_rewards[view],
        }));
        self.energy = saved.energies.into_owned();
        self.advantage = saved.advantages.into_owned();
        self.policy = saved.policy.into_owned();
        self.played = saved.played.into_owned();
        self.average = saved.averages.into_owned();
        self.caution.deficit = saved.caution_deficit;
        let played = (0..views.row_count()).map(|row| &self.played[views.slots(row)]);
        self.sampler.restore(played.zip([0].into_iter().chain(saved.sampler_phases)));
        self.rng = saved.generator;
        Ok(())
    }
}
