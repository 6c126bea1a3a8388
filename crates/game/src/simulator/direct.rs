//! The simulator for games that are too large for a table.

use std::sync::Arc;

use super::{Batch, Outcome, Setup, Simulator, SimulatorError};
use crate::{ActionId, Info, Model, Observations, Rng, Seat, StateKey, Successors};

/// An exploring start follows fewer than this many steps of random play.
const PREFIX: usize = 64;

/// Asks the [`Model`] at every step. Agents see the model's own keys.
pub struct ModelSimulator {
    model: Arc<dyn Model>,
    info: Info,
    start: Vec<(StateKey, f64)>,
    setup: Setup,
    lanes: Vec<StateKey>,
    rng: Rng,
    legal: Vec<ActionId>,
    successors: Successors,
}

impl ModelSimulator {
    pub fn new(model: Arc<dyn Model>) -> ModelSimulator {
        ModelSimulator {
            info: model.info(),
            start: model.start(),
            model,
            setup: Setup::default(),
            lanes: Vec::new(),
            rng: Rng::new(0),
            legal: Vec::new(),
            successors: Vec::new(),
        }
    }

    fn list_legal(&mut self, state: StateKey, seat: Seat) {
        self.legal.clear();
        self.model.legal(state, seat, &mut self.legal);
    }

    fn sample(&mut self, state: StateKey, actions: [ActionId; 2]) -> (f64, Option<StateKey>) {
        self.successors.clear();
        let reward = self.model.step(state, actions, &mut self.successors);
        (reward, draw(&mut self.rng, &self.successors))
    }

    fn first_state(&mut self) -> StateKey {
        let scattered = self.rng.chance(self.setup.exploring.scatter);
        let prefix = if scattered { self.rng.below(PREFIX) } else { 0 };
        let mut state = draw(&mut self.rng, &self.start);
        for _ in 0..prefix {
            let actions = Seat::BOTH.map(|seat| {
                self.list_legal(state, seat);
                self.legal[self.rng.below(self.legal.len())]
            });
            let (_, next) = self.sample(state, actions);
            state = next.unwrap_or_else(|| draw(&mut self.rng, &self.start));
        }
        state
    }

    fn observe(&self, states: &[StateKey]) -> [Arc<Observations>; 2] {
        let mut legal = Vec::new();
        Seat::BOTH.map(|seat| {
            let width = if self.setup.features[seat] { self.info.features } else { 0 };
            let mut observations = Observations::new(self.info.actions[seat].len(), width);
            for &state in states {
                self.model.legal(state, seat, &mut legal);
                let features = observations.push(state, legal.drain(..));
                if width > 0 {
                    self.model.features(state, features);
                }
            }
            observations.into()
        })
    }

    fn batch(&self, rewards: Vec<f64>, outcomes: Vec<Outcome>, cut: &[StateKey]) -> Batch {
        Batch { rewards, outcomes, now: self.observe(&self.lanes), cut: self.observe(cut) }
    }
}

/// One of the choices, by its probability. The last takes what rounding leaves.
fn draw<T: Copy>(rng: &mut Rng, choices: &[(T, f64)]) -> T {
    let mut left = rng.unit();
    let drawn = choices.iter().find(|(_, probability)| {
        left -= probability;
        left < 0.0
    });
    drawn.unwrap_or(&choices[choices.len() - 1]).0
}

impl Simulator for ModelSimulator {
    fn start(&mut self, setup: &Setup) -> Result<Batch, SimulatorError> {
        (self.setup, self.rng) = (*setup, Rng::new(setup.seed));
        self.lanes = (0..setup.lanes).map(|_| self.first_state()).collect();
        Ok(self.batch(Vec::new(), Vec::new(), &[]))
    }

    fn step(&mut self, actions: [&[ActionId]; 2]) -> Result<Batch, SimulatorError> {
        let mut rewards = Vec::with_capacity(self.lanes.len());
        let mut outcomes = Vec::with_capacity(self.lanes.len());
        let mut cut = Vec::new();
        for lane in 0..self.lanes.len() {
            let (state, joint) = (self.lanes[lane], actions.map(|column| column[lane]));
            for seat in Seat::BOTH {
                self.list_legal(state, seat);
                if self.legal.binary_search(&joint[seat]).is_err() {
                    let action = joint[seat].0;
                    return Err(SimulatorError(format!("action {action} of {seat} is not legal")));
                }
            }
            let (reward, next) = self.sample(state, joint);
            let (outcome, state) = match next {
                None => (Outcome::Ended, self.first_state()),
                Some(next) if self.rng.chance(self.setup.exploring.restart) => {
                    cut.push(next);
                    (Outcome::Truncated, self.first_state())
                }
                Some(next) => (Outcome::Continued, next),
            };
            self.lanes[lane] = state;
            rewards.push(reward);
            outcomes.push(outcome);
        }
        Ok(self.batch(rewards, outcomes, &cut))
    }

    fn names(&mut self, keys: &[StateKey]) -> Result<Vec<String>, SimulatorError> {
        Ok(keys.iter().map(|&key| self.model.state_name(key)).collect())
    }

    fn save(&mut self) -> Result<Vec<u8>, SimulatorError> {
        Ok(postcard::to_stdvec(&(&self.lanes, &self.rng))?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), SimulatorError> {
        (self.lanes, self.rng) = postcard::from_bytes(saved)?;
        Ok(())
    }
}
