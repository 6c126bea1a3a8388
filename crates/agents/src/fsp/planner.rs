//! Planning: energy steps on the counts, between ticks, which cost no samples.
//!
//! The planner sweeps over the states, and solves each one's matrix game twice. The *neutral* plan
//! takes the counts as they are, and is the result. The *optimistic* plan takes the best that they
//! leave possible, and is played in order to explore.

mod backup;
mod opponent;
mod order;
mod stage_game;
mod state;
mod storage;

use sparring_core::hot::{CACHE_SIZE, prefetch, prefetch_all};

use super::counts::Counts;
use super::policy_table::PolicyTable;
use super::rewards::RewardStats;
use crate::saved::{OpponentEvidence, PlannerProgress, SweepTally};
use crate::views::{END, KnownViews};
use backup::{NEUTRAL, OPTIMISTIC};
use state::{Slot, StageContext, State, StateSolver};

#[derive(Default)]
pub struct Planner {
    progress: PlannerProgress,
    opponent: OpponentEvidence,
    /// The rows in the order of a sweep.
    order: Vec<u32>,
    // By row.
    states: Vec<State>,
    values: Vec<[f64; 2]>,
    /// By slot.
    slots: Vec<Slot>,
    solver: StateSolver,
}

impl Planner {
    /// Makes room for new rows.
    pub fn grow(&mut self, views: &KnownViews, rewards: &RewardStats) {
        let unknown = self.unknown_values(rewards);
        for row in self.states.len()..views.row_count() {
            let slots = views.slots(row);
            self.slots.resize(slots.end, Slot::one_of(slots.len()));
            self.states.push(State::default());
            self.values.push(if row == END { [0.0; 2] } else { unknown });
            self.order.extend((row != END).then_some(row as u32));
        }
    }

    /// Notes what the row's latest samples earned less than the learner's own policy would have.
    pub fn add_deficit(&mut self, row: usize, loss: f64) {
        self.states[row].deficit += loss;
    }

    /// Moves the learner's own policy in a row towards the explorer, as far as the budget allows.
    /// The budget grows more slowly than the samples, so regret still falls to 0.
    pub fn mix_in_explorer(&self, views: &KnownViews, row: usize, played: &mut [f64]) {
        let State { budget, deficit, .. } = self.states[row];
        let trust = if deficit > 0.0 { (1.0 - deficit / budget).max(0.0) } else { 1.0 };
        let slots = &self.slots[views.slots(row)];
        played.iter_mut().zip(slots).for_each(|(p, slot)| *p += trust * (slot.explorer - *p));
    }

    /// Whether the neutral plan is a better result than the average of the learner's own policies.
    pub fn is_reliable(&self) -> bool {
        !self.opponent.withholds && self.progress.steps >= self.progress.inherited_steps
    }

    /// Moves a uniform policy in a row towards the neutral plan.
    pub fn result(&self, views: &KnownViews, row: usize, out: &mut [f64]) {
        let (confidence, slots) = (self.states[row].confidence, &self.slots[views.slots(row)]);
        for (p, slot) in out.iter_mut().zip(slots) {
            *p = (1.0 - confidence) * *p + confidence * slot.weights[NEUTRAL].probability;
        }
    }

    /// Plans as many states as a tick of so many `steps` pays for.
    pub fn plan(
        &mut self,
        steps: usize,
        views: &KnownViews,
        counts: &mut Counts,
        policies: &mut PolicyTable,
    ) {
        self.progress.steps += steps as f64;
        let sweeps = steps as f64 * self.sweeps_per_step(counts);
        self.progress.credit += sweeps.min(2.0) * self.order.len() as f64;
        while self.progress.credit >= 1.0 {
            if self.progress.position == self.order.len() {
                self.begin_sweep(views, counts);
            }
            self.prefetch(views, counts, policies);
            let row = self.order[self.progress.position] as usize;
            self.plan_state(row, views, counts, &policies.rule.rewards);
            policies.follow(views, row, |played| self.mix_in_explorer(views, row, played));
            self.progress.position += 1;
            self.progress.credit -= 1.0;
        }
    }

