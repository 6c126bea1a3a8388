//! A whole match on the caller's thread, for programs that embed one.

use std::time::Duration;

use sparring_agents::BuiltinSpec;
use sparring_core::spec::SpecError;
use sparring_core::{Fault, FaultKind, Peer, Player, Seat};
use sparring_game::Game;

use crate::{Event, Match, MatchResult, MatchSettings, Output, Pairing, Record, Repetition};

/// A game and two players, with no socket, child process or run folder. With the same settings it
/// gives the same policies as `sparring run`.
///
/// ```
/// use sparring_arena::LocalMatch;
/// use sparring_game::{Game, Seat};
///
/// let game = Game::load("rps", None)?;
/// let result = LocalMatch::new(&game, ["fsp", "fixed:rock"], 1_000_000)?.play(drop)?;
/// let learned = result.policy(Seat::One).expect("the game has a table");
/// assert!(learned.probabilities[1] > 0.99, "paper beats rock");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LocalMatch {
    /// Change the seed, the lanes or anything else here before playing.
    pub settings: MatchSettings,
    game: Game,
    players: [Player; 2],
}

#[derive(Debug, thiserror::Error)]
pub enum LocalMatchError {
    #[error(transparent)]
    Refused(#[from] SpecError),
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl LocalMatch {
    /// Between two built-in agents, named as on the command line.
    pub fn new(game: &Game, agents: [&str; 2], steps: u64) -> Result<LocalMatch, SpecError> {
        let player = |seat: Seat| {
            let agent = agents[seat].parse::<BuiltinSpec>()?.in_seat(seat)?.load()?;
            agent.check(game.info(), Some(game), seat, false)?;
            Ok(agent.player(Some(game)))
        };
        LocalMatch::between(game, [player(Seat::One)?, player(Seat::Two)?], steps)
    }

    /// Between any two players: [`Player::new`] seats an agent of your own.
    pub fn between(game: &Game, players: [Player; 2], steps: u64) -> Result<LocalMatch, SpecError> {
        let mut local =
            LocalMatch { settings: MatchSettings::new(steps), game: game.clone(), players };
        if Repetition::is_needed(game.info(), game.raw_table().is_ok(), local.pairing()?.profiles())
        {
            let (players, mut repetition) = (Repetition::players(), Repetition::default());
            let probe =
                LocalMatch { settings: Repetition::settings(), game: game.clone(), players };
            probe
                .play(|record| _ = repetition.record(record))
                .map_err(|error| SpecError(error.to_string()))?;
            local.settings.networks = [repetition.states_rarely_repeat(); 2];
        }
        local.pairing().map(|_| local)
    }

    /// What would be played with the settings as they are now.
    pub fn pairing(&self) -> Result<Pairing, SpecError> {
        let profiles = self.players.each_ref().map(|player| player.profile().clone());
        Pairing::new(self.game.info(), self.game.table().ok().cloned(), profiles, self.settings)
    }

    /// Plays to the end, and passes every record before that to `keep`.
    pub fn play(
        mut self,
        mut keep: impl FnMut(Record),
    ) -> Result<Box<MatchResult>, LocalMatchError> {
        let pairing = self.pairing()?;
        let mut simulator = self.game.simulator_for(&pairing.setup(0));
        let mut machine = Match::new(pairing, None);
        let failed = |peer, why| FaultKind::Failed(why).by(peer);
        loop {
            let event = match machine.poll().expect("every request has been answered") {
                Output::ToAgent(seat, request) => {
                    let reply = self.players[seat].answer(request);
                    let reply = reply.map_err(|error| failed(Peer::Agent(seat), error.0))?;
                    let Some(reply) = reply else { continue };
                    Event::Agent(seat, reply)
                }
                Output::ToSimulator(request) => {
                    let reply = request.call(&mut *simulator);
                    Event::Simulator(reply.map_err(|error| failed(Peer::Simulator, error.0))?)
                }
                Output::Record(record) => {
                    keep(record);
                    continue;
                }
                Output::Pause(results, _) => {
                    keep(Record::Results(results));
                    Event::Resume
                }
                Output::End(result) => return Ok(result),
            };
            machine.handle(event, Duration::ZERO)?;
        }
    }
}
