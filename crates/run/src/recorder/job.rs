//! What a match hands to the recorder's thread.

use std::sync::Arc;

use sparring_arena::{MatchResult, PlayedSteps, Results, Round};
use sparring_core::{PolicyAnswer, Seat};
use sparring_eval::SideScores;
use sparring_game::Policy;

use crate::checkpoint::{Pending, SavedAnswer, SavedMatch, SavedSteps};

pub struct Job {
    pub work: Work,
    /// The time that the run had played when the job was queued.
    pub seconds: f64,
}

pub enum Work {
    Round(Round),
    Evaluation(Results, SideScores),
    Checkpoint(Arc<SavedMatch>),
    End(Box<MatchResult>),
}

impl Job {
    /// `None` for a job that is no part of the evaluation.
    pub fn to_pending(&self) -> Option<Pending> {
        Some(match &self.work {
            Work::Round(Round { policies, size, chance, steps }) => Pending::Round {
                policies: policies.clone().map(|both| both.map(|p| Some(p?.probabilities.clone()))),
                size: *size,
                chance: *chance,
                steps: steps.clone().map(|steps| {
                    let PlayedSteps { new_episodes, views, actions, rewards, outcomes, .. } = steps;
                    SavedSteps { new_episodes, views, actions, rewards, outcomes }.into()
                }),
            },
            Work::Evaluation(results, scores) => Pending::Evaluation {
                steps: results.steps,
                seconds: self.seconds,
                answers: results.answers.clone().map(|answer| {
                    let PolicyAnswer { probabilities, figures } = answer?;
                    Some(SavedAnswer { probabilities, figures })
                }),
                against_uniform: scores.against_uniform,
                against_earlier: scores.against_earlier,
            },
            Work::Checkpoint(_) | Work::End(_) => return None,
        })
    }
}

impl From<Pending> for Job {
    fn from(pending: Pending) -> Job {
        match pending {
            Pending::Round { policies, size, chance, steps } => {
                let policies = policies.map(|mut both| {
                    let policy =
                        |seat| Some(Policy { seat, probabilities: both[seat].take()? }.into());
                    Seat::BOTH.map(policy)
                });
                let steps = steps.map(|steps| {
                    let SavedSteps { new_episodes, views, actions, rewards, outcomes } = *steps;
                    PlayedSteps {
                        new_episodes,
                        views,
                        actions,
                        rewards,
                        outcomes,
                        drawings: vec![],
                    }
                });
                Job { work: Work::Round(Round { policies, size, chance, steps }), seconds: 0.0 }
            }
            Pending::Evaluation { steps, seconds, answers, against_uniform, against_earlier } => {
                let answers = answers.map(|answer| {
                    let SavedAnswer { probabilities, figures } = answer?;
                    Some(PolicyAnswer { probabilities, figures })
                });
                let results = Results { steps, answers, networks: [None, None] };
                let scores = SideScores { against_uniform, against_earlier };
                Job { work: Work::Evaluation(results, scores), seconds }
            }
        }
    }
}
