//! The thread that measures a match and writes its folder, off the hot path.
//!
//! It takes records in the order of play, so a checkpoint is written only after every evaluation
//! before it.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use sparring_arena::{MatchResult, MatchState, Record, Results, ViewIndex};
use sparring_core::Info;
use sparring_eval::samples::Sampler;
use sparring_eval::{Evaluated, Evaluator, Metrics};
use tokio::sync::{mpsc, oneshot};

use crate::checkpoint::{Checkpoint, Identity};
use crate::control::Observer;
use crate::folder::LockedFolder;
use crate::results::write_results;
use crate::{Error, Notice, Publisher, RecordSink};

/// How many records may wait before the match does. Each can be as large as two policies.
const BACKLOG: usize = 4;
/// The seconds of play between two versions of the page.
const PAGE_EVERY: f64 = 10.0;

/// All that the thread works with.
pub(crate) struct RecorderState {
    pub folder: Arc<LockedFolder>,
    pub game: Info,
    pub identity: Identity,
    pub evaluator: Evaluator,
    pub sampler: Sampler,
    pub observer: Observer,
    pub publisher: Arc<dyn Publisher>,
}

enum Job {
    Record(Record),
    End(Box<MatchResult>),
}

pub(crate) struct Recorder {
    jobs: mpsc::Sender<(Job, f64)>,
    outcome: oneshot::Receiver<Result<Option<Metrics>, Error>>,
    began: Instant,
    earlier_seconds: f64,
}

impl Recorder {
    /// For a run that has played so many steps and seconds. It drops any later evaluations.
    pub fn start(mut state: RecorderState, steps: u64, seconds: f64) -> Result<Recorder, Error> {
        state.publisher.restart_curves(&state.folder, &state.folder.rewind_metrics(steps)?)?;
        let (jobs, mut queue) = mpsc::channel(BACKLOG);
        let (done, outcome) = oneshot::channel();
        std::thread::Builder::new().name("recorder".to_owned()).spawn(move || {
            let outcome = state.work(&mut queue, seconds);
            drop(state);
            let _ = done.send(outcome);
        })?;
        Ok(Recorder { jobs, outcome, began: Instant::now(), earlier_seconds: seconds })
    }

    pub fn seconds(&self) -> f64 {
        self.earlier_seconds + self.began.elapsed().as_secs_f64()
    }

    /// Waits until all is written. Given a result, it gives the last evaluation.
    pub async fn finish(self, result: Option<Box<MatchResult>>) -> Result<Option<Metrics>, Error> {
        if let Some(result) = result {
            let _ = self.jobs.send((Job::End(result), self.seconds())).await;
        }
        drop(self.jobs);
        self.outcome.await.map_err(|_| io::Error::other("the recorder's thread panicked"))?
    }
}

impl RecordSink for &Recorder {
    /// Waits only if the thread has fallen behind.
    async fn record(&mut self, record: Record) -> ControlFlow<()> {
        let _ = self.jobs.send((Job::Record(record), self.seconds())).await;
        ControlFlow::Continue(())
    }

    /// [`Recorder::finish`] says why.
    async fn failed(&self) {
        self.jobs.closed().await;
    }
}

impl RecorderState {
    fn work(
        &mut self,
        queue: &mut mpsc::Receiver<(Job, f64)>,
        mut shown_at: f64,
    ) -> Result<Option<Metrics>, Error> {
        let mut unshown = None;
        while let Some((job, seconds)) = queue.blocking_recv() {
            match job {
                Job::Record(Record::Round(round)) => self.evaluator.add_round(&round),
                Job::Record(Record::Results(results)) => {
                    unshown = Some(self.evaluate(results, seconds, false)?);
                    if let Some(latest) = unshown.take_if(|_| seconds >= shown_at + PAGE_EVERY) {
                        self.show(&latest, None);
                        shown_at = seconds;
                    }
                }
                Job::Record(Record::Checkpoint(state)) => self.save(*state, seconds)?,
                Job::End(result) => {
                    write_results(&self.folder, &self.game, &result)?;
                    let last = self.evaluate(result.results, seconds, true)?;
                    self.show(&last, Some(&result.views));
                    return Ok(Some(last.metrics));
                }
            }
        }
        unshown.inspect(|latest| self.show(latest, None));
        Ok(None)
    }

    fn evaluate(&self, results: Results, seconds: f64, last: bool) -> Result<Evaluated, Error> {
        let (steps, began) = (results.steps, Instant::now());
        let evaluated = self.evaluator.evaluate(results, seconds, last);
        tracing::info!(steps, took = began.elapsed().as_secs_f64(), "evaluated");
        self.folder.append_metrics(&evaluated.metrics)?;
        self.publisher.extend_curves(&self.folder, &evaluated.metrics)?;
        (self.observer)(Notice::Measured(&evaluated.metrics));
        Ok(evaluated)
    }

    fn show(&self, evaluated: &Evaluated, views: Option<&ViewIndex>) {
        let samples = self.sampler.samples(evaluated, views);
        self.folder.update_page(&*self.publisher, |snapshot| snapshot.samples = Some(samples));
    }

    fn save(&self, state: MatchState, seconds: f64) -> Result<(), Error> {
        let (identity, evaluator) = (self.identity.clone(), self.evaluator.save());
        let checkpoint = Checkpoint { identity, seconds, evaluator, play: state.into() };
        self.folder.write_checkpoint(&checkpoint)?;
        tracing::info!(steps = checkpoint.steps(), "wrote a checkpoint");
        Ok(())
    }
}
