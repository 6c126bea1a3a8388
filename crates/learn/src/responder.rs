//! Learns a best response to an opponent whose policy is frozen.
//!
//! Such an opponent is part of the environment, so no step ever goes stale. The responder counts
//! them all, and plans in the Markov decision process that the counts describe. That takes far fewer
//! steps of a slow simulator than a learner that forgets.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use sparring_game::{ActionId, Observations, Rng};

use crate::{Agent, AgentError, Answer, Experience, PolicyKind, Profile, Tick, Welcome};

/// The share of random actions.
const EPSILON: f64 = 0.2;
/// It plans anew whenever its experience has grown by this factor.
const REPLAN: f64 = 1.2;
/// The most sweeps of one plan, during play and at its end. Each goes on from the last plan.
const SWEEPS: [usize; 2] = [20, 200];
/// A plan is settled when no value moves by this share of the largest.
const SETTLED: f64 = 1e-6;
/// Undiscounted, putting a win off for ever would look as good as taking it.
const HIGHEST_DISCOUNT: f64 = 0.999;

#[derive(Serialize, Deserialize)]
pub struct Responder {
    discount: f64,
    rng: Rng,
    experience: Experience,
    /// By slot: how often it was played, and the sum of its rewards.
    played: Vec<(f64, f64)>,
    /// How often each slot led to each row.
    links: IndexMap<(u32, u32), f64, FxBuildHasher>,
    /// By row: its value, and the best of its slots that had been played when it was planned.
    values: Vec<f64>,
    best: Vec<Option<usize>>,
    steps: f64,
    planned_at: f64,
}

impl Responder {
    pub fn profile() -> Profile {
        Profile { name: "responder".to_owned(), ..Profile::built_in() }
    }

    pub fn new(welcome: &Welcome) -> Responder {
        let (experience, played, links, values, best, steps, planned_at) = Default::default();
        let (discount, rng) = (welcome.game.discount.min(HIGHEST_DISCOUNT), Rng::new(welcome.seed));
        Responder { discount, rng, experience, played, links, values, best, steps, planned_at }
    }

    /// Value iteration.
    fn plan(&mut self, sweeps: usize) {
        let rows = self.experience.rows();
        for _ in 0..sweeps {
            let mut returns: Vec<f64> = self.played.iter().map(|&(_, rewards)| rewards).collect();
            for (&(slot, next), count) in &self.links {
                returns[slot as usize] += self.discount * count * self.values[next as usize];
            }
            let (mut change, mut largest) = (0f64, 0f64);
            for row in 0..rows.count() {
                let tried = rows.slots(row).filter(|&slot| self.played[slot].0 > 0.0);
                let means = tried.map(|slot| (slot, returns[slot] / self.played[slot].0));
                if let Some((slot, value)) = means.max_by(|a, b| a.1.total_cmp(&b.1)) {
                    change = change.max((value - self.values[row]).abs());
                    largest = largest.max(value.abs());
                    (self.best[row], self.values[row]) = (Some(slot), value);
                }
            }
            if change <= SETTLED * largest {
                break;
            }
        }
        self.planned_at = self.steps;
    }
}

impl Agent for Responder {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        let steps = self.experience.observe(tick)?;
        self.played.resize(steps.rows.slot_actions().len(), (0.0, 0.0));
        self.values.resize(steps.rows.count(), 0.0);
        self.best.resize(steps.rows.count(), None);
        for step in steps.iter() {
            let (count, rewards) = &mut self.played[step.slot];
            (*count, *rewards) = (*count + 1.0, *rewards + step.reward);
            *self.links.entry((step.slot as u32, step.next as u32)).or_default() += 1.0;
            self.steps += 1.0;
        }
        if tick.last || self.steps > REPLAN * self.planned_at {
            self.plan(SWEEPS[usize::from(tick.last)]);
        }
        let Responder { rng, played, best, .. } = self;
        Ok(self.experience.play(|row, slots| {
            let random = slots.start + rng.below(slots.len());
            let explores = played[random].0 == 0.0 || rng.chance(EPSILON);
            best[row].filter(|_| !explores).unwrap_or(random)
        }))
    }

    fn policy(&mut self, kind: PolicyKind, states: &Observations) -> Option<Answer> {
        let rows = self.experience.rows();
        let greedy = |row: usize, out: &mut [f64]| {
            if let Some(slot) = self.best[row] {
                out.fill(0.0);
                out[slot - rows.slots(row).start] = 1.0;
            }
        };
        (kind == PolicyKind::Result).then(|| rows.policy(states, greedy).into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(self)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        *self = postcard::from_bytes(saved)?;
        Ok(())
    }
}
