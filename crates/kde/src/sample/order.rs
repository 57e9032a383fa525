//! Exact quartiles without sorting or copying a large sample.

use std::borrow::Cow;

use cairnstat_linalg_core::parallel;

/// From this size, it pays to bracket the quartiles with a subsample first (Floyd and Rivest, 1975).
const BRACKETED: usize = 1 << 15;
const SUBSAMPLE: usize = 4096;
/// The subsample's ranks on either side of a quartile: 4.6 standard errors.
const MARGIN: usize = 128;

/// A quantile as the sum of two numbers. Kept apart, they lose nothing to a huge offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantile {
    /// A value of the sample, or the edge of a cell.
    pub(crate) base: f64,
    pub(crate) part: f64,
}

impl Quantile {
    pub(crate) fn value(self) -> f64 {
        self.base + self.part
    }

    pub(crate) fn minus(self, other: Self) -> f64 {
        (self.base - other.base) + (self.part - other.part)
    }
}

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
    let mut i = 0;
    let mut through = weights[0];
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

/// The lower and upper quartile.
pub(super) fn quartiles(values: &[f64]) -> [Quantile; 2] {
    let ranks = [0.25, 0.75].map(|share| share * (values.len() - 1) as f64);
    bracketed(values, ranks).unwrap_or_else(|| {
        let mut copy = values.to_vec();
        ranks.map(|rank| select(&mut copy, rank))
    })
}

/// The quartiles, at these `ranks`, unless the values are few or their subsample misleads.
fn bracketed(values: &[f64], ranks: [f64; 2]) -> Option<[Quantile; 2]> {
    if values.len() < BRACKETED {
        return None;
    }
    let subsample = sorted_subsample(values, SUBSAMPLE);
    let around =
        |k: usize, rank| within(values, subsample[k - MARGIN], subsample[k + MARGIN], rank);
    Some([around(SUBSAMPLE / 4, ranks[0])?, around(3 * SUBSAMPLE / 4, ranks[1])?])
}

/// The value at `rank`, if it lies from `low` to `high`.
fn within(values: &[f64], low: f64, high: f64, rank: f64) -> Option<Quantile> {
    const BLOCK: usize = 256;
    let pieces = parallel::map(values.len(), values.chunks(1 << 16), |piece| {
        let mut below = 0;
        let mut inside = Vec::new();
        let mut kept = [0.0; BLOCK];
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
    let rank = rank - below.iter().sum::<usize>() as f64;
    let mut inside = inside.concat();
    (rank >= 0.0 && rank.ceil() < inside.len() as f64).then(|| select(&mut inside, rank))
}

fn select(values: &mut [f64], rank: f64) -> Quantile {
    let (_, &mut value, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let next = above.iter().copied().reduce(f64::min).unwrap_or(value);
    Quantile { base: value, part: rank.fract() * (next - value) }
}

#[cfg(test)]
mod tests {
    use cairnstat_testkit::generate::Shape;

    use super::*;

    #[test]
    fn the_bracket_is_used_from_its_threshold_and_is_exact() {
        for shape in [Shape::Gaussian, Shape::HeavyTailed, Shape::Sorted] {
            let mut values = shape.values(BRACKETED, 1);
            let ranks = [0.25, 0.75].map(|share| share * (BRACKETED - 1) as f64);
            assert!(bracketed(&values[1..], ranks).is_none());
            let found = bracketed(&values, ranks).expect("the bracket holds the quartiles");
            assert_eq!(
                found.map(Quantile::value),
                ranks.map(|rank| select(&mut values, rank).value())
            );
        }
    }

    #[test]
    fn a_misleading_subsample_falls_back_on_selection() {
        let mut values: Vec<f64> = (0..BRACKETED).map(|i| i as f64).collect();
        for pick in subsample(&values, SUBSAMPLE).into_owned() {
            values[pick as usize] = -1.0;
        }
        let ranks = [0.25, 0.75].map(|share| share * (BRACKETED - 1) as f64);
        assert!(bracketed(&values, ranks).is_none());
        let found = quartiles(&values).map(Quantile::value);
        assert_eq!(found, ranks.map(|rank| select(&mut values, rank).value()));
    }
}
