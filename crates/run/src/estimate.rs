//! Estimates for a game without a table: the scores of a run's policies while it plays, and a lower
//! bound on their NashConv at its end.

use std::fs;

use sparring_agents::{BuiltinAgent, BuiltinSpec, policy_files, policy_stem};
use sparring_arena::{Results, ViewIndex};
use sparring_core::progress::Phase;
use sparring_core::{Info, Seat};
use sparring_eval::{Interval, Metrics, SideScores};

use crate::attack::{Target, attack_lanes};
use crate::folder::LockedFolder;
use crate::results::StoredPolicy;
use crate::session::REPLACEMENTS;
use crate::side_matches::{Purpose, SideMatches};
use crate::{Control, Error, FolderError, Notice, Session, Status, Summary};

/// A score takes this share of the steps played so far, within limits.
const SCORE_SHARE: f64 = 0.02;
const FEWEST_SCORE_STEPS: u64 = 1000;
const MOST_SCORE_STEPS: u64 = 200_000;
/// The fewest lanes for a score. Each plays at least one game.
const FEWEST_LANES: usize = 32;
/// The same for the curves of a live game with long episodes, which would otherwise take longer than
/// the learning. The closing attack keeps its lanes, since it needs narrow intervals.
const FEWEST_LIVE_LANES: usize = 16;
/// The random steps that open a game between networks, which could otherwise repeat one game.
const NETWORK_OPENING: u32 = 2;

/// A run's results after some steps, as agents that play them.
pub(crate) struct FrozenResults {
    pub game: Info,
    pub seed: u64,
    pub steps: u64,
    /// `None` for an agent that gave no policy.
    agents: [Option<BuiltinAgent>; 2],
    /// `None` for an agent that does not learn.
    policies: [Option<StoredPolicy>; 2],
}

impl FrozenResults {
    /// A `builtin` agent that does not learn is used as it is.
    pub fn new(
        game: &Info,
        seed: u64,
        builtin: &[Option<BuiltinAgent>; 2],
        results: &Results,
        views: &ViewIndex,
    ) -> FrozenResults {
        let unchanging = builtin.clone().map(|agent| agent.filter(BuiltinAgent::is_frozen));
        let policies = Seat::BOTH.map(|seat| {
            unchanging[seat].is_none().then(|| StoredPolicy::of(game, results, views, seat))?
        });
        let agents = Seat::BOTH
            .map(|seat| unchanging[seat].clone().or_else(|| policies[seat].as_ref()?.agent().ok()));
        FrozenResults { game: game.clone(), seed, steps: results.steps, agents, policies }
    }

