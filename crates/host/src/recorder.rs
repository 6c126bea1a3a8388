//! The thread that measures a match and writes its folder, off the hot path.
//!
//! It takes records in the order of play, so a checkpoint is written only after every evaluation
//! before it.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use sparring_arena::{Checkpoint, Ending, Record, Results};
use sparring_game::{Info, Policy, Seat, Table};
use sparring_report::{LiveFolder, Metrics};
use sparring_solve::evaluate;
use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::gauge::{Gauge, Standing};
use crate::host::{Audience, Notice};
use crate::results::write_results;
use crate::saved::{Identity, Saved};
use crate::showcase::{Exhibit, Showcase};
use crate::venue::Scribe;

/// How many records may wait before the match does. Each can be as large as two policies.
const BACKLOG: usize = 4;

/// All that the thread works with.
pub(crate) struct Desk {
    pub folder: Arc<LiveFolder>,
    pub game: Info,
    pub table: Option<Arc<Table>>,
    pub identity: Identity,
    pub gauges: Vec<Box<dyn Gauge>>,
    pub showcase: Showcase,
    pub audience: Audience,
}

enum Job {
    Record(Record),
    End(Box<Ending>),
}

pub(crate) struct Recorder {
    jobs: mpsc::Sender<(Job, f64)>,
    outcome: oneshot::Receiver<Result<Option<Metrics>, Error>>,
    began: Instant,
    earlier_seconds: f64,
}

impl Recorder {
    /// Takes the folder and the gauges back to the checkpoint, or to the beginning.
    pub fn start(mut desk: Desk, from: Option<&Saved>) -> Result<Recorder, Error> {
        for (gauge, saved) in desk.gauges.iter_mut().zip(from.iter().flat_map(|from| &from.gauges))
        {
            gauge.restore(saved).map_err(io::Error::other)?;
        }
        desk.folder.rewind_metrics(from.map_or(0, Saved::steps))?;
        let (jobs, mut queue) = mpsc::channel(BACKLOG);
        let (done, outcome) = oneshot::channel();
        std::thread::Builder::new().name("recorder".to_owned()).spawn(move || {
            let outcome = desk.work(&mut queue);
            drop(desk);
            let _ = done.send(outcome);
        })?;
        let earlier_seconds = from.map_or(0.0, |from| from.seconds);
        Ok(Recorder { jobs, outcome, began: Instant::now(), earlier_seconds })
    }

    pub fn seconds(&self) -> f64 {
        self.earlier_seconds + self.began.elapsed().as_secs_f64()
    }

    /// Waits until all is written. With an ending, it gives the last evaluation.
    pub async fn finish(self, ending: Option<Box<Ending>>) -> Result<Option<Metrics>, Error> {
        if let Some(ending) = ending {
            let _ = self.jobs.send((Job::End(ending), self.seconds())).await;
        }
        drop(self.jobs);
        self.outcome.await.map_err(|_| io::Error::other("the recorder's thread panicked"))?
    }
}

impl Scribe for &Recorder {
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

impl Desk {
    fn work(&mut self, queue: &mut mpsc::Receiver<(Job, f64)>) -> Result<Option<Metrics>, Error> {
        while let Some((job, seconds)) = queue.blocking_recv() {
            match job {
                Job::Record(Record::Round(round)) => {
                    self.gauges.iter_mut().for_each(|gauge| gauge.round(&round));
                }
                Job::Record(Record::Results(results)) => {
                    drop(self.measure(results, seconds, false)?)
                }
                Job::Record(Record::Checkpoint(checkpoint)) => self.save(*checkpoint, seconds)?,
                Job::End(ending) => {
                    write_results(&self.folder, &self.game, &ending)?;
                    let last = self.measure(ending.results, seconds, true)?;
                    self.showcase.show(&self.folder, &self.game, Some(&ending.directory));
                    return Ok(Some(last));
                }
            }
        }
        self.showcase.show(&self.folder, &self.game, None);
        Ok(None)
    }

    fn measure(&mut self, results: Results, seconds: f64, last: bool) -> Result<Metrics, Error> {
        let (Results { steps, mut answers }, began) = (results, Instant::now());
        let mut metrics = Metrics { steps, seconds, ..Metrics::default() };
        let policies = Seat::BOTH.map(|seat| {
            let answer = answers[seat].take()?;
            // The prefix keeps an agent from passing off a figure as one of ours.
            for (name, figure) in answer.figures {
                metrics.set(format!("p{}/{name}", seat.number()), figure);
            }
            Some(Policy { seat, probabilities: answer.probabilities })
        });
        let exact = match (&self.table, &policies) {
            (Some(table), [Some(one), Some(two)]) => Some(evaluate(table, [one, two])),
            _ => None,
        };
        let standing = Standing {
            policies: policies.each_ref().map(Option::as_ref),
            exact: exact.as_ref(),
            last,
        };
        self.gauges.iter_mut().for_each(|gauge| gauge.measure(&standing, &mut metrics));
        tracing::info!(steps, took = began.elapsed().as_secs_f64(), "evaluated");
        self.folder.append_metrics(&metrics)?;
        (self.audience)(Notice::Measured(&metrics));
        let occupancy = exact.map(|exact| exact.occupancy).unwrap_or_default();
        if self.showcase.note(Exhibit { steps, policies, occupancy }, seconds) && !last {
            self.showcase.show(&self.folder, &self.game, None);
        }
        Ok(metrics)
    }

    fn save(&self, checkpoint: Checkpoint, seconds: f64) -> Result<(), Error> {
        let gauges = self.gauges.iter().map(|gauge| gauge.save()).collect::<Result<_, _>>();
        let (identity, gauges) = (self.identity.clone(), gauges.map_err(io::Error::other)?);
        let saved = Saved { identity, seconds, gauges, checkpoint };
        self.folder.write_checkpoint(&postcard::to_stdvec(&saved).map_err(io::Error::other)?)?;
        tracing::info!(steps = saved.steps(), "wrote a checkpoint");
        Ok(())
    }
}
