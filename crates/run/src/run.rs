//! A run from its settings to its summary.

mod model_choice;
mod pace;
mod sink;

use std::io;
use std::path::Path;
use std::sync::Arc;

use sparring_agents::AgentSpec;
use sparring_arena::{Lanes, MatchSettings, MatchState, Pairing, StopReason};
use sparring_core::progress::Phase;
use sparring_core::{Fault, FaultKind, Info, LaneSchedule, Peer, Seat};
use sparring_eval::samples::Sampler;
use sparring_eval::{Evaluator, RegretTest};
use sparring_wire::WorkerGame;

use crate::checkpoint::{Checkpoint, Identity, fingerprint};
use crate::estimate::FrozenResults;
use crate::folder::{LockedFolder, RUNS, folder_name};
use crate::recorder::{Journal, Recorded, Recorder, RecorderState};
use crate::session::{REPLACEMENTS, check_command};
use crate::{Config, Control, Ending, Error, Plan, RunFolder, Session, Status, Summary};
use pace::SpeedTrial;
use sink::RunSink;

/// How play ended, and the results that are still to be estimated.
type Played = (Summary, Option<FrozenResults>);

/// A run whose settings have been checked, and whose folder is its own.
pub struct Run {
    plan: Plan,
    folder: Arc<LockedFolder>,
    session: Session,
    /// The folder was created just now, and is removed again if play never begins.
    is_new: bool,
    /// The checkpoint that `resume` has read already, until play begins from it.
    checkpoint: Option<Checkpoint>,
    trial: Option<SpeedTrial>,
    /// What the user has been told before play, a sentence each.
    notes: Vec<String>,
}

impl Run {
    fn new(plan: Plan, folder: LockedFolder, session: Session) -> Run {
        let Config { lanes, steps, .. } = plan.config;
        let trial = (lanes.is_none() && !folder.has_checkpoint()).then_some(SpeedTrial { steps });
        Run {
            plan,
            folder: folder.into(),
            session,
            is_new: true,
            checkpoint: None,
            trial,
            notes: Vec::new(),
        }
    }

    pub(crate) fn resumed(
        plan: Plan,
        folder: LockedFolder,
        session: Session,
        checkpoint: Option<Checkpoint>,
    ) -> Run {
        Run { is_new: false, checkpoint, ..Run::new(plan, folder, session) }
    }

    /// Begins a run in `out`, or else in a new folder under `runs`. Bad settings leave no folder.
    pub async fn create(config: Config, out: Option<&Path>) -> Result<Run, Error> {
        out.map(RunFolder::check_vacant).transpose()?;
        let plan = Plan::new(config)?;
        let session = Session::open(&plan).await?;
        let folder = match out {
            Some(path) => LockedFolder::create(path, &plan.config)?,
            None => LockedFolder::create_in(
                Path::new(RUNS),
                &folder_name(&plan.config.game),
                &plan.config,
            )?,
        };
        Ok(Run::new(plan, folder, session))
    }

    /// Begins a run in a new folder under `parent`, or else `runs`, named for the game and `label`.
    pub async fn create_under(
        config: Config,
        parent: Option<&Path>,
        label: &str,
    ) -> Result<Run, Error> {
        let plan = Plan::new(config)?;
        let session = Session::open(&plan).await?;
        let name = format!("{}-{label}", folder_name(&plan.config.game));
        let folder =
            LockedFolder::create_in(parent.unwrap_or(Path::new(RUNS)), &name, &plan.config)?;
        Ok(Run::new(plan, folder, session))
    }

