//! The planner's part of a checkpoint.

use sparring_core::AgentError;

use super::Planner;
use super::stage_game::Weight;
use super::state::{Column, Slot, State};
use crate::fsp::counts::Counts;
use crate::fsp::critic::Values;
use crate::fsp::rewards::RewardStats;
use crate::saved::{self, FINITE, NON_NEGATIVE, RETURNS, check_column, check_policy, ensure};
use crate::views::{END, KnownViews};

impl Planner {
    /// For a checkpoint that has counts and values, but no plans.
    pub fn inherit(
        views: &KnownViews,
        counts: &Counts,
        values: &Values,
        rewards: &RewardStats,
    ) -> Planner {
        let mut planner = Planner::default();
        planner.grow(views, rewards);
        views.rows().for_each(|row| planner.values[row] = [values.get(row); 2]);
        planner.progress.inherited_steps = counts.samples() as f64;
        planner
    }

    pub fn save(&self) -> saved::Planner<'_> {
        let states = || self.states.iter().skip(END + 1);
        let columns = move || states().flat_map(|state| &state.columns);
        let (slots, column_count) = (&self.slots, columns().count());
        saved::Planner {
            progress: self.progress,
            opponent: self.opponent,
            order: (&self.order).into(),
            plans: [0, 1].map(|plan| saved::Plan {
                values: self.values.iter().skip(END + 1).map(|values| values[plan]).collect(),
                own: save_weights(slots.len(), move || slots.iter().map(move |s| s.weights[plan])),
                opponent: save_weights(column_count, move || {
                    columns().map(move |c| c.weights[plan])
                }),
            }),
            confidences: states().map(|state| state.confidence).collect(),
            deficits: states().map(|state| state.deficit).collect(),
            budgets: states().map(|state| state.budget).collect(),
            closes_loop: states().map(|state| state.closes_loop).collect(),
            column_counts: states().map(|state| state.columns.len() as u16).collect(),
            explorer: saved::Column::lazy(slots.len(), || slots.iter().map(|slot| slot.explorer)),
            column_actions: columns().map(|column| column.action).collect(),
            tested_counts: saved::Column::lazy(column_count, move || columns().map(|c| c.tested)),
        }
    }

    pub fn restore(
        saved: saved::Planner,
        views: &KnownViews,
        counts: &Counts,
    ) -> Result<Planner, AgentError> {
        check(&saved, views)?;
        let plans = &saved.plans;
        let mut columns = (0..saved.column_actions.len()).map(|index| Column {
            action: saved.column_actions[index],
            weights: plans.each_ref().map(|plan| weight(&plan.opponent, index)),
            tested: saved.tested_counts[index],
        });
        let (mut states, mut values) = (vec![State::default()], vec![[0.0; 2]]);
        for (view, row) in views.rows().enumerate() {
            let columns = Vec::from_iter(columns.by_ref().take(saved.column_counts[view].into()));
            let mut counted = 0;
            counts.each_column(row, |action| {
                counted += usize::from(columns.binary_search_by_key(&action, |c| c.action).is_ok());
            });
            ensure(
                counted == columns.len(),
                "it plans for an action that the opponent never played",
            )?;
            values.push(plans.each_ref().map(|plan| plan.values[view]));
            states.push(State {
                columns,
                confidence: saved.confidences[view],
                deficit: saved.deficits[view],
                budget: saved.budgets[view],
                closes_loop: saved.closes_loop[view],
            });
        }
        let slot = |(index, &explorer)| Slot {
            weights: plans.each_ref().map(|plan| weight(&plan.own, index)),
            explorer,
        };
        Ok(Planner {
            progress: saved.progress,
            opponent: saved.opponent,
            slots: saved.explorer.iter().enumerate().map(slot).collect(),
            order: saved.order.into_owned(),
            states,
            values,
            solver: Default::default(),
        })
    }
}

fn save_weights<'a, I: Iterator<Item = Weight>>(
    len: usize,
    weights: impl Fn() -> I + Copy + 'a,
) -> saved::PlanWeights<'a> {
    saved::PlanWeights {
        energies: saved::Column::lazy(len, move || weights().map(|weight| weight.energy)),
        policy: saved::Column::lazy(len, move || weights().map(|weight| weight.probability)),
    }
}

fn weight(saved: &saved::PlanWeights, index: usize) -> Weight {
    Weight { energy: saved.energies[index], probability: saved.policy[index] }
}

fn check(saved: &saved::Planner, views: &KnownViews) -> Result<(), AgentError> {
    let (rows, slots) = (views.rows().len(), views.slot_count());
    let column_counts = || saved.column_counts.iter().map(|&count| usize::from(count));
    let columns = column_counts().sum();
    check_column("planned views", &saved.order, rows, 1..=rows as u32)?;
    check_column("confidences", &saved.confidences, rows, 0.0..=1.0)?;
    check_column("costs of exploring", &saved.deficits, rows, FINITE)?;
    check_column("budgets", &saved.budgets, rows, NON_NEGATIVE)?;
    check_column("marks of loops", &saved.closes_loop, rows, ..)?;
    check_column("counts of columns", &saved.column_counts, rows, ..)?;
    check_policy("explorer", &saved.explorer, views.action_counts())?;
    check_column("planned columns", &saved.column_actions, columns, ..)?;
    check_column("tested counts", &saved.tested_counts, columns, NON_NEGATIVE)?;
    for plan in &saved.plans {
        check_column("planned values", &plan.values, rows, RETURNS)?;
        check_column("planned energies", &plan.own.energies, slots, -100.0..=0.0)?;
        check_column(
            "simulated opponent's energies",
            &plan.opponent.energies,
            columns,
            -100.0..=0.0,
        )?;
        check_policy("plan", &plan.own.policy, views.action_counts())?;
        check_policy(
            "simulated opponent's policy",
            &plan.opponent.policy,
            column_counts().filter(|&n| n > 0),
        )?;
    }
    let saved::PlannerProgress { steps, inherited_steps, credit, position, next_sort, tallies } =
        saved.progress;
    let tallied = tallies.iter().flat_map(|tally| [tally.repeated, tally.random]);
    let counters = Vec::from_iter([steps, inherited_steps, next_sort].into_iter().chain(tallied));
    check_column("planner's counters", &counters, counters.len(), NON_NEGATIVE)?;
    let highest = tallies.map(|tally| tally.highest_value.unwrap_or(0.0));
    check_column("highest values", &highest, 2, RETURNS)?;
    ensure(position <= rows && (0.0..1.0).contains(&credit), "its sweep is out of range")
}
