//! The formulas of Lance and Williams (1967), applied to a whole row.

use cairnstat_linalg_core::simd::*;

use super::Method;

/// Two clusters that merge. Geometric methods give `gap`, like their rows, squared.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) gap: f64,
    pub(super) kept_size: f64,
    pub(super) absorbed_size: f64,
}

/// Turns the `kept` cluster's row into the merged cluster's. Lengths are multiples of eight.
#[inline(always)]
pub(super) fn merge_rows<S: Simd>(
    simd: S,
    method: Method,
    pair: Pair,
    kept: &mut [f64],
    absorbed: &[f64],
    sizes: &[f64],
) {
    match method {
        // A constant method in each arm lets the compiler drop the match from the loop.
        Method::Single => sweep(simd, Method::Single, pair, kept, absorbed, sizes),
        Method::Complete => sweep(simd, Method::Complete, pair, kept, absorbed, sizes),
        Method::Average | Method::Weighted => {
            sweep(simd, Method::Average, pair.for_method(method), kept, absorbed, sizes)
        }
        Method::Ward => sweep(simd, Method::Ward, pair, kept, absorbed, sizes),
        Method::Centroid | Method::Median => {
            sweep(simd, Method::Centroid, pair.for_method(method), kept, absorbed, sizes)
        }
    }
}

impl Pair {
    /// Weighted and median linkage are average and centroid linkage with equal sizes.
    fn for_method(self, method: Method) -> Self {
        match method {
            Method::Weighted | Method::Median => {
                Self { kept_size: 1.0, absorbed_size: 1.0, ..self }
            }
            Method::Single
            | Method::Complete
            | Method::Average
            | Method::Ward
            | Method::Centroid => self,
        }
    }
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    method: Method,
    pair: Pair,
    kept: &mut [f64],
    absorbed: &[f64],
    sizes: &[f64],
) {
    let Pair { gap, kept_size, absorbed_size } = pair;
    let share = absorbed_size / (kept_size + absorbed_size);
    let others = absorbed.as_chunks::<8>().0.iter().zip(sizes.as_chunks::<8>().0);
    for (lanes, (b, size)) in kept.as_chunks_mut::<8>().0.iter_mut().zip(others) {
        let (a, b) = (f64x8::load_array_ref(simd, lanes), f64x8::load_array_ref(simd, b));
        // Each formula is written so that equal inputs give that value exactly, and is held to the
        // bound that it has in exact arithmetic. Rounding then never makes a height fall. Closed lanes are
        // infinite, and the NaN that they give also yields to the bound.
        let merged = match method {
            Method::Single => a.min(b),
            Method::Complete => a.max(b),
            Method::Average | Method::Weighted => at_least((b - a).mul_add(share, a), a.min(b)),
            Method::Ward => {
                let size = f64x8::load_array_ref(simd, size);
                let growth =
                    (size + kept_size).mul_add(a - gap, (size + absorbed_size) * (b - gap));
                at_least(growth / (size + (kept_size + absorbed_size)) + gap, a.min(b))
            }
            Method::Centroid | Method::Median => {
                let square = (b - a).mul_add(share, a - share * (1.0 - share) * gap);
                at_least(square, f64x8::splat(simd, 0.0))
            }
        };
        merged.store_array(lanes);
    }
}
