//! The optimal leaf order of Bar-Joseph, Gifford and Jaakkola (2001).
//!
//! For two leaves `u` and `w`, `cost[u][w]` is the shortest path from `u` to `w` through all leaves
//! of the smallest subtree that holds both. A path crosses between that subtree's two sides once, so
//! `cost[u][w] = min cost[u][m] + d(m, k) + cost[k][w]`, with `m` across from `u` in its side, and `k`
//! across from `w`. That is two min-plus products.

mod min_plus;

use std::ops::Range;

use cairnstat_linalg_core::{Buffer, Control, Distances, Result, parallel, stats, triangle};

use self::min_plus::Block;
use super::Tree;

const STAGE: &str = "the leaf order";
/// Rows of a product that one thread takes at a time.
const BAND: usize = 64;
/// Above this many leaves, enough merges fork to repay moving the whole job into the pool.
const POOLED: usize = 300;

/// The costs, with leaves numbered by their position in the tree's present order. Until a pair's
/// cost is known, its entry above the diagonal holds its distance.
struct Costs<'a> {
    tree: &'a Tree,
    spans: Vec<Range<usize>>,
    values: Buffer,
    stride: usize,
}

/// One way through a subtree: a path begins at any of `starts`, and then stops at any of `stops`.
struct Ends {
    starts: Range<usize>,
    stops: Range<usize>,
}

impl Tree {
    /// The same tree with its branches turned so that the distances between neighbouring leaves have
    /// the least possible sum. Takes `8 n^2` bytes, and at worst `O(n^3)` time.
    ///
    /// From Bar-Joseph, Gifford and Jaakkola (2001), *Fast optimal leaf ordering for hierarchical
    /// clustering*.
    ///
    /// ```
    /// use cairnstat_hcluster::{Distances, Method, linkage};
    ///
    /// let line = [1.0, 0.0, 10.0, 12.0];
    /// let distances = Distances::from_fn(4, |i, j| f64::abs(line[j] - line[i]))?;
    /// let tree = linkage(&distances, Method::Average)?;
    /// assert_eq!(tree.order(), [0, 1, 2, 3]);
    /// assert_eq!(tree.optimally_ordered(&distances)?.order(), [1, 0, 2, 3]);
    /// # Ok::<(), cairnstat_hcluster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the distances are not between the tree's leaves, and
    /// [`ErrorKind::TooLarge`](crate::ErrorKind::TooLarge) if the machine cannot spare the memory.
    pub fn optimally_ordered(&self, distances: &Distances) -> Result<Self> {
        self.optimally_ordered_with(distances, &Control::default())
    }

    /// [`optimally_ordered`](Self::optimally_ordered) with progress and cancellation.
    pub fn optimally_ordered_with(&self, distances: &Distances, control: &Control) -> Result<Self> {
        self.require_same_objects(distances.into())?;
        let n = self.n();
        let order = self.order();
        let scale = stats::unit_scale(distances.greatest());
        // An odd number of cache lines in a row spreads a column over the cache's sets.
        let stride = (n.div_ceil(8) | 1) * 8;
        let mut costs = Costs {
            tree: self,
            spans: self.spans(),
            values: Buffer::zeros(n * stride, &format!("ordering {n} leaves"))?,
            stride,
        };
        parallel::inside_pool(n > POOLED, || {
            costs.load(distances, &order, scale);
            for i in 0..n - 1 {
                control.step(STAGE, i, n - 1)?;
                costs.solve(i, &control.quiet())?;
            }
            Result::<()>::Ok(())
        })?;
        let flips = costs.trace_back(|p, q| distances.get(order[p], order[q]) * scale);
        Ok(self.flipped(|i, _| flips[i]))
    }
}

