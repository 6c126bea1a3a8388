//! A sample episode from the first lane of a match.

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

    pub fn add(&mut self, step: PlayedSteps) {
        if self.0.len() < FRAMES && self.outcome() == Outcome::Continued {
            self.0.push(step);
        }
    }

    fn outcome(&self) -> Outcome {
        self.0.last().map_or(Outcome::Continued, |step| step.outcomes[0])
    }

    /// The match must have asked for pictures. Its results, if it has any, give the probabilities.
    pub fn episode(&self, game: &Info, result: &MatchResult) -> Option<SampleEpisode> {
        let policies = Seat::BOTH.map(|seat| {
            let probabilities = result.results.answers[seat].as_ref()?.probabilities.clone();
            Some(Policy { seat, probabilities })
        });
        // A seat's view, its action and that action's probability.
        let choice = |step: &PlayedSteps, seat: Seat| {
            let (key, action) = (step.views[seat][0], step.actions[seat][0]);
            let view = result.views.all(seat).keys.iter().position(|&seen| seen == key)?;
            let row =
                policies[seat].as_ref().and_then(|policy| rows(&result.views, policy).nth(view));
            let probability =
                row.and_then(|(legal, row)| Some(row[legal.binary_search(&action).ok()?]));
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
        (!self.0.is_empty())
            .then_some(SampleEpisode { frames, ended: self.outcome() == Outcome::Ended })
    }
}
