//! The loop that connects a match to its peers and to the clock.

use std::io;
use std::time::{Duration, Instant};

use sparring_arena::{Ending, Event, Match, Output, Peer};
use sparring_game::Seat;
use tokio::time::{MissedTickBehavior, interval};

use super::Venue;
use crate::host::Notice;
use crate::recorder::Recorder;
use crate::{Error, Host};

/// The match's clock counts these beats, and a stall of the server's own counts as one. So no peer
/// is blamed for time in which the server was computing, or was suspended.
const BEAT: Duration = Duration::from_millis(25);

impl Venue {
    /// Plays a match to its end. The first interrupt ends it in order, and the second at once.
    pub async fn drive(
        &mut self,
        host: &mut Host,
        mut contest: Match,
        recorder: &Recorder,
    ) -> Result<Box<Ending>, Error> {
        let mut beats = interval(BEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut clock, mut interrupted) = (Duration::ZERO, false);
        let (mut breathed, mut checkpointed) = (Instant::now(), Instant::now());
        loop {
            while let Some(output) = contest.poll() {
                match output {
                    Output::ToAgent(seat, request) => self.places[seat].send(request),
                    Output::ToSimulator(request) => self.simulation.send(request),
                    Output::Record(record) => recorder.record(record).await,
                    Output::End(ending) => return Ok(ending),
                }
            }
            // Peers in this process answer at once, so the runtime might never see a signal.
            if breathed.elapsed() > BEAT {
                tokio::task::yield_now().await;
                breathed = Instant::now();
            }
            let [one, two] = &mut self.places;
            let from = |seat| move |reply| Event::Agent(seat, reply);
            let (peer, heard) = tokio::select! {
                biased;
                _ = beats.tick() => {
                    clock += BEAT;
                    let (steps, total) = (contest.steps(), contest.total_steps());
                    (host.audience)(Notice::Progress { steps, total });
                    if checkpointed.elapsed() >= self.config.checkpoint_every {
                        checkpointed = Instant::now();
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
                () = recorder.failed() => return Err(io::Error::other("nothing is recorded").into()),
                reply = self.simulation.reply() => (Peer::Simulator, reply.map(Event::Simulator)),
                reply = one.reply() => (Peer::Agent(Seat::One), reply.map(from(Seat::One))),
                reply = two.reply() => (Peer::Agent(Seat::Two), reply.map(from(Seat::Two))),
                arrival = self.server.arrival() => {
                    self.admit(arrival, None);
                    continue;
                }
            };
            match heard {
                Ok(event) => contest.handle(event, clock)?,
                Err(kind) => return Err(self.explain(kind.by(peer)).await.into()),
            }
        }
    }
}
