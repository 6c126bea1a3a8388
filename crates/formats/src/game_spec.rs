//! What a GAME on the command line means.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sparring_core::progress::Phase;
use sparring_core::spec::{self, SpecError};
use sparring_game::{Game, GameError, builtin};

use crate::game_file::{self, GameFile};
use crate::message::one_line;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum GameSpec {
    /// `name[:key=value,...]`
    Builtin(String),
    /// `PATH[:key=value,...]`. The file need not exist.
    File { path: PathBuf, parameters: String },
    /// `exec:COMMAND`: workers that the server starts simulate the game.
    Exec(String),
    /// `remote`: workers that connect to the server simulate it.
    Remote,
}

#[derive(Clone, Debug)]
pub struct LoadedGame {
    pub game: Game,
    /// What a file was read as, with any assumption that was made. It completes the sentence
    /// "Read FILE as ...". A built-in game has none.
    pub reading: Option<String>,
}

impl LoadedGame {
    /// What was read from the file of this `spec`, as a sentence.
    pub fn sentence(&self, spec: &GameSpec) -> Option<String> {
        Some(format!("Read {} as {}.", spec.path()?.display(), self.reading.as_ref()?))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    Game(#[from] GameError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error(
        "a game that workers simulate can only be played: this takes a game file or a built-in \
         game. `python -m sparring openspiel NAME --export` writes a small OpenSpiel game as a file"
    )]
    Live,
    #[error(
        "{path} is a program, not a game file. If it calls `sparring.simulate`, give \
         'exec:python {path}'. If its function `make` gives a PettingZoo environment, give \
         'exec:python -m sparring pettingzoo {module}:make'",
        path = .0.display(),
        module = .0.file_stem().unwrap_or_default().display()
    )]
    Script(PathBuf),
}

impl GameSpec {
    /// Whether other processes simulate the game.
    pub fn is_live(&self) -> bool {
        matches!(self, GameSpec::Exec(_) | GameSpec::Remote)
    }

    pub fn path(&self) -> Option<&Path> {
        if let GameSpec::File { path, .. } = self { Some(path) } else { None }
    }

    pub fn path_mut(&mut self) -> Option<&mut PathBuf> {
        if let GameSpec::File { path, .. } = self { Some(path) } else { None }
    }

    /// Builds or reads the game. A `discount` replaces the game's own.
    pub fn load(&self, discount: Option<f64>) -> Result<LoadedGame, LoadError> {
        match self {
            GameSpec::Builtin(spec) => {
                Ok(LoadedGame { game: Game::load(spec, discount)?, reading: None })
            }
            GameSpec::File { path, .. } if path.extension().is_some_and(|e| e == "py") => {
                Err(LoadError::Script(path.clone()))
            }
            GameSpec::File { path, parameters } => {
                let _phase = Phase::begin(format!("Reading {}", path.display()));
                let GameFile { model, reading } = game_file::load(path, parameters, discount)?;
                let game = Game::from_model(model, discount).map_err(|error| match error {
                    // These quote names from the file.
                    GameError::EndlessPlay(_) | GameError::Table(_) => {
                        LoadError::File { path: path.clone(), cause: one_line(error) }
                    }
                    _ => error.into(),
                })?;
                Ok(LoadedGame { game, reading: Some(reading) })
            }
            GameSpec::Exec(_) | GameSpec::Remote => Err(LoadError::Live),
        }
    }
}

impl From<&str> for GameSpec {
    /// The text means a file if it looks like a path or such a file exists, unless it names a
    /// built-in game.
    fn from(text: &str) -> GameSpec {
        let (name, _) = spec::split(text);
        let (path, parameters) = match text.rsplit_once(':') {
            Some((path, tail)) if tail.contains('=') && !Path::new(text).exists() => (path, tail),
            _ => (text, ""),
        };
        let is_path = || name.contains(['/', '\\', '.']) || Path::new(path).exists();
        match text.strip_prefix("exec:") {
            Some(command) => GameSpec::Exec(command.to_owned()),
            None if text == "remote" => GameSpec::Remote,
            None if builtin::exists(name) || !is_path() => GameSpec::Builtin(text.to_owned()),
            None => GameSpec::File { path: path.into(), parameters: parameters.to_owned() },
        }
    }
}

impl From<String> for GameSpec {
    fn from(text: String) -> GameSpec {
        text.as_str().into()
    }
}

impl From<GameSpec> for String {
    fn from(spec: GameSpec) -> String {
        spec.to_string()
    }
}

impl fmt::Display for GameSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            GameSpec::Builtin(spec) => f.write_str(spec),
            GameSpec::File { path, parameters } if parameters.is_empty() => path.display().fmt(f),
            GameSpec::File { path, parameters } => write!(f, "{}:{parameters}", path.display()),
            GameSpec::Exec(command) => write!(f, "exec:{command}"),
            GameSpec::Remote => f.write_str("remote"),
        }
    }
}
