//! A run from its settings to its summary.

use std::path::Path;
use std::sync::Arc;

use sparring_arena::{AgentSpec, Fault, Match, Stop};
use sparring_game::Game;
use sparring_report::{Config, LiveFolder, RunFolder, Status, Summary};

use crate::estimate::Estimate;
use crate::plan::Plan;
use crate::recorder::{Desk, Recorder};
use crate::saved::{Identity, Saved, fingerprint, first_change, settings};
use crate::showcase::{Showcase, publish};
use crate::venue::Venue;
use crate::{Error, Host, child, gauge};

/// Where runs go that were given no folder.
const RUNS: &str = "runs";
/// A peer that fails this often before the next checkpoint would fail for ever.
pub(crate) const REPLACEMENTS: usize = 10;

/// How play ended, and the estimate that is still to be made.
type Played = (Summary, Option<Estimate>);

/// A run whose settings have been checked, and whose folder is its own.
pub struct Run {
    plan: Plan,
    folder: Arc<LiveFolder>,
    venue: Venue,
    /// It was created just now, and has not begun to play.
    is_new: bool,
}

pub enum Resumed {
    Ready(Box<Run>),
    /// It has nothing left to play.
    Complete(Summary),
}

impl Run {
    /// Begins a run in `out`, or else in a new folder under `runs`. Bad settings leave no folder.
    pub async fn create(config: Config, out: Option<&Path>) -> Result<Run, Error> {
        out.map(RunFolder::check_vacant).transpose()?;
        let plan = Plan::new(config)?;
        let venue = Venue::open(&plan).await?;
        let folder = match out {
            Some(path) => LiveFolder::create(path, &plan.config)?,
            None => LiveFolder::create_in(Path::new(RUNS), folder_name(&plan), &plan.config)?,
        };
        Ok(Run { plan, folder: folder.into(), venue, is_new: true })
    }

    /// Begins a run in a new folder under `parent`, or else `runs`, named for the game and `label`.
    pub async fn create_under(
        config: Config,
        parent: Option<&Path>,
        label: &str,
    ) -> Result<Run, Error> {
        let plan = Plan::new(config)?;
        let venue = Venue::open(&plan).await?;
        let name = format!("{}-{label}", folder_name(&plan));
        let folder = LiveFolder::create_in(parent.unwrap_or(Path::new(RUNS)), &name, &plan.config)?;
        Ok(Run { plan, folder: folder.into(), venue, is_new: true })
    }

    /// Refuses all that can be refused without starting anything, for a run that is to come later.
    pub fn check(config: &Config) -> Result<(), Error> {
        Plan::new(config.clone())?.agents.iter().try_for_each(|agent| match agent {
            AgentSpec::Exec(command) => child::check(command),
            AgentSpec::Own(_) | AgentSpec::Remote => Ok(()),
        })
    }

    /// Takes up the run in a folder, up to a new total of `steps` if that is given.
    pub async fn resume(path: &Path, steps: Option<u64>) -> Result<Resumed, Error> {
        let folder = RunFolder::open(path)?.lock()?;
        let own = folder.config()?;
        Run::take_up(folder, Plan::new(Config { steps: steps.or(own.steps), ..own })?).await
    }

    /// The same under `config`, which must agree with the folder's in all that shapes the result.
    /// What it leaves open stays as it is.
    pub async fn resume_as(path: &Path, config: Config) -> Result<Resumed, Error> {
        let folder = RunFolder::open(path)?.lock()?;
        let own = folder.config()?;
        let plan = Plan::new(Config {
            steps: config.steps.or(own.steps),
            lanes: config.lanes.or(own.lanes),
            discount: config.discount.or(own.discount),
            ..config
        })?;
        let [before, now] = [&own, &plan.config]
            .map(|config| [vec![("game".into(), config.game.clone())], settings(config)].concat());
        if let Some([name, before, now]) = first_change(before, now) {
            return Err(Error::Refused(format!(
                "{} holds another run, whose `{name}` is {before}, not {now}; choose another --out",
                path.display()
            )));
        }
        Run::take_up(folder, plan).await
    }

