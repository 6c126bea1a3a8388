//! Who won the episodes of a run, where an agent gives no policy to be evaluated.

use serde::{Deserialize, Serialize};
use sparring_arena::{Pairing, PlayedSteps};
use sparring_core::simulator::Outcome;
use sparring_core::{LaneSchedule, Seat};

use crate::stored::{Returns, SavedTally};
use crate::{Interval, NORMAL_95, ReturnRange};

/// For seat 1, over the whole run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// Episodes began anywhere and were cut short, so they are no fair sample of the game's own.
    pub exploring_starts: bool,
    pub reward_per_step: f64,
}

impl Tally {
    /// Seat 1's wins less its losses. If no episode has ended, its reward by step.
    pub(crate) fn lead(self) -> Interval {
        let (wins, losses) = (self.wins as f64, self.losses as f64);
        match self.wins + self.draws + self.losses {
            0 => Interval::exact(self.reward_per_step),
            _ => Interval::around(wins - losses, NORMAL_95 * (wins + losses).sqrt()),
        }
    }
}

pub(crate) struct TallyEvaluator {
    lanes: LaneSchedule,
    exploring_starts: bool,
    /// Seat 1's return in a drawn episode.
    draw_return: f64,
    range: ReturnRange,
    pub sums: SavedTally,
}

impl TallyEvaluator {
    pub fn new(pairing: &Pairing, draw_return: f64) -> TallyEvaluator {
        let table = pairing.table().map(AsRef::as_ref);
        let returns =
            Returns::new(Seat::One, pairing.game().discount, table.filter(|t| !t.never_ends()));
        TallyEvaluator {
            lanes: pairing.lanes(),
            exploring_starts: pairing.exploring().restart > 0.0,
            draw_return,
            range: ReturnRange::of(table),
            sums: SavedTally { returns, results: [0; 3] },
        }
    }

    pub fn with(self, sums: SavedTally) -> TallyEvaluator {
        TallyEvaluator { sums, ..self }
    }

    pub fn add(&mut self, play: &PlayedSteps) {
        let SavedTally { returns, results } = &mut self.sums;
        returns.add(play, |earned, outcome| {
            let result =
                usize::from(earned <= self.draw_return) + usize::from(earned < self.draw_return);
            results[result] += u64::from(outcome == Outcome::Ended || !self.exploring_starts);
        });
    }

    /// The tally, and the mean return if episodes are played from the start and enough have ended.
    pub fn measure(&self) -> (Tally, Option<Interval>) {
        let SavedTally { returns, results: [wins, draws, losses] } = &self.sums;
        let (exploring_starts, reward_per_step) =
            (self.exploring_starts, returns.mean_reward(self.lanes).unwrap_or(0.0));
        let earned = returns.earned(self.lanes).filter(|_| !exploring_starts);
        let mean = earned.and_then(|earned| Some(Interval::around(earned.mean, earned.margin?)));
        let tally = Tally {
            wins: *wins,
            draws: *draws,
            losses: *losses,
            exploring_starts,
            reward_per_step,
        };
        (tally, mean.map(|mean| self.range.limit(mean)))
    }
}
