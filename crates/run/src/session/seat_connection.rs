//! The connection to the agent in a seat, in this process or in another.

use std::future::pending;

use sparring_core::{FaultKind, Player, Profile, Reply, Request};
use sparring_wire::{AgentConnection, CloseReason};

use super::child::{Child, Launch};
use crate::Error;

pub struct SeatConnection {
    occupant: Occupant,
    /// If the server starts the agent: how, and its process while it runs.
    launch: Option<Launch>,
    child: Option<Child>,
    /// The questions that have not been answered, and how many of them an earlier match asked.
    pending: usize,
    stale: usize,
    /// The steps for `Finish`, which is held back until the results are on disk. Were the server to
    /// die before that, a player that had exited would be missing when the run is taken up again.
    steps: u64,
}

enum Occupant {
    Nobody,
    InProcess { player: Player, answer: Option<Result<Reply, FaultKind>> },
    Connected(Box<AgentConnection>),
}

impl SeatConnection {
    pub fn in_process(player: Player) -> SeatConnection {
        SeatConnection {
            occupant: Occupant::InProcess { player, answer: None },
            ..SeatConnection::expected(None)
        }
    }

    /// Without a `launch`, someone else starts the agent.
    pub fn expected(launch: Option<Launch>) -> SeatConnection {
        let (occupant, child) = (Occupant::Nobody, None);
        SeatConnection { occupant, launch, child, pending: 0, stale: 0, steps: 0 }
    }

    /// Starts the agent's process, if that is the server's to do and it is not running.
    pub fn start(&mut self) -> Result<(), Error> {
        if let (Some(launch), None) = (&self.launch, &self.child) {
            self.child = Some(Child::spawn(launch)?);
        }
        Ok(())
    }

    /// Kills the agent's process, if the server started one. It can be started anew.
    pub fn kill(&mut self) {
        if self.child.take().is_some() {
            self.vacate(None);
        }
    }

    pub fn has_child(&self) -> bool {
        self.child.is_some()
    }

    /// Whether someone else must start the agent.
    pub fn is_remote(&self) -> bool {
        self.launch.is_none() && !matches!(self.occupant, Occupant::InProcess { .. })
    }

    /// `None` while the seat is empty.
    pub fn profile(&self) -> Option<&Profile> {
        match &self.occupant {
            Occupant::Nobody => None,
            Occupant::InProcess { player, .. } => Some(player.profile()),
            Occupant::Connected(connection) => Some(&connection.profile),
        }
    }

    pub fn seat(&mut self, connection: Box<AgentConnection>) {
        (self.occupant, self.pending, self.stale) = (Occupant::Connected(connection), 0, 0);
    }

    /// Empties the seat, and tells an agent in another process why.
    pub fn vacate(&mut self, reason: Option<CloseReason>) {
        let occupant = std::mem::replace(&mut self.occupant, Occupant::Nobody);
        if let (Occupant::Connected(connection), Some(reason)) = (occupant, reason) {
            connection.close(reason);
        }
    }

    /// Tells the agent whether the run was interrupted, or why it failed, and returns the child to
    /// wait for. A child that has not connected, or is still busy with a move, would not hear that,
    /// and is killed.
    pub fn leave(&mut self, ending: Result<bool, CloseReason>) -> Option<Child> {
        if matches!(self.occupant, Occupant::InProcess { .. }) {
            return None;
        }
        let cannot_hear =
            matches!(self.occupant, Occupant::Nobody) || (ending.is_ok() && self.pending > 0);
        self.child.iter_mut().filter(|_| cannot_hear).for_each(Child::kill);
        if let (Occupant::Connected(connection), &Ok(interrupted)) = (&mut self.occupant, &ending) {
            connection.send(Request::Finish { steps: self.steps, interrupted });
        }
        self.vacate(ending.err());
        self.child.take()
    }

    /// The match is abandoned, so its pending answers will be dropped when they come.
    pub fn discard_pending(&mut self) {
        if let Occupant::InProcess { answer, .. } = &mut self.occupant {
            (*answer, self.pending) = (None, 0);
        }
        self.stale = self.pending;
    }

    pub fn send(&mut self, request: Request) {
        self.pending += usize::from(request.expects_reply());
        match &mut self.occupant {
            Occupant::Nobody | Occupant::InProcess { answer: Some(Err(_)), .. } => {}
            Occupant::Connected(_) if let Request::Finish { steps, .. } = request => {
                self.steps = steps
            }
            Occupant::Connected(connection) => connection.send(request),
            Occupant::InProcess { player, answer } => {
                let new = player.answer(request).map_err(|error| FaultKind::Failed(error.0));
                *answer = new.transpose().or(answer.take());
            }
        }
    }

    /// The next reply to the current match. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<Reply, FaultKind> {
        loop {
            let reply = match (&mut self.occupant, &mut self.child) {
                (Occupant::Connected(connection), _) => connection.reply().await?,
                (Occupant::InProcess { answer, .. }, _) => ready(answer).await?,
                (Occupant::Nobody, Some(child)) => return Err(child.early_exit().await),
                _ => pending().await,
            };
            self.pending = self.pending.saturating_sub(1);
            match self.stale.checked_sub(1) {
                Some(stale) => self.stale = stale,
                None => return Ok(reply),
            }
        }
    }

    pub async fn explain(&mut self, fault: FaultKind) -> FaultKind {
        match &mut self.child {
            Some(child) => child.explain(fault).await,
            None => fault,
        }
    }
}

/// The answer of a peer in this process: it is there at once, or will never be.
pub async fn ready<T>(answer: &mut Option<T>) -> T {
    match answer.take() {
        Some(answer) => answer,
        None => pending().await,
    }
}
