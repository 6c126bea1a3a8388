//! What keeps a loop over lanes fast. Lanes are in random states, so such a loop would otherwise
//! spend its time on mispredicted branches and on waiting for memory.

const CACHE_LINE: usize = 64;

/// A table of up to so many bytes stays in the cache of one core.
pub const CACHE_SIZE: usize = 1 << 19;

/// How many lanes ahead a loop asks for memory: enough to cover the wait.
pub const AHEAD: usize = 16;

/// Finds the lanes for which a condition holds, without a branch for each. Keep it between ticks,
/// so that it reuses its memory.
#[derive(Clone, Debug, Default)]
pub struct Positions {
    flags: Vec<u8>,
    found: Vec<usize>,
}

impl Positions {
    /// The positions at which the flags are true.
    #[inline]
    pub fn of(&mut self, flags: impl Iterator<Item = bool>) -> &mut Vec<usize> {
        let Positions { flags: bytes, found } = self;
        bytes.clear();
        bytes.extend(flags.map(u8::from));
        bytes.resize(bytes.len().next_multiple_of(64), 0);
        found.clear();
        for (block, bytes) in bytes.as_chunks::<64>().0.iter().enumerate() {
            let eights = bytes.as_chunks().0.iter();
            let mut bits =
                eights.rfold(0u64, |bits, &eight| bits << 8 | u64::from(pack_flags(eight)));
            found.extend((0..bits.count_ones()).map(|_| {
                let position = 64 * block + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                position
            }));
        }
        found
    }
}

/// Eight flags, each 0 or 1, as the bits of a byte from the least significant up.
#[inline]
pub fn pack_flags(flags: [u8; 8]) -> u8 {
    // Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    (u64::from_le_bytes(flags).wrapping_mul(GATHER) >> 56) as u8
}

/// Replaces the contents of a buffer, and keeps its memory.
#[inline]
pub fn refill<T>(buffer: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    buffer.clear();
    buffer.extend(items);
}

/// Begins to load an item's cache line. The index may be out of bounds.
#[inline]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults, at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast()) }
    }
}

/// Begins to load all of the items.
#[inline]
pub fn prefetch_all<T>(items: &[T]) {
    let per_line = (CACHE_LINE / size_of::<T>()).max(1);
    (0..items.len()).step_by(per_line).for_each(|index| prefetch(items, index));
    prefetch(items, items.len().saturating_sub(1));
}

/// Loads a whole table into the cache, if that many random `visits` would touch most of it anyway.
/// Loading it in order takes half the time. It is needed in every tick, since the other processes
/// of a match use the same cache in between.
#[inline]
pub fn warm<T: Copy>(table: &[T], visits: usize) {
    if size_of_val(table) / CACHE_LINE <= visits / 2 {
        // Unlike a prefetch, a load is not dropped when many are under way.
        let lines = table.iter().step_by((CACHE_LINE / size_of::<T>()).max(1));
        lines.for_each(|&item| _ = std::hint::black_box(item));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_what_a_filter_finds() {
        let mut positions = Positions::default();
        for length in [0, 1, 63, 64, 65, 768, 2000] {
            for every in [1, 3, 5000] {
                let found = positions.of((0..length).map(|position| position % every == 0));
                assert_eq!(*found, Vec::from_iter((0..length).step_by(every)));
            }
        }
    }
}
