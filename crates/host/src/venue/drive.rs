//! The loop that connects a match to its peers and to the clock.

use std::future::pending;
use std::io;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use sparring_arena::{Ending, Event, FaultKind, Match, Output, Peer, Record};
use sparring_game::Seat;
use tokio::time::{MissedTickBehavior, interval};

use super::Venue;
use crate::host::Notice;
use crate::{Error, Host};

/// The match's clock counts these beats, and a stall of the server's own counts as one. So no peer
/// is blamed for time in which the server was computing, or was suspended.
const BEAT: Duration = Duration::from_millis(25);

/// Takes the records of a match. Any closure of the right type is one.
pub(crate) trait Scribe {
    /// `Break` ends the match in order, as an interrupt does.
    async fn record(&mut self, record: Record) -> ControlFlow<()>;

    /// Returns once it can take no more.
    async fn failed(&self) {
        pending().await
    }
}

impl<F: FnMut(Record) -> ControlFlow<()>> Scribe for F {
    async fn record(&mut self, record: Record) -> ControlFlow<()> {
        self(record)
    }
}

impl Venue {
    /// Plays a match to its end. The first interrupt ends it in order, and the second at once.
    pub async fn drive(
        &mut self,
        host: &mut Host,
        contest: Match,
        scribe: impl Scribe,
    ) -> Result<Box<Ending>, Error> {
        match self.relay(host, contest, scribe).await {
            Err(Error::Fault(fault)) => Err(self.explain(fault).await.into()),
            outcome => outcome,
        }
    }

    async fn relay(
        &mut self,
        host: &mut Host,
        mut contest: Match,
        mut scribe: impl Scribe,
    ) -> Result<Box<Ending>, Error> {
        let mut beats = interval(BEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut clock, mut interrupted) = (Duration::ZERO, false);
        let mut breathed = Instant::now();
        // Counted from the end of the last, so that slow checkpoints still leave time to play.
        let mut checkpointed = Some(Instant::now());
        loop {
            while let Some(output) = contest.poll() {
                match output {
                    Output::ToAgent(seat, request) => self.places[seat].send(request),
                    Output::ToSimulator(request) => self.simulation.send(request),
                    Output::Record(record) => {
                        let is_checkpoint = matches!(record, Record::Checkpoint(_));
                        if scribe.record(record).await.is_break() {
                            contest.handle(Event::Interrupt, clock)?;
                        }
                        checkpointed = is_checkpoint.then(Instant::now).or(checkpointed);
                    }
                    Output::End(ending) => return Ok(ending),
                }
            }
            // Peers in this process answer at once, so the runtime might never see a signal.
            if breathed.elapsed() > BEAT {
                tokio::task::yield_now().await;
                breathed = Instant::now();
            }
            let [one, two] = &mut self.places;
            let from = |seat, reply: Result<_, FaultKind>| match reply {
                Ok(reply) => Ok(Event::Agent(seat, reply)),
                Err(kind) => Err(kind.by(Peer::Agent(seat))),
            };
            let event = tokio::select! {
                biased;
                _ = beats.tick() => {
                    clock += BEAT;
                    let (steps, total) = (contest.steps(), contest.total_steps());
                    (host.audience)(Notice::Progress { steps, total });
                    let every = self.config.checkpoint_every;
                    if checkpointed.take_if(|last| last.elapsed() >= every).is_some() {
                        contest.handle(Event::CheckpointDue, clock)?;
                    }
                    contest.handle(Event::Idle, clock)?;
                    continue;
                }
                () = host.interrupt() => {
                    if std::mem::replace(&mut interrupted, true) {
                        return Err(Error::Interrupted);
                    }
                    tracing::warn!("stopping at a checkpoint; interrupt again to stop at once");
                    contest.handle(Event::Interrupt, clock)?;
                    continue;
                }
                () = scribe.failed() => return Err(io::Error::other("nothing is recorded").into()),
                reply = self.simulation.reply() => Event::Simulator(reply?),
                reply = one.reply() => from(Seat::One, reply)?,
                reply = two.reply() => from(Seat::Two, reply)?,
                arrival = self.server.arrival() => {
                    self.admit(arrival, None);
                    continue;
                }
            };
            contest.handle(event, clock)?;
        }
    }
}
