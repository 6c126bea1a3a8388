//! Filling the places of agents and workers, before a match and after a fault.

use std::time::Duration;

use sparring_arena::{Fault, FaultKind, Peer};
use sparring_game::Seat;
use sparring_learn::Profile;
use sparring_wire::{AgentLine, Arrival, Dismissal};
use tokio::time::sleep;

use super::Venue;
use super::place::Place;
use crate::{Error, Host};

/// A child may take this long to connect even under a shorter deadline: interpreters start slowly.
const START_UP: Duration = Duration::from_secs(10);

impl Venue {
    /// Waits until everyone is there, with agents like the `earlier` ones if the run has a past.
    /// After a fault it waits for the run's patience; at first, for remote peers, without limit.
    pub async fn gather(
        &mut self,
        host: &mut Host,
        earlier: Option<&[Profile; 2]>,
        after: Option<&Fault>,
    ) -> Result<(), Error> {
        let start_up = START_UP.max(self.config.deadline);
        let (started, patience) = (sleep(start_up), sleep(self.config.patience));
        tokio::pin!(started, patience);
        while !self.is_full() {
            let late = self.absent_child();
            let [one, two] = &mut self.places;
            let unasked = |seat, reply: Result<_, FaultKind>| {
                let early = FaultKind::Malformed("an answer before any question".to_owned());
                reply.err().unwrap_or(early).by(Peer::Agent(seat))
            };
            let fault = tokio::select! {
                biased;
                () = host.interrupt() => return Err(Error::Interrupted),
                reply = one.reply() => unasked(Seat::One, reply),
                reply = two.reply() => unasked(Seat::Two, reply),
                Err(fault) = self.simulation.reply() => fault,
                arrival = self.server.arrival() => {
                    self.admit(arrival, earlier);
                    continue;
                }
                () = &mut started, if late.is_some() => {
                    let fault = FaultKind::Failed(format!("it did not connect within {start_up:?}"));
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

    fn is_full(&self) -> bool {
        self.simulation.game().is_some() && self.places.iter().all(|p| p.profile().is_some())
    }

    /// A peer that the server started, and that has yet to connect.
    fn absent_child(&mut self) -> Option<Peer> {
        let absent = |place: &Place| place.profile().is_none() && !place.is_remote();
        let agent = Seat::BOTH.into_iter().find(|&seat| absent(&self.places[seat]));
        let worker = self.simulation.crew().filter(|c| !c.is_remote()).and_then(|c| c.vacancy());
        agent.map(Peer::Agent).or(worker.map(Peer::Worker))
    }

    /// Gives a peer its place, if that is free.
    pub(super) fn admit(&mut self, arrival: Arrival, earlier: Option<&[Profile; 2]>) {
        match (arrival, self.simulation.crew()) {
            (Arrival::Agent(line), _) => self.admit_agent(line, earlier),
            (Arrival::Worker(line), Some(crew)) => crew.admit(line),
            (Arrival::Worker(line), None) => {
                line.dismiss(Some(Dismissal::Taken("this game has no workers".to_owned())));
            }
        }
    }

    fn admit_agent(&mut self, line: AgentLine, earlier: Option<&[Profile; 2]>) {
        let (seat, place) = (line.seat, &mut self.places[line.seat]);
        let refusal = match earlier.map(|profiles| &profiles[seat]) {
            _ if place.profile().is_some() => format!("{seat} is taken"),
            Some(earlier) if !can_replace(&line.profile, earlier) => {
                format!("{seat} is kept for an agent like `{}`, which began the run", earlier.name)
            }
            _ => {
                tracing::info!("{seat} is taken by {}", line.profile.name);
                return place.seat(line);
            }
        };
        tracing::warn!("refused an agent: {refusal}");
        line.dismiss(Dismissal::Taken(refusal));
    }

    pub(super) async fn explain(&mut self, fault: Fault) -> Fault {
        match (fault.peer, self.simulation.crew()) {
            (Peer::Agent(seat), _) => self.places[seat].explain(fault.kind).await.by(fault.peer),
            (_, Some(crew)) => crew.explain(fault).await,
            (_, None) => fault,
        }
    }

    /// Frees the place of a peer that failed, if the run may wait for a replacement.
    pub fn vacate(&mut self, fault: &Fault) -> bool {
        let dismissal = Dismissal::Dropped(fault.to_string());
        match (fault.peer, self.simulation.crew()) {
            _ if self.config.patience.is_zero() => return false,
            (Peer::Agent(seat), _) if self.places[seat].is_remote() => {
                self.places[seat].vacate(Some(dismissal));
            }
            (Peer::Worker(place), Some(crew)) if crew.is_remote() => crew.vacate(place, dismissal),
            _ => return false,
        }
        tracing::warn!("{fault}; its place is open for a replacement");
        self.places.iter_mut().for_each(|place| place.forgive());
        self.simulation.forgive();
        true
    }
}

/// A saved state makes sense only to the agent that saved it. Without one, the name may differ.
fn can_replace(new: &Profile, earlier: &Profile) -> bool {
    let name = if earlier.saves { &new.name } else { &earlier.name };
    Profile { name: name.clone(), ..new.clone() } == *earlier
}
