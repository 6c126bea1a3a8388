//! Bytes that may be too many to hold in memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// So many bytes stay in memory.
const MEMORY: usize = 16 << 20;

/// What an agent saves is about as large as the agent, and passes through its process and the
/// server's. A spool keeps all but the last few megabytes in a temporary file without a name. Where
/// no such file can be written, as in a read-only container, it keeps them in memory.
#[derive(Clone, Debug, Default)]
pub struct Spool {
    /// It holds the first `spilled` bytes.
    file: Option<Arc<File>>,
    spilled: usize,
    tail: Vec<u8>,
    stays_in_memory: bool,
}

impl Spool {
    pub fn len(&self) -> usize {
        self.spilled + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
        if self.tail.len() > MEMORY && !self.stays_in_memory {
            self.stays_in_memory = self.spill().is_err();
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        if self.file.is_none() {
            self.file = Some(tempfile::tempfile()?.into());
        }
        let file = self.file.as_mut().and_then(Arc::get_mut);
        let file = file.ok_or(io::Error::other("a clone shares the file"))?;
        file.write_all_at(&self.tail, self.spilled as u64)?;
        self.spilled += self.tail.len();
        self.tail.clear();
        Ok(())
    }

    /// Up to `count` bytes, from `start` on.
    ///
    /// # Panics
    ///
    /// If the disk loses what it has taken.
    pub fn read(&self, start: usize, count: usize) -> Vec<u8> {
        let end = self.len().min(start.saturating_add(count));
        let mut bytes = vec![0; end - start];
        let (early, late) = bytes.split_at_mut(end.min(self.spilled).saturating_sub(start));
        if let Some(file) = &self.file {
            file.read_exact_at(early, start as u64).expect("a temporary file can be read");
        }
        late.copy_from_slice(&self.tail[start.saturating_sub(self.spilled)..][..late.len()]);
        bytes
    }

    pub fn into_vec(self) -> Vec<u8> {
        if self.spilled == 0 { self.tail } else { self.read(0, self.len()) }
    }
}

impl From<Vec<u8>> for Spool {
    fn from(tail: Vec<u8>) -> Spool {
        Spool { tail, ..Spool::default() }
    }
}

impl PartialEq for Spool {
    fn eq(&self, other: &Spool) -> bool {
        self.read(0, self.len()) == other.read(0, other.len())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_spool_leaves_memory_and_reads_back_whole() {
        let bytes = Vec::from_iter((0..2 * MEMORY + 9_000_000).map(|n| (n % 251) as u8));
        let mut spool = Spool::default();
        bytes.chunks(999_983).for_each(|chunk| spool.extend(chunk));
        assert!(spool.tail.len() <= MEMORY);
        for start in [0, spool.spilled - 10, spool.spilled + 3, bytes.len() - 100] {
            assert_eq!(spool.read(start, 100), bytes[start..][..100]);
        }
        assert!(spool.into_vec() == bytes);
    }

    #[test]
    fn a_spool_that_cannot_write_its_file_loses_nothing() {
        let (mut spool, block) = (Spool::default(), vec![7; MEMORY + 1]);
        spool.extend(&block);
        let clone = spool.clone();
        spool.extend(&block);
        assert!(spool.stays_in_memory);
        assert!(spool.into_vec() == block.repeat(2) && clone.into_vec() == block);
    }
}
