//! A balanced k-d tree that is searched from its root, or outwards from one of its own points.
//!
//! Node 1 is the root, and node `k` has children `2k` and `2k + 1`. All leaves are at one depth.

use std::ops::Range;

use crate::parallel;

/// The order of some points, and the boxes around them. It holds no coordinates.
#[derive(Debug)]
pub struct KdTree {
    dims: usize,
    /// The points in the order of the leaves.
    pub order: Vec<u32>,
    /// The number of leaves, which is also the first leaf's node.
    pub leaves: usize,
    /// For each node and axis, the least and greatest coordinate.
    boxes: Vec<[f64; 2]>,
}

/// What a search does at the nodes that it comes to.
pub trait Search {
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
pub fn outside([low, high]: [f64; 2], x: f64, remainder: f64) -> f64 {
    let (below, above) = ((low - x) - remainder, (x - high) + remainder);
    let farther = if below > above { below } else { above };
    if farther > 0.0 { farther } else { 0.0 }
}

impl KdTree {
    /// A tree over `rows`, with up to `leaf` of them in a leaf.
    pub fn new(rows: &[f64], dims: usize, leaf: usize) -> Self {
        let mut keyed = Vec::from_iter((0..(rows.len() / dims) as u32).map(|point| (0, point)));
        let leaves = keyed.len().div_ceil(leaf).next_power_of_two();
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
    pub fn positions(&self, leaf: usize) -> Range<usize> {
        self.start(leaf)..self.start(leaf + 1)
    }

    /// The least and greatest coordinate of a node's points, on each axis.
    #[inline(always)]
    pub fn sides(&self, node: usize) -> &[[f64; 2]] {
        &self.boxes[node * self.dims..][..self.dims]
    }

    /// Widens a node's box to hold the stretch `sides(k)` of each axis. Returns whether it grew.
    pub fn widen(&mut self, node: usize, sides: impl Fn(usize) -> [f64; 2]) -> bool {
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
    pub fn search_around(&self, mut node: usize, search: &mut impl Search) {
        while node > 1 && !search.is_within(self.sides(node)) {
            if search.wants(node ^ 1, search.distance(self.sides(node ^ 1))) {
                self.descend(node ^ 1, search);
            }
            node /= 2;
        }
    }

    /// Searches within `node`. Recurses no deeper than the logarithm of the number of points.
    pub fn descend(&self, node: usize, search: &mut impl Search) {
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