    fn matches<'a>(
        &'a self,
        session: &'a mut Session,
        control: &'a mut Control,
        purpose: Purpose,
        lanes: usize,
    ) -> SideMatches<'a> {
        let seeds = purpose.seeds(self.seed, self.steps);
        let is_thrifty = session.rules().is_none() && matches!(purpose, Purpose::Progress);
        let fewest_lanes = if is_thrifty { FEWEST_LIVE_LANES } else { lanes };
        SideMatches { session, control, game: &self.game, blind: false, lanes, fewest_lanes, seeds }
    }

    /// Writes the policies to the folder's history, for later ones to be scored against.
    pub fn keep(&self, folder: &LockedFolder) -> Result<(), FolderError> {
        let path = folder.history_path(self.steps);
        for (seat, policy) in Seat::BOTH.into_iter().zip(&self.policies) {
            if let Some(policy) = policy {
                fs::create_dir_all(&path).map_err(FolderError::unwritable(&path))?;
                policy.write(&policy_stem(&path, seat))?;
            }
        }
        Ok(())
    }

    pub async fn scores(
        &self,
        folder: &LockedFolder,
        session: &mut Session,
        control: &mut Control,
    ) -> Result<SideScores, Error> {
        let _phase = Phase::begin("Scoring the policies");
        let steps =
            ((SCORE_SHARE * self.steps as f64) as u64).clamp(FEWEST_SCORE_STEPS, MOST_SCORE_STEPS);
        let lanes = attack_lanes(4 * steps).max(FEWEST_LANES);
        let (matches, mut scores) =
            (&mut self.matches(session, control, Purpose::Progress, lanes), SideScores::default());
        for seat in Seat::BOTH {
            if let Some(agent) = &self.agents[seat] {
                let [mut own, mut other] =
                    [agent, &BuiltinAgent::uniform()].map(|a| matches.session.guest(a));
                let score =
                    matches.score(&mut seat.arrange(&mut own, &mut other), steps, None).await?;
                scores.against_uniform[seat] = Some(score.mean.for_seat(seat));
            }
        }
        scores.against_earlier = self.against_earlier(matches, folder, steps).await?;
        Ok(scores)
    }

    async fn against_earlier(
        &self,
        matches: &mut SideMatches<'_>,
        folder: &LockedFolder,
        steps: u64,
    ) -> Result<Option<Interval>, Error> {
        let ([Some(one), Some(two)], Some(path)) =
            (&self.agents, folder.earlier_results(self.steps))
        else {
            return Ok(None);
        };
        let earlier = |seat: Seat, now: &BuiltinAgent| match self.policies[seat] {
            Some(_) => BuiltinSpec::policy(&path).in_seat(seat)?.load(),
            None => Ok(now.clone()),
        };
        // A foreign agent may have declined to give its policy then.
        let (Ok(old_one), Ok(old_two)) = (earlier(Seat::One, one), earlier(Seat::Two, two)) else {
            return Ok(None);
        };
        let [mut one, mut old_two, mut old_one, mut two] =
            [one, &old_two, &old_one, two].map(|a| matches.session.guest(a));
        let has_network =
            self.policies.iter().any(|policy| matches!(policy, Some(StoredPolicy::Network(_))));
        let openings =
            if has_network && !self.game.hidden_information { NETWORK_OPENING } else { 0 };
        let seatings = [&mut [&mut one, &mut old_two], &mut [&mut old_one, &mut two]];
        matches.compare(seatings, steps, openings).await
    }

    /// Adds the last scores and an attack of so many `steps` to the summary and to the last evaluation.
    /// Until they are there, the folder says that the run was interrupted, so that `resume` makes them.
    pub async fn complete(
        &self,
        steps: u64,
        mut summary: Summary,
        folder: &LockedFolder,
        session: &mut Session,
        control: &mut Control,
    ) -> Result<Summary, Error> {
        let mut replaced = 0;
        loop {
            match self.measure(steps, folder, session, control, &mut summary.metrics).await {
                Ok(()) => break,
                Err(Error::Interrupted) => return Ok(summary),
                Err(Error::Fault(fault)) if replaced < REPLACEMENTS && session.vacate(&fault) => {
                    replaced += 1;
                    session.wait_for_peers(control, Some(&fault)).await?;
                }
                Err(error) => return Err(error),
            }
        }
        (summary.status, summary.winner) = (Status::Finished, session.winner(&summary.metrics));
        control.publisher.restart_curves(folder, &folder.rewind_metrics(summary.metrics.steps)?)?;
        folder.append_metrics(&summary.metrics)?;
        control.publisher.extend_curves(folder, &summary.metrics)?;
        folder.write_summary(&summary)?;
        Ok(summary)
    }

    async fn measure(
        &self,
        steps: u64,
        folder: &LockedFolder,
        session: &mut Session,
        control: &mut Control,
        metrics: &mut Metrics,
    ) -> Result<(), Error> {
        metrics.scores = self.scores(folder, session, control).await?;
        let [Some(one), Some(two)] = &self.agents else { return Ok(()) };
        let [mut one, mut two] = [one, two].map(|agent| session.guest(agent));
        let episode = self
            .matches(session, control, Purpose::Episode, 1)
            .episode(&mut [&mut one, &mut two], true)
            .await?;
        folder.update_page(&*control.publisher, |page| {
            page.samples.get_or_insert_default().episode = episode;
        });

        (control.observer)(Notice::Estimating { steps });
        let lanes = attack_lanes(steps).max(FEWEST_LANES);
        let target = |connection, seat: Seat| {
            Some(Target { connection, builtin: self.agents[seat].clone() })
        };
        let mut targets = [target(one, Seat::One), target(two, Seat::Two)];
        let attack = self
            .matches(session, control, Purpose::Attack, lanes)
            .attack(&mut targets, steps)
            .await?;
        for seat in Seat::BOTH {
            let stem = folder.path().join(format!("response-{}", seat.number()));
            // An extended run may find another kind of response than it did before, or none.
            for earlier in policy_files(&stem) {
                let _ = fs::remove_file(earlier);
            }
            if let Some(policy) = attack.policy(seat) {
                policy.write(&stem)?;
            }
        }
        (metrics.value_estimate, metrics.nash_conv_lower_bound) =
            (attack.value, attack.gain().filter(|gain| gain.low > 0.0));
        metrics.inconclusive = metrics.nash_conv_lower_bound.is_none();
        Ok(())
    }
}