    /// It is high early in a run, when each sample changes the model, and falls so that planning
    /// costs a long run little. A table that outgrows the caches is slow to sweep, and gets fewer.
    fn sweeps_per_step(&self, counts: &Counts) -> f64 {
        let cells = counts.cell_count().max(1) as f64;
        let effort = 3.0 + 12.0 / (1.0 + self.order.len() as f64 / 50_000.0);
        effort / (cells + self.progress.steps) + 0.02 / cells
    }

    fn begin_sweep(&mut self, views: &KnownViews, counts: &Counts) {
        let progress = &mut self.progress;
        (progress.position, progress.tallies) = (0, [progress.tallies[1], SweepTally::default()]);
        self.opponent.end_sweep();
        if progress.steps >= progress.next_sort {
            progress.next_sort = 1.5 * progress.steps;
            self.states.iter_mut().for_each(|state| state.closes_loop = false);
            let closes_loop = |row: usize| self.states[row].closes_loop = true;
            self.order = order::successors_first(views, counts, closes_loop);
        }
    }

    /// Begins to load what the coming states will read. Each load needs the result of an earlier one.
    fn prefetch(&self, views: &KnownViews, counts: &Counts, policies: &PolicyTable) {
        if let Some(&[_, a, b, c, d]) = self.order[self.progress.position..].first_chunk() {
            let coming = [a, b, c, d].map(|row| row as usize);
            counts.prefetch(views, &coming);
            prefetch(&self.states, coming[3]);
            policies.prefetch(views, coming[1]);
            prefetch(&self.values, coming[1]);
            prefetch_all(&self.states[coming[1]].columns);
            prefetch_all(&self.slots[views.slots(coming[1])]);
            if size_of_val(&self.values[..]) > CACHE_SIZE {
                let actions = views.slots(coming[0]).len();
                counts.each_successor(coming[0], actions, |next| prefetch(&self.values, next));
            }
        }
    }

    /// Of a state without samples, by plan.
    fn unknown_values(&self, rewards: &RewardStats) -> [f64; 2] {
        let (prior, best) = (rewards.prior_value(), self.progress.tallies[0].highest_value);
        [prior, (rewards.highest() + rewards.discount * prior).max(best.unwrap_or(prior))]
    }

    fn plan_state(
        &mut self,
        row: usize,
        views: &KnownViews,
        counts: &mut Counts,
        rewards: &RewardStats,
    ) {
        let unknown = self.unknown_values(rewards);
        let Planner { progress, opponent, values, solver, .. } = self;
        let (state, slots) = (&mut self.states[row], &mut self.slots[views.slots(row)]);
        state.add_new_columns(row, counts);
        if state.columns.is_empty() {
            return values[row] = unknown;
        }
        // Optimistic values would go round an undiscounted loop for ever. So a loop gets a discount
        // of its own, which tends to 1 as the samples grow.
        let discount = match state.closes_loop {
            true => 1.0 - 0.1 / (1.0 + progress.steps / counts.cell_count() as f64).sqrt(),
            false => 1.0,
        };
        let actions = state.columns.iter().map(|column| column.action);
        solver.backup.fill(
            counts,
            (row, slots.len()),
            actions,
            values,
            discount.min(rewards.discount),
        );

        let [latest, tally] = &mut progress.tallies;
        let context = StageContext {
            optimistic_prior: unknown[OPTIMISTIC] - values[row][NEUTRAL],
            randomness: ((latest.random + 1.0) / (latest.repeated + 1.0)).sqrt(),
            typical_reward: rewards.typical(),
            ordinary_reward: rewards.typical_in(0.0),
        };
        let changes = solver.solve(state, slots, context, opponent);
        let [neutral, optimistic] = changes.map(|change| values[row][NEUTRAL] + change);
        values[row] = [neutral, optimistic.min(unknown[OPTIMISTIC].max(neutral))];

        tally.repeated += solver.backup.repeated;
        tally.random += solver.backup.random;
        tally.highest_value = Some(tally.highest_value.map_or(neutral, |v| v.max(neutral)));
    }
}