    /// Refuses all that can be refused without starting anything, for a run that is to come later.
    pub fn check(config: &Config) -> Result<(), Error> {
        Plan::new(config.clone())?;
        config.agents().into_iter().try_for_each(|agent| match agent {
            AgentSpec::Exec(command) => check_command(command),
            AgentSpec::Builtin(_) | AgentSpec::Remote => Ok(()),
        })
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    /// Plays to the end, or until the first interrupt. However it goes, no child is left behind,
    /// and no new folder unless play began.
    pub async fn play(mut self, control: &mut Control) -> Result<Summary, Error> {
        self.session.announce(control);
        self.folder.update_page(&*control.publisher, |snapshot| snapshot.failure = None);
        let outcome = match self.play_with_replacements(control).await {
            Ok((summary, None)) => Ok(summary),
            Ok((summary, Some(results))) => {
                let steps = self.plan.config.estimate_steps.unwrap_or(results.steps / 2);
                results.complete(steps, summary, &self.folder, &mut self.session, control).await
            }
            Err(error) => Err(error),
        };
        let ending = match &outcome {
            Ok(summary) if summary.status == Status::Interrupted => Ending::Interrupted,
            outcome => Ending::of(outcome),
        };
        self.session.close(control, ending, outcome.is_err()).await;
        let failure = outcome.as_ref().err().filter(|error| !matches!(error, Error::Interrupted));
        let failure = failure.map(Error::to_string);
        self.folder.update_page(&*control.publisher, |snapshot| snapshot.failure = failure);
        if self.is_new {
            self.folder.discard();
        }
        outcome
    }

    /// Goes back to the last checkpoint whenever a peer that failed is replaced.
    async fn play_with_replacements(&mut self, control: &mut Control) -> Result<Played, Error> {
        // The faults since the last new checkpoint.
        let (mut faults, mut furthest) = (Vec::<Fault>::new(), 0);
        loop {
            let checkpoint = match self.checkpoint.take() {
                None => self.folder.checkpoint()?,
                read => read,
            };
            let steps = checkpoint.as_ref().map_or(0, Checkpoint::steps);
            if std::mem::replace(&mut furthest, steps) < steps {
                faults.drain(..faults.len().saturating_sub(1));
            }
            self.session.keep_seats_for(checkpoint.as_ref().map(|c| &c.identity.agents));
            self.session.wait_for_peers(control, faults.last()).await?;
            let game = self.plan.game_to_play(self.session.simulator_game())?;
            match self.play_from(&game, checkpoint, control).await {
                Err(Error::Fault(Fault { peer: Peer::Agent(seat), kind: FaultKind::Outpaced })) => {
                    let note = self.fit_to_measured_pace(seat, &game, control).await?;
                    self.tell(note, control);
                }
                Err(Error::Fault(fault))
                    if faults.len() < REPLACEMENTS && self.session.vacate(&fault) =>
                {
                    faults.push(fault);
                    if self.folder.has_checkpoint() {
                        self.trial = None;
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Shows each note that has not been shown yet, and keeps it for the page.
    fn tell(&mut self, notes: impl IntoIterator<Item = String>, control: &Control) {
        for note in notes {
            if !self.notes.contains(&note) {
                control.note(&note);
                self.notes.push(note);
            }
        }
    }

    /// Plays from the checkpoint or from the beginning, once everyone is seated.
    async fn play_from(
        &mut self,
        game: &Info,
        checkpoint: Option<Checkpoint>,
        control: &mut Control,
    ) -> Result<Played, Error> {
        let WorkerGame { note, seats, .. } = self.session.simulator_game().clone();
        self.tell(self.plan.notes().into_iter().chain(note), control);
        let (networks, choice) = self.choose_models(game, checkpoint.as_ref(), control).await?;
        let pace = self.fit_to_known_pace();
        self.tell(choice.into_iter().chain(pace), control);
        let note = (!self.notes.is_empty()).then(|| self.notes.join(" "));
        self.folder
            .update_page(&*control.publisher, |page| (page.note, page.seats) = (note, seats));

        let mut pairing = self.pair(game, networks, checkpoint.as_ref())?;
        self.set_speed_trial(&mut pairing);
        let (recorder, from) = self.start_recorder(&mut pairing, checkpoint, control)?;
        let Plan { config, builtin, .. } = &self.plan;
        let mut sink = RunSink { recorder, folder: &self.folder, game, seed: config.seed, builtin };
        let (result, failure) = match self.session.play(control, pairing, from, &mut sink).await {
            Ok(result) => (Some(result), None),
            Err(failure) => (None, Some(failure)),
        };
        let stop = result.as_ref().map(|result| result.stop);
        let finished = result.as_ref().filter(|result| result.stop == StopReason::Finished);
        let estimated = finished.filter(|_| self.plan.is_estimated());
        let estimate = estimated.map(|result| sink.freeze(&result.results, &result.views));
        let played = finished.map(|result| result.results.steps.max(1));
        // Even after a fault, a checkpoint that is on its way is worth waiting for.
        let (metrics, stop) = match (sink.recorder.finish(result, control).await?, stop) {
            (Recorded::Whole(Some(metrics)), Some(stop)) => (metrics, stop),
            (Recorded::Deferred(Some(summary)), _) => return Ok((summary, None)),
            (Recorded::Deferred(None), _) => return Err(Error::Interrupted),
            (Recorded::Whole(_), _) => return Err(failure.unwrap_or(Error::Interrupted)),
        };
        let status = match stop {
            StopReason::Finished if estimate.is_none() => Status::Finished,
            StopReason::Finished | StopReason::Interrupted => Status::Interrupted,
            StopReason::TooManyViews => Status::TooManyStates,
        };
        if played.is_some_and(|steps| steps < self.plan.config.steps()) {
            // An agent that drives has ended it, so this was its total.
            self.plan.config.steps = played;
            self.folder.write_config(&self.plan.config)?;
        }
        let winner = self.session.winner(&metrics);
        let summary = Summary { metrics, winner, status, folder: self.folder.path().to_owned() };
        self.folder.write_summary(&summary)?;
        Ok((summary, estimate))
    }

    /// Pairs the seated agents, and writes down the settings that were open until now.
    fn pair(
        &mut self,
        game: &Info,
        networks: [bool; 2],
        checkpoint: Option<&Checkpoint>,
    ) -> Result<Pairing, Error> {
        let (before, profiles) = (self.plan.config.clone(), self.session.profiles());
        let has_network = networks.contains(&true) || profiles.iter().any(|p| p.has_network);
        self.plan.config.steps = Some(before.steps_for(has_network));
        let mut settings = MatchSettings { networks, ..self.plan.match_settings() };
        (settings.queries.checkpoints, settings.queries.pauses) = (true, self.plan.is_estimated());
        // A stored run keeps its lanes, whatever the default is now.
        let stored = checkpoint.map(|checkpoint| checkpoint.identity.lanes()).filter(|l| l.grows);
        settings.lanes = stored.map_or(settings.lanes, |lanes| Lanes::Growing(lanes.most));
        let pairing = self.session.pair(game, settings)?;
        let (config, LaneSchedule { most: lanes, grows }) =
            (&mut self.plan.config, pairing.lanes());
        if !grows && stored.is_some() {
            let why = "the run began with growing lanes, and an agent no longer allows them";
            return Err(Error::Refused(why.to_owned()));
        }
        if lanes < config.workers {
            let workers = config.workers;
            return Err(Error::Refused(format!("{workers} workers can't share {lanes} lanes")));
        }
        (config.lanes, config.discount) = ((!grows).then_some(lanes), Some(game.discount));
        if *config != before {
            self.folder.write_config(config)?;
        }
        Ok(pairing)
    }

    /// Starts the recorder where the checkpoint left off, and returns that state of the match.
    fn start_recorder(
        &mut self,
        pairing: &mut Pairing,
        checkpoint: Option<Checkpoint>,
        control: &Control,
    ) -> Result<(Recorder, Option<MatchState>), Error> {
        let _phase = Phase::begin("Preparing the run");
        let (plan, game, table) = (&self.plan, pairing.game().clone(), pairing.table().cloned());
        let may_decline = plan.builtin.each_ref().map(Option::is_none);
        let regret = plan.config.regret.map(|tested| RegretTest { tested, may_decline });
        let mut evaluator = Evaluator::new(pairing, regret, self.session.draw_return());
        let (steps, seconds) = checkpoint.as_ref().map_or((0, 0.0), |c| (c.steps(), c.seconds));
        let (identity, from, pending) = match checkpoint {
            Some(checkpoint) => {
                // A game with a model was checked before its peers were started.
                let live = plan.game.is_none().then(|| fingerprint(&game, None));
                checkpoint.identity.check(plan, live)?;
                evaluator.restore(checkpoint.evaluator);
                let from = Arc::unwrap_or_clone(checkpoint.play).try_into();
                (checkpoint.identity, Some(from.map_err(io::Error::other)?), checkpoint.pending)
            }
            None => {
                let game = fingerprint(&game, table.as_deref());
                (
                    Identity::new(plan, game, pairing.lanes().most, pairing.profiles()),
                    None,
                    Vec::new(),
                )
            }
        };
        self.is_new = false;
        plan.config.copy_inputs_to(&self.folder)?;
        let names = Seat::BOTH.map(|seat| match plan.config.agents()[seat] {
            AgentSpec::Builtin(spec) => spec.to_string(),
            AgentSpec::Exec(_) | AgentSpec::Remote => pairing.profiles()[seat].name.clone(),
        });
        let journal = Journal::new(self.folder.clone(), game.clone(), identity, evaluator.save());
        let state = RecorderState {
            journal: journal.into(),
            sampler: Sampler::new(&game, table, names, plan.config.seed),
            evaluator,
            observer: control.observer.clone(),
            publisher: control.publisher.clone(),
        };
        control.follow(&state.journal);
        Ok((Recorder::start(state, steps, seconds, pending)?, from))
    }
}
