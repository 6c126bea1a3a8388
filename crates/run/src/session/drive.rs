//! The loop that connects a match to its peers and to the clock.

use std::future::pending;
use std::io;
use std::mem::replace;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use sparring_arena::{
    Event, INTERRUPT_GRACE, Match, MatchResult, MatchState, Output, Pairing, Record, Results,
    ViewIndex,
};
use sparring_core::progress::{self, Phase};
use sparring_core::{FaultKind, Peer, Seat, StateAccess};
use tokio::time::{MissedTickBehavior, interval};

use super::Session;
use super::checkpoint_timer::CheckpointTimer;
use crate::{Control, Error, Notice};

/// The match's clock advances by this much at each timer event, however late the event is. So no
/// peer is blamed for time in which the server was computing, or was suspended.
const CLOCK_STEP: Duration = Duration::from_millis(25);

/// Takes the records of a match. Any closure of the right type is one.
#[allow(async_fn_in_trait, reason = "a session runs on one thread")]
pub trait RecordSink {
    /// `Break` ends the match in order.
    fn record(&mut self, record: Record) -> ControlFlow<()>;

    /// A tick has been played.
    fn note_step(&self) {}

    /// Whether nothing would be lost if the match were dropped now.
    fn is_saved(&self) -> bool {
        true
    }

    /// Holds the match back while the sink is behind.
    async fn caught_up(&mut self) {}

    /// Returns once it can take no more.
    async fn failed(&self) {
        pending().await
    }

    /// Takes the results at a pause of the match. It may play other matches now.
    async fn pause(
        &mut self,
        _results: Results,
        _views: &ViewIndex,
        _session: &mut Session,
        _control: &mut Control,
    ) -> Result<(), Error> {
        Ok(())
    }
}

impl<F: FnMut(Record) -> ControlFlow<()>> RecordSink for F {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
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
        let (mut clock, mut yielded) = (Duration::ZERO, Instant::now());
        let mut checkpoints = CheckpointTimer::new(self.config.checkpoint_every);
        let (mut is_behind, mut waiting) = (false, None);
        // A bar would run through what a person is shown.
        let has_human = self.profiles().iter().any(|p| p.state_access == StateAccess::Drawings);
        let mut counted = 0;
        loop {
            while let Some(output) = machine.poll() {
                match output {
                    Output::ToAgent(seat, request) => self.seats[seat].send(request),
                    Output::ToSimulator(request) => self.simulator.send(request),
                    Output::Record(record) => {
                        if let Record::Checkpoint(_) = record {
                            checkpoints.note_checkpoint();
                        }
                        is_behind = true;
                        if sink.record(record).is_break() {
                            machine.handle(Event::Stop, clock)?;
                        }
                    }
                    Output::Pause(results, views) => {
                        let began = Instant::now();
                        sink.pause(results, views, self, control).await?;
                        checkpoints.note_pause(began.elapsed());
                        if control.is_interrupted() {
                            machine.handle(Event::Interrupt, clock)?;
                        }
                        machine.handle(Event::Resume, clock)?;
                    }
                    Output::End(result) if self.in_side_match => {
                        progress::add((result.results.steps - counted) as usize, "steps");
                        return Ok(result);
                    }
                    Output::End(result) => return Ok(result),
                }
            }
            if replace(&mut is_behind, false) && !control.is_interrupted() {
                let began = Instant::now();
                tokio::select! {
                    biased;
                    () = sink.caught_up() => checkpoints.note_pause(began.elapsed()),
                    () = control.next_interrupt() => interrupt(&mut machine, clock)?,
                }
            }
            // Peers in this process answer at once, so without this the timer would never fire.
            if yielded.elapsed() > CLOCK_STEP {
                tokio::task::yield_now().await;
                yielded = Instant::now();
            }
            let ([one, two], was_interrupted) = (&mut self.seats, control.is_interrupted());
            let from = |seat, reply: Result<_, FaultKind>| match reply {
                Ok(reply) => Ok(Event::Agent(seat, reply)),
                Err(kind) => Err(kind.by(Peer::Agent(seat))),
            };
            let event = tokio::select! {
                biased;
                _ = timer.tick() => {
                    clock += CLOCK_STEP;
                    let (steps, total) = (machine.steps(), machine.total_steps());
                    if self.in_side_match {
                        progress::add((steps - replace(&mut counted, steps)) as usize, "steps");
                    } else if !has_human {
                        (control.observer)(Notice::Progress { steps, total });
                    }
                    machine.handle(Event::Idle, clock)?;
                    let long_ago = clock.checked_sub(INTERRUPT_GRACE + CLOCK_STEP);
                    match long_ago.and_then(|since| machine.awaited_since(since)) {
                        Some(_) if was_interrupted && sink.is_saved() => return Err(Error::Interrupted),
                        Some(peer) if was_interrupted => {
                            let why = format!("Waiting for {peer}, so that the run can be saved");
                            waiting.get_or_insert_with(|| Phase::begin(why));
                        }
                        _ => waiting = None,
                    }
                    continue;
                }
                () = control.next_interrupt() => match was_interrupted {
                    true => return Err(Error::Interrupted),
                    false => {
                        interrupt(&mut machine, clock)?;
                        continue;
                    }
                },
                () = sink.failed() => return Err(io::Error::other("the recorder stopped").into()),
                reply = self.simulator.reply() => Event::Simulator(reply?),
                reply = one.reply() => from(Seat::One, reply)?,
                reply = two.reply() => from(Seat::Two, reply)?,
                peer = self.server.next_peer(), if !self.in_side_match => {
                    self.admit(peer);
                    continue;
                }
            };
            if machine.is_stepping() {
                sink.note_step();
                if checkpoints.is_due_after_tick() {
                    machine.handle(Event::CheckpointDue, clock)?;
                }
            }
            machine.handle(event, clock)?;
        }
    }
}

fn interrupt(machine: &mut Match, clock: Duration) -> Result<(), Error> {
    tracing::warn!("stopping in order; interrupt again to stop at once");
    Ok(machine.handle(Event::Interrupt, clock)?)
}
