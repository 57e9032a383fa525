//! A balanced k-d tree that is searched outwards from one of its own points.
//!
//! Node 1 is the root, and node `k` has children `2k` and `2k + 1`. All leaves are at one depth.

use std::ops::Range;

use cairnstat_linalg_core::parallel;

/// The most points in a leaf.
pub(super) const LEAF: usize = 16;
/// Up to this many dimensions, a tree always beats a sweep.
pub(super) const FEW_DIMS: usize = 3;

pub(super) struct KdTree {
    dims: usize,
    /// The points in the order of the leaves.
    pub(super) order: Vec<u32>,
    /// The number of leaves, which is also the first leaf's node.
    pub(super) leaves: usize,
    /// For each node and axis, the least and greatest coordinate.
    boxes: Vec<[f64; 2]>,
}

/// What a search does at the nodes that it comes to.
pub(super) trait Search {
    /// The squared distance from the query to a box.
    fn distance(&self, sides: &[[f64; 2]]) -> f64;
    /// Whether a node at that distance could improve the result.
    fn wants(&self, node: usize, distance: f64) -> bool;
    /// Whether all that could improve the result is within a box of the tree. Then nothing outside its
    /// node can, unless points have moved since the tree was built.
    fn is_within(&self, _sides: &[[f64; 2]]) -> bool {
        false
    }
    /// Looks at the points at these positions of the order.
    fn scan(&mut self, positions: Range<usize>);
}

/// The distance from `x + remainder` to the stretch between two sides.
#[inline(always)]
pub(super) fn outside([low, high]: [f64; 2], x: f64, remainder: f64) -> f64 {
    let (below, above) = ((low - x) - remainder, (x - high) + remainder);
    let farther = if below > above { below } else { above };
    if farther > 0.0 { farther } else { 0.0 }
}

impl KdTree {
    pub(super) fn new(rows: &[f64], dims: usize) -> Self {
        let mut keyed = Vec::from_iter((0..(rows.len() / dims) as u32).map(|point| (0, point)));
        let leaves = keyed.len().div_ceil(LEAF).next_power_of_two();
        let mut tree = Self {
            dims,
            order: vec![0; keyed.len()],
            leaves,
            boxes: vec![[f64::INFINITY, f64::NEG_INFINITY]; 2 * leaves * dims],
        };
        tree.split(rows, &mut keyed, 0..leaves);
        tree.order = keyed.into_iter().map(|(_, member)| member).collect();
        let mut boxes = std::mem::take(&mut tree.boxes);
        let pieces =
            boxes[leaves * dims..].chunks_mut(256 * dims).zip(parallel::ranges(leaves, 256));
        parallel::map(4 * tree.order.len() * dims, pieces, |(boxes, leaves)| {
            for (sides, leaf) in boxes.chunks_exact_mut(dims).zip(leaves) {
                for &member in &tree.order[tree.positions(leaf)] {
                    for ([low, high], &x) in sides.iter_mut().zip(&rows[member as usize * dims..]) {
                        (*low, *high) =
                            (if x < *low { x } else { *low }, if x > *high { x } else { *high });
                    }
                }
            }
        });
        tree.boxes = boxes;
        for node in (1..leaves).rev() {
            for k in 0..dims {
                let ([a, b], [c, d]) =
                    (tree.boxes[2 * node * dims + k], tree.boxes[(2 * node + 1) * dims + k]);
                tree.boxes[node * dims + k] = [a.min(c), b.max(d)];
            }
        }
        tree
    }

