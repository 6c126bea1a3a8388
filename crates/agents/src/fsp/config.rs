//! The parameters of `fsp:key=value,...`, and the agent that they choose.

use std::num::NonZeroU32;
use std::sync::Arc;

use sparring_core::spec::{Parameters, SpecError};
use sparring_core::theorem::Assumptions;
use sparring_core::{Agent, AgentError, Info, OpponentAccess, Profile, Welcome};
use sparring_game::Table;

use super::exact::ExactAgent;
use super::neural::{self, NetworkSchedule, NeuralAgent};
use super::policy_table::PolicyTable;
use super::rule::Rule;
use super::schedule::{HiddenSchedule, Schedule, TableSchedule};
use super::tabular::TabularAgent;
use super::theorem::{self, TableFacts, TheoremConstants};

const DEFAULT_WIDTH: usize = 128;
const MAX_WIDTH: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct FspConfig {
    /// Holds the temperature fixed, in the reward's units.
    lambda: Option<f64>,
    /// Holds fixed the number of samples that a view waits for between updates.
    wait: Option<NonZeroU32>,
    /// How strongly to mix in uniform play when that would have earned more.
    caution: Option<f64>,
    /// The paper's schedule, in place of the default.
    theorem: Option<Assumptions>,
    /// It allows stratified chance.
    stratified: bool,
    variant: Variant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Variant {
    /// With whether it plans, where it has a model to plan on.
    Tabular(bool),
    Exact,
    /// With the width of the hidden layers.
    Neural(usize),
}

impl FspConfig {
    /// Reads the learner's parameters. The caller refuses any others.
    pub fn parse(parameters: &mut Parameters) -> Result<FspConfig, SpecError> {
        let refuse = |cause: &str| Err(SpecError(format!("fsp: {cause}")));
        let lambda = parameters.optional("lambda", positive)?;
        let wait = parameters.optional("wait", |text| {
            text.parse().map_err(|_| format!("expected a whole number from 1 to {}", u32::MAX))
        })?;
        let caution = parameters.optional("caution", positive)?;
        let theorem = theorem::parse(parameters, lambda)?;
        if theorem.is_some() && caution.is_some() {
            return refuse("schedule=theorem takes no `caution`");
        }
        let exact = parameters.choice("critic", &[("sampled", false), ("exact", true)])?;
        let mlp = parameters.choice("model", &[("table", false), ("mlp", true)])?;
        let width = parameters.optional("width", |text| {
            let width = text.parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
            width.ok_or(format!("expected a number from 1 to {MAX_WIDTH}"))
        })?;
        let planning = parameters.choice("planning", &[("on", true), ("off", false)])?;
        let stratified =
            parameters.choice("chance", &[("stratified", true), ("independent", false)])?;
        let variant = match mlp {
            true if exact || wait.is_some() || caution.is_some() => {
                return refuse("critic=exact, wait and caution need model=table");
            }
            true => Variant::Neural(width.unwrap_or(DEFAULT_WIDTH)),
            false if width.is_some() => return refuse("width needs model=mlp"),
            false if exact => Variant::Exact,
            false => Variant::Tabular(planning && theorem.is_none() && lambda.is_none()),
        };
        Ok(FspConfig { lambda, wait, caution, theorem, stratified, variant })
    }

    /// The caller fills in the name.
    pub fn profile(&self) -> Profile {
        let plain = Profile { theorem: self.theorem, ..Profile::built_in() };
        match self.variant {
            Variant::Tabular(_) if self.theorem.is_some() => plain,
            Variant::Tabular(_) => {
                Profile { growing_lanes: true, stratified_chance: self.stratified, ..plain }
            }
            Variant::Exact => Profile { opponent_access: OpponentAccess::AfterActing, ..plain },
            Variant::Neural(_) => {
                Profile { wants_features: true, ignores_keys: true, has_network: true, ..plain }
            }
        }
    }

    /// Refuses a game that the model or the schedule does not suit.
    pub fn check(&self, game: &Info, table: Option<&Table>) -> Result<(), AgentError> {
        self.check_hidden_information(game)?;
        if let Variant::Neural(_) = self.variant {
            neural::check_game(game)?;
        }
        let Some(assumptions) = self.theorem else { return Ok(()) };
        theorem::check_game(assumptions, game, table.map(TableFacts::of))
            .map_err(|error| AgentError(error.0))
    }

    /// Refuses parameters that are defined only where both seats see the state.
    fn check_hidden_information(&self, game: &Info) -> Result<(), AgentError> {
        let parameter = match self.variant {
            _ if !game.hidden_information => return Ok(()),
            Variant::Exact => "critic=exact",
            Variant::Tabular(_) if self.lambda.is_some() && self.theorem.is_none() => "lambda",
            _ => return Ok(()),
        };
        Err(AgentError(format!(
            "{parameter} needs both seats to see the state, and this game has hidden information; \
             use plain fsp"
        )))
    }

    /// Only the exact critic asks for the game's `table`.
    pub fn build(
        &self,
        welcome: &Welcome,
        table: impl FnOnce() -> Result<Arc<Table>, AgentError>,
    ) -> Result<Box<dyn Agent>, AgentError> {
        self.check_hidden_information(&welcome.game)?;
        let schedule: Box<dyn Schedule> = match (self.theorem, self.variant) {
            (Some(own), _) => Box::new(TheoremConstants::from_welcome(own.lambda, welcome)?),
            (None, Variant::Neural(_)) => Box::new(NetworkSchedule { lambda: self.lambda }),
            (None, _) if welcome.game.hidden_information => Box::new(HiddenSchedule),
            (None, _) if welcome.blind => Box::new(TableSchedule::blind(self.lambda)),
            (None, _) => Box::new(TableSchedule::sighted(self.lambda)),
        };
        let rule = Rule::new(schedule, welcome.game.discount);
        let policies = |rule| PolicyTable::new(rule, self.caution.unwrap_or(0.0), welcome);
        Ok(match self.variant {
            Variant::Tabular(plans) => {
                Box::new(TabularAgent::new(policies(rule), self.wait, plans, welcome))
            }
            Variant::Exact => Box::new(ExactAgent::new(policies(rule), table()?, welcome.seat)?),
            Variant::Neural(width) => Box::new(NeuralAgent::new(rule, width, welcome)?),
        })
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    number.ok_or("expected a positive number")
}
