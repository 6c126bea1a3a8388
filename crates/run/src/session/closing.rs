//! Telling the peers how a run ended, and closing their connections.

use std::process::ExitStatus;
use std::time::Duration;

use sparring_core::progress::Phase;
use sparring_core::{Fault, Peer, Seat};
use sparring_wire::CloseReason;

use super::Session;
use crate::{Control, Error};

/// How long a child may take to exit when the server is in a hurry, as after a fault.
pub(super) const SHORT_GRACE: Duration = Duration::from_millis(500);
/// How long the last messages may take to leave, as a rule and after an interrupt.
const FLUSH: Duration = Duration::from_secs(2);
const SHORT_FLUSH: Duration = Duration::from_millis(200);

/// What the peers are told of how the run ended.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Done,
    /// The run can be resumed, and will need its peers again.
    Interrupted,
    Failed(&'a Error),
}

impl Ending<'_> {
    pub fn of<T>(outcome: &Result<T, Error>) -> Ending<'_> {
        outcome.as_ref().map_or_else(Ending::by, |_| Ending::Done)
    }

    pub fn by(error: &Error) -> Ending<'_> {
        match error {
            Error::Interrupted => Ending::Interrupted,
            error => Ending::Failed(error),
        }
    }

    /// `Ok` with whether the run was interrupted, or why it failed. Another peer's fault can quote a
    /// hidden view, so the `hidden_from` seat is only told whose fault it was.
    pub(super) fn message(self, hidden_from: Option<Seat>) -> Result<bool, CloseReason> {
        match self {
            Ending::Done => Ok(false),
            Ending::Interrupted => Ok(true),
            Ending::Failed(Error::Fault(Fault { peer, .. }))
                if hidden_from.is_some_and(|seat| *peer != Peer::Agent(seat)) =>
            {
                Err(CloseReason::Aborted(format!("{peer} failed")))
            }
            Ending::Failed(error) => Err(CloseReason::Aborted(error.to_string())),
        }
    }
}

impl Session {
    /// Closes every connection, and waits for the children. Unless it is interrupted, it gives the
    /// status of each seat's child that exited by itself.
    pub async fn close(
        mut self,
        control: &mut Control,
        ending: Ending<'_>,
        hurry: bool,
    ) -> Option<[Option<ExitStatus>; 2]> {
        let _phase = Phase::begin("Waiting for the agents and workers to exit");
        let hidden = self.has_hidden_information();
        let ([mut one, mut two], told) =
            (self.seats, |seat| ending.message(hidden.then_some(seat)));
        let agents = [one.leave(told(Seat::One)), two.leave(told(Seat::Two))];
        let workers = self.simulator.pool().map(|pool| pool.leave(ending.message(None)));
        // After a match that went well, an agent may have work of its own to save.
        let grace = if hurry { SHORT_GRACE } else { self.config.deadline };
        let flush = if control.is_interrupted() { SHORT_FLUSH } else { FLUSH };
        let everyone_gone = async {
            self.server.close(flush).await;
            let mut exits = [None; 2];
            for (child, exit) in agents.into_iter().zip(&mut exits) {
                if let Some(child) = child {
                    *exit = child.end(grace).await;
                }
            }
            for child in workers.into_iter().flatten() {
                child.end(grace).await;
            }
            exits
        };
        tokio::select! {
            exits = everyone_gone => Some(exits),
            () = control.next_interrupt() => None,
        }
    }
}
