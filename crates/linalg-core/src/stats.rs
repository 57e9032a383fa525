//! Small statistics that stay right at any scale.

use crate::simd::{Simd, SimdBase, SimdFloat, dispatch, f64x8, load_padded, prefetch_past};
use crate::{Control, parallel};

/// The least and greatest of `values`, or the index of the first that is NaN or infinite.
/// Without values the range is `(inf, -inf)`.
pub fn finite_range(values: &[f64]) -> Result<(f64, f64), usize> {
    finite_range_with(values, &Control::default())
}

/// [`finite_range`] at the SIMD level of `control`.
pub fn finite_range_with(values: &[f64], control: &Control) -> Result<(f64, f64), usize> {
    let pieces = values.chunks(parallel::THREADED_WORK);
    // The scan is so light that it takes several times the usual work to repay threads.
    let ranges = parallel::map(
        values.len() / 4,
        pieces,
        |piece| dispatch!(control.level(), simd => piece_range(simd, piece)),
    );
    let widen = |(low, high): (f64, f64), piece: Option<(f64, f64)>| {
        piece.map(|(least, greatest)| (low.min(least), high.max(greatest)))
    };
    let range = ranges.into_iter().try_fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    range.ok_or_else(|| values.iter().position(|value| !value.is_finite()).unwrap_or(0))
}

#[inline(always)]
fn piece_range<S: Simd>(simd: S, values: &[f64]) -> Option<(f64, f64)> {
    let (blocks, rest) = values.as_chunks::<8>();
    let rest = load_padded(simd, rest, values[0]);
    // Zero times a value is zero unless the value is NaN or infinite.
    let mut zero = rest * 0.0;
    let (mut low, mut high) = (rest, rest);
    for block in blocks {
        prefetch_past(block, 4096);
        let block = f64x8::load_array_ref(simd, block);
        low = low.min(block);
        high = high.max(block);
        zero = block.mul_add(0.0, zero);
    }
    (zero.reduce_sum() == 0.0).then(|| (low.reduce_min(), high.reduce_max()))
}

/// The greatest absolute value, or 0 without values.
#[inline]
pub fn magnitude(values: &[f64]) -> f64 {
    let greater = |most: f64, value: f64| if value.abs() > most { value.abs() } else { most };
    let (blocks, rest) = values.as_chunks::<8>();
    let lanes = blocks
        .iter()
        .fold([0.0; 8], |most, block| std::array::from_fn(|k| greater(most[k], block[k])));
    lanes.iter().chain(rest).copied().fold(0.0, greater)
}

/// The power of two that brings `magnitude` near 1. Multiplying by it changes no digit.
pub fn unit_scale(magnitude: f64) -> f64 {
    scale_to(magnitude, 0)
}

/// The power of two that brings `magnitude` as high as sums of squares allow. Squares of values
/// down to 1e-280 of `magnitude` then stay clear of underflow.
pub fn square_scale(magnitude: f64) -> f64 {
    // Squares are then near 2^880, which leaves a factor of 2^143 for sums and cluster sizes.
    scale_to(magnitude, 440)
}

fn scale_to(magnitude: f64, exponent: i32) -> f64 {
    if magnitude == 0.0 {
        return 1.0;
    }
    libm::scalbn(1.0, exponent.saturating_sub(libm::ilogb(magnitude)).clamp(-1000, 1000))
}

/// The sum of `term` over `values`, in an order that vectorises.
#[inline]
pub fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (blocks, rest) = values.as_chunks::<8>();
    let lanes = blocks
        .iter()
        .fold([0.0; 8], |sums, block| std::array::from_fn(|k| sums[k] + term(block[k])));
    lanes.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// The sum of products of two slices.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_blocks, a_rest) = a.as_chunks::<8>();
    let (b_blocks, b_rest) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Subtracts the mean from `values`, and returns it. Equal values become exactly 0, and a large
/// offset costs no accuracy.
#[inline]
pub fn centre(values: &mut [f64]) -> f64 {
    let first = values.first().copied().unwrap_or(0.0);
    let shift = sum_of(values, |value| value - first) / values.len().max(1) as f64;
    for value in values {
        *value = (*value - first) - shift;
    }
    first + shift
}

/// Scales `values` to length 1, and returns the length they had. Zeros stay zeros.
#[inline]
pub fn normalise(values: &mut [f64]) -> f64 {
    let scale = unit_scale(magnitude(values));
    for value in values.iter_mut() {
        *value *= scale;
    }
    let length = dot(values, values).sqrt();
    if length > 0.0 {
        for value in values {
            *value /= length;
        }
    }
    length / scale
}

/// Whether values that span `spread` differ only by the rounding of numbers as large as `size`.
pub fn is_rounding_noise(spread: f64, size: f64) -> bool {
    spread <= 4.0 * f64::EPSILON * size
}

/// The rank of each value from 0, with equal values sharing the mean of their ranks.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0;
    for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = below as f64 + (ties.len() - 1) as f64 / 2.0;
        for &i in ties {
            ranks[i] = rank;
        }
        below += ties.len();
    }
    ranks
}

/// About `count` round numbers from `low` to `high`, a step of 1, 2 or 5 times a power of ten apart.
pub fn round_ticks(low: f64, high: f64, count: usize) -> Vec<f64> {
    let rough = (high - low) / count.max(1) as f64;
    if !rough.is_normal() || is_rounding_noise(rough, high.abs()) {
        return vec![low];
    }
    let exponent = rough.log10().floor() as i32;
    // Parsing gives the float nearest to the round number, which multiplying does not.
    let number = |digits: i64| format!("{digits}e{exponent}").parse().unwrap_or(low);
    let multiple = [1, 2, 5].into_iter().find(|&m| rough < 1.5 * number(m)).unwrap_or(10);
    let step = number(multiple);
    let steps = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    steps.map(|k| number(k * multiple)).collect()
}
