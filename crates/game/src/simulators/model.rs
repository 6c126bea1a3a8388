//! The simulator for games that are too large for a table, and for duplicate episodes of any game.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sparring_core::simulator::{Batch, Duplicate, Outcome, Setup, SimulatorError};
use sparring_core::{ActionId, Info, Rng, Seat, Simulator, ViewKey};

use super::{restore_lanes, save_lanes};
use crate::Model;
use crate::model::view_name;
use crate::sampler::{Sampled, Sampler};

/// An exploring start follows fewer than this many steps of random play.
const PREFIX: usize = 64;
/// After so many openings that ended their episode, the next ones are a step shorter.
const OPENING_TRIES: usize = 100;

/// Asks the [`Model`] at every step. Agents see the model's own keys.
pub struct ModelSimulator<M: Model> {
    sampler: Sampler<M>,
    info: Info,
    setup: Setup,
    lanes: Vec<M::State>,
    /// By lane, if episodes are [`Duplicate`].
    deals: Vec<LaneDeal>,
    /// The true successors of the lanes that the latest step truncated.
    cut: Vec<M::State>,
    rng: Rng,
}

struct LaneDeal {
    /// Gives each of the lane's episodes its seed.
    seeds: Rng,
    /// Of the episode under way.
    chance: Rng,
    steps_left: u32,
}

impl<M: Model> ModelSimulator<M> {
    pub fn new(model: Arc<M>) -> ModelSimulator<M> {
        let (setup, lanes, deals, cut) = Default::default();
        let (info, sampler) = (model.info(), Sampler::new(model));
        ModelSimulator { sampler, info, setup, lanes, deals, cut, rng: Rng::new(0) }
    }

    fn first_state(&mut self, lane: usize) -> M::State {
        let Some(duplicate) = self.setup.duplicate else { return self.exploring_start() };
        let (deal, sampler) = (&mut self.deals[lane], &mut self.sampler);
        (deal.chance, deal.steps_left) = (Rng::new(deal.seeds.bits()), duplicate.horizon);
        after_opening(sampler, duplicate, &mut deal.chance)
    }

    fn exploring_start(&mut self) -> M::State {
        let ModelSimulator { sampler, rng, .. } = self;
        let prefix = if rng.chance(self.setup.exploring.scatter) { rng.below(PREFIX) } else { 0 };
        (0..prefix).fold(sampler.start(rng), |state, _| {
            sampler.random_step(&state, rng).next.unwrap_or_else(|| sampler.start(rng))
        })
    }

    fn add_lanes(&mut self, count: usize) {
        for lane in self.lanes.len()..self.lanes.len() + count {
            let seeds = Rng::derive(self.setup.seed, lane as u64);
            let deal = |_| LaneDeal { chance: seeds.clone(), seeds, steps_left: 0 };
            self.deals.extend(self.setup.duplicate.map(deal));
            let state = self.first_state(lane);
            self.lanes.push(state);
        }
    }

    /// Whether the lane's episode is truncated after the step that it has just taken.
    fn is_cut_short(&mut self, lane: usize) -> bool {
        let Some(deal) = self.deals.get_mut(lane) else {
            return self.rng.chance(self.setup.exploring.restart);
        };
        deal.steps_left -= 1;
        deal.steps_left == 0
    }

    fn observe(&mut self, out: &mut Batch) {
        if self.setup.draw {
            out.drawings =
                self.lanes.iter().map_while(|state| self.sampler.model.draw(state)).collect();
        }
        for (states, views) in [(&self.lanes, &mut out.now), (&self.cut, &mut out.cut)] {
            for seat in Seat::BOTH {
                let width = if self.setup.features[seat] { self.info.features } else { 0 };
                views[seat].reset(self.info.actions[seat].len(), width);
                for state in states {
                    let key = self.sampler.model.view_key(state, seat);
                    let features =
                        views[seat].push(key, self.sampler.legal(state, seat).iter().copied());
                    if width > 0 {
                        self.sampler.model.features(state, seat, features);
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

fn after_opening<M: Model>(
    sampler: &mut Sampler<M>,
    duplicate: Duplicate,
    rng: &mut Rng,
) -> M::State {
    let lengths = (1..=duplicate.opening).rev().flat_map(|steps| [steps; OPENING_TRIES]);
    let mut opened = lengths.filter_map(|steps| {
        (0..steps).try_fold(sampler.start(rng), |state, _| sampler.random_step(&state, rng).next)
    });
    opened.next().unwrap_or_else(|| sampler.start(rng))
}

impl<M: Model> Simulator for ModelSimulator<M> {
    fn start(&mut self, setup: &Setup, out: &mut Batch) -> Result<(), SimulatorError> {
        (self.setup, self.rng) = (*setup, Rng::new(setup.seed));
        self.begin_tick(out);
        self.lanes.clear();
        self.deals.clear();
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
            let (state, joint) = (&self.lanes[lane], actions.map(|column| column[lane]));
            if let Some(outcome) = Outcome::of_skip(joint) {
                if outcome == Outcome::Abandoned {
                    self.lanes[lane] = self.first_state(lane);
                }
                out.rewards.push(0.0);
                out.outcomes.push(outcome);
                continue;
            }
            for seat in Seat::BOTH {
                if self.sampler.legal(state, seat).binary_search(&joint[seat]).is_err() {
                    let action = joint[seat].0;
                    return Err(SimulatorError(format!("action {action} of {seat} is not legal")));
                }
            }
            let chance = self.deals.get_mut(lane).map_or(&mut self.rng, |deal| &mut deal.chance);
            let Sampled { reward, next, .. } = self.sampler.step(state, joint, chance);
            let (outcome, state) = match next {
                None => (Outcome::Ended, self.first_state(lane)),
                Some(next) if self.is_cut_short(lane) => {
                    self.cut.push(next);
                    (Outcome::Truncated, self.first_state(lane))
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
        let states: FxHashMap<_, _> =
            shown.map(|s| (self.sampler.model.view_key(s, seat), s)).collect();
        let name = |key: &ViewKey| match states.get(key) {
            Some(state) => Ok(view_name(&*self.sampler.model, state, seat)),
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
