//! A whole match on the caller's thread.

use std::time::Duration;

use sparring_game::Simulator;

use crate::{Ending, Event, Fault, FaultKind, Match, Output, Peer, Player, Record};

/// Plays the match to its end, and passes every record before that to `keep`.
pub fn play_locally(
    mut contest: Match,
    simulator: &mut dyn Simulator,
    players: &mut [Player; 2],
    mut keep: impl FnMut(Record),
) -> Result<Box<Ending>, Fault> {
    loop {
        let event = match contest.poll().expect("every question has been answered") {
            Output::ToAgent(seat, request) => match players[seat].answer(request) {
                Ok(None) => continue,
                Ok(Some(reply)) => Event::Agent(seat, reply),
                Err(error) => return Err(FaultKind::Failed(error.0).by(Peer::Agent(seat))),
            },
            Output::ToSimulator(request) => match request.put_to(simulator) {
                Ok(reply) => Event::Simulator(reply),
                Err(error) => return Err(FaultKind::Failed(error.0).by(Peer::Simulator)),
            },
            Output::Record(record) => {
                keep(record);
                continue;
            }
            Output::End(ending) => return Ok(ending),
        };
        contest.handle(event, Duration::ZERO)?;
    }
}
