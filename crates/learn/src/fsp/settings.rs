//! The parameters of `fsp:key=value,...`.

use sparring_game::spec::{Parameters, SpecError};

use super::critic::{Blind, Critic, Sighted};
use super::{Learner, Rule, Schedule, Tabular};
use crate::{Agent, AgentError, Profile, Welcome};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Holds the temperature fixed, in the reward's units.
    pub lambda: Option<f64>,
}

impl Settings {
    /// Reads the learner's parameters. The caller finishes them.
    pub fn parse(parameters: &mut Parameters) -> Result<Settings, SpecError> {
        Ok(Settings { lambda: parameters.optional("lambda", positive)? })
    }

    /// The caller fills in the name.
    pub fn profile(&self) -> Profile {
        Profile { markov: true, gives_policy: true, saves: true, ..Profile::default() }
    }

    pub fn build(&self, welcome: &Welcome) -> Result<Box<dyn Agent>, AgentError> {
        let critic: Box<dyn Critic> =
            if welcome.blind { Box::<Blind>::default() } else { Box::<Sighted>::default() };
        let schedule = Schedule { lambda: self.lambda, blind: welcome.blind };
        let rule = Rule::new(schedule, welcome.game.discount);
        Ok(Box::new(Learner::new(rule, Tabular::new(critic), welcome.seed)))
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    number.ok_or("expected a positive number")
}
