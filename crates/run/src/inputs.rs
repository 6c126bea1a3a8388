//! The files that a run's settings name: its game, and any policies that its agents play.
//!
//! A run folder keeps a copy of each, so that the run can be resumed on another machine.

use std::io;
use std::path::{Path, PathBuf};

use crate::folder::LockedFolder;
use crate::{Config, FolderError, RunFolder};

impl Config {
    /// Each file, with its role: the name of the setting that names it.
    fn inputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let all = [("game", self.game.path()), ("p1", self.p1.path()), ("p2", self.p2.path())];
        all.into_iter().filter_map(|(role, path)| Some((role, path?)))
    }

    /// The same settings, with each file's path replaced.
    fn map_inputs(mut self, mut replace: impl FnMut(&str, &Path) -> PathBuf) -> Config {
        if let Some(path) = self.game.path_mut() {
            *path = replace("game", path);
        }
        for (role, agent) in [("p1", &mut self.p1), ("p2", &mut self.p2)] {
            if let Some(path) = agent.path() {
                *agent = agent.with_path(&replace(role, path));
            }
        }
        self
    }

    /// Makes every path absolute, so that the run can be resumed or repeated from any directory.
    pub(crate) fn with_absolute_paths(mut self) -> io::Result<Config> {
        let here = std::env::current_dir()?;
        let anchor = |path: &Path| PathBuf::from_iter(here.join(path).components());
        for path in [&mut self.tls_cert, &mut self.tls_key].into_iter().flatten() {
            *path = anchor(path);
        }
        Ok(self.map_inputs(|_, path| anchor(path)))
    }

    /// Replaces each path with that of the folder's copy, where there is one.
    pub(crate) fn with_copies_in(self, folder: &RunFolder) -> Config {
        self.map_inputs(|role, original| {
            let copy = folder.input_path(role, original);
            if !copy.exists() {
                return original.to_owned();
            }
            if std::fs::read(original).is_ok_and(|now| std::fs::read(&copy).is_ok_and(|c| c != now))
            {
                let original = original.display();
                tracing::warn!("{original} has changed; the run goes on with its own copy of it");
            }
            copy
        })
    }

    /// Replaces the path of each missing file with that of the folder's copy.
    pub fn with_fallbacks_in(self, folder: &RunFolder) -> Config {
        self.map_inputs(|role, original| {
            let copy = folder.input_path(role, original);
            if copy.exists() && !original.exists() { copy } else { original.to_owned() }
        })
    }

    /// Takes the game file's path from `now`, if that file equals the folder's copy.
    pub(crate) fn with_game_moved(
        mut self,
        now: &Config,
        folder: &RunFolder,
    ) -> io::Result<Config> {
        if let (Some(before), Some(now)) =
            (self.game.path_mut(), now.clone().with_absolute_paths()?.game.path())
            && let Ok(copy) = std::fs::read(folder.input_path("game", before))
            && std::fs::read(now).is_ok_and(|file| file == copy)
        {
            *before = now.to_owned();
        }
        Ok(self)
    }

    pub(crate) fn copy_inputs_to(&self, folder: &LockedFolder) -> Result<(), FolderError> {
        self.inputs().try_for_each(|(role, original)| folder.keep_input(role, original))
    }
}
