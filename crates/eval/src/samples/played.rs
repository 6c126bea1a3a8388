//! A sample episode of a game without a table, from a match in one lane.

use std::ops::ControlFlow;

use sparring_arena::{MatchResult, PlayedSteps};
use sparring_core::simulator::Outcome;
use sparring_core::{Info, Seat};
use sparring_game::Policy;

use super::pick::{FRAMES, clipped, rows};
use super::{SampleEpisode, SampleStep, ShownState};

/// The steps of the first episode, as far as a page shows it.
#[derive(Default)]
pub struct EpisodeLog(Vec<PlayedSteps>);

impl EpisodeLog {
    pub const MOST_STEPS: u64 = FRAMES as u64;

    /// Takes a step, and breaks once the episode is over.
    pub fn add(&mut self, step: PlayedSteps) -> ControlFlow<()> {
        if !self.has_ended() {
            self.0.push(step);
        }
        if self.has_ended() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn has_ended(&self) -> bool {
        self.0.last().is_some_and(|step| step.outcomes != [Outcome::Continued])
    }

    /// The match must have asked for pictures, and for both results.
    pub fn episode(&self, game: &Info, result: &MatchResult) -> Option<SampleEpisode> {
        // A seat's view, its action and that action's probability.
        let choice = |step: &PlayedSteps, seat: Seat| {
            let (key, action) = (step.views[seat][0], step.actions[seat][0]);
            let view = result.views.all(seat).keys.iter().position(|&seen| seen == key)?;
            let probabilities = result.results.answers[seat].as_ref()?.probabilities.clone();
            let policy = Policy { seat, probabilities };
            let (legal, probabilities) = rows(&result.views, &policy).nth(view)?;
            let probability = probabilities[legal.binary_search(&action).ok()?];
            let name = clipped(&game.actions[seat][action.index()]);
            Some((clipped(&result.views.name(view, seat)), (name, probability)))
        };
        let frame = |step: &PlayedSteps| {
            let ((view_1, one), (view_2, two)) =
                (choice(step, Seat::One)?, choice(step, Seat::Two)?);
            let (name, views) = match game.hidden_information {
                true => (String::new(), Some([view_1, view_2])),
                false => (view_1, None),
            };
            let drawing = step.drawings.first().filter(|drawing| !drawing.is_empty()).cloned();
            let state = ShownState { name, drawing, views };
            Some(SampleStep { state, actions: [one, two], reward: step.rewards[0] })
        };
        let frames = self.0.iter().map(frame).collect::<Option<_>>()?;
        Some(SampleEpisode { frames, ended: self.0.last()?.outcomes == [Outcome::Ended] })
    }
}
