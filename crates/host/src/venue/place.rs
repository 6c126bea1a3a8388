//! Whoever holds a seat, in this process or in another.

use std::future::pending;

use sparring_arena::{FaultKind, Player, Reply, Request};
use sparring_learn::Profile;
use sparring_wire::{AgentLine, Dismissal};

use crate::child::Child;

pub struct Place {
    occupant: Occupant,
    /// The process that is to take the seat, if the server started one.
    child: Option<Child>,
    /// The questions that have not been answered, and how many of them an earlier match asked.
    owed: usize,
    stale: usize,
    /// The match's last message, held back until its results are on disk. Were the server to die
    /// before that, a player that had gone home would be missing when the run is taken up again.
    farewell: Option<Request>,
}

enum Occupant {
    Nobody,
    Inside { player: Player, answer: Option<Result<Reply, FaultKind>> },
    Outside(Box<AgentLine>),
}

impl Place {
    pub fn inside(player: Player) -> Place {
        Place { occupant: Occupant::Inside { player, answer: None }, ..Place::outside(None) }
    }

    pub fn outside(child: Option<Child>) -> Place {
        Place { occupant: Occupant::Nobody, child, owed: 0, stale: 0, farewell: None }
    }

    pub fn has_child(&self) -> bool {
        self.child.is_some()
    }

    /// Whether someone else must start the agent.
    pub fn is_remote(&self) -> bool {
        self.child.is_none() && !matches!(self.occupant, Occupant::Inside { .. })
    }

    /// `None` while the seat is empty.
    pub fn profile(&self) -> Option<&Profile> {
        match &self.occupant {
            Occupant::Nobody => None,
            Occupant::Inside { player, .. } => Some(player.profile()),
            Occupant::Outside(line) => Some(&line.profile),
        }
    }

    pub fn seat(&mut self, line: AgentLine) {
        (self.occupant, self.owed, self.stale) = (Occupant::Outside(line.into()), 0, 0);
    }

    /// Empties the seat, and tells an agent in another process why.
    pub fn vacate(&mut self, dismissal: Option<Dismissal>) {
        let occupant = std::mem::replace(&mut self.occupant, Occupant::Nobody);
        if let (Occupant::Outside(line), Some(dismissal)) = (occupant, dismissal) {
            line.dismiss(dismissal);
        }
    }

    /// A child without its seat can't be told, and would only complain that the server is gone.
    pub fn leave(mut self, dismissal: Option<Dismissal>) -> Option<Child> {
        if let (Occupant::Nobody, Some(child)) = (&self.occupant, &mut self.child) {
            child.kill();
        }
        if let (Occupant::Outside(line), Some(farewell), None) =
            (&self.occupant, self.farewell.take(), &dismissal)
        {
            line.send(farewell);
        }
        self.vacate(dismissal);
        self.child
    }

    /// The match is given up, so the answers that it is owed will be dropped.
    pub fn forgive(&mut self) {
        self.stale = self.owed;
    }

    pub fn send(&mut self, request: Request) {
        self.owed += usize::from(request.is_question());
        match &mut self.occupant {
            Occupant::Nobody | Occupant::Inside { answer: Some(Err(_)), .. } => {}
            Occupant::Outside(_) if matches!(request, Request::Finish { .. }) => {
                self.farewell = Some(request);
            }
            Occupant::Outside(line) => line.send(request),
            Occupant::Inside { player, answer } => {
                let new = player.answer(request).map_err(|error| FaultKind::Failed(error.0));
                *answer = new.transpose().or(answer.take());
            }
        }
    }

    /// The next reply to the current match. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<Reply, FaultKind> {
        loop {
            let reply = match (&mut self.occupant, &mut self.child) {
                (Occupant::Outside(line), _) => line.reply().await?,
                (Occupant::Inside { answer, .. }, _) => ready(answer).await?,
                (Occupant::Nobody, Some(child)) => return Err(child.early_exit().await),
                _ => pending().await,
            };
            self.owed = self.owed.saturating_sub(1);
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
