//! Matches that are played for a score, between agents that do not change. They borrow a session's
//! simulator, and touch no checkpoint.

mod budget;

use std::io;
use std::ops::ControlFlow;

use sparring_arena::{Deal, MatchResult, MatchSettings, PlayedSteps, Record, Round, StopReason};
use sparring_core::{Info, Rng, Seat};
use sparring_eval::league::{GamePair, PairTally, Schedule};
use sparring_eval::samples::{EpisodeLog, SampleEpisode};
use sparring_eval::{Interval, Mean};

use crate::session::Guests;
use crate::{Control, Error, Session};
use budget::{Budget, MatchSize};

/// What a side match is for. Each purpose has its own random stream, derived from the run's seed.
#[derive(Clone, Copy)]
pub enum Purpose {
    Attack = 4,
    Progress = 5,
    Episode = 6,
    League = 7,
}

impl Purpose {
    pub fn seeds(self, seed: u64, index: u64) -> Rng {
        Rng::derive(Rng::derive(seed, self as u64).bits(), index)
    }
}

pub struct SideMatches<'a> {
    pub session: &'a mut Session,
    pub control: &'a mut Control,
    pub game: &'a Info,
    pub blind: bool,
    pub lanes: usize,
    /// A score of long games may use as few as this. A foreign agent may count on having the same
    /// number of lanes in every match.
    pub fewest_lanes: usize,
    /// Gives each match its seeds.
    pub seeds: Rng,
}

/// Seat 1's mean return, and what it took.
#[derive(Clone, Copy)]
pub struct Score {
    pub mean: Interval,
    pub games: usize,
    pub steps: u64,
}

impl SideMatches<'_> {
    /// Plays whole games from the game's own start, for about so many `steps`. If there is a `watcher`,
    /// it is shown every step.
    pub async fn score(
        &mut self,
        guests: Guests<'_, '_>,
        steps: u64,
        mut watcher: Option<&mut dyn FnMut(PlayedSteps)>,
    ) -> Result<Score, Error> {
        let (mut mean, mut budget) = (Mean::default(), self.budget(steps));
        while let Some(MatchSize { games, lanes }) = budget.next_match() {
            let mut settings = MatchSettings::games(self.deal(games, 0), lanes);
            settings.queries.rounds.steps = watcher.is_some();
            let watch = |step| {
                if let Some(watcher) = &mut watcher {
                    watcher(step);
                }
            };
            let result = self.play(guests, settings, watch).await.and_then(whole)?;
            result.games.iter().flatten().for_each(|game| mean.add(game.earned));
            budget.spend(games, result.results.steps);
        }
        Ok(Score {
            mean: mean.interval(self.session.return_range()),
            games: mean.count,
            steps: budget.spent,
        })
    }

    /// The mean return of one agent against another, from about so many `steps` in both `seatings`.
    pub async fn compare(
        &mut self,
        [first, second]: [Guests<'_, '_>; 2],
        steps: u64,
        openings: u32,
    ) -> Result<Option<Interval>, Error> {
        let mut budget = self.budget(steps);
        let mut tally =
            PairTally::new(Schedule { games: usize::MAX, lanes: self.lanes, openings, sprt: None });
        while let Some(MatchSize { games, lanes }) = budget.next_match() {
            let settings = MatchSettings::games(self.deal(games, openings), lanes);
            let one = self.play(first, settings, drop).await.and_then(whole)?;
            let two = self.play(second, settings, drop).await.and_then(whole)?;
            tally.add(&self.game_pairs(&one, &two));
            budget.spend(games, one.results.steps + two.results.steps);
        }
        Ok(tally.mean(self.session.return_range()))
    }

    fn budget(&self, steps: u64) -> Budget {
        Budget::new(steps, self.fewest_lanes..=self.lanes)
    }

    pub fn deal(&mut self, games: usize, opening: u32) -> Deal {
        Deal { games, seed: self.seeds.bits(), opening }
    }

    /// Plays a deal in two seatings of the same agents. A `sample` is filled with the first game. An
    /// error comes with the seat that the first agent then had.
    pub async fn duplicate(
        &mut self,
        [first, second]: [Guests<'_, '_>; 2],
        deal: Deal,
        sample: Option<&mut Option<SampleEpisode>>,
    ) -> Result<Vec<GamePair>, (Seat, Error)> {
        let (plain, mut log) = (MatchSettings::games(deal, self.lanes), EpisodeLog::default());
        let mut pictured = plain;
        (pictured.queries.drawings, pictured.queries.rounds.steps) =
            (sample.is_some(), sample.is_some());
        let first = self
            .play(first, pictured, |step| log.add(step))
            .await
            .and_then(whole)
            .map_err(|e| (Seat::One, e))?;
        let second =
            self.play(second, plain, drop).await.and_then(whole).map_err(|e| (Seat::Two, e))?;
        if let Some(sample) = sample {
            *sample = log.episode(self.game, &first);
        }
        Ok(self.game_pairs(&first, &second))
    }

    fn game_pairs(&self, first: &MatchResult, second: &MatchResult) -> Vec<GamePair> {
        let both = first.games.iter().zip(&second.games);
        let draw_return = self.session.draw_return();
        both.filter_map(|(&one, &two)| Some(GamePair::new([one?, two?], draw_return))).collect()
    }

    /// Plays one episode for a page. `with_policies` adds the probability of each action, where the
    /// agent gives it.
    pub async fn episode(
        &mut self,
        guests: Guests<'_, '_>,
        with_policies: bool,
    ) -> Result<Option<SampleEpisode>, Error> {
        let (mut settings, mut log) =
            (MatchSettings::games(self.deal(1, 0), self.lanes), EpisodeLog::default());
        settings.steps = EpisodeLog::MOST_STEPS * self.lanes as u64;
        let queries = &mut settings.queries;
        (queries.results, queries.drawings, queries.rounds.steps) =
            ([with_policies; 2], true, true);
        let result = self.play(guests, settings, |step| log.add(step)).await?;
        Ok(log.episode(self.game, &result))
    }

    /// Plays one match, and gives `take` the steps that it records.
    pub async fn play(
        &mut self,
        guests: Guests<'_, '_>,
        settings: MatchSettings,
        mut take: impl FnMut(PlayedSteps),
    ) -> Result<Box<MatchResult>, Error> {
        let settings = MatchSettings { seed: self.seeds.bits(), blind: self.blind, ..settings };
        let sink = |record| {
            if let Record::Round(Round { steps: Some(steps), .. }) = record {
                take(steps);
            }
            ControlFlow::Continue(())
        };
        self.session.play_side_match(self.control, guests, self.game, settings, sink).await
    }
}

/// The games of a match that was cut off are no fair sample.
fn whole(result: Box<MatchResult>) -> Result<Box<MatchResult>, Error> {
    match result.stop {
        StopReason::TooManyViews => Err(io::Error::other(
            "the names of the states in one match take too much memory; use fewer steps or lanes",
        )
        .into()),
        _ => Ok(result),
    }
}
