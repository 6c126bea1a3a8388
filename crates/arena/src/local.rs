//! A whole match on the caller's thread, for programs that embed one.

use std::time::Duration;

use sparring_game::spec::SpecError;
use sparring_game::{Game, Seat};

use crate::{
    Ending, Event, Fault, FaultKind, Match, Output, Own, Peer, Player, Record, Settings, Terms,
};

/// A game and two players, with no socket, child process or run folder. With the same settings it
/// gives the same policies as `sparring run`.
///
/// ```
/// use sparring_arena::LocalMatch;
/// use sparring_game::{Game, Seat};
///
/// let game = Game::load("rps", None)?;
/// let ending = LocalMatch::new(&game, ["fsp", "fixed:rock"], 1_000_000)?.play(drop)?;
/// let learned = ending.policy(Seat::One).expect("the game has a table");
/// assert!(learned.probabilities[1] > 0.99, "paper beats rock");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LocalMatch {
    /// Change the seed, the lanes or anything else here before playing.
    pub settings: Settings,
    game: Game,
    players: [Player; 2],
}

impl LocalMatch {
    /// Between two of this program's agents, named as on the command line.
    pub fn new(game: &Game, agents: [&str; 2], steps: u64) -> Result<LocalMatch, SpecError> {
        let table = game.table().ok();
        let player = |seat: Seat| {
            let agent: Own = agents[seat].parse()?;
            agent.check(game.info(), table.map(AsRef::as_ref), seat, false)?;
            Ok(agent.player(table.cloned()))
        };
        LocalMatch::between(game, [player(Seat::One)?, player(Seat::Two)?], steps)
    }

    /// Between any two players: [`Player::new`] seats an agent of your own.
    pub fn between(game: &Game, players: [Player; 2], steps: u64) -> Result<LocalMatch, SpecError> {
        let profiles = players.each_ref().map(|player| player.profile().clone());
        let settings = Settings {
            insight: players.each_ref().map(|player| player.insight),
            terms: Terms::new(game.info(), game.table().ok().map(AsRef::as_ref), &profiles)?
                .named(),
            ..Settings::new(game.info(), profiles, steps)
        };
        Ok(LocalMatch { settings, game: game.clone(), players })
    }

    /// Plays to the end, and passes every record before that to `keep`.
    pub fn play(mut self, mut keep: impl FnMut(Record)) -> Result<Box<Ending>, Fault> {
        let mut contest = Match::new(self.settings, self.game.table().ok().cloned(), None);
        let mut simulator = self.game.simulator();
        loop {
            let event = match contest.poll().expect("every question has been answered") {
                Output::ToAgent(seat, request) => match self.players[seat].answer(request) {
                    Ok(None) => continue,
                    Ok(Some(reply)) => Event::Agent(seat, reply),
                    Err(error) => return Err(FaultKind::Failed(error.0).by(Peer::Agent(seat))),
                },
                Output::ToSimulator(request) => match request.put_to(&mut *simulator) {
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
}
