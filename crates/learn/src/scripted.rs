//! Opponents that follow a script, and learn nothing.

use sparring_game::{ActionId, Mask, Observations, Rng, StateKey};

use crate::{Agent, AgentError, Answer, PolicyKind, Tick, Welcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    Uniform,
    /// That action where it is legal, and uniform play elsewhere.
    Fixed(ActionId),
    /// A random pure policy, drawn anew at the first round after each interval of that many steps.
    Switching {
        every: u64,
    },
}

pub struct Scripted {
    script: Script,
    seed: u64,
    lanes: u64,
    /// The rounds that were played before the current one.
    rounds: u64,
    rng: Rng,
}

impl Scripted {
    pub fn new(script: Script, welcome: &Welcome) -> Scripted {
        let (seed, lanes) = (welcome.seed, welcome.lanes as u64);
        Scripted { script, seed, lanes, rounds: 0, rng: Rng::new(seed) }
    }

    /// The script's action in a state, unless it plays uniformly there.
    #[inline]
    fn pure(&self, key: StateKey, legal: Mask) -> Option<ActionId> {
        match self.script {
            Script::Uniform => None,
            Script::Fixed(action) => legal.allows(action).then_some(action),
            Script::Switching { every } => {
                let phase = Rng::derive(self.seed, self.rounds * self.lanes / every).bits();
                Some(any(legal, &mut Rng::derive(phase, key.0)))
            }
        }
    }
}

#[inline]
fn any(legal: Mask, rng: &mut Rng) -> ActionId {
    legal.nth(rng.below(legal.count()))
}

impl Agent for Scripted {
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError> {
        self.rounds += u64::from(tick.feedback.is_some());
        let states = tick.now.keys.iter().zip(tick.now.masks());
        let choose =
            |(&key, legal)| self.pure(key, legal).unwrap_or_else(|| any(legal, &mut self.rng));
        Ok(states.map(choose).collect())
    }

    fn policy(&mut self, _: PolicyKind, states: &Observations) -> Option<Answer> {
        let rows = states.keys.iter().zip(states.masks()).flat_map(|(&key, legal)| {
            let (pure, uniform) = (self.pure(key, legal), 1.0 / legal.count() as f64);
            legal.actions().map(move |a| pure.map_or(uniform, |pure| f64::from(a == pure)))
        });
        Some(Vec::from_iter(rows).into())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(&(self.rounds, &self.rng))?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        (self.rounds, self.rng) = postcard::from_bytes(saved)?;
        Ok(())
    }
}
