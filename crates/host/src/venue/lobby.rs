//! Filling the seats, before a match and after a fault.

use std::time::Duration;

use sparring_arena::{Fault, FaultKind, Peer};
use sparring_game::Seat;
use sparring_learn::Profile;
use sparring_wire::{Arrival, Dismissal};
use tokio::time::sleep;

use super::Venue;
use crate::{Error, Host};

/// A child may take this long to connect even under a shorter deadline: interpreters start slowly.
const START_UP: Duration = Duration::from_secs(10);

impl Venue {
    /// Waits until both seats are taken, by agents like the `earlier` ones if the run has a past.
    /// After a fault it waits for the run's patience; at first, for remote agents, without limit.
    pub async fn gather(
        &mut self,
        host: &mut Host,
        earlier: Option<&[Profile; 2]>,
        after: Option<&Fault>,
    ) -> Result<(), Error> {
        let start_up = START_UP.max(self.config.deadline);
        let (started, patience) = (sleep(start_up), sleep(self.config.patience));
        tokio::pin!(started, patience);
        while self.places.iter().any(|place| place.profile().is_none()) {
            let absent = |&seat: &Seat| self.places[seat].profile().is_none();
            let late = Seat::BOTH.into_iter().filter(absent).find(|&s| !self.places[s].is_remote());
            let [one, two] = &mut self.places;
            let (seat, unasked) = tokio::select! {
                biased;
                () = host.interrupt() => return Err(Error::Interrupted),
                reply = one.reply() => (Seat::One, reply),
                reply = two.reply() => (Seat::Two, reply),
                arrival = self.server.arrival() => {
                    self.admit(arrival, earlier);
                    continue;
                }
                () = &mut started, if late.is_some() => {
                    let fault = FaultKind::Failed(format!("it did not connect within {start_up:?}"));
                    (late.unwrap_or(Seat::One), Err(fault))
                }
                () = &mut patience, if after.is_some() => break,
            };
            let early = FaultKind::Malformed("an answer before any question".to_owned());
            let fault = self.explain(unasked.err().unwrap_or(early).by(Peer::Agent(seat))).await;
            if !self.vacate(&fault) {
                return Err(fault.into());
            }
        }
        match after {
            Some(fault) if self.places.iter().any(|place| place.profile().is_none()) => {
                tracing::warn!("no replacement came within {:?}", self.config.patience);
                Err(fault.clone().into())
            }
            _ => Ok(()),
        }
    }

    /// Gives a peer its place, if that is free.
    pub(super) fn admit(&mut self, arrival: Arrival, earlier: Option<&[Profile; 2]>) {
        let Arrival::Agent(line) = arrival;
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
        match fault.peer {
            Peer::Agent(seat) => self.places[seat].explain(fault.kind).await.by(fault.peer),
            Peer::Simulator => fault,
        }
    }

    /// Frees the place of a peer that failed, if the run may wait for a replacement.
    pub fn vacate(&mut self, fault: &Fault) -> bool {
        let Peer::Agent(seat) = fault.peer else { return false };
        if self.config.patience.is_zero() || !self.places[seat].is_remote() {
            return false;
        }
        tracing::warn!("{fault}; its place is open for a replacement");
        self.places[seat].vacate(Some(Dismissal::Dropped(fault.to_string())));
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
