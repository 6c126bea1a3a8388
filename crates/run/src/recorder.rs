//! Measures a match and writes its folder, on a thread of its own.
//!
//! It takes records in the order of play, so a checkpoint holds every evaluation before it.

mod job;
mod journal;
mod thread;

use std::io;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use sparring_arena::{MatchResult, Record, Results};
use sparring_eval::{Metrics, SideScores};
use tokio::sync::{oneshot, watch};

use crate::checkpoint::Pending;
use crate::{Control, Error, Summary};
use job::{Job, Work};
pub use journal::{Journal, lock};
pub use thread::RecorderState;

/// How many records may wait before the match does. Each can be as large as two policies.
const BACKLOG: usize = 4;
/// How long an interrupted run waits for its last evaluations.
const EVALUATION_GRACE: Duration = Duration::from_millis(500);

pub struct Recorder {
    journal: Arc<Journal>,
    jobs: mpsc::Sender<Arc<Job>>,
    sent: usize,
    done: watch::Receiver<usize>,
    /// The thread holds the receiver, so this closes when the thread stops.
    alive: watch::Sender<()>,
    outcome: oneshot::Receiver<Result<Option<Metrics>, Error>>,
    began: Instant,
    earlier_seconds: f64,
}

/// How far the recorder got.
pub enum Recorded {
    /// Everything is written. If the match has ended, this is its last evaluation.
    Whole(Option<Metrics>),
    /// An interrupt left the last evaluations to a resumed run.
    Deferred(Option<Summary>),
}

impl Recorder {
    /// Starts the thread for a run that has played this many `steps` and `seconds`, and has these
    /// records `pending`. Evaluations that will be made again are dropped from the folder.
    pub fn start(
        state: RecorderState,
        steps: u64,
        seconds: f64,
        pending: Vec<Pending>,
    ) -> Result<Recorder, Error> {
        let journal = state.journal.clone();
        let first_missing = pending.iter().find_map(|pending| match pending {
            Pending::Evaluation { steps, .. } => Some(*steps),
            Pending::Round { .. } => None,
        });
        let kept = journal.folder.rewind_metrics(first_missing.unwrap_or(steps))?;
        state.publisher.restart_curves(&journal.folder, &kept)?;
        let ((jobs, queue), (counter, done)) = (mpsc::channel(), watch::channel(0));
        let (finished, outcome) = oneshot::channel();
        let (alive, token) = watch::channel(());
        let work = move || drop((finished.send(state.work(queue, counter, seconds)), token));
        std::thread::Builder::new().name("recorder".to_owned()).spawn(work)?;
        let (began, earlier_seconds) = (Instant::now(), seconds);
        let mut recorder =
            Recorder { journal, jobs, sent: 0, done, alive, outcome, began, earlier_seconds };
        pending.into_iter().for_each(|pending| recorder.send_job(pending.into()));
        Ok(recorder)
    }

    pub fn record(&mut self, record: Record) {
        self.send(match record {
            Record::Round(round) => Work::Round(round),
            Record::Results(results) => Work::Evaluation(results, SideScores::default()),
            Record::Checkpoint(state) => Work::Checkpoint(Arc::new((*state).into())),
        });
    }

    pub fn record_scores(&mut self, results: Results, scores: SideScores) {
        self.send(Work::Evaluation(results, scores));
    }

    pub fn note_step(&self) {
        self.journal.note_step();
    }

    pub fn is_saved(&self) -> bool {
        self.journal.is_saved()
    }

    /// Waits only if the thread has fallen behind.
    pub async fn caught_up(&mut self) {
        let _ = self.done.wait_for(|done| self.sent - done <= BACKLOG).await;
    }

    /// Returns once the thread has stopped. [`Recorder::finish`] says why.
    pub async fn failed(&self) {
        self.alive.closed().await;
    }

    /// Waits until all is written, or for a moment if the run is interrupted.
    pub async fn finish(
        mut self,
        result: Option<Box<MatchResult>>,
        control: &mut Control,
    ) -> Result<Recorded, Error> {
        if let Some(result) = result {
            self.send(Work::End(result));
        }
        drop(self.jobs);
        let given_up = async {
            if !control.is_interrupted() {
                control.next_interrupt().await;
            }
            tokio::time::sleep(EVALUATION_GRACE).await;
        };
        tokio::select! {
            outcome = self.outcome => {
                let panicked = |_| io::Error::other("the recorder's thread panicked");
                outcome.map_err(panicked)?.map(Recorded::Whole)
            }
            () = given_up => self.journal.close().map(Recorded::Deferred),
        }
    }

    fn send(&mut self, work: Work) {
        let seconds = self.earlier_seconds + self.began.elapsed().as_secs_f64();
        self.send_job(Job { work, seconds });
    }

    fn send_job(&mut self, job: Job) {
        let job = Arc::new(job);
        self.journal.push(job.clone());
        self.sent += 1;
        let _ = self.jobs.send(job);
    }
}
