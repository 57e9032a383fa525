//! Monotone regression of a map's distances on the order of the given ones (Kruskal, 1964).

use std::ops::Range;
use std::sync::Arc;

use cairnstat_linalg_core::{Control, Distances, Result, ensure_memory, parallel, stats, triangle};
use rayon::slice::ParallelSliceMut;

use super::pass::Layout;
use super::pooling::{self, PIECE};
use crate::Ties;

/// The bytes that one regression holds for each pair.
const PAIR_BYTES: usize = size_of::<Pair>() + size_of::<f64>();
/// Two regressions may always run at once, and more while they take no more than this together.
const SHARED_BYTES: usize = 16 << 20;
/// This many pairs are sorted in a tenth of a second.
const QUICK_SORT: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(super) struct Pair {
    /// The given distance while sorting, then the map's, and then the disparity.
    pub(super) distance: f64,
    i: u32,
    j: u32,
}

#[derive(Clone)]
pub(super) struct Monotone {
    n: usize,
    ties: Ties,
    /// The pairs of positive weight, by given distance.
    pairs: Vec<Pair>,
    /// The runs of two or more equal distances.
    tied: Arc<Vec<Range<usize>>>,
    /// In condensed order: at first the ranks, and then the disparities.
    pub(super) disparities: Vec<f64>,
}

impl Pair {
    fn position(&self, n: usize) -> usize {
        triangle::row_start(n, self.i as usize) + (self.j - self.i - 1) as usize
    }
}

fn key(pair: &Pair) -> u64 {
    pair.distance.to_bits()
}

fn sort(pairs: &mut [Pair]) {
    if pairs.len() < PIECE {
        pairs.sort_unstable_by_key(key)
    } else {
        pairs.par_sort_unstable_by_key(key)
    }
}

/// [`sort`] in parts of at `most` so many pairs, between which it can be cancelled.
fn sort_in_parts(pairs: &mut [Pair], most: usize, control: &Control) -> Result<()> {
    control.step("the order of the distances", 0, 1)?;
    let count = pairs.len();
    if count <= most {
        sort(pairs);
        return Ok(());
    }
    let (low, _, high) = pairs.select_nth_unstable_by_key(count / 2, key);
    let sorted = |half| sort_in_parts(half, most, control);
    let (low, high) = parallel::join(count, || sorted(low), || sorted(high));
    low.and(high)
}

impl Monotone {
    pub(super) fn new(
        distances: &Distances,
        weights: Option<&[f64]>,
        ties: Ties,
        control: &Control,
    ) -> Result<Self> {
        let n = distances.n();
        let values = distances.values();
        // Two regressions, and the runs of ties that they share.
        ensure_memory(64 * values.len() as u128, &format!("a nonmetric map of {n} objects"))?;
        let mut pairs = Vec::with_capacity(values.len());
        for i in 0..n {
            control.quiet().step("the order of the distances", i, n)?;
            pairs.extend(distances.row(i).iter().zip(i as u32 + 1..).map(|(distance, j)| Pair {
                distance: distance.abs(),
                i: i as u32,
                j,
            }));
        }
        sort_in_parts(&mut pairs, QUICK_SORT, control)?;
        let mut tied = Vec::new();
        let mut disparities = vec![0.0; values.len()];
        let mut ranked = 0;
        let mut kept = 0;
        let counts = |pair: &Pair| weights.is_none_or(|weights| weights[pair.position(n)] > 0.0);
        // Distances that are equal on paper often differ in their last bits.
        for run in
            pairs.chunk_by(|a, b| stats::is_rounding_noise(b.distance - a.distance, b.distance))
        {
            if ranked % PIECE < run.len() {
                control.quiet().step("the order of the distances", ranked, values.len())?;
            }
            let rank = ranked as f64 + (run.len() + 1) as f64 / 2.0;
            let counted = run.iter().filter(|pair| counts(pair)).count();
            for pair in run {
                disparities[pair.position(n)] = rank;
            }
            tied.extend((counted > 1).then_some(kept..kept + counted));
            ranked += run.len();
            kept += counted;
        }
        pairs.retain(counts);
        Ok(Self { n, ties, pairs, tied: Arc::new(tied), disparities })
    }

    /// How many copies may exist at once. It depends on the size alone, never on the threads.
    pub(super) fn most_copies(&self) -> usize {
        (SHARED_BYTES / (PAIR_BYTES * self.disparities.len())).max(2)
    }

    /// Whether a tie of over 2% of the pairs leaves them free to reorder. Disparities then follow the
    /// map too closely to be held for several steps.
    pub(super) fn is_loose(&self) -> bool {
        self.ties == Ties::Weak && self.tied.iter().any(|run| 50 * run.len() > self.pairs.len())
    }

    /// Sets the disparities to the monotone values closest to the distances of the map `x`.
    pub(super) fn fit(&mut self, layout: Layout, x: &[f64], weights: Option<&[f64]>) {
        let n = self.n;
        let work = 8 * self.pairs.len();
        let weight = |pair: &Pair| weights.map_or(1.0, |weights| weights[pair.position(n)]);
        parallel::map(work, self.pairs.chunks_mut(PIECE), |pairs| measure(layout, x, pairs));
        for run in self.tied.iter() {
            let run = &mut self.pairs[run.clone()];
            match self.ties {
                Ties::Weak => sort(run),
                Ties::Strong => {
                    // Equal values get equal disparities.
                    let mean = run.iter().map(|pair| weight(pair) * pair.distance).sum::<f64>()
                        / run.iter().map(weight).sum::<f64>();
                    for pair in run {
                        pair.distance = mean;
                    }
                }
            }
        }
        pooling::regress(&mut self.pairs, weight);
        for pair in &self.pairs {
            self.disparities[pair.position(n)] = pair.distance;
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use cairnstat_testkit::generate::Shape;

    use super::*;

    #[test]
    fn a_sort_in_parts_is_a_sort() {
        let values = Shape::Tied.values(1001, 1);
        let mut pairs =
            Vec::from_iter(values.iter().map(|value| Pair { distance: value.abs(), i: 0, j: 1 }));
        let parts = AtomicUsize::new(0);
        let count = |_| _ = parts.fetch_add(1, Ordering::Relaxed);
        sort_in_parts(&mut pairs, 250, &Control::default().on_progress(&count)).unwrap();
        assert!(pairs.is_sorted_by_key(key));
        // The whole, its halves, and their halves.
        assert_eq!(parts.into_inner(), 7);
    }
}
