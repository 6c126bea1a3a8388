//! The play since the networks last learned. Equal states are merged, so that each goes through a
//! network once.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use sparring_game::simulator::Outcome;
use sparring_game::{ActionId, Observations, Rng, StateKey};

use crate::fsp::equations::{explore, softmax};
use crate::network::{Inputs, Mlp};
use crate::{AgentError, Tick};

/// A *row* is one of the round's states, and a *slot* is one of a row's legal actions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Round {
    // By row.
    keys: IndexSet<StateKey, FxBuildHasher>,
    pub inputs: Inputs,
    slot_ends: Vec<usize>,
    /// Whether its slots hold its policy yet.
    known: Vec<bool>,
    // By slot.
    pub actions: Vec<ActionId>,
    /// Centred on 0 in each row.
    pub energy: Vec<f64>,
    /// `π`
    pub policy: Vec<f64>,
    /// `μ`, which adds exploration.
    pub played: Vec<f64>,
    /// What the energy moves by. It is worked out when the round is over.
    pub advantage: Vec<f64>,
    /// By lane, the row and the slot that were last played.
    lanes: Vec<(usize, usize)>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    pub row: usize,
    pub slot: usize,
    /// 0 in blind play.
    pub opponent: ActionId,
    pub reward: f64,
    /// The row of the true successor, unless the episode ended.
    pub next: Option<usize>,
}

impl Round {
    pub fn rows(&self) -> usize {
        self.keys.len()
    }

    pub fn slots(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.slot_ends[before])..self.slot_ends[row]
    }

    /// A row's advantages in the `earlier` round. There are none if that did not meet its state.
    pub fn advantage_in<'a>(&self, earlier: &'a Round, row: usize) -> &'a [f64] {
        let row = earlier.keys.get_index_of(&self.keys[row]);
        row.map_or(&[], |row| &earlier.advantage[earlier.slots(row)])
    }

    /// Adds the steps that the tick reports.
    pub fn observe(&mut self, tick: &Tick) -> Result<(), AgentError> {
        let Some(feedback) = &tick.feedback else { return Ok(()) };
        let truncated = feedback.outcomes.iter().filter(|&&o| o == Outcome::Truncated).count();
        let lengths = [self.lanes.len(), feedback.rewards.len(), feedback.outcomes.len()];
        if lengths != [tick.now.len(); 3] || truncated != feedback.cut.len() {
            return Err(AgentError("the feedback does not fit the actions played".to_owned()));
        }
        let mut cut = 0..;
        for (lane, (outcome, &reward)) in
            feedback.outcomes.iter().zip(&feedback.rewards).enumerate()
        {
            let next = match outcome {
                Outcome::Continued => Some(self.row(&tick.now, lane)),
                Outcome::Truncated => cut.next().map(|index| self.row(&feedback.cut, index)),
                Outcome::Ended => None,
            };
            let (row, slot) = self.lanes[lane];
            let opponent = feedback.opponent.get(lane).copied().unwrap_or_default();
            self.steps.push(Step { row, slot, opponent, reward, next });
        }
        Ok(())
    }

    /// Draws an action in every lane, from the energy's policy with a share of uniform play.
    pub fn play(
        &mut self,
        now: &Observations,
        energy: &Mlp,
        epsilon: f64,
        rng: &mut Rng,
    ) -> Vec<ActionId> {
        let rows = Vec::from_iter((0..now.len()).map(|lane| self.row(now, lane)));
        let mut new = rows.clone();
        new.retain(|&row| !std::mem::replace(&mut self.known[row], true));
        let inputs = std::mem::take(&mut self.inputs);
        energy.evaluate(&inputs, &new, |row, outputs| self.set_policy(row, outputs, epsilon));
        self.inputs = inputs;

        let draw = |row| (row, self.slots(row).start + rng.draw(&self.played[self.slots(row)]));
        self.lanes = rows.into_iter().map(draw).collect();
        self.lanes.iter().map(|&(_, slot)| self.actions[slot]).collect()
    }

    /// Begins the next round.
    pub fn clear(&mut self) {
        self.keys.clear();
        self.inputs.clear();
        self.slot_ends.clear();
        self.known.clear();
        self.actions.clear();
        self.energy.clear();
        self.policy.clear();
        self.played.clear();
        self.advantage.clear();
        self.steps.clear();
    }

    /// The row of one of the `states`, which is added if it is new.
    fn row(&mut self, states: &Observations, index: usize) -> usize {
        let (row, new) = self.keys.insert_full(states.keys[index]);
        if new {
            self.inputs.push(states.features(index));
            self.actions.extend(states.mask(index).actions());
            self.slot_ends.push(self.actions.len());
            // These are already right for a state without a choice.
            self.known.push(self.slots(row).len() == 1);
            self.energy.resize(self.actions.len(), 0.0);
            self.policy.resize(self.actions.len(), 1.0);
            self.played.resize(self.actions.len(), 1.0);
        }
        row
    }

    fn set_policy(&mut self, row: usize, outputs: &[f32], epsilon: f64) {
        let slots = self.slots(row);
        // The outputs' common level means nothing, and must not decide where the energy is clipped.
        let outputs = self.actions[slots.clone()].iter().map(|a| f64::from(outputs[a.index()]));
        let ends = [f64::min, f64::max].map(|end| outputs.clone().fold(f64::NAN, end));
        for (energy, output) in self.energy[slots.clone()].iter_mut().zip(outputs) {
            *energy = output - f64::midpoint(ends[0], ends[1]);
        }
        let policy = &mut self.policy[slots.clone()];
        policy.copy_from_slice(&self.energy[slots.clone()]);
        softmax(policy);
        self.played[slots].iter_mut().zip(explore(policy, epsilon)).for_each(|(old, p)| *old = p);
    }
}
