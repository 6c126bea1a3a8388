//! The envelope of a checkpoint: a magic line, a version, the contents, and a CRC-32C of them all.

use std::io::{self, Write};

use crate::Version;

const MAGIC: &[u8] = b"sparring checkpoint\n";

/// It covers all that a checkpoint holds, the saved states of this program's agents included.
type Current = Version<1>;

pub fn seal(contents: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut sum = 0;
    for part in [MAGIC, &u32::from(Current::default()).to_le_bytes(), contents] {
        sum = crc32c::crc32c_append(sum, part);
        out.write_all(part)?;
    }
    out.write_all(&sum.to_le_bytes())
}

pub fn unseal(file: &[u8]) -> Result<&[u8], String> {
    let whole =
        file.split_last_chunk().filter(|(body, sum)| crc32c::crc32c(body).to_le_bytes() == **sum);
    let parts = whole.and_then(|(body, _)| body.strip_prefix(MAGIC)?.split_first_chunk());
    let (version, contents) = parts.ok_or("the checkpoint is damaged: its checksum is wrong")?;
    Current::try_from(u32::from_le_bytes(*version)).map(|_| contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_or_lost_tail_is_noticed() {
        let mut file = Vec::new();
        seal(b"contents", &mut file).unwrap();
        assert_eq!(unseal(&file), Ok(&b"contents"[..]));
        for position in 0..file.len() {
            let mut flipped = file.clone();
            flipped[position] ^= 1 << (position % 8);
            assert!(unseal(&flipped).is_err() && unseal(&file[..position]).is_err());
        }
    }
}
