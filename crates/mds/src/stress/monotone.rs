//! Monotone regression of a map's distances on the order of the given ones.

use std::ops::Range;

use cairnstat_linalg_core::{Distances, Result, ensure_memory, stats, triangle};

use super::pass::Layout;
use crate::Ties;

#[derive(Clone, Copy)]
struct Pair {
    /// The given distance while sorting, and the map's after that.
    distance: f64,
    i: u32,
    j: u32,
}

/// The sum and count of a run of pairs that share one disparity.
#[derive(Clone, Copy)]
struct Pool {
    sum: f64,
    count: f64,
}

#[derive(Clone)]
pub(super) struct Monotone {
    n: usize,
    ties: Ties,
    /// The pairs, by given distance.
    pairs: Vec<Pair>,
    /// The runs of two or more equal distances.
    tied: Vec<Range<usize>>,
    pools: Vec<Pool>,
    /// In condensed order: at first the ranks, and then the disparities.
    pub(super) disparities: Vec<f64>,
}

impl Monotone {
    pub(super) fn new(distances: &Distances, ties: Ties) -> Result<Self> {
        let (n, values) = (distances.n(), distances.values());
        ensure_memory(40 * values.len() as u128, &format!("a nonmetric map of {n} objects"))?;
        let pair = |((i, j), &distance): ((usize, usize), &f64)| Pair {
            distance,
            i: i as u32,
            j: j as u32,
        };
        let mut pairs: Vec<Pair> = triangle::pairs(n).zip(values).map(pair).collect();
        pairs.sort_unstable_by_key(|pair| pair.distance.abs().to_bits());
        let (mut tied, mut disparities, mut start) = (Vec::new(), vec![0.0; values.len()], 0);
        // Distances that are equal on paper often differ in their last bits.
        for run in
            pairs.chunk_by(|a, b| stats::is_rounding_noise(b.distance - a.distance, b.distance))
        {
            let rank = start as f64 + (run.len() + 1) as f64 / 2.0;
            run.iter().for_each(|pair| {
                disparities[triangle::position(n, pair.i as usize, pair.j as usize)] = rank
            });
            tied.extend((run.len() > 1).then_some(start..start + run.len()));
            start += run.len();
        }
        Ok(Self { n, ties, pairs, tied, pools: Vec::new(), disparities })
    }

    /// Sets the disparities to the monotone values closest to the distances of the map `x`.
    pub(super) fn fit(&mut self, layout: Layout, x: &[f64]) {
        for pair in &mut self.pairs {
            let square: f64 = layout
                .axes(x)
                .map(|axis| (axis[pair.i as usize] - axis[pair.j as usize]).powi(2))
                .sum();
            pair.distance = square.sqrt();
        }
        for run in &self.tied {
            let run = &mut self.pairs[run.clone()];
            if self.ties == Ties::Weak {
                run.sort_unstable_by_key(|pair| pair.distance.to_bits());
            } else {
                // Equal values are never split between pools.
                let mean = run.iter().map(|pair| pair.distance).sum::<f64>() / run.len() as f64;
                run.iter_mut().for_each(|pair| pair.distance = mean);
            }
        }
        self.pools.clear();
        for pair in &self.pairs {
            let mut pool = Pool { sum: pair.distance, count: 1.0 };
            while let Some(last) =
                self.pools.pop_if(|last| last.sum * pool.count >= pool.sum * last.count)
            {
                pool = Pool { sum: last.sum + pool.sum, count: last.count + pool.count };
            }
            self.pools.push(pool);
        }
        let mut pairs = self.pairs.iter();
        for pool in &self.pools {
            let mean = pool.sum / pool.count;
            for pair in pairs.by_ref().take(pool.count as usize) {
                self.disparities[triangle::position(self.n, pair.i as usize, pair.j as usize)] =
                    mean;
            }
        }
    }
}