impl Costs<'_> {
    /// Puts the distances, times `scale`, above the diagonal.
    fn load(&mut self, distances: &Distances, order: &[usize], scale: f64) {
        let n = order.len();
        let stride = self.stride;
        // Unfolded a band of objects at a time, the triangle is read in whole cache lines.
        let mut rows: Vec<_> = self.values.chunks_mut(stride).enumerate().collect();
        rows.sort_unstable_by_key(|&(position, _)| order[position]);
        let bands = rows.chunks_mut(BAND).zip(parallel::ranges(n, BAND));
        parallel::map(n * n, bands, |(rows, objects)| {
            let mut band = vec![0.0; objects.len() * stride];
            triangle::unfold(n, distances.values(), objects, &mut band, stride, |d| d * scale);
            for ((position, row), source) in rows.iter_mut().zip(band.chunks(stride)) {
                let later = *position + 1..n;
                for (slot, &other) in row[later.clone()].iter_mut().zip(&order[later]) {
                    *slot = source[other];
                }
            }
        });
    }

    fn block(&self, rows: &Range<usize>, columns: &Range<usize>) -> Block<'_> {
        Block {
            values: &self.values[rows.start * self.stride + columns.start..],
            stride: self.stride,
            rows: rows.len(),
            columns: columns.len(),
        }
    }

    /// The ways through `node`: from either side to the other, or for a leaf from itself to itself.
    fn ends(&self, node: usize) -> Vec<Ends> {
        let way = |from: usize, to: usize| Ends {
            starts: self.spans[from].clone(),
            stops: self.spans[to].clone(),
        };
        match self.tree.merge_at(node) {
            Some(merge) => vec![way(merge.left, merge.right), way(merge.right, merge.left)],
            None => vec![way(node, node)],
        }
    }

    /// Finds the costs between the two sides of merge `i`.
    fn solve(&mut self, i: usize, control: &Control) -> Result<()> {
        let merge = self.tree.merges()[i];
        let right = self.spans[merge.right].clone();
        let right_ends = self.ends(merge.right);
        let right_pairs = 2 * right_ends[0].starts.len() * right_ends[0].stops.len();
        let width = right.len();
        let level = control.level();
        let mut bands = Vec::new();
        let mut work = 0;
        for Ends { starts, stops } in self.ends(merge.left) {
            work += starts.len() * (stops.len() * width + right_pairs);
            bands.extend(parallel::ranges(starts.len(), BAND).map(|rows| Ends {
                starts: starts.start + rows.start..starts.start + rows.end,
                stops: stops.clone(),
            }));
        }
        let solved = parallel::map_stage(control, STAGE, work / 2, bands, |left| {
            let rows = left.starts;
            // Through the left side, and one step on to each leaf of the right.
            let mut entered = vec![0.0; rows.len() * width];
            let through = self.block(&rows, &left.stops);
            min_plus::product(level, through, self.block(&left.stops, &right), &mut entered, width);
            // From there, through the right side.
            let mut whole = vec![0.0; rows.len() * width];
            for Ends { starts, stops } in &right_ends {
                let entered = Block {
                    values: &entered[starts.start - right.start..],
                    stride: width,
                    rows: rows.len(),
                    columns: starts.len(),
                };
                let target = &mut whole[stops.start - right.start..];
                min_plus::product(level, entered, self.block(starts, stops), target, width);
            }
            (rows, whole)
        })?;
        let values = &mut *self.values;
        for (rows, whole) in solved {
            for (u, costs) in rows.clone().zip(whole.chunks_exact(width)) {
                values[u * self.stride..][right.clone()].copy_from_slice(costs);
            }
            for (k, w) in right.clone().enumerate() {
                let mirrored = &mut values[w * self.stride..][rows.clone()];
                for (slot, cost) in mirrored.iter_mut().zip(whole[k..].iter().step_by(width)) {
                    *slot = *cost;
                }
            }
        }
        Ok(())
    }

    /// The leaves at which a path through `node` can stop, if it starts at `leaf`.
    fn across(&self, node: usize, leaf: usize) -> Range<usize> {
        let way = self.ends(node).into_iter().find(|way| way.starts.contains(&leaf));
        way.expect("a leaf of the node").stops
    }

    /// Whether each merge is turned in the shortest path.
    fn trace_back(&self, distance: impl Fn(usize, usize) -> f64) -> Vec<bool> {
        /// A subtree, and the leaves at which the path enters and leaves it.
        struct Passage {
            node: usize,
            first: usize,
            last: usize,
        }
        let n = self.tree.n();
        let root = 2 * n - 2;
        let cost = |u: usize, w: usize| self.values[u * self.stride + w];
        let mut flips = vec![false; n - 1];
        let Ends { starts, stops } = self.ends(root).swap_remove(0);
        let (first, last) = least(starts, stops, |_| 0.0, cost, |_| 0.0);
        let mut pending = vec![Passage { node: root, first, last }];
        while let Some(Passage { node, first, last }) = pending.pop() {
            let Some(merge) = self.tree.merge_at(node) else { continue };
            flips[node - n] = first > last;
            let (before, after) =
                if first > last { (merge.right, merge.left) } else { (merge.left, merge.right) };
            let exits = self.across(before, first);
            let entries = self.across(after, last);
            let (exit, entry) =
                least(exits, entries, |m| cost(first, m), &distance, |k| cost(last, k));
            pending.push(Passage { node: before, first, last: exit });
            pending.push(Passage { node: after, first: entry, last });
        }
        flips
    }
}

/// The pair `(m, k)` with the least `before(m) + step(m, k) + after(k)`.
fn least(
    ms: Range<usize>,
    ks: Range<usize>,
    before: impl Fn(usize) -> f64,
    step: impl Fn(usize, usize) -> f64,
    after: impl Fn(usize) -> f64,
) -> (usize, usize) {
    let mut shortest = f64::INFINITY;
    let mut best = (ms.start, ks.start);
    for m in ms {
        for k in ks.clone() {
            let total = before(m) + step(m, k) + after(k);
            if total < shortest {
                shortest = total;
                best = (m, k);
            }
        }
    }
    best
}
