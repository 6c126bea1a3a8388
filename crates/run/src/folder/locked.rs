//! Writing a run folder, under its lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::Mutex;

use sparring_eval::Metrics;

use super::{
    CHECKPOINT, CONFIG, HISTORY, INPUTS, LOCK, METRICS, PAGE, RunFolder, SNAPSHOT, create_folder,
    json_line, write_summary,
};
use crate::checkpoint::Checkpoint;
use crate::{Config, FolderError, Publisher, Snapshot, Summary, write_atomically};

/// A run folder that this process alone may write to.
#[derive(Debug)]
pub struct LockedFolder {
    folder: RunFolder,
    /// The operating system releases the lock however the process ends.
    _lock: File,
    /// The directory was not there before.
    made: bool,
    /// Held while the page is written, which both the recorder's thread and the run's own do.
    page: Mutex<()>,
}

impl RunFolder {
    pub(crate) fn lock(self) -> Result<LockedFolder, FolderError> {
        let (path, made) = (self.0.join(LOCK), !self.0.exists());
        let unwritable = FolderError::unwritable(&self.0);
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(&unwritable)?;
        let lock = File::create(&path).map_err(&unwritable)?;
        match lock.try_lock() {
            Ok(()) => {
                Ok(LockedFolder { folder: self.clone(), _lock: lock, made, page: Mutex::new(()) })
            }
            Err(TryLockError::WouldBlock) => Err(FolderError::Live(self.0.clone())),
            Err(TryLockError::Error(error)) => Err(unwritable(error)),
        }
    }
}

impl LockedFolder {
    /// Begins a run in a folder that holds none.
    pub fn create(path: &Path, config: &Config) -> Result<LockedFolder, FolderError> {
        let folder = RunFolder(path.to_owned()).lock()?;
        RunFolder::check_vacant(path)?;
        folder.write_config(config).map(|()| folder)
    }

    /// Begins a run in the first of `parent/NAME-1`, `parent/NAME-2`, ... that does not exist.
    pub fn create_in(
        parent: &Path,
        name: &str,
        config: &Config,
    ) -> Result<LockedFolder, FolderError> {
        Ok(LockedFolder {
            made: true,
            ..LockedFolder::create(&create_folder(parent, name)?, config)?
        })
    }

    /// Undoes the creation of a run that never began to play, so that its command can be corrected
    /// and given again. Whatever was there before stays.
    pub fn discard(&self) {
        for name in [CONFIG, SNAPSHOT, PAGE, LOCK] {
            let _ = fs::remove_file(self.0.join(name));
        }
        for folder in self.0.join(LOCK).ancestors().skip(1).take(1 + usize::from(self.made)) {
            let _ = fs::remove_dir(folder);
        }
    }

    pub fn write_config(&self, config: &Config) -> Result<(), FolderError> {
        write_atomically(&self.0.join(CONFIG), |out| {
            out.write_all(toml::to_string(config).map_err(io::Error::other)?.as_bytes())
        })
    }

    /// Drops the evaluations from `steps` on, which a run that goes back there makes again.
    /// It returns those that are kept.
    pub fn rewind_metrics(&self, steps: u64) -> Result<Vec<Metrics>, FolderError> {
        let mut kept = self.metrics()?;
        kept.retain(|line| line.steps < steps);
        write_atomically(&self.0.join(METRICS), |out| {
            kept.iter().try_for_each(|line| out.write_all(&json_line(line)?))
        })?;
        Ok(kept)
    }

    pub fn append_metrics(&self, metrics: &Metrics) -> Result<(), FolderError> {
        let path = self.0.join(METRICS);
        let append = || File::options().append(true).open(&path)?.write_all(&json_line(metrics)?);
        append().map_err(FolderError::unwritable(&path))
    }

