//! Side matches: *guests* take the seats from a session's own agents, and play on its simulator.

use std::mem::swap;

use sparring_agents::BuiltinAgent;
use sparring_arena::{MatchResult, MatchSettings};
use sparring_core::{Info, Seat};

use super::closing::SHORT_GRACE;
use super::{Ending, RecordSink, SeatConnection, Session};
use crate::{Control, Error};

/// The agents of such a match, by seat. They keep their connections from one match to the next.
pub(crate) type Guests<'a, 'b> = &'a mut [&'b mut SeatConnection; 2];

impl Session {
    /// A guest that is a built-in agent, in this process.
    pub(crate) fn guest(&self, agent: &BuiltinAgent) -> SeatConnection {
        SeatConnection::in_process(agent.player(self.rules()))
    }

    /// Does some `work` with the guests in the seats, while the session's own agents wait. Guests
    /// that are not connected are started or called for first.
    pub(crate) async fn with_guests<T>(
        &mut self,
        control: &mut Control,
        guests: Guests<'_, '_>,
        work: impl AsyncFnOnce(&mut Session, &mut Control) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.swap_seats(guests);
        let outcome = async {
            if !self.is_full() {
                self.announce(control);
                self.wait_for_peers(control, None).await?;
            }
            work(self, control).await
        };
        let outcome = outcome.await;
        self.discard_pending();
        self.swap_seats(guests);
        outcome
    }

    /// Waits until they are connected.
    pub(crate) async fn seat_guests(
        &mut self,
        control: &mut Control,
        guests: Guests<'_, '_>,
    ) -> Result<(), Error> {
        self.with_guests(control, guests, async |_, _| Ok(())).await
    }

    /// Plays one match between guests. An interrupt makes it fail.
    pub(crate) async fn play_side_match(
        &mut self,
        control: &mut Control,
        guests: Guests<'_, '_>,
        game: &Info,
        settings: MatchSettings,
        sink: impl RecordSink,
    ) -> Result<Box<MatchResult>, Error> {
        control.check_interrupt()?;
        let settings = MatchSettings { deadline: self.config.deadline, ..settings };
        let play = async |session: &mut Session, control: &mut Control| {
            session.play(control, session.pair(game, settings)?, None, sink).await
        };
        let result = self.with_guests(control, guests, play).await?;
        control.check_interrupt().map(|()| result)
    }

    /// Tells guests how it ended, and waits for those that the server started. They can come again.
    pub(crate) async fn dismiss(
        &self,
        control: &mut Control,
        guests: impl IntoIterator<Item = (Seat, &mut SeatConnection)>,
        ending: Ending<'_>,
    ) {
        let hidden = self.has_hidden_information();
        let leave = |(seat, guest): (_, &mut SeatConnection)| {
            guest.leave(ending.message(hidden.then_some(seat)))
        };
        let grace = if matches!(ending, Ending::Done) { self.config.deadline } else { SHORT_GRACE };
        for child in Vec::from_iter(guests.into_iter().filter_map(leave)) {
            tokio::select! {
                _ = child.end(grace) => {}
                () = control.next_interrupt() => return,
            }
        }
    }

    fn swap_seats(&mut self, guests: Guests) {
        self.seats.iter_mut().zip(guests).for_each(|(seated, guest)| swap(seated, guest));
        self.in_side_match ^= true;
    }

    /// A match is abandoned, so the answers that it still awaits are dropped.
    pub(super) fn discard_pending(&mut self) {
        self.seats.iter_mut().for_each(SeatConnection::discard_pending);
        self.simulator.discard_pending();
    }
}
