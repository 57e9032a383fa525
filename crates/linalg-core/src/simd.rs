//! SIMD chosen at run time.
//!
//! A kernel is one `#[inline(always)]` function, generic over [`Simd`], that [`dispatch!`]
//! compiles for every level. Dispatch inside rayon closures, never around them: a closure that is
//! not inlined loses the level's instructions.

use std::sync::LazyLock;

pub use fearless_simd::{Level, dispatch, f32x8, f32x16, f64x4, f64x8, prelude::*, u64x8};

/// The best level of this machine.
pub fn best_level() -> Level {
    static BEST: LazyLock<Level> = LazyLock::new(Level::new);
    *BEST
}

/// Every level that this machine can run, from the plainest to the best.
pub fn levels() -> Vec<Level> {
    let best = best_level();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}

/// The first eight values of `values`, with `fill` in the lanes past its end.
#[inline(always)]
pub fn load_padded<S: Simd>(simd: S, values: &[f64], fill: f64) -> f64x8<S> {
    if let Some(lanes) = values.first_chunk() {
        return f64x8::load_array_ref(simd, lanes);
    }
    let mut lanes = [fill; 8];
    for (lane, value) in lanes.iter_mut().zip(values) {
        *lane = *value;
    }
    f64x8::load_array(simd, lanes)
}

/// Asks for `value` to be brought into the cache, where the processor has a way to.
#[inline(always)]
pub fn prefetch(value: &f64) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: the instruction is part of SSE, which every x86-64 processor has, and only hints.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(
            std::ptr::from_ref(value).cast(),
        );
    }
    let _ = value;
}
