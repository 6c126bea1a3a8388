//! The parameters of `fsp:key=value,...`.

use std::num::NonZeroU32;

use sparring_game::Info;
use sparring_game::spec::{Parameters, SpecError};

use super::critic::{Blind, Critic, Sighted};
use super::theorem::{Assumptions, Constants};
use super::{Learner, Neural, Rule, Schedule, Tabular};
use crate::{Agent, AgentError, Profile, Welcome};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Holds the temperature fixed, in the reward's units.
    pub lambda: Option<f64>,
    /// Holds fixed the number of samples that a state waits for between updates.
    pub wait: Option<NonZeroU32>,
    /// How strongly to retreat to uniform play when that would have earned more.
    pub caution: Option<f64>,
    /// The paper's schedule, in place of the default.
    pub theorem: Option<Assumptions>,
    /// The critic reads the model, so the server must supply it to [`Settings::build_with`].
    pub exact: bool,
    /// Networks with hidden layers of this width, in place of the table.
    pub mlp: Option<usize>,
}

impl Settings {
    /// Reads the learner's parameters. The caller finishes them.
    pub fn parse(parameters: &mut Parameters) -> Result<Settings, SpecError> {
        let lambda = parameters.optional("lambda", positive)?;
        let wait = parameters.optional("wait", |text| {
            text.parse().map_err(|_| format!("expected a whole number from 1 to {}", u32::MAX))
        })?;
        let caution = parameters.optional("caution", positive)?;
        let theorem = Assumptions::parse(parameters, lambda)?;
        if theorem.is_some() && caution.is_some() {
            return Err(SpecError("fsp: schedule=theorem takes no `caution`".to_owned()));
        }
        let exact = parameters.choice("critic", &[("sampled", false), ("exact", true)])?;
        let mlp = Neural::parse(parameters)?;
        if mlp.is_some() && (exact || wait.is_some() || caution.is_some()) {
            return Err(SpecError("fsp: critic=exact, wait and caution need model=table".into()));
        }
        Ok(Settings { lambda, wait, caution, theorem, exact, mlp })
    }

    /// The caller fills in the name.
    pub fn profile(&self) -> Profile {
        let (plain, neural) = (Profile::built_in(), self.mlp.is_some());
        Profile { wants_features: neural, ignores_keys: neural, has_network: neural, ..plain }
    }

    /// Refuses a game that the model does not suit.
    pub fn check(&self, game: &Info) -> Result<(), AgentError> {
        self.mlp.map_or(Ok(()), |_| Neural::check(game))
    }

    pub fn build(&self, welcome: &Welcome) -> Result<Box<dyn Agent>, AgentError> {
        if let Some(width) = self.mlp {
            let rule = self.rule(welcome)?;
            let store = Neural::new(welcome, width, &rule)?;
            return Ok(Box::new(Learner::new(rule, store, welcome.seed)));
        }
        let critic: Box<dyn Critic> = match welcome.blind {
            true => Box::<Blind>::default(),
            false => Box::new(Sighted::new(welcome.game.actions[welcome.seat.other()].len())),
        };
        self.build_with(welcome, critic)
    }

    /// A table with the given critic.
    pub fn build_with(
        &self,
        welcome: &Welcome,
        critic: Box<dyn Critic>,
    ) -> Result<Box<dyn Agent>, AgentError> {
        Ok(Box::new(Learner::new(
            self.rule(welcome)?,
            Tabular::new(critic, welcome.seat),
            welcome.seed,
        )))
    }

    fn rule(&self, welcome: &Welcome) -> Result<Rule, AgentError> {
        let theorem = self.theorem.map(|own| Constants::told(own.lambda, welcome)).transpose()?;
        let schedule = Schedule {
            lambda: self.lambda,
            wait: self.wait.map(NonZeroU32::get),
            caution: self.caution.unwrap_or(0.0),
            blind: welcome.blind,
            theorem,
        };
        Ok(Rule::new(schedule, welcome.game.discount))
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    number.ok_or("expected a positive number")
}
