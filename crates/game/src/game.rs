//! A game that is ready to play or solve, from wherever it came.

use std::sync::Arc;

use sparring_core::simulator::Setup;
use sparring_core::spec::SpecError;
use sparring_core::{Info, Simulator};

use crate::table::TableModel;
use crate::{
    AnyModel, Cursor, EndlessPlay, ImperfectRecall, Table, TableError, TableSimulator, TooLarge,
    builtin,
};

/// A [`Model`](crate::Model) with its discount settled, and its [`Table`] if it fits in one. Clones
/// share both.
#[derive(Clone)]
pub struct Game {
    model: Arc<dyn AnyModel>,
    info: Arc<Info>,
    table: Result<Arc<Table>, TooLarge>,
}

#[derive(Debug, thiserror::Error)]
pub enum GameError {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error("a discount is a number from 0 to 1, not {0}")]
    Discount(f64),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    EndlessPlay(#[from] EndlessPlay),
    #[error(
        "a discount of 1 is refused: the game is too large to check that its values stay finite; \
         use a discount below 1"
    )]
    Unchecked,
}

/// Why a game has no exact figures. It can still be played.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Intractable {
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    #[error(transparent)]
    ImperfectRecall(#[from] ImperfectRecall),
    #[error(
        "the game is too large for exact figures: it has more than {} states or {} transitions, \
         once a state is counted for each set of choices that leads to it",
        Table::LIMIT.states, Table::LIMIT.transitions
    )]
    TooManyHistories,
    #[error("the game is too large for exact figures: chance can loop among too many states")]
    TangledLoop,
}

impl Game {
    /// Loads a built-in game, `name[:key=value,...]`. A `discount` replaces the game's own.
    pub fn load(spec: &str, discount: Option<f64>) -> Result<Game, GameError> {
        Game::new(builtin::load(spec)?, Some(spec), discount)
    }

    /// Takes any [`Model`](crate::Model). A `discount` replaces the game's own.
    pub fn from_model(model: Arc<dyn AnyModel>, discount: Option<f64>) -> Result<Game, GameError> {
        Game::new(model, None, discount)
    }

    fn new(
        model: Arc<dyn AnyModel>,
        name: Option<&str>,
        discount: Option<f64>,
    ) -> Result<Game, GameError> {
        let (own, _) = model.describe();
        let (own_discount, discount) = (own.discount, discount.unwrap_or(own.discount));
        if !(0.0..=1.0).contains(&discount) {
            return Err(GameError::Discount(discount));
        }
        if !own.shapes_fit() {
            let cause =
                format!("the shapes {:?} do not fit the {} features", own.shapes, own.features);
            return Err(SpecError(cause).into());
        }
        let info = Info { name: name.map_or(own.name, str::to_owned), discount, ..own };
        let table = match model.clone().enumerate(info.clone()) {
            Ok(table) => Ok(Arc::new(table)),
            Err(TableError::TooLarge(too_large)) => Err(too_large),
            Err(flaw) => return Err(flaw.into()),
        };
        let info = table.as_ref().map_or(info, |table| table.info().clone());
        match &table {
            Ok(table) if discount == 1.0 => table.check_endless_play()?,
            Err(_) if discount == 1.0 && own_discount < 1.0 => return Err(GameError::Unchecked),
            _ => {}
        }
        Ok(Game { model, info: Arc::new(info), table })
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn model(&self) -> &Arc<dyn AnyModel> {
        &self.model
    }

    /// The table that exact figures come from. With hidden information, the first call builds its
    /// [`SequenceForm`](crate::SequenceForm), which checks that both seats have perfect recall.
    pub fn table(&self) -> Result<&Arc<Table>, Intractable> {
        let table = self.raw_table()?;
        table.try_sequence_form()?;
        Ok(table)
    }

    /// The table even if it allows no exact figures, for what only reads the rules.
    pub fn raw_table(&self) -> Result<&Arc<Table>, TooLarge> {
        self.table.as_ref().map_err(|&too_large| too_large)
    }

    /// The fastest simulator that the game allows.
    pub fn simulator(&self) -> Box<dyn Simulator> {
        match &self.table {
            Ok(table) => Box::new(TableSimulator::new(table.clone())),
            Err(_) => self.model.clone().simulator(),
        }
    }

    /// The fastest that can be started with this `setup`. All give the same keys.
    pub fn simulator_for(&self, setup: &Setup) -> Box<dyn Simulator> {
        if setup.duplicate.is_some() { self.as_played().simulator() } else { self.simulator() }
    }

    /// A cursor over the lanes that any of its simulators saves.
    pub fn cursor(&self) -> Box<dyn Cursor> {
        self.as_played().cursor()
    }

    /// The model whose states the simulators hold.
    fn as_played(&self) -> Arc<dyn AnyModel> {
        self.table.clone().map_or(self.model.clone(), |table| Arc::new(TableModel(table)))
    }
}

impl From<Arc<Table>> for Game {
    fn from(table: Arc<Table>) -> Game {
        let (info, model) = (Arc::new(table.info().clone()), Arc::new(TableModel(table.clone())));
        Game { model, info, table: Ok(table) }
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Game").field(&self.info.name).finish()
    }
}
