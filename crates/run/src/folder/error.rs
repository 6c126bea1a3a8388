//! What can go wrong with a run folder.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{} holds a run already, or other results; choose another --out, or `resume` a run", .0.display())]
    Occupied(PathBuf),
    #[error("{} is not a run folder: it has no config.toml", .0.display())]
    NoRun(PathBuf),
    #[error("{} is in use: its run is still going", .0.display())]
    Live(PathBuf),
    #[error("can't read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("can't write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
}

impl FolderError {
    pub(crate) fn unreadable(path: &Path, cause: impl ToString) -> FolderError {
        let cause = cause.to_string().trim_end().to_owned();
        FolderError::Unreadable { path: path.to_owned(), cause }
    }

    pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> FolderError {
        |cause| FolderError::Unwritable { path: path.to_owned(), cause }
    }
}
