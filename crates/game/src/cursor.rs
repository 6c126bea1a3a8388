//! Trying out moves from the lanes' states, for a search that does not know the states' type.

use std::sync::Arc;

use sparring_core::simulator::SimulatorError;
use sparring_core::{ActionId, Rng, Seat};

use crate::Model;
use crate::sampler::{Sampled, Sampler};
use crate::simulators::restore_lanes;

/// A state that can be moved on, and put back in any lane.
pub trait Cursor: Send + Sync {
    /// Takes the lanes that the same game's simulator has saved.
    fn load(&mut self, saved: &[u8]) -> Result<(), SimulatorError>;

    /// Another cursor over the same lanes.
    fn fork(&self) -> Box<dyn Cursor>;

    fn go_to_lane(&mut self, lane: usize);

    fn go_to_start(&mut self, rng: &mut Rng);

    fn legal(&mut self, seat: Seat) -> &[ActionId];

    /// Plays a legal joint action. If that ends the episode, the cursor stays where it was.
    fn step(&mut self, actions: [ActionId; 2], rng: &mut Rng) -> CursorStep;

    /// Seat 1's discounted return from uniform play, until the episode ends or for so many `steps`.
    fn rollout(&mut self, discount: f64, steps: u32, rng: &mut Rng) -> f64;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CursorStep {
    /// Seat 1's.
    pub reward: f64,
    pub ended: bool,
    /// Which of the successors chance drew, if there were several.
    pub branch: Option<u32>,
}

pub(crate) struct ModelCursor<M: Model> {
    sampler: Sampler<M>,
    lanes: Arc<Vec<M::State>>,
    state: M::State,
}

impl<M: Model> ModelCursor<M> {
    pub fn new(model: Arc<M>) -> ModelCursor<M> {
        let sampler = Sampler::new(model);
        ModelCursor { state: sampler.start(&mut Rng::new(0)), sampler, lanes: Arc::default() }
    }
}

impl<M: Model> Cursor for ModelCursor<M> {
    fn load(&mut self, saved: &[u8]) -> Result<(), SimulatorError> {
        restore_lanes(saved).map(|(lanes, _)| self.lanes = Arc::new(lanes))
    }

    fn fork(&self) -> Box<dyn Cursor> {
        let (lanes, state) = (self.lanes.clone(), self.state.clone());
        Box::new(ModelCursor { sampler: self.sampler.fork(), lanes, state })
    }

    fn go_to_lane(&mut self, lane: usize) {
        self.state.clone_from(&self.lanes[lane]);
    }

    fn go_to_start(&mut self, rng: &mut Rng) {
        self.state = self.sampler.start(rng);
    }

    fn legal(&mut self, seat: Seat) -> &[ActionId] {
        self.sampler.legal(&self.state, seat)
    }

    fn step(&mut self, actions: [ActionId; 2], rng: &mut Rng) -> CursorStep {
        let Sampled { reward, next, branch } = self.sampler.step(&self.state, actions, rng);
        let ended = next.map(|next| self.state = next).is_none();
        CursorStep { reward, ended, branch }
    }

    fn rollout(&mut self, discount: f64, steps: u32, rng: &mut Rng) -> f64 {
        let (mut earned, mut weight) = (0.0, 1.0);
        for _ in 0..steps {
            let Sampled { reward, next, .. } = self.sampler.random_step(&self.state, rng);
            (earned, weight) = (earned + weight * reward, weight * discount);
            let Some(next) = next else { break };
            self.state = next;
        }
        earned
    }
}
