//! Whether a k-d tree is worth searching.

use std::ops::Range;

use cairnstat_linalg_core::kd_tree::{KdTree, Search, outside};

/// The most points in a leaf.
pub(super) const LEAF: usize = 16;
/// Up to this many dimensions, a tree always beats a sweep.
pub(super) const FEW_DIMS: usize = 3;

/// Whether a tree rules out nearly all of `rows` in a search, as it does when they fill few of their
/// dimensions. If not, a sweep over all of them is quicker. It tries a few searches to see.
pub(super) fn prunes_well(tree: &KdTree, rows: &[f64]) -> bool {
    /// A point costs the tree about this many times what it costs a sweep.
    const DEARER: usize = 100;
    /// Keeping a sweep's lists costs as much as looking at this many.
    const LISTING: usize = 80;
    looks_at_under(tree.order.len() / DEARER + LISTING, tree, rows)
}

/// Whether a tree over many more rows like these could prune well. The share that a search looks at falls as they grow.
pub(super) fn may_prune_more(tree: &KdTree, rows: &[f64]) -> bool {
    looks_at_under(tree.order.len() / 4, tree, rows)
}

/// Whether a search looks at fewer than that `many` points.
fn looks_at_under(many: usize, tree: &KdTree, rows: &[f64]) -> bool {
    const TRIALS: usize = 24;
    let mut trial = Trial {
        tree,
        rows,
        dims: rows.len() / tree.order.len(),
        own: 0,
        gap: 0.0,
        budget: TRIALS * many,
    };
    for leaf in (0..TRIALS).map(|k| (2 * k + 1) * tree.leaves / (2 * TRIALS)) {
        (trial.own, trial.gap) = (tree.order[tree.positions(leaf).start] as usize, f64::INFINITY);
        trial.scan(tree.positions(leaf));
        tree.search_around(tree.leaves + leaf, &mut trial);
    }
    trial.budget > 0
}

/// A search for the nearest different point, which gives up when its budget of points is spent.
struct Trial<'a> {
    tree: &'a KdTree,
    rows: &'a [f64],
    dims: usize,
    own: usize,
    gap: f64,
    budget: usize,
}

impl Trial<'_> {
    fn row(&self, point: usize) -> &[f64] {
        &self.rows[point * self.dims..][..self.dims]
    }
}

impl Search for Trial<'_> {
    fn distance(&self, sides: &[[f64; 2]]) -> f64 {
        sides
            .iter()
            .zip(self.row(self.own))
            .map(|(&sides, &x)| outside(sides, x, 0.0).powi(2))
            .sum()
    }

    fn wants(&self, _: usize, distance: f64) -> bool {
        self.budget > 0 && distance < self.gap
    }

    fn scan(&mut self, positions: Range<usize>) {
        self.budget = self.budget.saturating_sub(positions.len());
        for &other in &self.tree.order[positions] {
            let gap: f64 = self
                .row(self.own)
                .iter()
                .zip(self.row(other as usize))
                .map(|(a, b)| (a - b).powi(2))
                .sum();
            self.gap = if gap > 0.0 { self.gap.min(gap) } else { self.gap };
        }
    }
}
