//! Columns of numbers, as the bytes of a message.
//!
//! A column of 8-byte words may be *narrow*: it then leaves out the bytes that are 0 in every row.
//! Most games have few views and round rewards, so this more than halves a tick, and loses nothing.

use std::array::from_fn;
use std::sync::LazyLock;

use bytemuck::{NoUninit, Pod};
use bytes::{Bytes, BytesMut};
use sparring_core::ActionId;
use sparring_core::hot::{pack_flags, refill};
use sparring_core::simulator::Outcome;

use super::Malformed;

const _: () = assert!(cfg!(target_endian = "little"), "columns are sent as they lie in memory");

/// The end of a word at which a narrow column leaves out bytes.
#[derive(Clone, Copy)]
pub enum ZeroEnd {
    /// As in a small integer.
    High,
    /// As in a float with a short mantissa.
    Low,
}

impl ZeroEnd {
    /// How many bits lie below those that are kept, if so many `bytes` are kept.
    fn shift(self, bytes: usize) -> u32 {
        match self {
            ZeroEnd::High => 0,
            ZeroEnd::Low => u64::BITS - 8 * bytes as u32,
        }
    }
}

/// Writes one column in every tick. It reuses its memory once the last message has been sent.
#[derive(Default)]
pub struct ColumnWriter(BytesMut);

impl ColumnWriter {
    pub fn write<T: NoUninit>(&mut self, column: &[T]) -> Bytes {
        self.0.extend_from_slice(bytemuck::cast_slice(column));
        self.0.split().freeze()
    }

    /// Writes 8-byte words, as narrow as they can be if an end is given.
    pub fn write_words<T: Pod>(&mut self, column: &[T], end: Option<ZeroEnd>) -> Bytes {
        let Some(end) = end else { return self.write(column) };
        let words: &[u64] = bytemuck::cast_slice(column);
        let used = words.iter().fold(0, |used: u64, word| used | word);
        let fits = |bytes: usize| used & !(((1u64 << (8 * bytes)) - 1) << end.shift(bytes)) == 0;
        match (fits(2), fits(4)) {
            (true, _) => self.write_narrow(words, end, |word| (word as u16).to_le_bytes()),
            (_, true) => self.write_narrow(words, end, |word| (word as u32).to_le_bytes()),
            _ => self.write(column),
        }
    }

    /// Writes actions, with 1 byte each if they are to be `compact` and all fit in that.
    pub fn write_actions(&mut self, actions: &[ActionId], compact: bool) -> Bytes {
        if !compact || actions.iter().fold(0, |used, action| used | action.0) > u8::MAX.into() {
            return self.write(actions);
        }
        self.0.resize(actions.len(), 0);
        self.0.iter_mut().zip(actions).for_each(|(byte, action)| *byte = action.0 as u8);
        self.0.split().freeze()
    }

    /// Writes features as bits, if all are 0 or 1.
    pub fn write_bits(&mut self, features: &[f32]) -> Option<Bytes> {
        for block in features.chunks(256) {
            let (mut flags, mut is_binary) = ([0; 256], true);
            for (flag, &x) in flags.iter_mut().zip(block) {
                *flag = u8::from(x == 1.0);
                is_binary &= (x == 1.0) | (x == 0.0);
            }
            if !is_binary {
                self.0.clear();
                return None;
            }
            let eights = flags.as_chunks().0;
            let gathered = |byte: usize| pack_flags(eights[byte]);
            self.0.extend_from_slice(&from_fn::<_, 32, _>(gathered)[..block.len().div_ceil(8)]);
        }
        Some(self.0.split().freeze())
    }

    fn write_narrow<const BYTES: usize>(
        &mut self,
        words: &[u64],
        end: ZeroEnd,
        low_bytes: impl Fn(u64) -> [u8; BYTES],
    ) -> Bytes {
        self.0.resize(BYTES * words.len(), 0);
        for (row, word) in self.0.as_chunks_mut().0.iter_mut().zip(words) {
            *row = low_bytes(word >> end.shift(BYTES));
        }
        self.0.split().freeze()
    }
}

/// A column's bytes, without a copy.
pub fn pack<T: NoUninit + Send>(column: Vec<T>) -> Bytes {
    struct Column<T>(Vec<T>);
    impl<T: NoUninit> AsRef<[u8]> for Column<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Column(column))
}

/// Overwrites `out` with a column, which must have `count` numbers if that is given.
pub fn unpack_into<T: Pod>(
    field: &str,
    bytes: &[u8],
    count: Option<usize>,
    out: &mut Vec<T>,
) -> Result<(), Malformed> {
    check_length(field, bytes, count, size_of::<T>())?;
    out.resize(bytes.len() / size_of::<T>(), T::zeroed());
    bytemuck::cast_slice_mut(out).copy_from_slice(bytes);
    Ok(())
}

pub fn unpack<T: Pod>(
    field: &str,
    bytes: &[u8],
    count: Option<usize>,
) -> Result<Vec<T>, Malformed> {
    let mut column = Vec::new();
    unpack_into(field, bytes, count, &mut column).map(|()| column)
}

