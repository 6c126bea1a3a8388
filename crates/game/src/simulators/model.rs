//! The simulator for games that are too large for a table.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sparring_core::simulator::{Batch, Outcome, Setup, SimulatorError};
use sparring_core::{ActionId, Info, Rng, Seat, Simulator, ViewKey};

use super::{restore_lanes, save_lanes};
use crate::model::view_name;
use crate::{Model, Successors};

/// An exploring start follows fewer than this many steps of random play.
const PREFIX: usize = 64;

/// Asks the [`Model`] at every step. Agents see the model's own keys.
pub struct ModelSimulator<M: Model> {
    model: Arc<M>,
    info: Info,
    start: Vec<(M::State, f64)>,
    setup: Setup,
    lanes: Vec<M::State>,
    /// The true successors of the lanes that the latest step truncated.
    cut: Vec<M::State>,
    rng: Rng,
    legal: Vec<ActionId>,
    successors: Successors<M::State>,
}

impl<M: Model> ModelSimulator<M> {
    pub fn new(model: Arc<M>) -> ModelSimulator<M> {
        ModelSimulator {
            info: model.info(),
            start: model.start(),
            model,
            setup: Setup::default(),
            lanes: Vec::new(),
            cut: Vec::new(),
            rng: Rng::new(0),
            legal: Vec::new(),
            successors: Vec::new(),
        }
    }

    fn list_legal(&mut self, state: &M::State, seat: Seat) {
        self.legal.clear();
        self.model.legal(state, seat, &mut self.legal);
    }

    fn sample(&mut self, state: &M::State, actions: [ActionId; 2]) -> (f64, Option<M::State>) {
        self.successors.clear();
        let reward = self.model.step(state, actions, &mut self.successors);
        (reward, draw(&mut self.rng, &self.successors))
    }

    fn first_state(&mut self) -> M::State {
        let scattered = self.rng.chance(self.setup.exploring.scatter);
        let prefix = if scattered { self.rng.below(PREFIX) } else { 0 };
        let mut state = draw(&mut self.rng, &self.start);
        for _ in 0..prefix {
            let actions = Seat::BOTH.map(|seat| {
                self.list_legal(&state, seat);
                self.legal[self.rng.below(self.legal.len())]
            });
            let (_, next) = self.sample(&state, actions);
            state = next.unwrap_or_else(|| draw(&mut self.rng, &self.start));
        }
        state
    }

    fn add_lanes(&mut self, count: usize) {
        for _ in 0..count {
            let state = self.first_state();
            self.lanes.push(state);
        }
    }

    fn observe(&mut self, out: &mut Batch) {
        if self.setup.draw {
            out.drawings = self.lanes.iter().map_while(|state| self.model.draw(state)).collect();
        }
        for (states, views) in [(&self.lanes, &mut out.now), (&self.cut, &mut out.cut)] {
            for seat in Seat::BOTH {
                let width = if self.setup.features[seat] { self.info.features } else { 0 };
                views[seat].reset(self.info.actions[seat].len(), width);
                for state in states {
                    self.legal.clear();
                    self.model.legal(state, seat, &mut self.legal);
                    let key = self.model.view_key(state, seat);
                    let features = views[seat].push(key, self.legal.iter().copied());
                    if width > 0 {
                        self.model.features(state, seat, features);
                    }
                }
            }
        }
    }

    fn begin_tick(&mut self, out: &mut Batch) {
        out.rewards.clear();
        out.outcomes.clear();
        self.cut.clear();
    }
}

/// One of the choices, by its probability. The last takes what rounding leaves.
fn draw<T: Clone>(rng: &mut Rng, choices: &[(T, f64)]) -> T {
    let mut left = rng.unit();
    let drawn = choices.iter().find(|(_, probability)| {
        left -= probability;
        left < 0.0
    });
    drawn.unwrap_or(&choices[choices.len() - 1]).0.clone()
}

impl<M: Model> Simulator for ModelSimulator<M> {
    fn start(&mut self, setup: &Setup, out: &mut Batch) -> Result<(), SimulatorError> {
        (self.setup, self.rng) = (*setup, Rng::new(setup.seed));
        self.begin_tick(out);
        self.lanes.clear();
        self.add_lanes(setup.lanes);
        self.observe(out);
        Ok(())
    }

    fn step(
        &mut self,
        actions: [&[ActionId]; 2],
        new_lanes: usize,
        out: &mut Batch,
    ) -> Result<(), SimulatorError> {
        self.begin_tick(out);
        for lane in 0..self.lanes.len() {
            let (state, joint) = (self.lanes[lane].clone(), actions.map(|column| column[lane]));
            for seat in Seat::BOTH {
                self.list_legal(&state, seat);
                if self.legal.binary_search(&joint[seat]).is_err() {
                    let action = joint[seat].0;
                    return Err(SimulatorError(format!("action {action} of {seat} is not legal")));
                }
            }
            let (reward, next) = self.sample(&state, joint);
            let (outcome, state) = match next {
                None => (Outcome::Ended, self.first_state()),
                Some(next) if self.rng.chance(self.setup.exploring.restart) => {
                    self.cut.push(next);
                    (Outcome::Truncated, self.first_state())
                }
                Some(next) => (Outcome::Continued, next),
            };
            self.lanes[lane] = state;
            out.rewards.push(reward);
            out.outcomes.push(outcome);
        }
        self.add_lanes(new_lanes);
        self.observe(out);
        Ok(())
    }

    fn names(&mut self, seat: Seat, keys: &[ViewKey]) -> Result<Vec<String>, SimulatorError> {
        let shown = self.lanes.iter().chain(&self.cut);
        let states: FxHashMap<_, _> = shown.map(|s| (self.model.view_key(s, seat), s)).collect();
        let name = |key: &ViewKey| match states.get(key) {
            Some(state) => Ok(view_name(&*self.model, state, seat)),
            None => Err(SimulatorError(format!("the key {} is not in the latest batch", key.0))),
        };
        keys.iter().map(name).collect()
    }

    fn save(&mut self) -> Result<Vec<u8>, SimulatorError> {
        save_lanes(&(&self.lanes, &self.rng))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), SimulatorError> {
        ((self.lanes, self.rng), _) = restore_lanes(saved)?;
        Ok(())
    }
}
