//! Monotone regression of a map's distances on the order of the given ones.

use std::ops::Range;

use cairnstat_linalg_core::{Distances, Result, ensure_memory, parallel, stats, triangle};
use rayon::slice::ParallelSliceMut;

use super::pass::Layout;
use crate::Ties;

/// Pairs that one thread pools by itself. Pooling the pools then gives the regression of them all.
const PIECE: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Pair {
    /// The given distance while sorting, and the map's after that.
    distance: f64,
    i: u32,
    j: u32,
}

/// A run of pairs that share one disparity: their weighted sum, their weight, and their number.
#[derive(Clone, Copy, Default)]
struct Pool {
    sum: f64,
    weight: f64,
    count: usize,
}

#[derive(Clone)]
pub(super) struct Monotone {
    n: usize,
    ties: Ties,
    /// The pairs of positive weight, by given distance.
    pairs: Vec<Pair>,
    /// The runs of two or more equal distances.
    tied: Vec<Range<usize>>,
    /// In condensed order: at first the ranks, and then the disparities.
    pub(super) disparities: Vec<f64>,
}

impl Pool {
    fn plus(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            weight: self.weight + other.weight,
            count: self.count + other.count,
        }
    }
}

impl Pair {
    fn position(&self, n: usize) -> usize {
        triangle::row_start(n, self.i as usize) + (self.j - self.i - 1) as usize
    }
}

fn sort(pairs: &mut [Pair]) {
    let key = |pair: &Pair| pair.distance.to_bits();
    if pairs.len() < PIECE {
        pairs.sort_unstable_by_key(key)
    } else {
        pairs.par_sort_unstable_by_key(key)
    }
}

impl Monotone {
    pub(super) fn new(distances: &Distances, weights: Option<&[f64]>, ties: Ties) -> Result<Self> {
        let (n, values) = (distances.n(), distances.values());
        ensure_memory(64 * values.len() as u128, &format!("a nonmetric map of {n} objects"))?;
        let mut pairs = Vec::with_capacity(values.len());
        for i in 0..n {
            pairs.extend(distances.row(i).iter().zip(i as u32 + 1..).map(|(distance, j)| Pair {
                distance: distance.abs(),
                i: i as u32,
                j,
            }));
        }
        sort(&mut pairs);
        let (mut tied, mut disparities, mut ranked, mut kept) =
            (Vec::new(), vec![0.0; values.len()], 0, 0);
        let counts = |pair: &Pair| weights.is_none_or(|weights| weights[pair.position(n)] > 0.0);
        // Distances that are equal on paper often differ in their last bits.
        for run in
            pairs.chunk_by(|a, b| stats::is_rounding_noise(b.distance - a.distance, b.distance))
        {
            let (rank, counted) = (
                ranked as f64 + (run.len() + 1) as f64 / 2.0,
                run.iter().filter(|pair| counts(pair)).count(),
            );
            run.iter().for_each(|pair| disparities[pair.position(n)] = rank);
            tied.extend((counted > 1).then_some(kept..kept + counted));
            (ranked, kept) = (ranked + run.len(), kept + counted);
        }
        pairs.retain(counts);
        Ok(Self { n, ties, pairs, tied, disparities })
    }

    /// Whether most pairs are free to move within their ties, so that disparities follow the map closely.
    pub(super) fn is_loose(&self) -> bool {
        self.ties == Ties::Weak && self.tied.iter().any(|run| 50 * run.len() > self.pairs.len())
    }

    /// Sets the disparities to the monotone values closest to the distances of the map `x`.
    pub(super) fn fit(&mut self, layout: Layout, x: &[f64], weights: Option<&[f64]>) {
        let (n, work) = (self.n, 8 * self.pairs.len());
        let weight = |pair: &Pair| weights.map_or(1.0, |weights| weights[pair.position(n)]);
        parallel::map(work, self.pairs.chunks_mut(PIECE), |pairs| measure(layout, x, pairs));
        for run in &self.tied {
            let run = &mut self.pairs[run.clone()];
            if self.ties == Ties::Weak {
                sort(run);
            } else {
                // Equal values get equal disparities.
                let mean = run.iter().map(|pair| weight(pair) * pair.distance).sum::<f64>()
                    / run.iter().map(weight).sum::<f64>();
                run.iter_mut().for_each(|pair| pair.distance = mean);
            }
        }
        let alone = |pair: &Pair| Pool {
            sum: weight(pair) * pair.distance,
            weight: weight(pair),
            count: 1,
        };
        let pieces = parallel::map(work, self.pairs.chunks(PIECE), |pairs| {
            pool_violators(pruned(pairs, alone).into_iter())
        });
        let mut pairs = &self.pairs[..];
        for pool in pool_violators(pieces.into_iter().flatten()) {
            let (mean, members) = (
                pool.sum / pool.weight,
                pairs.split_off(..pool.count).expect("pools of the pairs"),
            );
            members.iter().for_each(|pair| self.disparities[pair.position(n)] = mean);
        }
    }
}

fn measure(layout: Layout, x: &[f64], pairs: &mut [Pair]) {
    fn between<const D: usize>(layout: Layout, x: &[f64], pairs: &mut [Pair]) {
        let point = |i: usize| std::array::from_fn(|k| x[k * layout.stride() + i]);
        let points: Vec<[f64; D]> = (0..layout.n).map(point).collect();
        for pair in pairs {
            let (a, b) = (points[pair.i as usize], points[pair.j as usize]);
            pair.distance = (0..D).map(|k| (a[k] - b[k]).powi(2)).sum::<f64>().sqrt();
        }
    }
    match layout.dims {
        2 => between::<2>(layout, x, pairs),
        3 => between::<3>(layout, x, pairs),
        _ => {
            for pair in pairs {
                pair.distance = layout
                    .axes(x)
                    .map(|axis| (axis[pair.i as usize] - axis[pair.j as usize]).powi(2))
                    .sum::<f64>()
                    .sqrt();
            }
        }
    }
}

/// Joins neighbouring pools until their means rise.
fn pool_violators(parts: impl Iterator<Item = Pool>) -> Vec<Pool> {
    let mut pools: Vec<Pool> = Vec::new();
    for mut pool in parts {
        while let Some(last) = pools.pop_if(|last| last.sum * pool.weight >= pool.sum * last.weight)
        {
            pool = last.plus(pool);
        }
        pools.push(pool);
    }
    pools
}

/// The pairs, already pooled wherever they are sure to be.
///
/// Pools end at the corners of the lower convex hull of the running sums. The hull of every
/// sixteenth sum lies above that one, so only the few sums below it can be corners.
fn pruned(pairs: &[Pair], alone: impl Fn(&Pair) -> Pool + Copy) -> Vec<Pool> {
    let (mut rest, mut parts) = (pairs, Vec::new());
    let blocks =
        pairs.chunks(16).map(|block| block.iter().map(alone).fold(Pool::default(), Pool::plus));
    for coarse in pool_violators(blocks) {
        let (mean, mut part, mut excess) = (coarse.sum / coarse.weight, Pool::default(), 0.0);
        for pair in rest.split_off(..coarse.count).expect("pools of the pairs").iter().map(alone) {
            (part, excess) = (part.plus(pair), excess + (pair.sum - mean * pair.weight));
            if excess < 0.0 {
                parts.push(std::mem::take(&mut part));
            }
        }
        parts.extend((part.count > 0).then_some(part));
    }
    parts
}
