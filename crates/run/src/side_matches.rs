//! Matches between frozen agents, which measure a run in a game without a table. They borrow the
//! run's simulator, and touch no checkpoint.

use std::io;
use std::ops::ControlFlow;

use sparring_agents::BuiltinAgent;
use sparring_arena::{MatchResult, MatchSettings, PlayedSteps, Record, Round, StopReason};
use sparring_core::progress::{self, Phase};
use sparring_core::{Info, Player, Rng, Seat};
use sparring_eval::samples::{EpisodeLog, SampleEpisode};
use sparring_eval::{Interval, Mean, Score};

use crate::{Control, Error, Session};

/// A score against uniform play takes this share of the steps played so far, up to a limit.
const SCORE_SHARE: f64 = 0.02;
const MOST_SCORE_STEPS: usize = 200_000;

/// The owners of their random streams, among those that derive from the run's seed.
#[derive(Clone, Copy)]
pub enum Purpose {
    Estimate = 4,
    AgainstUniform = 5,
    Episode = 6,
}

/// What they take over from the run.
#[derive(Clone)]
pub struct SideSettings {
    pub game: Info,
    pub lanes: usize,
    pub run: MatchSettings,
}

pub struct SideMatches<'a> {
    pub settings: &'a SideSettings,
    pub session: &'a mut Session,
    pub control: &'a mut Control,
}

impl SideMatches<'_> {
    /// The stream that gives each match of this purpose its seed.
    pub fn seeds(&self, purpose: Purpose) -> Rng {
        Rng::new(Rng::derive(self.settings.run.seed, purpose as u64).bits())
    }

    /// What each of the results after so many steps earns against uniform play.
    pub async fn against_uniform(
        &mut self,
        frozen: &[Option<BuiltinAgent>; 2],
        played: u64,
    ) -> Result<[Option<Interval>; 2], Error> {
        let _phase = Phase::begin("Scoring the policies against uniform play");
        let (uniform, mut scores): (BuiltinAgent, _) = ("uniform".parse()?, [None; 2]);
        let mut seeds = Rng::derive(self.seeds(Purpose::AgainstUniform).bits(), played);
        let steps = ((SCORE_SHARE * played as f64) as usize).min(MOST_SCORE_STEPS);
        for seat in Seat::BOTH {
            if let Some(agent) = &frozen[seat] {
                let mean = self.score(seat.arrange(agent, &uniform), steps, &mut seeds).await?;
                scores[seat] = Some(mean.interval().for_seat(seat));
            }
        }
        Ok(scores)
    }

    /// Seat 1's mean return over whole episodes from the game's own start, in about so many `steps`.
    pub async fn score(
        &mut self,
        pair: [&BuiltinAgent; 2],
        steps: usize,
        seeds: &mut Rng,
    ) -> Result<Mean, Error> {
        let mut score = Score::new(self.settings.game.discount, steps, self.settings.lanes);
        while let Some(steps) = score.begin_match() {
            let settings = MatchSettings::whole_episodes(steps, score.lanes());
            let add = |steps: PlayedSteps| {
                progress::add(steps.rewards.len(), "steps");
                score.add(&steps.rewards, &steps.outcomes)
            };
            let result = self.play(players(pair), settings, seeds, add).await?;
            if result.stop == StopReason::TooManyViews {
                let why = "too many states for an estimate; lower estimate_steps in config.toml";
                return Err(io::Error::other(why).into());
            }
        }
        Ok(score.mean())
    }

    pub async fn episode(
        &mut self,
        pair: [&BuiltinAgent; 2],
    ) -> Result<Option<SampleEpisode>, Error> {
        let (mut settings, mut log) =
            (MatchSettings::whole_episodes(EpisodeLog::MOST_STEPS, 1), EpisodeLog::default());
        (settings.queries.results, settings.queries.pictures) = ([true; 2], true);
        let seeds = &mut self.seeds(Purpose::Episode);
        let result = self.play(players(pair), settings, seeds, |step| log.add(step)).await?;
        Ok(log.episode(&self.settings.game, &result))
    }

    /// Plays one match, and gives `take` the steps that it records.
    pub async fn play(
        &mut self,
        players: [Player; 2],
        settings: MatchSettings,
        seeds: &mut Rng,
        mut take: impl FnMut(PlayedSteps) -> ControlFlow<()>,
    ) -> Result<Box<MatchResult>, Error> {
        let SideSettings { game, run, .. } = self.settings;
        let settings = MatchSettings { seed: seeds.bits(), deadline: run.deadline, ..settings };
        let sink = |record| match record {
            Record::Round(Round { steps: Some(steps), .. }) => take(steps),
            _ => ControlFlow::Continue(()),
        };
        self.control.check_interrupt()?;
        let result = self.session.play_aside(self.control, players, game, settings, sink).await?;
        self.control.check_interrupt().map(|()| result)
    }
}

fn players(pair: [&BuiltinAgent; 2]) -> [Player; 2] {
    pair.map(|agent| agent.player(None))
}
