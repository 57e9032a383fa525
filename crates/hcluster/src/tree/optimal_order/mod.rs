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

/// The costs, with leaves numbered by their position in the tree's present order. Until a pair's
/// cost is known, its entry above the diagonal holds its distance.
struct Costs<'a> {
    tree: &'a Tree,
    spans: Vec<Range<usize>>,
    values: Buffer,
    stride: usize,
}

impl Tree {
    /// The same tree with its branches turned so that the distances between neighbouring leaves have
    /// the least possible sum. Takes `8 n^2` bytes, and at worst `O(n^3)` time.
    pub fn optimally_ordered(&self, distances: &Distances) -> Result<Self> {
        self.optimally_ordered_with(distances, &Control::default())
    }

    /// [`optimally_ordered`](Self::optimally_ordered) with progress and cancellation.
    pub fn optimally_ordered_with(&self, distances: &Distances, control: &Control) -> Result<Self> {
        self.require_same_objects(distances)?;
        let (n, order, scale) = (self.n(), self.order(), stats::unit_scale(distances.greatest()));
        let stride = (n.div_ceil(8) | 1) * 8;
        let mut costs = Costs {
            tree: self,
            spans: self.spans(),
            values: Buffer::zeros(n * stride, &format!("ordering {n} leaves"))?,
            stride,
        };
        let distance = |p: usize, q: usize| distances.get(order[p], order[q]) * scale;
        parallel::inside_pool(n > 300, || {
            // Unfolded a band at a time, the triangle is read in whole cache lines.
            let mut rows: Vec<_> =
                order.iter().zip(costs.values.chunks_mut(stride).enumerate()).collect();
            rows.sort_unstable_by_key(|(object, _)| *object);
            parallel::map(
                n * n,
                rows.chunks_mut(BAND).zip(parallel::ranges(n, BAND)),
                |(rows, objects)| {
                    let mut band = vec![0.0; objects.len() * stride];
                    triangle::unfold(n, distances.values(), objects, &mut band, stride, |d| {
                        d * scale
                    });
                    for ((_, (p, row)), source) in rows.iter_mut().zip(band.chunks(stride)) {
                        row[*p + 1..n]
                            .iter_mut()
                            .zip(&order[*p + 1..])
                            .for_each(|(slot, &other)| *slot = source[other]);
                    }
                },
            );
            (0..n - 1).try_for_each(|i| {
                control.step(STAGE, i, n - 1).and_then(|()| costs.solve(i, &control.quiet()))
            })
        })?;
        let flips = costs.trace_back(distance);
        Ok(self.flipped(|i, _| flips[i]))
    }
}

impl Costs<'_> {
    fn block(&self, rows: &Range<usize>, columns: &Range<usize>) -> Block<'_> {
        Block {
            values: &self.values[rows.start * self.stride + columns.start..],
            stride: self.stride,
            rows: rows.len(),
            columns: columns.len(),
        }
    }

    /// Each set of leaves at which a path through `node` can begin, with those at which it then ends.
    fn ends(&self, node: usize) -> Vec<(Range<usize>, Range<usize>)> {
        let span = |node: usize| self.spans[node].clone();
        match self.tree.merge_at(node) {
            Some(merge) => {
                vec![(span(merge.left), span(merge.right)), (span(merge.right), span(merge.left))]
            }
            None => vec![(span(node), span(node))],
        }
    }

    /// Finds the costs between the two sides of merge `i`.
    fn solve(&mut self, i: usize, control: &Control) -> Result<()> {
        let merge = self.tree.merges()[i];
        let (right, right_ends, level) =
            (self.spans[merge.right].clone(), self.ends(merge.right), control.level());
        let (mut bands, width) = (Vec::new(), right.len());
        let mut work = 0;
        for (starts, exits) in self.ends(merge.left) {
            work += starts.len()
                * (exits.len() * width + 2 * right_ends[0].0.len() * right_ends[0].1.len());
            bands.extend(
                parallel::ranges(starts.len(), BAND).map(|rows| {
                    (starts.start + rows.start..starts.start + rows.end, exits.clone())
                }),
            );
        }
        let solved = parallel::map_stage(control, STAGE, work / 2, bands, |(rows, exits)| {
            let (mut entered, mut whole) =
                (vec![0.0; rows.len() * width], vec![0.0; rows.len() * width]);
            min_plus::product(
                level,
                self.block(&rows, &exits),
                self.block(&exits, &right),
                &mut entered,
                width,
            );
            for (entries, ends) in &right_ends {
                let entered = Block {
                    values: &entered[entries.start - right.start..],
                    stride: width,
                    rows: rows.len(),
                    columns: entries.len(),
                };
                min_plus::product(
                    level,
                    entered,
                    self.block(entries, ends),
                    &mut whole[ends.start - right.start..],
                    width,
                );
            }
            (rows, whole)
        })?;
        let values = &mut *self.values;
        for (rows, whole) in solved {
            for (u, costs) in rows.clone().zip(whole.chunks_exact(width)) {
                values[u * self.stride..][right.clone()].copy_from_slice(costs);
            }
            for (k, w) in right.clone().enumerate() {
                values[w * self.stride..][rows.clone()]
                    .iter_mut()
                    .zip(whole[k..].iter().step_by(width))
                    .for_each(|(to, from)| *to = *from);
            }
        }
        Ok(())
    }

    /// Whether each merge is turned in the shortest path.
    fn trace_back(&self, distance: impl Fn(usize, usize) -> f64) -> Vec<bool> {
        let (n, cost) = (self.tree.n(), |u: usize, w: usize| self.values[u * self.stride + w]);
        let mut flips = vec![false; n - 1];
        let (starts, ends) = self.ends(2 * n - 2).swap_remove(0);
        let (first, last) = least(starts, ends, |_| 0.0, cost, |_| 0.0);
        let mut pending = vec![(2 * n - 2, first, last)];
        while let Some((node, first, last)) = pending.pop() {
            let Some(merge) = self.tree.merge_at(node) else { continue };
            flips[node - n] = first > last;
            let (before, after) =
                if first > last { (merge.right, merge.left) } else { (merge.left, merge.right) };
            let across = |side: usize, leaf: usize| {
                self.ends(side)
                    .into_iter()
                    .find(|(starts, _)| starts.contains(&leaf))
                    .expect("a leaf of the side")
                    .1
            };
            let (exit, entry) = least(
                across(before, first),
                across(after, last),
                |m| cost(first, m),
                &distance,
                |k| cost(last, k),
            );
            pending.extend([(before, first, exit), (after, entry, last)]);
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
    let mut best = (f64::INFINITY, (ms.start, ks.start));
    for m in ms {
        for k in ks.clone() {
            let total = before(m) + step(m, k) + after(k);
            if total < best.0 {
                best = (total, (m, k));
            }
        }
    }
    best.1
}
