//! The SIMD search for a row's least entry.

use cairnstat_linalg_core::simd::*;

/// In a mask, an entry that takes part in a search.
pub(super) const OPEN: f64 = 0.0;
/// In a mask, an entry that is passed over.
pub(super) const CLOSED: f64 = f64::INFINITY;

/// The first least entry of `row` among those that `mask` leaves open: its position and value.
/// The value is infinite if none is open.
pub(super) fn least(level: Level, row: &[f64], mask: &[f64]) -> (usize, f64) {
    least_below(level, row, mask, CLOSED).unwrap_or((0, CLOSED))
}

/// [`least`], if it is below `limit`.
pub(super) fn least_below(
    level: Level,
    row: &[f64],
    mask: &[f64],
    limit: f64,
) -> Option<(usize, f64)> {
    dispatch!(level, simd => least_in_blocks(simd, row, &mask[..row.len()], limit))
}

/// Finds the best block by minima alone, and only then the position within it.
#[inline(always)]
fn least_in_blocks<S: Simd>(
    simd: S,
    row: &[f64],
    mask: &[f64],
    limit: f64,
) -> Option<(usize, f64)> {
    const BLOCK: usize = 64;
    let ((blocks, rest), (mask_blocks, mask_rest)) =
        (row.as_chunks::<BLOCK>(), mask.as_chunks::<BLOCK>());
    let (mut best, mut best_block) = (limit, 0);
    for (b, (block, mask)) in blocks.iter().zip(mask_blocks).enumerate() {
        let low = masked_minima(simd, block, mask);
        if low.simd_lt(best).any_true() {
            (best, best_block) = (low.reduce_min(), b);
        }
    }
    let low = masked_minima(simd, rest, mask_rest).reduce_min();
    if low < best {
        (best, best_block) = (low, blocks.len());
    }
    let start = best_block * BLOCK;
    if best < limit {
        Some((start + position(simd, &row[start..], &mask[start..], best), best))
    } else {
        None
    }
}

/// [`least`] for a short row, within a kernel.
#[inline(always)]
pub(super) fn least_at<S: Simd>(simd: S, row: &[f64], mask: &[f64]) -> (usize, f64) {
    let best = masked_minima(simd, row, mask).reduce_min();
    (position(simd, row, mask, best), best)
}

#[inline(always)]
fn position<S: Simd>(simd: S, values: &[f64], mask: &[f64], wanted: f64) -> usize {
    let ((blocks, rest), (masks, mask_rest)) =
        (values.as_chunks::<8>(), mask[..values.len()].as_chunks::<8>());
    for (k, (values, mask)) in blocks.iter().zip(masks).enumerate() {
        let lanes = f64x8::load_array_ref(simd, values)
            .max(f64x8::load_array_ref(simd, mask))
            .simd_eq(wanted)
            .to_bitmask();
        if lanes != 0 {
            return 8 * k + lanes.trailing_zeros() as usize;
        }
    }
    8 * blocks.len()
        + rest
            .iter()
            .zip(mask_rest)
            .position(|(&value, &mask)| value == wanted && mask == OPEN)
            .unwrap_or(0)
}

#[inline(always)]
fn masked_minima<S: Simd>(simd: S, values: &[f64], mask: &[f64]) -> f64x8<S> {
    let ((blocks, rest), (masks, mask_rest)) = (values.as_chunks::<8>(), mask.as_chunks::<8>());
    let mut low = f64x8::splat(simd, CLOSED);
    for (values, mask) in blocks.iter().zip(masks) {
        low = low.min(f64x8::load_array_ref(simd, values).max(f64x8::load_array_ref(simd, mask)));
    }
    if !rest.is_empty() {
        low = low.min(load_padded(simd, rest, CLOSED).max(load_padded(simd, mask_rest, CLOSED)));
    }
    low
}

/// `len` copies of `value` in `store`, from the start of a cache line, so that no vector straddles two.
pub(super) fn aligned(store: &mut Vec<f64>, len: usize, value: f64) -> &mut [f64] {
    store.resize(len + 7, value);
    let start = store.as_ptr().align_offset(64).min(7);
    &mut store[start..][..len]
}
