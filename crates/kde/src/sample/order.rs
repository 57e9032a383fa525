//! Exact quartiles without sorting or copying a large sample.

use std::borrow::Cow;

use cairnstat_linalg_core::parallel;

/// From this size, it pays to bracket the quartiles with a subsample first.
const BRACKETED: usize = 1 << 15;
const SUBSAMPLE: usize = 4096;
/// The subsample's ranks on either side of a quartile: 4.6 standard errors.
const MARGIN: usize = 128;

/// About `size` of the values. Golden-ratio steps keep clear of any period in the data.
pub(crate) fn subsample(values: &[f64], size: usize) -> Cow<'_, [f64]> {
    let pick = |k: usize| {
        let fraction = (k as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        values[((u128::from(fraction) * values.len() as u128) >> 64) as usize]
    };
    // Below three times the size, picks could repeat, which would look like ties.
    if values.len() < 3 * size { values.into() } else { (0..size).map(pick).collect() }
}

/// A [`subsample`], ascending.
pub(crate) fn sorted_subsample(values: &[f64], size: usize) -> Vec<f64> {
    let mut subsample = subsample(values, size).into_owned();
    subsample.sort_unstable_by(f64::total_cmp);
    subsample
}

/// `size` of the values, each picked as often as its share of the `weights`, which sum to `total`.
pub(super) fn weighted_subsample(
    values: &[f64],
    weights: &[f64],
    total: f64,
    size: usize,
) -> Vec<f64> {
    let (mut i, mut through) = (0, weights[0]);
    let pick = |k: usize| {
        let rank = (k as f64 + (k as f64 * 0.618_033_988_749_895).fract()) * total / size as f64;
        while through <= rank && i + 1 < values.len() {
            i += 1;
            through += weights[i];
        }
        values[i]
    };
    (0..size).map(pick).collect()
}

/// The lower and upper quartile, each as a value of the sample and a part to add to it. Kept apart,
/// they lose nothing to a huge offset.
pub(super) fn quartiles(values: &[f64]) -> [(f64, f64); 2] {
    let ranks = [0.25, 0.75].map(|share| share * (values.len() - 1) as f64);
    if values.len() >= BRACKETED {
        let subsample = sorted_subsample(values, SUBSAMPLE);
        let bracket = |quarter: usize| {
            (
                subsample[quarter * SUBSAMPLE / 4 - MARGIN],
                subsample[quarter * SUBSAMPLE / 4 + MARGIN],
            )
        };
        if let (Some(low), Some(high)) =
            (within(values, bracket(1), ranks[0]), within(values, bracket(3), ranks[1]))
        {
            return [low, high];
        }
    }
    let mut copy = values.to_vec();
    ranks.map(|rank| select(&mut copy, rank))
}

/// The value at `rank`, if it lies from `low` to `high`.
fn within(values: &[f64], (low, high): (f64, f64), rank: f64) -> Option<(f64, f64)> {
    const BLOCK: usize = 256;
    let pieces = parallel::map(values.len(), values.chunks(1 << 16), |piece| {
        let (mut below, mut inside, mut kept) = (0, Vec::new(), [0.0; BLOCK]);
        for block in piece.chunks(BLOCK) {
            let mut count = 0;
            for &value in block {
                // Without a branch, which would be mispredicted.
                kept[count % BLOCK] = value;
                count += usize::from((value >= low) & (value <= high));
                below += usize::from(value < low);
            }
            inside.extend_from_slice(&kept[..count]);
        }
        (below, inside)
    });
    let (below, inside): (Vec<usize>, Vec<Vec<f64>>) = pieces.into_iter().unzip();
    let (rank, mut inside) = (rank - below.iter().sum::<usize>() as f64, inside.concat());
    (rank >= 0.0 && rank.ceil() < inside.len() as f64).then(|| select(&mut inside, rank))
}

fn select(values: &mut [f64], rank: f64) -> (f64, f64) {
    let (_, &mut value, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let next = above.iter().copied().reduce(f64::min).unwrap_or(value);
    (value, rank.fract() * (next - value))
}
