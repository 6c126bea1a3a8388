//! Tuning the allocator for a match.

/// A tick allocates and frees about a megabyte of columns. Left alone, glibc hands that back to the
/// kernel and faults it in again in most ticks, which costs a tenth of a run's time.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: these only set two of the allocator's thresholds, before there is a second thread.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}
