//! What can be said of two results without a model: an estimate of a lower bound on their NashConv.
//!
//! A response is trained against each frozen result, and then frozen itself. Whatever it gains on
//! fresh episodes, a best response would gain at least as much.

use std::ops::ControlFlow;

use sparring_agents::{BuiltinAgent, Exploiter};
use sparring_arena::{Lanes, MatchSettings, Queries};
use sparring_core::{LIVE_LANES, Rng, Seat};
use sparring_eval::{Metrics, lower_bound};

use crate::folder::LockedFolder;
use crate::results::policy_file;
use crate::session::REPLACEMENTS;
use crate::side_matches::{Purpose, SideMatches, SideSettings};
use crate::{Control, Error, Notice, Session, Status, Summary};

/// The share of the estimate's steps that each of the two responses is trained on.
const TRAINING: f64 = 0.4;
/// The share that each of the three pairs is scored on.
const SCORING: f64 = (1.0 - 2.0 * TRAINING) / 3.0;
/// A response gets fewer lanes than the run had, if it would otherwise have fewer ticks than this.
const TRAINING_TICKS: usize = 1000;

/// What is still to be measured once the run's results are written.
pub(crate) struct Estimate {
    pub settings: SideSettings,
    /// The agents that play the results. A bound needs both.
    pub frozen: [Option<BuiltinAgent>; 2],
    /// For the bound.
    pub steps: u64,
}

impl Estimate {
    /// Adds the figures to the summary and to the last evaluation. Until they are there, the folder
    /// says that the run was interrupted, so that `resume` makes the estimate again.
    pub async fn complete(
        self,
        mut summary: Summary,
        folder: &LockedFolder,
        session: &mut Session,
        control: &mut Control,
    ) -> Result<Summary, Error> {
        let (mut matches, mut replaced) =
            (SideMatches { settings: &self.settings, session, control }, 0);
        loop {
            match self.measure(&mut matches, folder, &mut summary.metrics).await {
                Ok(()) => break,
                Err(Error::Interrupted) => return Ok(summary),
                Err(Error::Fault(fault))
                    if replaced < REPLACEMENTS && matches.session.vacate(&fault) =>
                {
                    replaced += 1;
                    matches.session.wait_for_peers(matches.control, Some(&fault)).await?;
                }
                Err(error) => return Err(error),
            }
        }
        summary.status = Status::Finished;
        control.publisher.restart_curves(folder, &folder.rewind_metrics(summary.metrics.steps)?)?;
        folder.append_metrics(&summary.metrics)?;
        control.publisher.extend_curves(folder, &summary.metrics)?;
        folder.write_summary(&summary)?;
        Ok(summary)
    }

    async fn measure(
        &self,
        matches: &mut SideMatches<'_>,
        folder: &LockedFolder,
        metrics: &mut Metrics,
    ) -> Result<(), Error> {
        metrics.against_uniform = matches.against_uniform(&self.frozen, metrics.steps).await?;
        let [Some(one), Some(two)] = &self.frozen else { return Ok(()) };
        let episode = matches.episode([one, two]).await?;
        folder.update_page(&*matches.control.publisher, |page| {
            page.samples.get_or_insert_default().episode = episode;
        });

        (matches.control.observer)(Notice::Estimating { steps: self.steps });
        let seeds = &mut matches.seeds(Purpose::Estimate);
        let responses = [
            self.respond(matches, folder, Seat::One, two, seeds).await?,
            self.respond(matches, folder, Seat::Two, one, seeds).await?,
        ];
        let steps = (SCORING * self.steps as f64) as usize;
        let value = matches.score([one, two], steps, seeds).await?;
        let most = matches.score([&responses[0], two], steps, seeds).await?;
        let least = matches.score([one, &responses[1]], steps, seeds).await?;
        metrics.value_estimate = Some(value.interval());
        metrics.nash_conv_lower_bound = Some(lower_bound(most, value, least));
        Ok(())
    }

    /// Trains a response in the `seat`, and keeps it in the folder.
    async fn respond(
        &self,
        matches: &mut SideMatches<'_>,
        folder: &LockedFolder,
        seat: Seat,
        frozen: &BuiltinAgent,
        seeds: &mut Rng,
    ) -> Result<BuiltinAgent, Error> {
        let SideSettings { game, lanes, run } = &self.settings;
        let learner = match frozen.profile().wants_features {
            true => "fsp:model=network".parse::<BuiltinAgent>()?.player(None),
            false => Exploiter::player(),
        };
        let steps = (TRAINING * self.steps as f64).ceil() as u64;
        let training = MatchSettings {
            lanes: Lanes::AtMost(LIVE_LANES.max(steps as usize / TRAINING_TICKS).min(*lanes)),
            max_views: run.max_views,
            queries: Queries {
                results: seat.arrange(true, false),
                networks: true,
                ..Queries::default()
            },
            ..MatchSettings::new(steps)
        };
        let players = seat.arrange(learner, frozen.player(None));
        let result = matches.play(players, training, seeds, |_| ControlFlow::Continue(())).await?;
        Ok(match &result.results.networks[seat] {
            Some(bytes) => {
                folder.write_response(seat, "safetensors", |out| out.write_all(bytes))?;
                BuiltinAgent::from_network(bytes)?
            }
            None => {
                let file = policy_file(game, &result.results, &result.views, seat);
                folder.write_response(seat, "json", |out| file.write(out))?;
                BuiltinAgent::from_policy(file)
            }
        })
    }
}