    pub fn write_checkpoint(&self, checkpoint: &Checkpoint) -> Result<(), FolderError> {
        // Evaluations before a checkpoint are never made again, so they must last as long as it.
        let metrics = self.0.join(METRICS);
        let synced = File::open(&metrics).and_then(|file| file.sync_all());
        synced.map_err(FolderError::unwritable(&metrics))?;
        write_atomically(&self.0.join(CHECKPOINT), |out| checkpoint.encode(out))
    }

    /// Deletes the checkpoint and the history, for a run that starts over with other lanes.
    pub fn forget_checkpoint(&self) -> Result<(), FolderError> {
        let path = self.0.join(CHECKPOINT);
        if path.exists() {
            fs::remove_file(&path).map_err(FolderError::unwritable(&path))?;
        }
        let _ = fs::remove_dir_all(self.0.join(HISTORY));
        Ok(())
    }

    pub fn write_summary(&self, summary: &Summary) -> Result<(), FolderError> {
        write_summary(&self.0, summary)
    }

    /// Changes the snapshot and rewrites the page. A failure is only logged, and does not stop the
    /// run.
    pub fn update_page(&self, publisher: &dyn Publisher, change: impl FnOnce(&mut Snapshot)) {
        let _alone = self.page.lock();
        let before = self.snapshot().ok();
        let mut snapshot = before.clone().unwrap_or_default();
        change(&mut snapshot);
        let written = if before.as_ref() == Some(&snapshot) {
            Ok(())
        } else {
            write_atomically(&self.0.join(SNAPSHOT), |out| out.write_all(&json_line(&snapshot)?))
        };
        if let Err(error) = written.and_then(|()| publisher.refresh_page(self)) {
            tracing::warn!("the report is out of date: {error}");
        }
    }

    /// Keeps a copy of a file that the run reads, unless it has one already.
    pub fn keep_input(&self, role: &str, original: &Path) -> Result<(), FolderError> {
        let copy = self.input_path(role, original);
        // A pipe, such as standard input, can't be read a second time.
        if copy.exists() || !original.is_file() {
            return Ok(());
        }
        fs::create_dir_all(self.0.join(INPUTS).join(role))
            .map_err(FolderError::unwritable(&copy))?;
        write_atomically(&copy, |out| io::copy(&mut File::open(original)?, out).map(drop))
    }
}

impl Deref for LockedFolder {
    type Target = RunFolder;

    fn deref(&self) -> &RunFolder {
        &self.folder
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(steps: u64) -> Metrics {
        Metrics { steps, gains: Some([0.5; 2]), ..Metrics::default() }
    }

    #[test]
    fn a_folder_that_holds_a_run_is_never_overwritten() {
        let parent = tempfile::tempdir().unwrap();
        let create = || LockedFolder::create_in(parent.path(), "../a:b=1", &Config::default());
        let (first, second) = (create().unwrap(), create().unwrap());
        assert_eq!(
            [first.path(), second.path()],
            ["a-b-1-1", "a-b-1-2"].map(|n| parent.path().join(n))
        );

        let path = first.path().to_owned();
        assert!(matches!(RunFolder::open(&path).unwrap().lock(), Err(FolderError::Live(_))));
        drop(first);
        assert!(matches!(
            LockedFolder::create(&path, &Config::default()),
            Err(FolderError::Occupied(_))
        ));
    }

    #[test]
    fn rewinding_drops_later_evaluations_and_a_torn_line() {
        let path = tempfile::tempdir().unwrap();
        let folder = LockedFolder::create(path.path(), &Config::default()).unwrap();
        folder.rewind_metrics(0).unwrap();
        [10, 20, 30].iter().for_each(|&steps| folder.append_metrics(&line(steps)).unwrap());
        let mut file = File::options().append(true).open(path.path().join(METRICS)).unwrap();
        file.write_all(b"{\"version\":1,\"ste").unwrap();

        folder.rewind_metrics(20).unwrap();
        folder.append_metrics(&line(20)).unwrap();
        assert_eq!(folder.metrics().unwrap(), [line(10), line(20)]);
    }
}
