//! A game that is ready to play or solve, from wherever it came.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::simulator::{ModelSimulator, TableSimulator};
use crate::spec::{self, SpecError};
use crate::{EndlessPlay, Info, Model, Simulator, Table, TooLarge, builtin, file};

/// A [`Model`] with its discount settled, and its [`Table`] if it fits in one. Clones share both.
#[derive(Clone)]
pub struct Game {
    model: Arc<dyn Model>,
    info: Arc<Info>,
    table: Result<Arc<Table>, TooLarge>,
}

#[derive(Debug, thiserror::Error)]
pub enum GameError {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("a discount is a number from 0 to 1, not {0}")]
    Discount(f64),
    #[error(transparent)]
    EndlessPlay(#[from] EndlessPlay),
    #[error(
        "a discount of 1 is refused: the game is too large to check that its values stay finite; \
         use a discount below 1"
    )]
    Unchecked,
    #[error(
        "a game that workers simulate can only be played: this takes a game file or a built-in \
         game. `python -m sparring openspiel NAME --export` writes a small OpenSpiel game as a file"
    )]
    Live,
}

impl Game {
    /// Loads a built-in game, `name[:key=value,...]`, or a file, `PATH[:memory=K]`. A `discount`
    /// replaces the game's own.
    pub fn load(spec: &str, discount: Option<f64>) -> Result<Game, GameError> {
        let (model, name) = match Game::file(spec) {
            None if Game::is_live(spec) => return Err(GameError::Live),
            Some((path, parameters)) => (file::load(path, parameters, discount)?, None),
            None => (builtin::load(spec)?, Some(spec)),
        };
        Game::new(model, name, discount)
    }

    /// Takes a game that is written in Rust. A `discount` replaces the game's own.
    pub fn from_model(model: Arc<dyn Model>, discount: Option<f64>) -> Result<Game, GameError> {
        Game::new(model, None, discount)
    }

    fn new(
        model: Arc<dyn Model>,
        name: Option<&str>,
        discount: Option<f64>,
    ) -> Result<Game, GameError> {
        let own = model.info();
        let (own_discount, discount) = (own.discount, discount.unwrap_or(own.discount));
        if !(0.0..=1.0).contains(&discount) {
            return Err(GameError::Discount(discount));
        }
        let info = Info { name: name.map_or(own.name, str::to_owned), discount, ..own };
        let table = Table::with_info(model.clone(), info.clone()).map(Arc::new);
        match &table {
            Ok(table) if discount == 1.0 => table.check_endless_play()?,
            Err(_) if discount == 1.0 && own_discount < 1.0 => return Err(GameError::Unchecked),
            _ => {}
        }
        Ok(Game { model, info: Arc::new(info), table })
    }

    /// Whether the spec means a game that other processes simulate: `remote` or `exec:COMMAND`.
    pub fn is_live(spec: &str) -> bool {
        spec == "remote" || spec.starts_with("exec:")
    }

    /// Whether the spec means a file, which need not exist.
    pub fn is_file(spec: &str) -> bool {
        Game::file(spec).is_some()
    }

    /// The path and the parameters of a spec that means a file. A built-in game's name never does.
    pub fn file(spec: &str) -> Option<(&Path, &str)> {
        let (name, _) = spec::split(spec);
        if builtin::exists(name) || Game::is_live(spec) {
            return None;
        }
        let (path, parameters) = match spec.rsplit_once(':') {
            Some((path, tail)) if tail.contains('=') && !Path::new(spec).exists() => (path, tail),
            _ => (spec, ""),
        };
        let path = Path::new(path);
        (name.contains(['/', '\\', '.']) || path.exists()).then_some((path, parameters))
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn model(&self) -> &Arc<dyn Model> {
        &self.model
    }

    pub fn table(&self) -> Result<&Arc<Table>, TooLarge> {
        self.table.as_ref().map_err(|&too_large| too_large)
    }

    /// The fastest simulator that the game allows.
    pub fn simulator(&self) -> Box<dyn Simulator> {
        match &self.table {
            Ok(table) => Box::new(TableSimulator::new(table.clone())),
            Err(_) => Box::new(ModelSimulator::new(self.model.clone())),
        }
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Game").field(&self.info.name).finish()
    }
}
