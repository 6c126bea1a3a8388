//! The envelope of a checkpoint: a magic line, a version, the contents, and a CRC-32C of them all.

use std::io::{self, BufWriter, Write};

use crc32c::Crc32cWriter;

const MAGIC: &[u8] = b"sparring checkpoint\n";

/// The contents are streamed, so that a large checkpoint is not held in memory twice.
pub fn seal(
    version: u32,
    out: &mut dyn Write,
    write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut summed = BufWriter::new(Crc32cWriter::new(&mut *out));
    summed.write_all(MAGIC)?;
    summed.write_all(&version.to_le_bytes())?;
    write_contents(&mut summed)?;
    let sum = summed.into_inner().map_err(|error| error.into_error())?.crc32c();
    out.write_all(&sum.to_le_bytes())
}

/// The version and the contents.
pub fn unseal(file: &[u8]) -> Result<(u32, &[u8]), String> {
    let whole =
        file.split_last_chunk().filter(|(body, sum)| crc32c::crc32c(body).to_le_bytes() == **sum);
    let parts = whole.and_then(|(body, _)| body.strip_prefix(MAGIC)?.split_first_chunk());
    let (version, contents) = parts.ok_or("the checkpoint is damaged: its checksum is wrong")?;
    Ok((u32::from_le_bytes(*version), contents))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_or_lost_tail_is_noticed() {
        let mut file = Vec::new();
        seal(7, &mut file, |out| out.write_all(b"contents")).unwrap();
        assert_eq!(unseal(&file), Ok((7, &b"contents"[..])));
        for position in 0..file.len() {
            let mut flipped = file.clone();
            flipped[position] ^= 1 << (position % 8);
            assert!(unseal(&flipped).is_err() && unseal(&file[..position]).is_err());
        }
    }
}
