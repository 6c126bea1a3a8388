//! What keeps a loop over lanes fast. Lanes are in random states, so such a loop would otherwise
//! spend its time on mispredicted branches and on waiting for memory.

const CACHE_LINE: usize = 64;

/// How many lanes ahead a loop asks for memory: enough to cover the wait.
pub const AHEAD: usize = 16;

/// Where the flags are true. They are all computed first, and none of them decides a branch.
#[inline]
pub fn positions(flags: impl Iterator<Item = bool>) -> Vec<usize> {
    // Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut bytes = Vec::with_capacity(flags.size_hint().0.next_multiple_of(64));
    bytes.extend(flags.map(u8::from));
    bytes.resize(bytes.len().next_multiple_of(64), 0);
    let mut found = Vec::with_capacity(bytes.len() / 4);
    for (block, bytes) in bytes.as_chunks::<64>().0.iter().enumerate() {
        let eights = bytes.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight));
        let mut bits = eights.rfold(0, |bits, eight| bits << 8 | eight.wrapping_mul(GATHER) >> 56);
        found.extend((0..bits.count_ones()).map(|_| {
            let position = 64 * block + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            position
        }));
    }
    found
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

/// Loads a table in order if so many random visits would load most of it anyway, which takes half
/// the time. The other processes of a match have used the cache since the last tick.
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
        for length in [0, 1, 63, 64, 65, 768, 2000] {
            for every in [1, 3, 5000] {
                let found = positions((0..length).map(|position| position % every == 0));
                assert_eq!(found, Vec::from_iter((0..length).step_by(every)));
            }
        }
    }
}
