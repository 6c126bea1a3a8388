//! Naming a folder that the user gave no name.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sparring_formats::GameSpec;

use crate::FolderError;

pub fn folder_name(game: &GameSpec) -> String {
    if let GameSpec::Exec(command) = game
        && let Some((_, program)) = command.rsplit_once('/')
    {
        // Paths would fill the name. What follows them names the game, unless it is an option.
        let arguments = program.split_once(' ').map(|(_, rest)| rest);
        return arguments.filter(|rest| !rest.starts_with('-')).unwrap_or(program).to_owned();
    }
    game.path()
        .and_then(Path::file_stem)
        .map_or(game.to_string(), |stem| stem.display().to_string())
}

/// Makes the first of `parent/NAME-1`, `parent/NAME-2`, ... that does not exist.
pub fn create_folder(parent: &Path, name: &str) -> Result<PathBuf, FolderError> {
    fs::create_dir_all(parent).map_err(FolderError::unwritable(parent))?;
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
    let stem: String = words.flat_map(|word| word.chars().chain(['-'])).take(60).collect();
    let mut number = 0;
    loop {
        number += 1;
        let path = parent.join(format!("{stem}{number}"));
        match fs::create_dir(&path) {
            Ok(()) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(FolderError::unwritable(&path)(error)),
        }
    }
}
