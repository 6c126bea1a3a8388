//! What the recorder has yet to do, kept where another thread can save it.
//!
//! An exact evaluation can take minutes, and an interrupt must not wait for it. So the journal holds
//! the evaluator as it last was between two jobs, and every job since. From those, the checkpoint is
//! written at once, and a resumed run makes the missing evaluations.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sparring_core::Info;
use sparring_eval::{Metrics, SavedEvaluator};

use super::job::{Job, Work};
use crate::checkpoint::{Checkpoint, Identity, Pending, SavedMatch};
use crate::folder::LockedFolder;
use crate::results::write_results;
use crate::{Error, Status, Summary};

pub struct Journal {
    pub folder: Arc<LockedFolder>,
    pub game: Info,
    identity: Identity,
    entries: Mutex<Entries>,
    /// Held while the folder is written. Once it is true, the recorder's thread writes no more.
    closed: Mutex<bool>,
    /// Every step so far is in a checkpoint, on disk or among the jobs.
    saved: AtomicBool,
}

#[derive(Clone)]
struct Entries {
    evaluator: Arc<SavedEvaluator>,
    jobs: VecDeque<Arc<Job>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Journal {
    pub fn new(
        folder: Arc<LockedFolder>,
        game: Info,
        identity: Identity,
        evaluator: SavedEvaluator,
    ) -> Journal {
        let entries = Entries { evaluator: evaluator.into(), jobs: VecDeque::new() }.into();
        Journal { folder, game, identity, entries, closed: false.into(), saved: true.into() }
    }

    pub fn is_saved(&self) -> bool {
        self.saved.load(Ordering::Acquire)
    }

    pub(super) fn note_step(&self) {
        self.saved.store(false, Ordering::Release);
    }

    pub(super) fn push(&self, job: Arc<Job>) {
        let is_checkpoint = matches!(job.work, Work::Checkpoint(_));
        lock(&self.entries).jobs.push_back(job);
        self.saved.fetch_or(is_checkpoint, Ordering::Release);
    }

    /// Drops the oldest `done` jobs, and keeps the state of the `evaluator` after them.
    pub(super) fn commit(&self, done: usize, evaluator: SavedEvaluator) {
        let mut entries = lock(&self.entries);
        entries.evaluator = evaluator.into();
        entries.jobs.drain(..done);
    }

    /// Writes to the folder, unless the journal has been closed.
    pub(super) fn write(&self, write: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let closed = lock(&self.closed);
        if *closed { Err(Error::Interrupted) } else { write() }
    }

    pub(super) fn write_checkpoint(
        &self,
        play: &Arc<SavedMatch>,
        seconds: f64,
        evaluator: SavedEvaluator,
        pending: Vec<Pending>,
    ) -> Result<(), Error> {
        let (identity, play) = (self.identity.clone(), play.clone());
        let checkpoint = Checkpoint { identity, seconds, evaluator, pending, play };
        self.folder.write_checkpoint(&checkpoint)?;
        tracing::info!(steps = checkpoint.steps(), "wrote a checkpoint");
        Ok(())
    }

    /// Stops the recorder's thread from writing, and writes the checkpoint and the results that it
    /// has not got to. If the match has ended, it returns a summary without figures.
    pub fn close(&self) -> Result<Option<Summary>, Error> {
        let mut closed = lock(&self.closed);
        if std::mem::replace(&mut *closed, true) {
            return Ok(None);
        }
        let Entries { evaluator, jobs } = lock(&self.entries).clone();
        let checkpoints = jobs.iter().enumerate().filter_map(|(position, job)| match &job.work {
            Work::Checkpoint(play) => Some((position, play, job.seconds)),
            _ => None,
        });
        if let Some((position, play, seconds)) = checkpoints.into_iter().next_back() {
            let pending = jobs.range(..position).filter_map(|job| job.to_pending()).collect();
            self.write_checkpoint(play, seconds, (*evaluator).clone(), pending)?;
        }
        let Some(Job { work: Work::End(result), seconds }) = jobs.back().map(Arc::as_ref) else {
            return Ok(None);
        };
        write_results(self.folder.path(), &self.game, result)?;
        let metrics =
            Metrics { steps: result.results.steps, seconds: *seconds, ..Metrics::default() };
        let folder = self.folder.path().to_owned();
        let summary = Summary { metrics, winner: None, status: Status::Interrupted, folder };
        self.folder.write_summary(&summary)?;
        Ok(Some(summary))
    }
}
