//! A few of the objects that stand for them all, so that restarts can be tried cheaply.

use cairnstat_linalg_core::{Distances, Result};

use super::pass::Layout;

/// Regions that the objects are sorted into, so that each is sampled in proportion to its size.
/// Each costs a pass over the objects.
const STRATA: usize = 32;

pub(super) struct Subsample {
    pub(super) distances: Distances<'static>,
    /// For each object, the position in the subsample of a sampled object near it.
    stand_ins: Vec<usize>,
}

impl Subsample {
    pub(super) fn new(distances: &Distances, size: usize) -> Result<Self> {
        let n = distances.n();
        let strata = strata(distances);
        let sampled = sampled(&strata, size);
        let stand_in = |object: usize| {
            let first = sampled.partition_point(|&other| strata[other] < strata[object]);
            let end = sampled.partition_point(|&other| strata[other] <= strata[object]);
            let candidates = if first < end { first..end } else { 0..size };
            let gaps = candidates.map(|k| (distances.get(object, sampled[k]), k));
            gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, k)| k)
        };
        Ok(Self {
            distances: Distances::from_fn(size, |i, j| distances.get(sampled[i], sampled[j]))?,
            stand_ins: (0..n).map(stand_in).collect(),
        })
    }

    /// A configuration of all objects, each where its stand-in is in `x`, times `factor`.
    pub(super) fn extend(&self, x: &[f64], factor: f64, layout: Layout) -> Vec<f64> {
        let mut extended = vec![0.0; layout.len()];
        let small = Layout { n: self.distances.n(), ..layout };
        for (to, from) in layout.axes_mut(&mut extended).zip(small.axes(x)) {
            for (x, &k) in to.iter_mut().zip(&self.stand_ins) {
                *x = factor * from[k];
            }
        }
        extended
    }
}

/// `size` objects, from each stratum in turn in proportion to its size.
pub(super) fn sampled(strata: &[usize], size: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..strata.len());
    order.sort_by_key(|&object| strata[object]);
    (0..size).map(|k| order[(2 * k + 1) * order.len() / (2 * size)]).collect()
}

/// Each object's nearest among centres that are picked farthest first (Gonzalez, 1985).
pub(super) fn strata(distances: &Distances) -> Vec<usize> {
    let mut nearest = vec![(f64::INFINITY, 0); distances.n()];
    let mut centre = 0;
    for stratum in 0..STRATA {
        for (object, nearest) in nearest.iter_mut().enumerate() {
            let gap = distances.get(centre, object);
            if gap < nearest.0 {
                *nearest = (gap, stratum);
            }
        }
        centre =
            (0..nearest.len()).max_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0)).unwrap_or(0);
    }
    nearest.into_iter().map(|(_, stratum)| stratum).collect()
}
