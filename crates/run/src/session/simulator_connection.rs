//! The simulator, as a peer whose answers arrive as events.

use sparring_core::{Fault, FaultKind, Peer, Simulator, SimulatorReply, SimulatorRequest};
use sparring_game::Game;
use sparring_wire::WorkerGame;

use super::seat_connection::ready;
use super::worker_pool::WorkerPool;

pub enum SimulatorConnection {
    InProcess {
        game: WorkerGame,
        rules: Game,
        /// Each match starts the one that suits it.
        simulator: Option<Box<dyn Simulator>>,
        answer: Option<Result<SimulatorReply, Fault>>,
    },
    Workers(WorkerPool),
}

impl SimulatorConnection {
    pub fn in_process(game: &Game) -> SimulatorConnection {
        SimulatorConnection::InProcess {
            game: WorkerGame {
                info: game.info().clone(),
                note: None,
                seats: None,
                fixed_discount: false,
                constant_sum: 0.0,
            },
            rules: game.clone(),
            simulator: None,
            answer: None,
        }
    }

    /// `None` until every worker is there.
    pub fn game(&self) -> Option<&WorkerGame> {
        match self {
            SimulatorConnection::InProcess { game, .. } => Some(game),
            SimulatorConnection::Workers(pool) => pool.game(),
        }
    }

    pub fn pool(&mut self) -> Option<&mut WorkerPool> {
        match self {
            SimulatorConnection::InProcess { .. } => None,
            SimulatorConnection::Workers(pool) => Some(pool),
        }
    }

    pub fn send(&mut self, request: SimulatorRequest) {
        match self {
            SimulatorConnection::InProcess { rules, simulator, answer, .. } => {
                if let SimulatorRequest::Start(setup) = &request {
                    *simulator = Some(rules.simulator_for(setup));
                }
                let reply =
                    request.call(simulator.as_deref_mut().expect("a match begins with a start"));
                *answer = Some(reply.map_err(|e| FaultKind::Failed(e.0).by(Peer::Simulator)));
            }
            SimulatorConnection::Workers(pool) => pool.send(request),
        }
    }

    /// The match is abandoned, so a pending answer will be dropped.
    pub fn discard_pending(&mut self) {
        match self {
            SimulatorConnection::InProcess { answer, .. } => *answer = None,
            SimulatorConnection::Workers(pool) => pool.discard_pending(),
        }
    }

    /// Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<SimulatorReply, Fault> {
        match self {
            SimulatorConnection::InProcess { answer, .. } => ready(answer).await,
            SimulatorConnection::Workers(pool) => pool.reply().await,
        }
    }
}
