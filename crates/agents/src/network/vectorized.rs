//! Choosing the vector instructions of a loop at run time, so that the binary stays portable.

/// Evaluates a call of an `#[inline(always)]` function, compiled for AVX2 if the CPU has it. Rust
/// neither fuses nor reorders float operations, so the result is the same either way.
macro_rules! vectorized {
    ($call:expr) => {
        $crate::network::vectorized::dispatch(
            #[inline(always)]
            || $call,
        )
    };
}
pub(super) use vectorized;

#[inline(always)]
pub(super) fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[allow(unsafe_code)]
        // SAFETY: the CPU has just been found to have AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