    /// Orders the points of some leaves, halving them across their widest axis.
    fn split(&self, rows: &[f64], keyed: &mut [(i64, u32)], leaves: Range<usize>) {
        if leaves.len() == 1 {
            return;
        }
        let value = |member: u32, axis: usize| rows[member as usize * self.dims + axis];
        // A sample's spread is quicker to find than the range, and less swayed by an outlier.
        let spread = |axis: usize| {
            let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
            for &(_, member) in keyed.iter().step_by(keyed.len().div_ceil(8 + keyed.len() / 256)) {
                let x = value(member, axis);
                (low, high) = (if x < low { x } else { low }, if x > high { x } else { high });
            }
            high - low
        };
        let axis = (0..self.dims)
            .map(|axis| (spread(axis), axis))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, axis)| axis);
        for (key, member) in keyed.iter_mut() {
            // Integers in the order of the floats, which compare faster.
            let bits = value(*member, axis).to_bits() as i64;
            *key = bits ^ ((bits >> 63) as u64 >> 1) as i64;
        }
        let middle = leaves.start + leaves.len() / 2;
        let count = self.start(middle) - self.start(leaves.start);
        if !keyed.is_sorted_by_key(|&(key, _)| key) {
            keyed.select_nth_unstable_by_key(count, |&(key, _)| key);
        }
        let (left, right) = keyed.split_at_mut(count);
        if count < 2048 {
            self.split(rows, left, leaves.start..middle);
            self.split(rows, right, middle..leaves.end);
        } else {
            rayon::join(
                || self.split(rows, left, leaves.start..middle),
                || self.split(rows, right, middle..leaves.end),
            );
        }
    }

    #[inline(always)]
    fn start(&self, leaf: usize) -> usize {
        (leaf * self.order.len()) >> self.leaves.trailing_zeros()
    }

    /// The positions in the order of a leaf's points.
    #[inline(always)]
    pub(super) fn positions(&self, leaf: usize) -> Range<usize> {
        self.start(leaf)..self.start(leaf + 1)
    }

    #[inline(always)]
    pub(super) fn sides(&self, node: usize) -> &[[f64; 2]] {
        &self.boxes[node * self.dims..][..self.dims]
    }

    /// Widens a node's box to hold the stretch `sides(k)` of each axis. Returns whether it grew.
    pub(super) fn widen(&mut self, node: usize, sides: impl Fn(usize) -> [f64; 2]) -> bool {
        let mut grew = false;
        for (k, own) in self.boxes[node * self.dims..][..self.dims].iter_mut().enumerate() {
            let [low, high] = sides(k);
            grew |= low < own[0] || high > own[1];
            *own = [own[0].min(low), own[1].max(high)];
        }
        grew
    }

    /// Searches everything outside `node`, nearest relatives first.
    #[inline(always)]
    pub(super) fn search_around(&self, mut node: usize, search: &mut impl Search) {
        while node > 1 && !search.is_within(self.sides(node)) {
            if search.wants(node ^ 1, search.distance(self.sides(node ^ 1))) {
                self.descend(node ^ 1, search);
            }
            node /= 2;
        }
    }

    /// Recurses no deeper than the logarithm of the number of points.
    pub(super) fn descend(&self, node: usize, search: &mut impl Search) {
        if node >= self.leaves {
            return search.scan(self.positions(node - self.leaves));
        }
        let (left, right) = (
            (2 * node, search.distance(self.sides(2 * node))),
            (2 * node + 1, search.distance(self.sides(2 * node + 1))),
        );
        for (child, distance) in if left.1 <= right.1 { [left, right] } else { [right, left] } {
            if search.wants(child, distance) {
                self.descend(child, search);
            }
        }
    }
}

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
    let mut trial = Trial { tree, rows, own: 0, gap: 0.0, budget: TRIALS * many };
    for leaf in (0..TRIALS).map(|k| (2 * k + 1) * tree.leaves / (2 * TRIALS)) {
        (trial.own, trial.gap) = (tree.order[tree.start(leaf)] as usize, f64::INFINITY);
        trial.scan(tree.positions(leaf));
        tree.search_around(tree.leaves + leaf, &mut trial);
    }
    trial.budget > 0
}

/// A search for the nearest different point, which gives up when its budget of points is spent.
struct Trial<'a> {
    tree: &'a KdTree,
    rows: &'a [f64],
    own: usize,
    gap: f64,
    budget: usize,
}

impl Trial<'_> {
    fn row(&self, point: usize) -> &[f64] {
        &self.rows[point * self.tree.dims..][..self.tree.dims]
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