    /// Nothing is written until the checkpoint is known to be whole, and to fit the plan.
    async fn take_up(folder: LiveFolder, plan: Plan) -> Result<Resumed, Error> {
        let (path, saved, summary) = (folder.path(), Saved::read(&folder)?, folder.summary()?);
        if let Some(saved) = saved {
            let table = plan.table().map(Arc::as_ref);
            let game = plan.game.as_ref().map(|game| fingerprint(game.info(), table));
            saved.identity.check(&plan.config, game)?;
            let (done, asked) = (saved.steps(), plan.config.steps());
            let total = asked.next_multiple_of(saved.identity.lanes as u64);
            if total < done {
                return Err(Error::Refused(format!(
                    "the run has played {done} steps already; --steps is the total, not {asked} more"
                )));
            }
            // An extension that died before its first checkpoint has still moved the metrics on.
            let last = folder.metrics()?.pop().filter(|last| [last.steps, done] == [total; 2]);
            // An interrupt after the last step leaves the estimate to be made.
            let summary = summary.filter(|summary| summary.status != Status::Interrupted);
            if let Some(summary) = summary.filter(|summary| Some(&summary.metrics) == last.as_ref())
            {
                return Ok(Resumed::Complete(Summary { folder: path.to_owned(), ..summary }));
            }
        } else if summary.is_some() {
            let why = "its checkpoint is missing, and beginning anew would overwrite its results";
            return Err(Error::Refused(format!("{}: {why}", path.display())));
        }
        let venue = Venue::open(&plan).await?;
        folder.write_config(&plan.config)?;
        Ok(Resumed::Ready(Run { plan, folder: folder.into(), venue, is_new: false }.into()))
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    /// Plays to the end, or until the first interrupt. However it goes, no child is left behind,
    /// and no new folder unless play began.
    pub async fn play(mut self, host: &mut Host) -> Result<Summary, Error> {
        self.venue.announce(&host.audience);
        publish(&self.folder, |snapshot| snapshot.failure = None);
        let outcome = match self.play_with_replacements(host).await {
            Ok((summary, None)) => Ok(summary),
            Ok((summary, Some(estimate))) => {
                estimate.complete(summary, &self.folder, &mut self.venue, host).await
            }
            Err(error) => Err(error),
        };
        self.venue.close(host, outcome.as_ref().err(), outcome.is_err()).await;
        let failure = outcome.as_ref().err().filter(|error| !matches!(error, Error::Interrupted));
        publish(&self.folder, |snapshot| snapshot.failure = failure.map(Error::to_string));
        if self.is_new {
            self.folder.discard();
        }
        outcome
    }

    async fn play_with_replacements(&mut self, host: &mut Host) -> Result<Played, Error> {
        // The faults since the run last got further than before.
        let (mut faults, mut furthest) = (Vec::<Fault>::new(), 0);
        loop {
            let saved = Saved::read(&self.folder)?;
            let steps = saved.as_ref().map_or(0, Saved::steps);
            if std::mem::replace(&mut furthest, steps) < steps {
                faults.drain(..faults.len().saturating_sub(1));
            }
            let earlier = saved.as_ref().map(|saved| &saved.identity.profiles);
            self.venue.gather(host, earlier, faults.last()).await?;
            match self.play_from(saved, host).await {
                Err(Error::Fault(fault))
                    if faults.len() < REPLACEMENTS && self.venue.vacate(&fault) =>
                {
                    faults.push(fault);
                }
                outcome => return outcome,
            }
        }
    }

    /// One stretch of play, with everyone seated.
    async fn play_from(&mut self, saved: Option<Saved>, host: &mut Host) -> Result<Played, Error> {
        let (game, table) = (self.plan.adopt(self.venue.game())?, self.plan.table().cloned());
        let mut settings = self.plan.settle(&game, self.venue.profiles())?;
        let gauges = gauge::gauges(&self.plan, &settings);
        settings.watch = gauge::watch(&gauges);
        let config = &mut self.plan.config;
        if config.lanes.is_none() || config.discount.is_none() {
            (config.lanes, config.discount) = (Some(settings.lanes), Some(game.discount));
            self.folder.write_config(config)?;
        }
        let identity = match &saved {
            Some(saved) => {
                let live = self.plan.game.is_none().then(|| fingerprint(&game, None));
                saved.identity.check(config, live).map(|()| saved.identity.clone())?
            }
            None => {
                let game = fingerprint(&game, table.as_deref());
                Identity::new(config, game, settings.profiles.clone())
            }
        };
        let (folder, audience) = (self.folder.clone(), host.audience.clone());
        let agents = settings.profiles.each_ref().map(|profile| profile.name.as_str());
        let showcase = Showcase::new(&game, table.clone(), agents, config.seed);
        let desk = Desk {
            folder,
            game: game.clone(),
            table: table.clone(),
            identity,
            gauges,
            showcase,
            audience,
        };
        self.is_new = false;
        let recorder = Recorder::start(desk, saved.as_ref())?;

        let contest = Match::new(settings, table, saved.map(|saved| saved.checkpoint));
        let (ending, failure) = match self.venue.drive(host, contest, &recorder).await {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Ok(ending) => (Some(ending), None),
            Err(failure) => (None, Some(failure)),
        };
        let stop = ending.as_ref().map(|ending| ending.stop);
        let estimate =
            ending.as_ref().and_then(|end| Estimate::after(end, &self.plan, &game, &self.folder));
        // Even after a fault, a checkpoint that is on its way is worth waiting for.
        let last = tokio::select! {
            last = recorder.finish(ending) => last?,
            () = host.interrupt() => return Err(Error::Interrupted),
        };
        let (Some(metrics), Some(stop)) = (last, stop) else {
            return Err(failure.unwrap_or(Error::Interrupted));
        };
        let status = match stop {
            Stop::Finished if estimate.is_none() => Status::Finished,
            Stop::Finished | Stop::Interrupted => Status::Interrupted,
            Stop::TooManyStates(_) => Status::TooManyStates,
        };
        let summary = Summary { metrics, status, folder: self.folder.path().to_owned() };
        self.folder.write_summary(&summary)?;
        Ok((summary, estimate))
    }
}

fn folder_name(plan: &Plan) -> &str {
    let stem = Game::file(&plan.config.game).and_then(|(path, _)| path.file_stem()?.to_str());
    stem.unwrap_or(&plan.config.game)
}
