//! Direct sums of Gaussians over the rows that can matter, which a k-d tree finds.

use std::ops::Range;

use cairnstat_linalg_core::kd_tree::{KdTree, Search, outside};
use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result};

use super::sums::{Rows, STAGE};

/// The rows that are left out of a sum add up to less than this share of it.
const LEFT_OUT: f64 = 2e-7;
/// Targets that search together, one in each lane.
const LANES: usize = 8;
/// The most rows in a leaf, and the rows whose squared distances are held at once.
const LEAF: usize = 64;

/// A sum of kernels that cannot underflow, as in log-sum-exp.
#[derive(Clone, Copy)]
pub(super) struct ScaledSum {
    /// A squared distance, within which no row lies.
    pub(super) least: f64,
    /// The sum, relative to one kernel at that distance.
    pub(super) total: f64,
}

impl ScaledSum {
    pub(super) const EMPTY: Self = Self { least: f64::MAX, total: 0.0 };

    pub(super) fn value(self) -> f64 {
        self.total * (-0.5 * self.least).exp()
    }
}

pub(super) struct Nearby {
    tree: KdTree,
    dims: usize,
    /// In the order of the tree, each row's coordinates and then its weight.
    rows: Vec<f64>,
    weight: f64,
}

impl Nearby {
    /// Over the `chosen` rows, if there are any. Unless it `prunes`, every sum takes in all of them.
    pub(super) fn new(rows: Rows, chosen: &[u32], prunes: bool) -> Option<Self> {
        if chosen.is_empty() {
            return None;
        }
        let dims = rows.points.dims();
        // In many dimensions few leaves are passed over, and small ones do not repay their tests.
        let leaf = if dims > 6 { 8 * LEAF } else { LEAF };
        let tree =
            KdTree::new(&rows.gathered(chosen), dims, if prunes { leaf } else { chosen.len() });
        let (mut ordered, mut weight) = (Vec::with_capacity(chosen.len() * (dims + 1)), 0.0);
        for row in tree.order.iter().map(|&k| chosen[k as usize]) {
            ordered.extend_from_slice(rows.points.row(row as usize));
            ordered.push(rows.weight(row));
            weight += rows.weight(row);
        }
        Some(Self { tree, dims, rows: ordered, weight })
    }

    /// Adds the kernels at each of `targets` to its sum. That is quickest if the targets lie close together.
    pub(super) fn add(
        &self,
        targets: &[f64],
        sums: &mut [ScaledSum],
        control: &Control,
    ) -> Result<()> {
        let dims = self.dims;
        let order =
            KdTree::new(targets, dims, if self.tree.leaves > 1 { LANES } else { sums.len() }).order;
        let mut query = Query {
            nearby: self,
            level: control.level(),
            axes: vec![[0.0; LANES]; dims],
            least: [0.0; LANES],
            totals: [0.0; LANES],
            limits: [0.0; LANES],
            squares: [[0.0; LANES]; LEAF],
        };
        for group in order.chunks(LANES) {
            control.step(STAGE, 0, 0)?;
            for lane in 0..LANES {
                let k = group[lane.min(group.len() - 1)] as usize;
                let target = &targets[k * dims..][..dims];
                query.axes.iter_mut().zip(target).for_each(|(axis, &x)| axis[lane] = x);
                (query.least[lane], query.totals[lane]) = (sums[k].least, sums[k].total);
                query.limits[lane] =
                    if sums[k].total > 0.0 { f64::INFINITY } else { self.first_limit(target) };
            }
            dispatch!(query.level, simd => query.narrow(simd));
            self.tree.descend(1, &mut query);
            for (lane, &k) in group.iter().enumerate() {
                sums[k as usize] =
                    ScaledSum { least: query.least[lane], total: query.totals[lane] };
            }
        }
        Ok(())
    }

