//! The parameters of `fsp:key=value,...`, and the agent that they choose.

use std::num::NonZeroU32;
use std::sync::Arc;

use sparring_core::spec::{Parameters, SpecError};
use sparring_core::theorem::Assumptions;
use sparring_core::{Agent, AgentError, Info, OpponentAccess, Profile, Welcome};
use sparring_game::Table;

use super::exact::ExactAgent;
use super::neural::{self, NetworkOptions, NetworkSchedule, NeuralAgent};
use super::policy_table::PolicyTable;
use super::rule::Rule;
use super::schedule::{HiddenSchedule, Schedule, TableSchedule};
use super::tabular::TabularAgent;
use super::theorem::{self, TableFacts, TheoremConstants};
use crate::network::Architecture;

const MAX_WIDTH: usize = Architecture::MAX_WIDTH;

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
    /// The match may choose a network in place of the table.
    offers_network: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Model {
    Auto,
    Table,
    Network,
    Mlp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Variant {
    /// With whether it plans, where it has a model to plan on.
    Tabular(bool),
    Exact,
    Neural(NetworkOptions),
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
        let models = [
            ("auto", Model::Auto),
            ("table", Model::Table),
            ("network", Model::Network),
            ("mlp", Model::Mlp),
        ];
        let model = parameters.choice("model", &models)?;
        let width = parameters.optional("width", |text| {
            let width = text.parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
            width.ok_or(format!("expected a number from 1 to {MAX_WIDTH}"))
        })?;
        let planning = parameters.choice("planning", &[("on", true), ("off", false)])?;
        let stratified =
            parameters.choice("chance", &[("stratified", true), ("independent", false)])?;
        let plans = planning && theorem.is_none() && lambda.is_none();
        let is_for_tables = exact || wait.is_some() || caution.is_some();
        let variant = match model {
            Model::Network | Model::Mlp if is_for_tables => {
                return refuse("critic=exact, wait and caution need model=table");
            }
            Model::Network | Model::Mlp => {
                Variant::Neural(NetworkOptions { finds_board: model == Model::Network, width })
            }
            _ if width.is_some() => return refuse("width needs model=mlp or model=network"),
            _ if exact => Variant::Exact,
            _ => Variant::Tabular(plans),
        };
        let offers_network = model == Model::Auto && plans && !is_for_tables;
        Ok(FspConfig { lambda, wait, caution, theorem, stratified, variant, offers_network })
    }

    /// The caller fills in the name.
    pub fn profile(&self) -> Profile {
        let FspConfig { theorem, offers_network, .. } = *self;
        let plain = Profile { theorem, offers_network, ..Profile::built_in() };
        let growing = Profile { growing_lanes: theorem.is_none(), ..plain.clone() };
        match self.variant {
            Variant::Tabular(_) => {
                Profile { stratified_chance: self.stratified && theorem.is_none(), ..growing }
            }
            Variant::Exact => Profile { opponent_access: OpponentAccess::AfterActing, ..plain },
            Variant::Neural(_) => growing.with_network(),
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
        let variant = match welcome.network && self.offers_network {
            true => Variant::Neural(NetworkOptions { finds_board: true, width: None }),
            false => self.variant,
        };
        let schedule: Box<dyn Schedule> = match (self.theorem, variant) {
            (Some(own), _) => Box::new(TheoremConstants::from_welcome(own.lambda, welcome)?),
            (None, Variant::Neural(_)) => {
                Box::new(NetworkSchedule::new(self.lambda, welcome.game.hidden_information))
            }
            (None, _) if welcome.game.hidden_information => Box::new(HiddenSchedule),
            (None, _) if welcome.blind => Box::new(TableSchedule::blind(self.lambda)),
            (None, _) => Box::new(TableSchedule::sighted(self.lambda)),
        };
        let rule = Rule::new(schedule, welcome.game.discount);
        let policies = |rule| PolicyTable::new(rule, self.caution.unwrap_or(0.0), welcome);
        Ok(match variant {
            Variant::Tabular(plans) => {
                Box::new(TabularAgent::new(policies(rule), self.wait, plans, welcome))
            }
            Variant::Exact => Box::new(ExactAgent::new(policies(rule), table()?, welcome.seat)?),
            Variant::Neural(options) => Box::new(NeuralAgent::new(rule, options, welcome)?),
        })
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_normal() && *number > 0.0);
    number.ok_or("expected a positive number")
}
