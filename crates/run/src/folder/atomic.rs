//! Writing a file so that it is never seen in part.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use sparring_core::progress::{Counted, Phase};

use crate::FolderError;

/// Replaces a file only once the new one is whole and synced, so that a crash or a full disk
/// leaves the old one. The draft has a fixed name, so that crashes leave at most one behind.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FolderError> {
    replace(path, true, write)
}

/// The same without syncing, which takes milliseconds. It is for a file that can be made again from
/// the others in its folder, such as a page.
pub fn write_derived(path: &Path, contents: &[u8]) -> Result<(), FolderError> {
    replace(path, false, |out| out.write_all(contents))
}

fn replace(
    path: &Path,
    sync: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FolderError> {
    let _phase = Phase::begin(format!("Writing {}", path.display()));
    let draft = path.with_added_extension("draft");
    let replace = || {
        let mut out = BufWriter::new(Counted(File::create(&draft)?));
        write(&mut out)?;
        let Counted(file) = out.into_inner().map_err(|error| error.into_error())?;
        if !sync {
            return fs::rename(&draft, path);
        }
        file.sync_all()?;
        fs::rename(&draft, path)?;
        File::open(std::path::absolute(path)?.with_file_name(""))?.sync_all()
    };
    replace().map_err(FolderError::unwritable(path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        let full =
            |out: &mut dyn Write| out.write_all(b"ne").and(Err(ErrorKind::StorageFull.into()));
        assert!(write_atomically(&path, full).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
