//! SIMD chosen at run time.
//!
//! A kernel is one `#[inline(always)]` function, generic over [`Simd`], that [`dispatch!`]
//! compiles for every level. Dispatch inside rayon closures, never around them: a closure that is
//! not inlined loses the level's instructions.
//!
//! A vector's `min` and `max` leave a NaN to the platform: x86 gives the second operand, and NEON the
//! NaN. Where a lane can hold one, use [`at_least`] and [`at_most`].

use std::sync::LazyLock;

pub use fearless_simd::{Level, dispatch, f32x8, f32x16, f64x4, f64x8, prelude::*, u64x8};

/// The best level of this machine.
pub(crate) fn best_level() -> Level {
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

/// Whether a register holds 64 bytes. A kernel then needs more sums at once to keep busy.
#[inline(always)]
pub fn has_wide_registers<S: Simd>(_: S) -> bool {
    size_of::<S::f64s>() == 64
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

/// The greater of `value` and `bound`, and on every platform `bound` where `value` is NaN.
#[inline(always)]
pub fn at_least<S: Simd>(value: f64x8<S>, bound: f64x8<S>) -> f64x8<S> {
    value.simd_gt(bound).select(value, bound)
}

/// The lesser of `value` and `bound`, and on every platform `bound` where `value` is NaN.
#[inline(always)]
pub fn at_most<S: Simd>(value: f64x8<S>, bound: f64x8<S>) -> f64x8<S> {
    value.simd_lt(bound).select(value, bound)
}

/// Asks for `value` to be brought into the cache, where the processor has a way to.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    request::<false>(std::ptr::from_ref(value).cast());
}

/// [`prefetch`] of whatever lies that many `bytes` on. A loop over a long array runs up to three times
/// as fast for it, since processors fetch too little ahead unasked.
#[inline(always)]
pub fn prefetch_past<T>(value: &T, bytes: usize) {
    request::<true>(std::ptr::from_ref(value).cast::<i8>().wrapping_add(bytes));
}

/// Into the first-level cache if it is needed `SOON`, and else into the second.
#[inline(always)]
fn request<const SOON: bool>(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: the instruction is part of SSE, which every x86-64 processor has. It only hints, so
    // any address will do.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if SOON {
            _mm_prefetch::<_MM_HINT_T0>(address)
        } else {
            _mm_prefetch::<_MM_HINT_T1>(address)
        }
    }
    let _ = address;
}

/// `exp(x)` for `x <= 0`, within 4e-16 of itself, and 0 where it would be under 1e-307.
#[inline(always)]
pub fn exp_of_negative<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    const LN_2: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUND);
    let power = shifted - ROUND;
    let rest = power.mul_add(-LN_2[1], power.mul_add(-LN_2[0], x));
    let zero = f64x8::splat(x.token(), 0.0);
    // Taylor's series by Horner's rule, from the coefficient 1 / 13! down.
    let mut series = zero;
    let mut coefficient = 1.0 / 6_227_020_800.0;
    for k in (0..=13).rev() {
        series = series.mul_add(rest, if k < 2 { 1.0 } else { coefficient });
        coefficient *= f64::from(k);
    }
    x.simd_lt(-707.0).select(zero, f64x8::from_bits(series.to_bits() + (shifted.to_bits() << 52)))
}

/// `ln(x)` for a normal `x > 0`, within 5e-16 of itself.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const SHIFT: f64 = (1u64 << 52) as f64;
    let least = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    // A power of two, and a rest from the root of a half to the root of 2.
    let bits = x.to_bits() + (1f64.to_bits() - least);
    let power = f64x8::from_bits((bits >> 52) | SHIFT.to_bits()) - (SHIFT + 1023.0);
    let rest = f64x8::from_bits((bits & ((1 << 52) - 1)) + least);
    let ratio = (rest - 1.0) / (rest + 1.0);
    let mut series = f64x8::splat(x.token(), 0.0);
    for k in (0..10).rev() {
        series = series.mul_add(ratio * ratio, 2.0 / f64::from(2 * k + 1));
    }
    power.mul_add(std::f64::consts::LN_2, ratio * series)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nan_gives_way_to_the_bound_at_every_level() {
        for level in levels() {
            let found = dispatch!(level, simd => {
                let values = load_padded(simd, &[f64::NAN, 1.0, 3.0], 0.0);
                let bound = f64x8::splat(simd, 2.0);
                [at_least(values, bound), at_most(values, bound)].map(|v| [v[0], v[1], v[2]])
            });
            assert_eq!(found, [[2.0, 2.0, 3.0], [2.0, 1.0, 2.0]]);
        }
    }

    #[test]
    fn the_vector_exponential_is_right_at_every_level() {
        for level in levels() {
            for x in (0..70_700).map(|k| f64::from(k) * -0.01).chain([-800.0, f64::NEG_INFINITY]) {
                let found = dispatch!(level, simd => exp_of_negative(f64x8::splat(simd, x))[3]);
                assert!((found - x.exp()).abs() <= 4e-16 * x.exp(), "exp({x}) is not {found}");
            }
        }
    }

    #[test]
    fn the_vector_logarithm_is_right_at_every_level() {
        for level in levels() {
            for x in (-7000..7000).flat_map(|k| [0.1, 1e-4].map(|step| (f64::from(k) * step).exp()))
            {
                let found = dispatch!(level, simd => ln(f64x8::splat(simd, x))[3]);
                assert!((found - x.ln()).abs() <= 5e-16 * x.ln().abs(), "ln({x}) is not {found}");
            }
        }
    }
}
