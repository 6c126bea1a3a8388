//! Whether a game's states repeat often enough for a table to learn them.
//!
//! It goes by uniform play. The share of the latest steps that met a new view estimates the chance
//! that the next one will.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use sparring_agents::BuiltinAgent;
use sparring_core::{Info, MAX_NETWORK_FEATURES, Player, Profile, Seat, ViewKey};

use crate::{MatchSettings, Record, Round};

/// The share is first taken after so many steps, then whenever they have doubled, and last after the most.
const FEWEST_STEPS: u64 = 2048;
const MOST_STEPS: u64 = 16_384;
/// Few, so that each plays many episodes or a long one.
const LANES: usize = 32;

/// Give it the records of a match between its [`players`](Repetition::players).
#[derive(Debug, Default)]
pub struct Repetition {
    seen: [FxHashSet<ViewKey>; 2],
    /// The steps that met a new view, since the share was last taken.
    new: u64,
    /// So far.
    pub steps: u64,
    /// The latest share.
    pub share_new: Option<f64>,
}

impl Repetition {
    /// With a greater share of new views, a table would seldom meet a view twice.
    pub const MOST_NEW: f64 = 0.4;

    /// Whether an agent leaves the choice to the match, and a network could take this game. One that
    /// has a table of its own is always learned by a table.
    pub fn is_needed(game: &Info, has_table: bool, profiles: &[Profile; 2]) -> bool {
        profiles.iter().any(|profile| profile.offers_network)
            && !has_table
            && (1..=MAX_NETWORK_FEATURES).contains(&game.features)
    }

    pub fn players() -> [Player; 2] {
        Seat::BOTH.map(|_| BuiltinAgent::uniform().player(None))
    }

    /// Its seed is fixed, so that every run of a game makes the same choice.
    pub fn settings() -> MatchSettings {
        MatchSettings::whole_episodes(MOST_STEPS, LANES)
    }

    /// Breaks once it is clear that states repeat.
    pub fn record(&mut self, record: Record) -> ControlFlow<()> {
        let Record::Round(Round { steps: Some(steps), .. }) = record else {
            return ControlFlow::Continue(());
        };
        let [ones, twos] = steps.views;
        for (one, two) in ones.into_iter().zip(twos) {
            if self.share_new.is_some() && !self.states_rarely_repeat() {
                return ControlFlow::Break(());
            }
            self.new += u64::from(self.seen[0].insert(one) | self.seen[1].insert(two));
            self.steps += 1;
            if self.steps.is_power_of_two() {
                let share = std::mem::take(&mut self.new) as f64 / (self.steps as f64 / 2.0);
                self.share_new = (self.steps >= FEWEST_STEPS).then_some(share);
            }
        }
        ControlFlow::Continue(())
    }

    /// Whether too many states are new for a table to learn the game.
    pub fn states_rarely_repeat(&self) -> bool {
        self.share_new.is_some_and(|share| share > Self::MOST_NEW)
    }
}
