//! What can be said of two results without a model: an estimate of a lower bound on their NashConv.
//!
//! A response is trained against each frozen result, and then frozen itself. Whatever it gains on
//! fresh episodes, a best response would gain at least as much.

use std::io;
use std::ops::ControlFlow;

use sparring_agents::{BuiltinAgent, Exploiter};
use sparring_arena::{
    Lanes, MatchResult, MatchSettings, Queries, Record, Round, RoundQueries, StopReason,
};
use sparring_core::{Info, LIVE_LANES, Player, Rng, Seat};
use sparring_eval::{Mean, Metrics, Score, lower_bound};

use crate::folder::LockedFolder;
use crate::results::{has_policy, policy_file};
use crate::session::REPLACEMENTS;
use crate::{Control, Error, Notice, Plan, RecordSink, Session, Status, Summary};

/// The share of the estimate's steps that each of the two responses is trained on.
const TRAINING: f64 = 0.4;
/// The share that each of the three pairs is scored on.
const SCORING: f64 = (1.0 - 2.0 * TRAINING) / 3.0;
/// A response gets fewer lanes than the run had, if it would otherwise have fewer ticks than this.
const TRAINING_TICKS: usize = 1000;
/// The owner of its random streams, among those that derive from the run's seed.
const ESTIMATE: u64 = 4;

/// An estimate that is due once the run's results are written.
pub(crate) struct Estimate {
    game: Info,
    frozen: [Frozen; 2],
    steps: u64,
    lanes: usize,
    /// The run's own.
    settings: MatchSettings,
}

/// What plays a seat's result.
enum Frozen {
    /// The agent itself, which learns nothing.
    Agent(Box<BuiltinAgent>),
    NetworkFile,
    PolicyFile,
}

impl Estimate {
    /// `None` if the run needs none, or a seat has no result to freeze.
    pub fn after(result: &MatchResult, plan: &Plan, game: &Info) -> Option<Estimate> {
        let config = &plan.config;
        let steps = config.estimate_steps.unwrap_or(result.results.steps / 2);
        let wanted = steps > 0 && plan.table().is_none() && config.regret.is_none();
        let frozen = |seat: Seat| match &plan.builtin[seat] {
            Some(agent) if agent.is_frozen() => Some(Frozen::Agent(agent.clone().into())),
            _ if result.networks[seat].is_some() => Some(Frozen::NetworkFile),
            _ => has_policy(result, seat).then_some(Frozen::PolicyFile),
        };
        (wanted && result.stop == StopReason::Finished).then_some(Estimate {
            game: game.clone(),
            frozen: [frozen(Seat::One)?, frozen(Seat::Two)?],
            steps,
            lanes: config.lanes?,
            settings: plan.match_settings(),
        })
    }

    /// Adds the figures to the summary and to the last evaluation. Until they are there, the folder
    /// says that the run was interrupted, so that `resume` makes the estimate again.
    pub async fn complete(
        self,
        mut summary: Summary,
        folder: &LockedFolder,
        session: &mut Session,
        control: &mut Control,
    ) -> Result<Summary, Error> {
        (control.observer)(Notice::Estimating { steps: self.steps });
        let mut matches =
            Matches { estimate: &self, folder, session, control, seeds: self.seeds() };
        match matches.measure(&mut summary.metrics).await {
            Err(Error::Interrupted) => return Ok(summary),
            outcome => outcome?,
        }
        summary.status = Status::Finished;
        control.publisher.restart_curves(folder, &folder.rewind_metrics(summary.metrics.steps)?)?;
        folder.append_metrics(&summary.metrics)?;
        control.publisher.extend_curves(folder, &summary.metrics)?;
        folder.write_summary(&summary)?;
        Ok(summary)
    }

    fn seeds(&self) -> Rng {
        Rng::new(Rng::derive(self.settings.seed, ESTIMATE).bits())
    }
}

/// The matches of an estimate. They borrow the run's simulator, and touch no checkpoint.
struct Matches<'a> {
    estimate: &'a Estimate,
    folder: &'a LockedFolder,
    session: &'a mut Session,
    control: &'a mut Control,
    seeds: Rng,
}

