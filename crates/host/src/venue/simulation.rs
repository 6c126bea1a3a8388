//! The simulator, as a peer whose answers arrive as events.

use sparring_arena::{FaultKind, SimulatorReply, SimulatorRequest};
use sparring_game::Simulator;

use super::place::ready;

pub struct Simulation {
    simulator: Box<dyn Simulator>,
    answer: Option<Result<SimulatorReply, FaultKind>>,
}

impl Simulation {
    pub fn new(simulator: Box<dyn Simulator>) -> Simulation {
        Simulation { simulator, answer: None }
    }

    pub fn send(&mut self, request: SimulatorRequest) {
        let answer = request.put_to(&mut *self.simulator);
        self.answer = Some(answer.map_err(|error| FaultKind::Failed(error.0)));
    }

    /// The match is given up, so an answer that it is owed will be dropped.
    pub fn forgive(&mut self) {
        self.answer = None;
    }

    /// Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<SimulatorReply, FaultKind> {
        ready(&mut self.answer).await
    }
}
