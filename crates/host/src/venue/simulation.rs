//! The simulator, as a peer whose answers arrive as events.

use sparring_arena::{Fault, FaultKind, Peer, SimulatorReply, SimulatorRequest};
use sparring_game::{Game, Info, Simulator};

use super::crew::Crew;
use super::place::ready;

pub enum Simulation {
    Inside {
        game: Info,
        simulator: Box<dyn Simulator>,
        answer: Option<Result<SimulatorReply, Fault>>,
    },
    Outside(Crew),
}

impl Simulation {
    pub fn inside(game: &Game) -> Simulation {
        Simulation::Inside { game: game.info().clone(), simulator: game.simulator(), answer: None }
    }

    /// `None` until every worker is there.
    pub fn game(&self) -> Option<&Info> {
        match self {
            Simulation::Inside { game, .. } => Some(game),
            Simulation::Outside(crew) => crew.game(),
        }
    }

    pub fn crew(&mut self) -> Option<&mut Crew> {
        match self {
            Simulation::Inside { .. } => None,
            Simulation::Outside(crew) => Some(crew),
        }
    }

    pub fn send(&mut self, request: SimulatorRequest) {
        match self {
            Simulation::Inside { simulator, answer, .. } => {
                let reply = request.put_to(&mut **simulator);
                *answer = Some(reply.map_err(|e| FaultKind::Failed(e.0).by(Peer::Simulator)));
            }
            Simulation::Outside(crew) => crew.send(request),
        }
    }

    /// The match is given up, so an answer that it is owed will be dropped.
    pub fn forgive(&mut self) {
        match self {
            Simulation::Inside { answer, .. } => *answer = None,
            Simulation::Outside(crew) => crew.forgive(),
        }
    }

    /// Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<SimulatorReply, Fault> {
        match self {
            Simulation::Inside { answer, .. } => ready(answer).await,
            Simulation::Outside(crew) => crew.reply().await,
        }
    }
}
