//! Resuming the run in a folder.

use std::path::Path;
use std::sync::Arc;

use crate::checkpoint::{Checkpoint, changed_setting, fingerprint};
use crate::folder::LockedFolder;
use crate::{Config, Error, Plan, Run, RunFolder, Session, Status, Summary};

pub enum Resumed {
    Ready(Box<Run>),
    /// It has nothing left to play.
    Complete(Box<Summary>),
}

impl Run {
    /// Resumes the run in a folder, up to a new total of `steps` if that is given.
    pub async fn resume(path: &Path, steps: Option<u64>) -> Result<Resumed, Error> {
        let folder = RunFolder::open(path)?.lock()?;
        let own = folder.config()?;
        let plan = Plan::in_folder(Config { steps: steps.or(own.steps), ..own }, &folder)?;
        resume_in(folder, plan).await
    }

    /// The same under `config`, which must agree with the folder's in all that shapes the result.
    /// Settings that `config` leaves open keep the folder's values.
    pub async fn resume_as(path: &Path, config: Config) -> Result<Resumed, Error> {
        let folder = RunFolder::open(path)?.lock()?;
        let own = folder.config()?.with_game_moved(&config, &folder)?;
        let plan = Plan::new(Config {
            steps: config.steps.or(own.steps),
            lanes: config.lanes.or(own.lanes),
            discount: config.discount.or(own.discount),
            ..config
        })?;
        if let Some([name, before, now]) = changed_setting(&own, &plan.config) {
            return Err(Error::Refused(format!(
                "{} holds another run, whose `{name}` is {before}, not {now}; choose another --out",
                path.display()
            )));
        }
        resume_in(folder, plan).await
    }
}

/// Nothing is written until the checkpoint is known to be whole, and to fit the plan.
async fn resume_in(folder: LockedFolder, plan: Plan) -> Result<Resumed, Error> {
    let checkpoint = folder.checkpoint()?;
    match (&checkpoint, folder.summary()?) {
        (Some(checkpoint), summary) => {
            let table = plan.table().map(Arc::as_ref);
            let game = plan.game.as_ref().map(|game| fingerprint(game.info(), table));
            checkpoint.identity.check(&plan, game)?;
            if has_played_all(checkpoint, &plan)?
                && let Some(summary) = summary
                && is_final(&summary, checkpoint, &folder)?
            {
                let folder = folder.path().to_owned();
                return Ok(Resumed::Complete(Summary { folder, ..summary }.into()));
            }
        }
        (None, Some(_)) => {
            let why = "its checkpoint is missing, and beginning anew would overwrite its results";
            return Err(Error::Refused(format!("{}: {why}", folder.path().display())));
        }
        (None, None) => {}
    }
    let session = Session::open(&plan).await?;
    folder.write_config(&plan.config)?;
    Ok(Resumed::Ready(Run::resumed(plan, folder, session, checkpoint).into()))
}

fn has_played_all(checkpoint: &Checkpoint, plan: &Plan) -> Result<bool, Error> {
    let (done, asked) = (checkpoint.steps(), plan.config.steps());
    let total = checkpoint.identity.lanes().round_up(asked);
    if total < done {
        return Err(Error::Refused(format!(
            "the run has played {done} steps already; --steps is the total, not {asked} more"
        )));
    }
    Ok(total == done)
}

/// Whether the summary is that of the checkpoint, with nothing left to do. An interrupt after the
/// last step leaves the estimate to be made. An extension that died before its first checkpoint has
/// added evaluations, which must be dropped again.
fn is_final(summary: &Summary, checkpoint: &Checkpoint, folder: &RunFolder) -> Result<bool, Error> {
    Ok(summary.status != Status::Interrupted
        && summary.metrics.steps == checkpoint.steps()
        && folder.metrics()?.last() == Some(&summary.metrics))
}
