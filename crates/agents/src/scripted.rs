//! Opponents that follow a script, and learn nothing.

use sparring_core::{
    ActionId, Agent, AgentError, Mask, Observations, PolicyAnswer, PolicyKind, Rng, Tick, ViewKey,
    Welcome,
};

use crate::saved::{self, check_column};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    Uniform,
    /// That action where it is legal, and uniform play elsewhere.
    Fixed(ActionId),
    /// A random pure policy, drawn anew at the first tick after each interval of that many steps.
    Switching {
        every: u64,
    },
}

pub struct ScriptedAgent {
    script: Script,
    seed: u64,
    /// The largest number of lanes, which is needed only to convert a state of version 1.
    lanes: u64,
    /// The steps played before the current tick.
    steps: u64,
    rng: Rng,
}

impl ScriptedAgent {
    pub fn new(script: Script, welcome: &Welcome) -> ScriptedAgent {
        let (seed, lanes) = (welcome.seed, welcome.lanes as u64);
        ScriptedAgent { script, seed, lanes, steps: 0, rng: Rng::new(seed) }
    }

    /// The script's action in a view, unless it plays uniformly there.
    #[inline]
    fn pure(&self, key: ViewKey, legal: Mask) -> Option<ActionId> {
        match self.script {
            Script::Uniform => None,
            Script::Fixed(action) => legal.allows(action).then_some(action),
            Script::Switching { every } => {
                let phase = Rng::derive(self.seed, self.steps / every).bits();
                Some(random_action(legal, &mut Rng::derive(phase, key.0)))
            }
        }
    }
}

#[inline]
fn random_action(legal: Mask, rng: &mut Rng) -> ActionId {
    legal.nth(rng.below(legal.count()))
}

/// The policy that plays the `pure` action in each view that has one, and is uniform elsewhere.
pub fn pure_or_uniform(
    views: &Observations,
    pure: impl Fn(ViewKey, Mask) -> Option<ActionId>,
) -> PolicyAnswer {
    let probabilities = views.keys.iter().zip(views.masks()).flat_map(|(&key, legal)| {
        let (pure, uniform) = (pure(key, legal), 1.0 / legal.count() as f64);
        legal.actions().map(move |a| pure.map_or(uniform, |pure| f64::from(a == pure)))
    });
    Vec::from_iter(probabilities).into()
}

impl Agent for ScriptedAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.steps += tick.feedback.map_or(0, |feedback| feedback.steps() as u64);
        let views = tick.now.keys.iter().zip(tick.now.masks());
        let choose = |(&key, legal)| {
            self.pure(key, legal).unwrap_or_else(|| random_action(legal, &mut self.rng))
        };
        actions.extend(views.map(choose));
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        Some(pure_or_uniform(views, |key, legal| self.pure(key, legal)))
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode(&saved::ScriptedAgent { steps: self.steps, generator: self.rng.clone() })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        let saved::ScriptedAgent { steps, generator } =
            saved::decode(blob, |old| saved::v1::scripted_agent(old, self.lanes))?;
        check_column("step counts", &[steps], 1, ..u64::MAX / 2)?;
        (self.steps, self.rng) = (steps, generator);
        Ok(())
    }
}