/// Overwrites `out` with a column of 8-byte words, be it narrow or not.
pub fn unpack_words<T: Pod>(
    field: &str,
    bytes: &[u8],
    rows: usize,
    end: ZeroEnd,
    out: &mut Vec<T>,
) -> Result<(), Malformed> {
    let widen = |word: u64, bytes| bytemuck::cast(word << end.shift(bytes));
    if bytes.len() == 2 * rows {
        refill(out, bytes.as_chunks().0.iter().map(|&b| widen(u16::from_le_bytes(b).into(), 2)));
    } else if bytes.len() == 4 * rows {
        refill(out, bytes.as_chunks().0.iter().map(|&b| widen(u32::from_le_bytes(b).into(), 4)));
    } else {
        unpack_into(field, bytes, Some(rows), out)?;
    }
    Ok(())
}

/// Overwrites `out` with actions of 1 byte each.
pub fn widen_actions(bytes: &[u8], out: &mut Vec<ActionId>) {
    refill(out, bytes.iter().map(|&byte| ActionId(byte.into())));
}

/// Overwrites `out` with so many features, from the `bits` if there are any.
pub fn unpack_features(
    field: &str,
    [floats, bits]: [&[u8]; 2],
    count: usize,
    out: &mut Vec<f32>,
) -> Result<(), Malformed> {
    static FEATURES_OF_BYTE: LazyLock<[[f32; 8]; 256]> =
        LazyLock::new(|| from_fn(|byte| from_fn(|bit| (byte >> bit & 1) as f32)));
    if bits.is_empty() {
        return unpack_into(field, floats, Some(count), out);
    }
    check_length(&field.replace("features", "feature_bits"), bits, Some(count.div_ceil(8)), 1)?;
    out.resize(8 * bits.len(), 0.0);
    let features = &*FEATURES_OF_BYTE;
    for (eight, &byte) in out.as_chunks_mut().0.iter_mut().zip(bits) {
        *eight = features[usize::from(byte)];
    }
    out.truncate(count);
    Ok(())
}

pub fn unpack_outcomes(
    bytes: &[u8],
    lanes: usize,
    out: &mut Vec<Outcome>,
) -> Result<(), Malformed> {
    check_length("outcomes", bytes, Some(lanes), 1)?;
    // Without an early exit, both passes are vectorized.
    if bytes.iter().fold(0, |most, &code| code.max(most)) > Outcome::Abandoned as u8 {
        return Err(Malformed("`outcomes` holds a byte that is not an Outcome".to_owned()));
    }
    let outcome = |code: &u8| match code {
        0 => Outcome::Continued,
        1 => Outcome::Ended,
        2 => Outcome::Truncated,
        3 => Outcome::Held,
        _ => Outcome::Abandoned,
    };
    refill(out, bytes.iter().map(outcome));
    Ok(())
}

pub fn count_truncated(outcomes: &[Outcome]) -> usize {
    // Counting in bytes takes sixteen lanes at a time.
    let count =
        |few: &[Outcome]| few.iter().map(|&o| u8::from(o == Outcome::Truncated)).sum::<u8>();
    outcomes.chunks(128).map(|few| usize::from(count(few))).sum()
}

fn check_length(
    field: &str,
    bytes: &[u8],
    count: Option<usize>,
    width: usize,
) -> Result<(), Malformed> {
    let (length, expected) = (bytes.len(), count.map(|count| count * width));
    let flaw = match expected {
        Some(expected) if length != expected => format!("where {expected} were due"),
        None if length % width != 0 => format!("not a multiple of {width}"),
        _ => return Ok(()),
    };
    Err(Malformed(format!("`{field}` has {length} bytes, {flaw}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn width<T: Pod + PartialEq>(column: [T; 2], end: ZeroEnd) -> usize {
        let (bytes, mut read) = (ColumnWriter::default().write_words(&column, Some(end)), vec![]);
        unpack_words::<T>("column", &bytes, 2, end, &mut read).unwrap();
        assert!(read == column);
        bytes.len() / 2
    }

    #[test]
    fn a_column_is_as_narrow_as_it_can_be_without_loss() {
        let keys = [65_535u64, 65_536, u32::MAX.into(), 1 << 32, u64::MAX];
        assert_eq!(keys.map(|key| width([0, key], ZeroEnd::High)), [2, 4, 4, 8, 8]);
        let rewards = [-0.5, 25.0, 1001.0, 0.1, 5e-324];
        assert_eq!(rewards.map(|reward| width([1.0, reward], ZeroEnd::Low)), [2, 2, 4, 8, 8]);
    }

    #[test]
    fn only_binary_features_are_packed_and_they_come_back_whole() {
        let (mut writer, mut read) = (ColumnWriter::default(), Vec::new());
        assert_eq!(writer.write_bits(&[1.0, 0.0, 1.0]).unwrap()[..], [0b101]);
        for count in [1, 8, 255, 256, 257, 1000] {
            let mut features = Vec::from_iter((0..count).map(|n| f32::from(n % 3 == 0)));
            let bits = writer.write_bits(&features).unwrap();
            unpack_features("features", [&[], &bits], count, &mut read).unwrap();
            assert_eq!(read, features);
            assert!(unpack_features("features", [&[], &bits], count + 8, &mut read).is_err());
            features[count - 1] = 0.5;
            assert_eq!(writer.write_bits(&features), None);
        }
    }

    #[test]
    fn a_writer_reuses_its_memory_once_the_last_column_is_dropped() {
        let mut writer = ColumnWriter::default();
        let addresses = [(); 3].map(|()| writer.write(&[7u16; 1000]).as_ptr());
        assert_eq!(addresses, [addresses[0]; 3]);
    }
}
