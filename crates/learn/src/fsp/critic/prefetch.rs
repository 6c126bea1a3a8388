//! Asking for memory ahead of its use.

/// How many lanes ahead a loop asks: enough to cover the wait for main memory.
pub const AHEAD: usize = 16;

/// Begins to load an item's cache line. Counting steps otherwise waits for memory half of the time.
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
