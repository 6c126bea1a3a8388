//! The two plans of one state.

use sparring_core::ActionId;
use sparring_core::hot::refill;

use super::backup::{Backup, NEUTRAL, OPTIMISTIC};
use super::stage_game::{StageGame, Weight};
use crate::fsp::counts::Counts;
use crate::fsp::equations::normalize;
use crate::fsp::rule::BAR;
use crate::saved::OpponentEvidence;

#[derive(Default)]
pub struct State {
    /// The opponent's actions that have been seen, in ascending order.
    pub columns: Vec<Column>,
    /// How far its plan is preferred to uniform play, from 0 to 1.
    pub confidence: f64,
    /// What exploring has cost so far, and what it may cost.
    pub deficit: f64,
    pub budget: f64,
    pub closes_loop: bool,
}

/// One of the player's actions.
#[derive(Clone, Copy)]
pub struct Slot {
    /// By plan.
    pub weights: [Weight; 2],
    /// Its probability when exploring.
    pub explorer: f64,
}

/// One of the opponent's actions.
pub struct Column {
    pub action: ActionId,
    pub weights: [Weight; 2],
    /// Its samples at the latest test for a change.
    pub tested: f64,
}

/// What a state's plans take from the rest of the game.
#[derive(Clone, Copy)]
pub struct StageContext {
    /// The optimistic value of a state without samples, less this state's neutral value.
    pub optimistic_prior: f64,
    /// `κ`: near 0 in a game without chance, and 1 where every joint action has some.
    pub randomness: f64,
    pub typical_reward: f64,
    /// A reward that is surely no outlier.
    pub ordinary_reward: f64,
}

/// It holds only buffers. The caller fills the backup.
#[derive(Default)]
pub struct StateSolver {
    pub backup: Backup,
    game: StageGame,
    /// A distribution over one side's actions.
    mix: Vec<f64>,
}

/// The opponent is judged only in states with so many samples for each cell. By then a learner has
/// changed its play there, and an opponent that explores has shown the cells that matter.
const WELL_SAMPLED: f64 = 16.0;

impl StateSolver {
    /// Improves both plans. Returns their values, less the state's former neutral one.
    pub fn solve(
        &mut self,
        state: &mut State,
        slots: &mut [Slot],
        context: StageContext,
        opponent: &mut OpponentEvidence,
    ) -> [f64; 2] {
        let StateSolver { backup, game, mix: frequencies } = self;
        let StageContext { optimistic_prior, randomness, typical_reward, ordinary_reward } =
            context;
        let (samples, per_cell) = (backup.samples, backup.samples / backup.cell_count());
        let stakes = backup.stakes().min(2.0 * BAR * typical_reward);
        let tested = state.columns.iter().map(|column| column.tested).sum();
        opponent.test(&backup.columns, tested, state.columns.iter_mut().map(|c| &mut c.tested));
        refill(frequencies, backup.columns.iter().map(|count| count / samples));

        // The neutral plan is the result, so it is solved more exactly.
        let plans = [(NEUTRAL, 0.1, 8.0), (OPTIMISTIC, 1.0, 1.0)];
        let values = plans.map(|(plan, slack, effort)| {
            let own = slots.iter().map(|slot| slot.weights[plan]);
            let other = state.columns.iter().map(|column| column.weights[plan]);
            match plan {
                NEUTRAL => game.load(backup.neutral(), own, other),
                _ => game.load(backup.optimistic(optimistic_prior, randomness), own, other),
            }
            let tolerance = slack * stakes.min(2.0 * BAR * ordinary_reward) / samples;
            let value = match opponent.is_fixed() {
                true => game.respond(frequencies, tolerance),
                false => {
                    game.solve(tolerance, (10.0 + effort * per_cell.sqrt()).min(200.0) as usize)
                }
            };
            if plan == NEUTRAL && !opponent.is_fixed() && per_cell >= WELL_SAMPLED {
                opponent.add_guess(backup.chance_of_unseen(game.own.best(), game.opponent.best()));
                if !opponent.has_changed() && frequencies.len() > 1 {
                    opponent.add_gain(game.best_against(frequencies) - value, stakes, samples);
                }
            }
            game.own.store(slots.iter_mut().map(|slot| &mut slot.weights[plan]));
            game.opponent.store(state.columns.iter_mut().map(|column| &mut column.weights[plan]));
            value
        });

        let noise = backup.deviation.min(BAR * typical_reward);
        // A response needs only the cells that the opponent plays, so less exploring finds it.
        let share = if opponent.is_fixed() { 0.2 } else { 0.7 };
        state.budget =
            share * (stakes + 4.0 * noise) * backup.cell_count() * per_cell.sqrt().sqrt();
        state.confidence = per_cell.min(1.0);
        self.set_explorer(slots, randomness);
        values
    }

    /// The optimistic plan and, in a game with chance, a share of the actions with rare cells.
    fn set_explorer(&mut self, slots: &mut [Slot], randomness: f64) {
        self.mix.resize(slots.len(), 0.0);
        self.backup.novelty(&mut self.mix);
        normalize(&mut self.mix);
        let share = (1.5 * randomness).min(0.4);
        for (slot, novelty) in slots.iter_mut().zip(&self.mix) {
            slot.explorer = (1.0 - share) * slot.weights[OPTIMISTIC].probability + share * novelty;
        }
    }
}

fn uniform(actions: usize) -> [Weight; 2] {
    [Weight { energy: 0.0, probability: 1.0 / actions as f64 }; 2]
}

impl Slot {
    /// In a new state with so many actions.
    pub fn one_of(actions: usize) -> Slot {
        Slot { weights: uniform(actions), explorer: 1.0 / actions as f64 }
    }
}

impl State {
    pub fn add_new_columns(&mut self, row: usize, counts: &Counts) {
        let (known, mut seen) = (self.columns.len(), 0);
        counts.each_column(row, |_| seen += 1);
        if seen > known {
            self.columns.reserve_exact(seen - known);
            let weights = if known == 0 { uniform(seen) } else { Default::default() };
            counts.each_column(row, |action| {
                if self.columns[..known].binary_search_by_key(&action, |c| c.action).is_err() {
                    self.columns.push(Column { action, weights, tested: 0.0 });
                }
            });
            self.columns.sort_unstable_by_key(|column| column.action);
        }
    }
}
