//! The pairs in bins by their given distance, with about as many in each.
//!
//! While a large nonmetric map is searched for, the pairs of a bin share a disparity. A regression is then
//! one pass in the order of storage, and needs no sort. An exact one has only a few thousand steps too.

use std::sync::Arc;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Buffer, Control, Distances, Result, parallel, triangle};

use super::pass::{BAND_PAIRS, Layout};
use super::pooling::{Pool, pool_violators};
use crate::ladder::Ladder;

pub(super) const STAGE: &str = "the order of the distances";
/// The sums of this many stay in the first-level cache. With no more pairs, each value has its own bin.
pub(super) const MOST_BINS: usize = 4096;
/// The fewest pairs in a bin otherwise, so that pooling the bins costs less than a pass.
const FEWEST_PAIRS: usize = 24;

pub(super) struct Bins {
    /// Each pair's bin, in condensed order, as `u16`.
    pub(super) numbers: Arc<Buffer>,
    pairs: usize,
    /// For each band of rows, the pairs that it has in each bin.
    pub(super) bands: Vec<(std::ops::Range<usize>, Vec<usize>)>,
    /// The pairs in each bin.
    pub(super) counts: Vec<usize>,
    /// About the share of the pairs that the commonest distance has.
    pub(super) commonest: f64,
}

impl Bins {
    pub(super) fn new(distances: &Distances, control: &Control) -> Result<Self> {
        let (n, values) = (distances.n(), distances.values());
        let size = if values.len() <= MOST_BINS {
            values.len()
        } else {
            (values.len() / FEWEST_PAIRS).min(MOST_BINS)
        };
        // Golden-ratio steps keep clear of the triangle's rows.
        let place = |k: u64| {
            ((u128::from(k.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * values.len() as u128) >> 64)
                as usize
        };
        let picked =
            (0..size).map(|k| values[if size == values.len() { k } else { place(k as u64) }]);
        // Distances that are equal on paper often differ in their last bits.
        let mut edges = Vec::from_iter(picked.map(|value| value.abs() * (1.0 + 1e-14)));
        edges.sort_unstable_by_key(|edge| edge.to_bits());
        let runs = || edges.chunk_by(|a, b| b - a <= 1e-14 * b);
        let commonest = runs().map(<[f64]>::len).max().unwrap_or(0) as f64 / size as f64;
        let edges = Vec::from_iter(runs().map(|run| run[run.len() - 1]).take(MOST_BINS - 1));
        let (count, ladder) = (edges.len() + 1, Ladder::new(edges));

        let mut numbers = Buffer::zeros(values.len().div_ceil(4), STAGE)?;
        let bands = triangle::bands(n, parallel::piece_count(values.len(), 4 * BAND_PAIRS));
        let pieces =
            triangle::split_mut(n, bytemuck::cast_slice_mut::<_, u16>(&mut numbers), bands);
        let bands =
            parallel::map_stage(control, STAGE, values.len(), pieces, |(rows, numbers)| {
                let mut counts = vec![0; count];
                for (number, value) in
                    numbers.iter_mut().zip(&values[triangle::row_start(n, rows.start)..])
                {
                    prefetch_past(value, 2048);
                    let bin = ladder.below(*value);
                    *number = bin as u16;
                    counts[bin] += 1;
                }
                (rows, counts)
            })?;
        let counts =
            (0..count).map(|bin| bands.iter().map(|(_, counts)| counts[bin]).sum()).collect();
        Ok(Self { numbers: Arc::new(numbers), pairs: values.len(), bands, counts, commonest })
    }

    pub(super) fn numbers(&self) -> &[u16] {
        &bytemuck::cast_slice(&self.numbers)[..self.pairs]
    }

    /// For each pair, the mean rank of its bin.
    pub(super) fn ranks(&self) -> Vec<f64> {
        let mut passed = 0;
        let rank = |&count: &usize| {
            passed += count;
            passed as f64 - (count as f64 - 1.0) / 2.0
        };
        let ranks = Vec::from_iter(self.counts.iter().map(rank));
        self.numbers().iter().map(|&bin| ranks[usize::from(bin)]).collect()
    }
}

/// A disparity for each bin.
#[derive(Clone)]
pub(super) struct Binned {
    /// As in [`Bins`].
    numbers: Arc<Buffer>,
    /// Each bin's weight.
    weights: Vec<f64>,
    pub(super) disparities: Vec<f64>,
}

impl Binned {
    /// `counts` are those of the pairs in each bin.
    pub(super) fn new(numbers: Arc<Buffer>, counts: Vec<usize>, weights: Option<&[f64]>) -> Self {
        let mut totals = Vec::from_iter(
            counts.into_iter().map(|count| if weights.is_some() { 0.0 } else { count as f64 }),
        );
        for (&bin, weight) in
            bytemuck::cast_slice::<_, u16>(&numbers).iter().zip(weights.unwrap_or_default())
        {
            totals[usize::from(bin)] += weight;
        }
        Self { numbers, weights: totals, disparities: vec![0.0; MOST_BINS] }
    }

    /// Each pair's bin, and up to three more.
    pub(super) fn numbers(&self) -> &[u16] {
        bytemuck::cast_slice(&self.numbers)
    }

    /// Sets the disparities to the rising ones closest to the distances of the map `x`.
    pub(super) fn fit(&mut self, level: Level, layout: Layout, x: &[f64], weights: Option<&[f64]>) {
        let (n, numbers) = (layout.n, self.numbers());
        let bands = triangle::bands(n, parallel::piece_count(numbers.len(), 2 * BAND_PAIRS));
        let parts = parallel::map(numbers.len(), bands, |rows| {
            let (mut sums, mut lengths) = (vec![0.0; MOST_BINS], Vec::new());
            for i in rows {
                layout.lengths_after(level, x, i, &mut lengths);
                if let Some(weights) = weights {
                    lengths
                        .iter_mut()
                        .zip(&weights[triangle::row(n, i)])
                        .for_each(|(length, weight)| *length *= weight);
                }
                add_by_bin(
                    sums.first_chunk_mut().expect("a sum for each bin"),
                    &numbers[triangle::row(n, i)],
                    &lengths,
                );
            }
            sums
        });
        let pool = |bin: usize| Pool {
            sum: parts.iter().map(|sums| sums[bin]).sum(),
            weight: self.weights[bin],
            count: 1,
        };
        let mut filled = (0..self.weights.len()).filter(|&bin| self.weights[bin] > 0.0);
        for pool in pool_violators(filled.clone().map(pool)) {
            filled.by_ref().take(pool.count).for_each(|bin| self.disparities[bin] = pool.mean());
        }
    }
}

#[inline(never)]
fn add_by_bin(sums: &mut [f64; MOST_BINS], bins: &[u16], values: &[f64]) {
    let (whole, rest) = bins.as_chunks::<8>();
    for (bins, values) in whole.iter().zip(values.as_chunks::<8>().0) {
        prefetch_past(bins, 2048);
        for k in 0..8 {
            sums[usize::from(bins[k]) % MOST_BINS] += values[k];
        }
    }
    for (&bin, value) in rest.iter().zip(&values[8 * whole.len()..]) {
        sums[usize::from(bin)] += value;
    }
}
