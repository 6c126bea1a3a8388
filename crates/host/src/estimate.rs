//! What can be said of two results without a model: an estimate of a lower bound on their NashConv.
//!
//! A response is trained against each frozen result, and then frozen itself. Whatever it gains on
//! fresh episodes, a best response would gain at least as much.

mod interval;
mod score;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use sparring_arena::{
    AgentSpec, Ending, LIVE_LANES, Match, Own, Player, Record, Settings, Stop, Watch,
};
use sparring_game::{Info, Rng, Seat};
use sparring_learn::Exploiter;
use sparring_report::{LiveFolder, Metrics, Status, Summary};

use crate::host::Notice;
use crate::plan::Plan;
use crate::results::policy_file;
use crate::run::REPLACEMENTS;
use crate::venue::{Scribe, Venue};
use crate::{Error, Host};
use interval::{Mean, lower_bound};
use score::Score;

/// Of the estimate's steps, each response is trained on this share, and each of three pairs is
/// scored on this one.
const TRAINING: f64 = 0.4;
const SCORING: f64 = (1.0 - 2.0 * TRAINING) / 3.0;
/// A response gets fewer lanes than the run had, if it would otherwise have fewer rounds than this.
const TRAINING_ROUNDS: usize = 1000;
/// The owner of its streams, among those that derive from the run's seed.
const ESTIMATE: u64 = 4;

/// An estimate that is due once the run's results are written.
pub(crate) struct Estimate {
    game: Info,
    /// The agents that play the results.
    frozen: [String; 2],
    steps: u64,
    lanes: usize,
    seed: u64,
    max_states: usize,
    deadline: Duration,
}

impl Estimate {
    /// `None` if the run needs none, or a seat has no result to freeze.
    pub fn after(ending: &Ending, plan: &Plan, game: &Info, folder: &LiveFolder) -> Option<Self> {
        let config = &plan.config;
        let steps = config.estimate_steps.unwrap_or(ending.results.steps / 2);
        let wanted = steps > 0 && plan.table().is_none() && config.regret.is_none();
        let frozen = |seat: Seat| match (&plan.agents[seat], &ending.results.answers[seat]) {
            (AgentSpec::Own(own), _) if own.is_frozen() => Some(own.spec().to_owned()),
            _ if ending.networks[seat].is_some() => Some(replay(&folder.network_path(seat))),
            (_, Some(answer)) if !answer.probabilities.is_empty() => {
                Some(replay(&folder.policy_path(seat)))
            }
            _ => None,
        };
        (wanted && ending.stop == Stop::Finished).then_some(Estimate {
            game: game.clone(),
            frozen: [frozen(Seat::One)?, frozen(Seat::Two)?],
            steps,
            lanes: config.lanes?,
            seed: Rng::derive(config.seed, ESTIMATE).bits(),
            max_states: config.max_states as usize,
            deadline: config.deadline,
        })
    }

    /// Adds the figures to the summary and to the last evaluation. Until they are there, the folder
    /// says that the run was interrupted, so that `resume` makes the estimate again.
    pub async fn complete(
        self,
        mut summary: Summary,
        folder: &LiveFolder,
        venue: &mut Venue,
        host: &mut Host,
    ) -> Result<Summary, Error> {
        (host.audience)(Notice::Estimating { steps: self.steps });
        let mut trial = Trial { estimate: &self, folder, venue, host, rng: Rng::new(self.seed) };
        match trial.measure(&mut summary.metrics).await {
            Err(Error::Interrupted) => return Ok(summary),
            outcome => outcome?,
        }
        summary.status = Status::Finished;
        folder.rewind_metrics(summary.metrics.steps)?;
        folder.append_metrics(&summary.metrics)?;
        folder.write_summary(&summary)?;
        Ok(summary)
    }
}

fn replay(file: &Path) -> String {
    format!("policy:{}", file.display())
}

/// The matches of an estimate. They borrow the run's simulator, and touch no checkpoint.
struct Trial<'a> {
    estimate: &'a Estimate,
    folder: &'a LiveFolder,
    venue: &'a mut Venue,
    host: &'a mut Host,
    /// It gives each match its seed.
    rng: Rng,
}