    /// A squared distance from `target` beyond which no row matters, judged by one row near it.
    fn first_limit(&self, target: &[f64]) -> f64 {
        let distance = |node: usize| -> f64 {
            self.tree
                .sides(node)
                .iter()
                .zip(target)
                .map(|(&sides, &x)| outside(sides, x, 0.0).powi(2))
                .sum()
        };
        let mut node = 1;
        while node < self.tree.leaves {
            node = 2 * node + usize::from(distance(2 * node + 1) < distance(2 * node));
        }
        let row =
            &self.rows[self.tree.positions(node - self.tree.leaves).start * (self.dims + 1)..];
        let square: f64 = target.iter().zip(row).map(|(t, x)| (t - x).powi(2)).sum();
        square - 2.0 * (LEFT_OUT * row[self.dims] / self.weight).ln()
    }
}

struct Query<'a> {
    nearby: &'a Nearby,
    level: Level,
    axes: Vec<[f64; LANES]>,
    least: [f64; LANES],
    totals: [f64; LANES],
    /// The squared distances beyond which all the rows together would add too little to matter.
    limits: [f64; LANES],
    squares: [[f64; LANES]; LEAF],
}

impl Query<'_> {
    #[inline(always)]
    fn narrow<S: Simd>(&mut self, simd: S) {
        let share = f64x8::load_array(simd, self.totals) * (LEFT_OUT / self.nearby.weight);
        let limits = ln(share).mul_add(-2.0, f64x8::load_array(simd, self.least));
        let before = f64x8::load_array(simd, self.limits);
        share
            .simd_ge(f64::MIN_POSITIVE)
            .select(at_most(limits, before), before)
            .store_array(&mut self.limits);
    }

    /// The squared distances to a box, a little short for their rounding.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, sides: &[[f64; 2]]) -> f64x8<S> {
        let mut square = f64x8::splat(simd, 0.0);
        for (axis, &[low, high]) in self.axes.iter().zip(sides) {
            let x = f64x8::load_array_ref(simd, axis);
            let outside = x - x.max(low).min(high);
            square = outside.mul_add(outside, square);
        }
        square * (1.0 - 1e-14)
    }

    /// Adds up to [`LEAF`] rows.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, rows: &[f64], dims: usize) {
        let before = f64x8::load_array(simd, self.least);
        let mut least = before;
        for (row, square) in rows.chunks_exact(dims + 1).zip(&mut self.squares) {
            let mut sum = f64x8::splat(simd, 0.0);
            for (axis, &x) in self.axes[..dims].iter().zip(row) {
                let apart = f64x8::load_array_ref(simd, axis) - x;
                sum = apart.mul_add(apart, sum);
            }
            least = least.min(sum);
            sum.store_array(square);
        }
        let mut totals =
            f64x8::load_array(simd, self.totals) * exp_of_negative((least - before) * 0.5);
        for (row, square) in rows.chunks_exact(dims + 1).zip(&self.squares) {
            let kernel = exp_of_negative((least - f64x8::load_array_ref(simd, square)) * 0.5);
            totals = kernel.mul_add(row[dims], totals);
        }
        least.store_array(&mut self.least);
        totals.store_array(&mut self.totals);
    }
}

impl Search for Query<'_> {
    #[inline(always)]
    fn distance(&self, sides: &[[f64; 2]]) -> f64 {
        dispatch!(self.level, simd => self.distances(simd, sides).reduce_min())
    }

    #[inline(always)]
    fn wants(&self, node: usize, distance: f64) -> bool {
        distance == 0.0
            || dispatch!(self.level, simd => {
                let distances = self.distances(simd, self.nearby.tree.sides(node));
                distances.simd_le(f64x8::load_array(simd, self.limits)).any_true()
            })
    }

    fn scan(&mut self, positions: Range<usize>) {
        let Nearby { dims, ref rows, .. } = *self.nearby;
        let rows = &rows[positions.start * (dims + 1)..positions.end * (dims + 1)];
        dispatch!(self.level, simd => {
            for rows in rows.chunks(LEAF * (dims + 1)) {
                // A constant lets the compiler unroll the loop over the axes.
                match dims {
                    2 => self.add(simd, rows, 2),
                    3 => self.add(simd, rows, 3),
                    _ => self.add(simd, rows, dims),
                }
            }
            self.narrow(simd);
        })
    }
}
