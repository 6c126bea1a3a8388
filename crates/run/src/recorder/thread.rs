//! The recorder's own thread: it takes the jobs in order.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use sparring_arena::{Results, ViewIndex};
use sparring_core::progress::Phase;
use sparring_eval::samples::Sampler;
use sparring_eval::{Evaluated, Evaluator, Metrics, SideScores};
use tokio::sync::watch;

use super::Journal;
use super::job::{Job, Work};
use crate::control::Observer;
use crate::results::write_results;
use crate::{Error, Notice, Publisher};

/// The seconds of play between two versions of the page.
const PAGE_EVERY: f64 = 10.0;
/// Copying the evaluator into the journal may take one part in this many of the thread's time.
const COMMIT_SHARE: u32 = 20;

pub struct RecorderState {
    pub journal: Arc<Journal>,
    pub evaluator: Evaluator,
    pub sampler: Sampler,
    pub observer: Observer,
    pub publisher: Arc<dyn Publisher>,
}

impl RecorderState {
    /// Does the jobs in order, and counts them in `done`. If the match ends, it returns the last
    /// evaluation.
    pub(super) fn work(
        mut self,
        jobs: mpsc::Receiver<Arc<Job>>,
        done: watch::Sender<usize>,
        mut shown_at: f64,
    ) -> Result<Option<Metrics>, Error> {
        let (journal, mut unshown) = (self.journal.clone(), None);
        let (mut uncommitted, mut committed, mut commit_cost) = (0, Instant::now(), Duration::ZERO);
        for job in jobs {
            match &job.work {
                Work::Round(round) => {
                    let _phase = Phase::begin("Evaluating a round");
                    self.evaluator.add_round(round);
                }
                Work::Evaluation(results, scores) => {
                    unshown = Some(self.evaluate(results, *scores, job.seconds, false)?);
                    if let Some(latest) = unshown.take_if(|_| job.seconds >= shown_at + PAGE_EVERY)
                    {
                        self.show(&latest, None)?;
                        shown_at = job.seconds;
                    }
                }
                Work::Checkpoint(play) => journal.write(|| {
                    journal.write_checkpoint(play, job.seconds, self.evaluator.save(), Vec::new())
                })?,
                Work::End(result) => {
                    journal.write(|| {
                        Ok(write_results(journal.folder.path(), &journal.game, result)?)
                    })?;
                    let last =
                        self.evaluate(&result.results, SideScores::default(), job.seconds, true)?;
                    self.show(&last, Some(&result.views))?;
                    return Ok(Some(last.metrics));
                }
            }
            uncommitted += 1;
            if !matches!(job.work, Work::Round(_))
                || committed.elapsed() > COMMIT_SHARE * commit_cost
            {
                let began = Instant::now();
                journal.commit(std::mem::take(&mut uncommitted), self.evaluator.save());
                (committed, commit_cost) = (Instant::now(), began.elapsed());
            }
            done.send_modify(|done| *done += 1);
        }
        unshown.map(|latest| self.show(&latest, None)).transpose().map(|_| None)
    }

    fn evaluate(
        &self,
        results: &Results,
        scores: SideScores,
        seconds: f64,
        last: bool,
    ) -> Result<Evaluated, Error> {
        let (steps, began) = (results.steps, Instant::now());
        let _phase = Phase::begin(format!("Evaluating the policies of step {steps}"));
        let evaluated = self.evaluator.evaluate(results.clone(), scores, seconds, last);
        tracing::info!(steps, took = began.elapsed().as_secs_f64(), "evaluated");
        let (folder, metrics) = (&self.journal.folder, &evaluated.metrics);
        self.journal.write(|| {
            folder.append_metrics(metrics)?;
            Ok(self.publisher.extend_curves(folder, metrics)?)
        })?;
        (self.observer)(Notice::Measured(metrics));
        Ok(evaluated)
    }

    fn show(&self, evaluated: &Evaluated, views: Option<&ViewIndex>) -> Result<(), Error> {
        let _phase = Phase::begin("Making the report");
        let samples = Some(self.sampler.samples(evaluated, views));
        self.journal.write(|| {
            self.journal.folder.update_page(&*self.publisher, |page| page.samples = samples);
            Ok(())
        })
    }
}