impl Trial<'_> {
    /// Begins again whenever a worker has to be replaced.
    async fn measure(&mut self, metrics: &mut Metrics) -> Result<(), Error> {
        for _ in 0..REPLACEMENTS {
            match self.attempt(metrics).await {
                Err(Error::Fault(fault)) if self.venue.vacate(&fault) => {
                    self.venue.gather(self.host, None, Some(&fault)).await?;
                }
                outcome => return outcome,
            }
        }
        self.attempt(metrics).await
    }

    async fn attempt(&mut self, metrics: &mut Metrics) -> Result<(), Error> {
        self.rng = Rng::new(self.estimate.seed);
        let [one, two] = [self.estimate.frozen[0].parse()?, self.estimate.frozen[1].parse()?];
        let responses =
            [self.respond(Seat::One, &two).await?, self.respond(Seat::Two, &one).await?];
        let value = self.score([&one, &two]).await?;
        let most = self.score([&responses[0], &two]).await?;
        let least = self.score([&one, &responses[1]]).await?;
        let bound = lower_bound(most, value, least);
        for (name, figure) in
            [("value_estimate", value.interval()), ("nash_conv_lower_bound", bound)]
        {
            metrics.set(name, figure.estimate);
            metrics.set(format!("{name}_low"), figure.low);
            metrics.set(format!("{name}_high"), figure.high);
        }
        Ok(())
    }

    /// Trains a response in the `seat`, and keeps it in the folder.
    async fn respond(&mut self, seat: Seat, frozen: &Own) -> Result<Own, Error> {
        let learner = match frozen.profile().wants_features {
            true => "fsp:model=mlp".parse::<Own>()?.player(None),
            false => Player::new(Exploiter::profile(), |welcome, _| {
                Ok(Box::new(Exploiter::new(welcome)))
            }),
        };
        let players = seat.arrange(learner, frozen.player(None));
        let steps = (TRAINING * self.estimate.steps as f64).ceil() as u64;
        let lanes = self.estimate.lanes.min(LIVE_LANES.max(steps as usize / TRAINING_ROUNDS));
        let mut settings = self.settings(&players, lanes, steps);
        settings.max_states = self.estimate.max_states;
        settings.profiles[seat.other()].gives_policy = false;
        let ending = self.play(players, settings, |_| ControlFlow::Continue(())).await?;
        let path = match (&ending.networks[seat], &ending.results.answers[seat]) {
            (Some(network), _) => {
                self.folder.write_response(seat, "safetensors", |out| out.write_all(network))?
            }
            (None, answer) => {
                let probabilities = answer.as_ref().map_or(&[][..], |a| &a.probabilities);
                let file = policy_file(&self.estimate.game, seat, probabilities, &ending.directory);
                self.folder.write_response(seat, "json", |out| file.write(out))?
            }
        };
        Ok(replay(&path).parse()?)
    }

    /// Seat 1's mean return, over whole episodes from the game's own start.
    async fn score(&mut self, pair: [&Own; 2]) -> Result<Mean, Error> {
        let Estimate { game, steps, lanes, .. } = self.estimate;
        let mut score = Score::new(game.discount, (SCORING * *steps as f64) as usize, *lanes);
        while let Some(steps) = score.open_heat() {
            let players = pair.map(|agent| agent.player(None));
            let mut settings = self.settings(&players, score.lanes(), steps);
            settings.watch = Watch { play: true, ..Watch::default() };
            for profile in &mut settings.profiles {
                (profile.markov, profile.gives_policy) = (false, false);
            }
            let scribe = |record| match record {
                Record::Round(round) => round.play.map_or(ControlFlow::Continue(()), |play| {
                    score.add(&play.rewards, &play.outcomes)
                }),
                _ => ControlFlow::Continue(()),
            };
            if let Stop::TooManyStates(_) = self.play(players, settings, scribe).await?.stop {
                let why = "too many states for an estimate; lower estimate_steps in config.toml";
                return Err(std::io::Error::other(why).into());
            }
        }
        Ok(score.mean())
    }

    fn settings(&mut self, players: &[Player; 2], lanes: usize, steps: u64) -> Settings {
        let profiles = players.each_ref().map(|player| player.profile().clone());
        let plain = Settings::new(&self.estimate.game, profiles, steps);
        let (seed, deadline) = (self.rng.bits(), self.estimate.deadline);
        Settings { lanes: lanes.min(plain.lanes), seed, deadline, ..plain }
    }

    async fn play(
        &mut self,
        players: [Player; 2],
        settings: Settings,
        scribe: impl Scribe,
    ) -> Result<Box<Ending>, Error> {
        self.host.carry_on()?;
        self.venue.reseat(players);
        let ending = self.venue.drive(self.host, Match::new(settings, None, None), scribe).await?;
        self.host.carry_on().map(|()| ending)
    }
}
