//! Waiting for agents and workers to join, before a match and after a fault.

use std::time::Duration;

use sparring_core::progress::Phase;
use sparring_core::{Fault, FaultKind, Peer, Seat};
use sparring_wire::{AgentConnection, CloseReason, NewPeer};
use tokio::time::sleep;

use super::Session;
use super::seat_connection::SeatConnection;
use crate::{Control, Error};

/// A child may take this long to connect even under a shorter deadline: interpreters start slowly.
const START_UP: Duration = Duration::from_secs(10);

impl Session {
    /// Waits until every peer has connected. `after` a fault, it waits as long as `--patience`
    /// allows. Otherwise it waits for remote peers without limit.
    pub async fn wait_for_peers(
        &mut self,
        control: &mut Control,
        after: Option<&Fault>,
    ) -> Result<(), Error> {
        self.seats.iter_mut().try_for_each(SeatConnection::start)?;
        let startup = START_UP.max(self.config.deadline);
        let (started, patience) = (sleep(startup), sleep(self.config.patience));
        tokio::pin!(started, patience);
        let mut phase = None;
        while !self.is_full() {
            if let Some(why) = self.simulator.pool().and_then(|pool| pool.refusal.take()) {
                return Err(Error::Refused(why));
            }
            let late = self.absent_child();
            phase = late
                .map(|_| phase.unwrap_or_else(|| Phase::begin("Starting the agents and workers")));
            let [one, two] = &mut self.seats;
            let unasked = |seat, reply: Result<_, FaultKind>| {
                let early = FaultKind::Malformed("an answer before any question".to_owned());
                reply.err().unwrap_or(early).by(Peer::Agent(seat))
            };
            let fault = tokio::select! {
                biased;
                () = control.next_interrupt() => return Err(Error::Interrupted),
                reply = one.reply() => unasked(Seat::One, reply),
                reply = two.reply() => unasked(Seat::Two, reply),
                Err(fault) = self.simulator.reply() => fault,
                peer = self.server.next_peer() => {
                    self.admit(peer);
                    continue;
                }
                () = &mut started, if late.is_some() => {
                    let fault = FaultKind::Failed(format!("it did not connect within {startup:?}"));
                    fault.by(late.unwrap_or(Peer::Simulator))
                }
                () = &mut patience, if after.is_some() => break,
            };
            let fault = self.explain(fault).await;
            if !self.vacate(&fault) {
                return Err(fault.into());
            }
        }
        match after {
            Some(fault) if !self.is_full() => {
                tracing::warn!("no replacement came within {:?}", self.config.patience);
                Err(fault.clone().into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.simulator.game().is_some() && self.seats.iter().all(|p| p.profile().is_some())
    }

    /// A peer that the server started, and that has yet to connect.
    fn absent_child(&mut self) -> Option<Peer> {
        let absent =
            |connection: &SeatConnection| connection.profile().is_none() && !connection.is_remote();
        let agent = Seat::BOTH.into_iter().find(|&seat| absent(&self.seats[seat]));
        let worker = self.simulator.pool().filter(|c| !c.is_remote()).and_then(|c| c.vacancy());
        agent.map(Peer::Agent).or(worker.map(Peer::Worker))
    }

    /// Gives a peer its place, if that is free.
    pub(super) fn admit(&mut self, peer: NewPeer) {
        match (peer, self.simulator.pool()) {
            (NewPeer::Agent(new), _) => self.admit_agent(new),
            (NewPeer::Worker(new), Some(pool)) => pool.admit(*new),
            (NewPeer::Worker(new), None) => {
                new.close(CloseReason::Aborted("this game has no workers".to_owned()));
            }
        }
    }

    fn admit_agent(&mut self, new: Box<AgentConnection>) {
        let (seat, connection) = (new.seat, &mut self.seats[new.seat]);
        let refusal = match &self.kept_for[seat] {
            _ if connection.profile().is_some() => format!("{seat} is taken"),
            Some(earlier) if !earlier.admits(&new.profile) => {
                format!("{seat} is kept for an agent like `{}`, which began the run", earlier.name)
            }
            _ => {
                tracing::info!("{seat} is taken by {}", new.profile.name);
                return connection.seat(new);
            }
        };
        tracing::warn!("refused an agent: {refusal}");
        new.close(CloseReason::Taken(refusal));
    }

    pub(super) async fn explain(&mut self, fault: Fault) -> Fault {
        match (fault.peer, self.simulator.pool()) {
            (Peer::Agent(seat), _) => self.seats[seat].explain(fault.kind).await.by(fault.peer),
            (_, Some(pool)) => pool.explain(fault).await,
            (_, None) => fault,
        }
    }

    /// Frees the place of a peer that failed, if the run may wait for a replacement.
    pub(crate) fn vacate(&mut self, fault: &Fault) -> bool {
        let reason = CloseReason::Dropped(fault.to_string());
        match (fault.peer, self.simulator.pool()) {
            _ if self.config.patience.is_zero() => return false,
            (Peer::Agent(seat), _) if self.seats[seat].is_remote() => {
                self.seats[seat].vacate(Some(reason));
            }
            (Peer::Worker(connection), Some(pool)) if pool.is_remote() => {
                pool.vacate(connection, reason)
            }
            _ => return false,
        }
        tracing::warn!("{fault}; its place is open for a replacement");
        self.discard_pending();
        true
    }
}
