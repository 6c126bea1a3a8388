//! The loop that connects a match to its peers and to the clock.

use std::future::pending;
use std::io;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use sparring_arena::{Event, Match, MatchResult, MatchState, Output, Pairing, Record};
use sparring_core::{FaultKind, Peer, Seat};
use tokio::time::{MissedTickBehavior, interval};

use super::Session;
use crate::{Control, Error, Notice};

/// The match's clock advances by this much at each timer event, however late the event is. So no
/// peer is blamed for time in which the server was computing, or was suspended.
const CLOCK_STEP: Duration = Duration::from_millis(25);

/// Takes the records of a match. Any closure of the right type is one.
#[allow(async_fn_in_trait, reason = "a session runs on one thread")]
pub trait RecordSink {
    /// `Break` ends the match in order, as an interrupt does.
    async fn record(&mut self, record: Record) -> ControlFlow<()>;

    /// Returns once it can take no more.
    async fn failed(&self) {
        pending().await
    }
}

impl<F: FnMut(Record) -> ControlFlow<()>> RecordSink for F {
    async fn record(&mut self, record: Record) -> ControlFlow<()> {
        self(record)
    }
}

impl Session {
    /// Plays a pairing to its end, from its beginning or `from` a checkpoint. The first interrupt
    /// ends it in order, and the second at once.
    pub async fn play(
        &mut self,
        control: &mut Control,
        pairing: Pairing,
        from: Option<MatchState>,
        sink: impl RecordSink,
    ) -> Result<Box<MatchResult>, Error> {
        match self.drive(control, Match::new(pairing, from), sink).await {
            Err(Error::Fault(fault)) => Err(self.explain(fault).await.into()),
            outcome => outcome,
        }
    }

    async fn drive(
        &mut self,
        control: &mut Control,
        mut machine: Match,
        mut sink: impl RecordSink,
    ) -> Result<Box<MatchResult>, Error> {
        let mut timer = interval(CLOCK_STEP);
        timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut clock, mut interrupted) = (Duration::ZERO, false);
        let mut yielded = Instant::now();
        // Counted from the end of the last, so that slow checkpoints still leave time to play.
        let mut checkpointed = Some(Instant::now());
        loop {
            while let Some(output) = machine.poll() {
                match output {
                    Output::ToAgent(seat, request) => self.seats[seat].send(request),
                    Output::ToSimulator(request) => self.simulator.send(request),
                    Output::Record(record) => {
                        let is_checkpoint = matches!(record, Record::Checkpoint(_));
                        if sink.record(record).await.is_break() {
                            machine.handle(Event::Interrupt, clock)?;
                        }
                        checkpointed = is_checkpoint.then(Instant::now).or(checkpointed);
                    }
                    Output::End(result) => return Ok(result),
                }
            }
            // Peers in this process answer at once, so without this the timer would never fire.
            if yielded.elapsed() > CLOCK_STEP {
                tokio::task::yield_now().await;
                yielded = Instant::now();
            }
            let [one, two] = &mut self.seats;
            let from = |seat, reply: Result<_, FaultKind>| match reply {
                Ok(reply) => Ok(Event::Agent(seat, reply)),
                Err(kind) => Err(kind.by(Peer::Agent(seat))),
            };
            let event = tokio::select! {
                biased;
                _ = timer.tick() => {
                    clock += CLOCK_STEP;
                    let (steps, total) = (machine.steps(), machine.total_steps());
                    (control.observer)(Notice::Progress { steps, total });
                    let every = self.config.checkpoint_every;
                    if checkpointed.take_if(|last| last.elapsed() >= every).is_some() {
                        machine.handle(Event::CheckpointDue, clock)?;
                    }
                    machine.handle(Event::Idle, clock)?;
                    continue;
                }
                () = control.next_interrupt() => {
                    if std::mem::replace(&mut interrupted, true) {
                        return Err(Error::Interrupted);
                    }
                    tracing::warn!("stopping at a checkpoint; interrupt again to stop at once");
                    machine.handle(Event::Interrupt, clock)?;
                    continue;
                }
                () = sink.failed() => return Err(io::Error::other("nothing is recorded").into()),
                reply = self.simulator.reply() => Event::Simulator(reply?),
                reply = one.reply() => from(Seat::One, reply)?,
                reply = two.reply() => from(Seat::Two, reply)?,
                peer = self.server.next_peer() => {
                    self.admit(peer);
                    continue;
                }
            };
            machine.handle(event, clock)?;
        }
    }
}
