//! Drawing starts and steps from a model.

use std::sync::Arc;

use sparring_core::{ActionId, Rng, Seat};

use crate::{Model, Successors};

/// A model, with the buffers that asking it takes.
pub(crate) struct Sampler<M: Model> {
    pub model: Arc<M>,
    /// Each first state, with the running sum of the probabilities.
    start: Arc<[(M::State, f64)]>,
    legal: Vec<ActionId>,
    successors: Successors<M::State>,
}

/// What came of a joint action.
pub(crate) struct Sampled<State> {
    pub reward: f64,
    /// `None` ends the episode.
    pub next: Option<State>,
    /// Which of the successors chance drew, if there were several.
    pub branch: Option<u32>,
}

impl<M: Model> Sampler<M> {
    pub fn new(model: Arc<M>) -> Sampler<M> {
        let start = model.start().into_iter().scan(0.0, |sum, (state, probability)| {
            *sum += probability;
            Some((state, *sum))
        });
        Sampler { start: start.collect(), model, legal: Vec::new(), successors: Vec::new() }
    }

    /// Another for the same model.
    pub fn fork(&self) -> Sampler<M> {
        let (model, start) = (self.model.clone(), self.start.clone());
        Sampler { model, start, legal: Vec::new(), successors: Vec::new() }
    }

    pub fn start(&self, rng: &mut Rng) -> M::State {
        let (point, all_but_last) = (rng.unit(), &self.start[..self.start.len() - 1]);
        self.start[all_but_last.partition_point(|&(_, sum)| sum <= point)].0.clone()
    }

    pub fn legal(&mut self, state: &M::State, seat: Seat) -> &[ActionId] {
        self.legal.clear();
        self.model.legal(state, seat, &mut self.legal);
        &self.legal
    }

    /// It draws a number only where chance acts. So the same draws serve an episode's chance
    /// events, however many steps lie between them.
    #[inline]
    pub fn step(
        &mut self,
        state: &M::State,
        actions: [ActionId; 2],
        rng: &mut Rng,
    ) -> Sampled<M::State> {
        self.successors.clear();
        let reward = self.model.step(state, actions, &mut self.successors);
        let last = self.successors.len() - 1;
        let branch = (last > 0).then(|| {
            let mut left = rng.unit();
            let passed = self.successors[..last].iter().take_while(|(_, probability)| {
                left -= probability;
                left >= 0.0
            });
            passed.count() as u32
        });
        let next = self.successors[branch.unwrap_or(0) as usize].0.take();
        Sampled { reward, next, branch }
    }

    /// A step of uniform play.
    #[inline]
    pub fn random_step(&mut self, state: &M::State, rng: &mut Rng) -> Sampled<M::State> {
        let actions = Seat::BOTH.map(|seat| {
            let legal = self.legal(state, seat);
            legal[rng.below(legal.len())]
        });
        self.step(state, actions, rng)
    }
}