impl Matches<'_> {
    /// Begins again whenever a worker has to be replaced.
    async fn measure(&mut self, metrics: &mut Metrics) -> Result<(), Error> {
        for _ in 0..REPLACEMENTS {
            match self.attempt(metrics).await {
                Err(Error::Fault(fault)) if self.session.vacate(&fault) => {
                    self.session.wait_for_peers(self.control, Some(&fault)).await?;
                }
                outcome => return outcome,
            }
        }
        self.attempt(metrics).await
    }

    async fn attempt(&mut self, metrics: &mut Metrics) -> Result<(), Error> {
        self.seeds = self.estimate.seeds();
        let [one, two] = [self.frozen(Seat::One)?, self.frozen(Seat::Two)?];
        let responses =
            [self.respond(Seat::One, &two).await?, self.respond(Seat::Two, &one).await?];
        let value = self.score([&one, &two]).await?;
        let most = self.score([&responses[0], &two]).await?;
        let least = self.score([&one, &responses[1]]).await?;
        metrics.value_estimate = Some(value.interval());
        metrics.nash_conv_lower_bound = Some(lower_bound(most, value, least));
        Ok(())
    }

    fn frozen(&self, seat: Seat) -> Result<BuiltinAgent, Error> {
        let path = match &self.estimate.frozen[seat] {
            Frozen::Agent(agent) => return Ok((**agent).clone()),
            Frozen::NetworkFile => self.folder.network_path(seat),
            Frozen::PolicyFile => self.folder.policy_path(seat),
        };
        Ok(BuiltinAgent::from_policy_file(&path)?)
    }

    /// Trains a response in the `seat`, and keeps it in the folder.
    async fn respond(&mut self, seat: Seat, frozen: &BuiltinAgent) -> Result<BuiltinAgent, Error> {
        let Estimate { game, steps, lanes, settings, .. } = self.estimate;
        let learner = match frozen.profile().wants_features {
            true => "fsp:model=mlp".parse::<BuiltinAgent>()?.player(None),
            false => Exploiter::player(),
        };
        let steps = (TRAINING * *steps as f64).ceil() as u64;
        let training = MatchSettings {
            lanes: Lanes::AtMost(LIVE_LANES.max(steps as usize / TRAINING_TICKS).min(*lanes)),
            max_views: settings.max_views,
            queries: Queries {
                results: seat.arrange(true, false),
                networks: true,
                ..Queries::default()
            },
            ..MatchSettings::new(steps)
        };
        let players = seat.arrange(learner, frozen.player(None));
        let result = self.play(players, training, |_| ControlFlow::Continue(())).await?;
        let path = match &result.networks[seat] {
            Some(bytes) => self.folder.write_response(seat, "safetensors", |o| o.write_all(bytes)),
            None => {
                let file = policy_file(game, &result, seat);
                self.folder.write_response(seat, "json", |out| file.write(out))
            }
        };
        Ok(BuiltinAgent::from_policy_file(&path?)?)
    }

    /// Seat 1's mean return, over whole episodes from the game's own start.
    async fn score(&mut self, pair: [&BuiltinAgent; 2]) -> Result<Mean, Error> {
        let Estimate { game, steps, lanes, .. } = self.estimate;
        let mut score = Score::new(game.discount, (SCORING * *steps as f64) as usize, *lanes);
        while let Some(steps) = score.begin_match() {
            let rounds = RoundQueries { steps: true, ..RoundQueries::default() };
            let scoring = MatchSettings {
                lanes: Lanes::AtMost(score.lanes()),
                exploring: false,
                queries: Queries { rounds, ..Queries::default() },
                ..MatchSettings::new(steps)
            };
            let add = |record| match record {
                Record::Round(Round { steps: Some(s), .. }) => score.add(&s.rewards, &s.outcomes),
                _ => ControlFlow::Continue(()),
            };
            let result = self.play(pair.map(|agent| agent.player(None)), scoring, add).await?;
            if result.stop == StopReason::TooManyViews {
                let why = "too many states for an estimate; lower estimate_steps in config.toml";
                return Err(io::Error::other(why).into());
            }
        }
        Ok(score.mean())
    }

    async fn play(
        &mut self,
        players: [Player; 2],
        settings: MatchSettings,
        sink: impl RecordSink,
    ) -> Result<Box<MatchResult>, Error> {
        self.control.check_interrupt()?;
        self.session.reseat(players);
        let (seed, deadline) = (self.seeds.bits(), self.estimate.settings.deadline);
        let settings = MatchSettings { seed, deadline, ..settings };
        let pairing = self.session.pair(&self.estimate.game, settings)?;
        let result = self.session.play(self.control, pairing, None, sink).await?;
        self.control.check_interrupt().map(|()| result)
    }
}
