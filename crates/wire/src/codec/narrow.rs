//! Columns of 8-byte numbers, less the bytes that are 0 in every row. Most games have few states and
//! round rewards, so this more than halves a tick, and loses nothing.

use bytemuck::Pod;
use bytes::Bytes;

use super::Malformed;
use super::common::{pack, unpack_exactly};

/// The end of a number at which its bytes may be 0.
#[derive(Clone, Copy)]
pub enum Spare {
    /// As in a small integer.
    High,
    /// As in a float with a short mantissa.
    Low,
}

impl Spare {
    /// How far the kept bytes lie from the least significant.
    fn shift<Kept>(self) -> u32 {
        match self {
            Spare::High => 0,
            Spare::Low => u64::BITS - 8 * size_of::<Kept>() as u32,
        }
    }
}

pub fn narrow<T: Pod + Send>(column: &[T], spare: Spare) -> Bytes {
    let words: &[u64] = bytemuck::cast_slice(column);
    let used = words.iter().fold(0, |used, word| used | word);
    let (two, four) = (spare.shift::<u16>(), spare.shift::<u32>());
    if used & !(u64::from(u16::MAX) << two) == 0 {
        pack(words.iter().map(|word| (word >> two) as u16).collect())
    } else if used & !(u64::from(u32::MAX) << four) == 0 {
        pack(words.iter().map(|word| (word >> four) as u32).collect())
    } else {
        pack(column.to_vec())
    }
}

/// A column of that many rows, be it narrow or not.
pub fn widen<T: Pod>(
    field: &str,
    bytes: &[u8],
    rows: usize,
    spare: Spare,
) -> Result<Vec<T>, Malformed> {
    let (two, four) = (spare.shift::<u16>(), spare.shift::<u32>());
    if bytes.len() == 2 * rows {
        let words = bytes.as_chunks().0.iter().map(|&b| u64::from(u16::from_le_bytes(b)) << two);
        Ok(words.map(bytemuck::cast).collect())
    } else if bytes.len() == 4 * rows {
        let words = bytes.as_chunks().0.iter().map(|&b| u64::from(u32::from_le_bytes(b)) << four);
        Ok(words.map(bytemuck::cast).collect())
    } else {
        unpack_exactly(field, bytes, rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn width<T: Pod + Send + PartialEq>(column: [T; 2], spare: Spare) -> usize {
        let bytes = narrow(&column, spare);
        assert!(widen("column", &bytes, 2, spare) == Ok(column.to_vec()));
        bytes.len() / 2
    }

    #[test]
    fn a_column_is_as_narrow_as_it_can_be_without_loss() {
        let keys = [65_535u64, 65_536, u32::MAX.into(), 1 << 32, u64::MAX];
        assert_eq!(keys.map(|key| width([0, key], Spare::High)), [2, 4, 4, 8, 8]);
        let rewards = [-0.5, 25.0, 1001.0, 0.1, 5e-324];
        assert_eq!(rewards.map(|reward| width([1.0, reward], Spare::Low)), [2, 2, 4, 8, 8]);
    }
}
