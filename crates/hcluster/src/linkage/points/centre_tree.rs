//! A k-d tree whose points move. A cluster stays in its leaf, and the boxes grow to hold it.

use std::ops::Range;

use cairnstat_linalg_core::kd_tree::{KdTree, Search, outside};

use super::centres::Centres;
use super::pruning::{self, FEW_DIMS, LEAF};

/// With fewer clusters, a search is quick however little the tree prunes.
const FEW_CLUSTERS: usize = 500;

pub(super) struct CentreTree {
    tree: KdTree,
    leaf_of: Vec<u32>,
    /// The greatest inverse weight in each node, or minus infinity if it has no cluster left.
    max_inverse_weight: Vec<f64>,
}

impl CentreTree {
    /// `tree` is over the live centres, and its order holds their clusters.
    pub(super) fn new(tree: KdTree, centres: &Centres) -> Self {
        let leaves = tree.leaves;
        let mut this = Self {
            tree,
            leaf_of: vec![0; centres.count()],
            max_inverse_weight: vec![f64::NEG_INFINITY; 2 * leaves],
        };
        for leaf in 0..leaves {
            for position in this.tree.positions(leaf) {
                let cluster = this.tree.order[position];
                this.leaf_of[cluster as usize] = leaf as u32;
                this.follow(centres, cluster);
            }
            this.weigh(centres, leaf);
        }
        this
    }

    /// Builds the tree again once enough of its clusters are gone to repay that. Returns whether it is
    /// still worth using: it may have pruned only while each point had a near twin.
    pub(super) fn refresh(&mut self, centres: &Centres) -> bool {
        let may_stop_pruning = centres.dims > FEW_DIMS && centres.live > FEW_CLUSTERS;
        let left = centres.live as f64 / self.tree.order.len() as f64;
        if left >= if may_stop_pruning { 0.67 } else { 0.5 } {
            return true;
        }
        let clusters = centres.live_clusters();
        let positions = centres.positions(&clusters);
        let mut tree = KdTree::new(&positions, centres.dims, LEAF);
        if may_stop_pruning && !pruning::prunes_well(&tree, &positions) {
            return false;
        }
        tree.order.iter_mut().for_each(|point| *point = clusters[*point as usize]);
        *self = Self::new(tree, centres);
        true
    }

    /// Takes note of a merge that `centres` has made.
    pub(super) fn merge(&mut self, centres: &Centres, [kept, absorbed]: [u32; 2]) {
        self.follow(centres, kept);
        for part in [kept, absorbed] {
            self.weigh(centres, self.leaf_of[part as usize] as usize);
        }
    }

    /// Brings the inverse weight of a leaf, and of the nodes above it, up to date.
    fn weigh(&mut self, centres: &Centres, leaf: usize) {
        let members = self.tree.order[self.tree.positions(leaf)].iter();
        let live = members.filter(|&&cluster| centres.size(cluster) > 0);
        let weights = live.map(|&cluster| centres.inverse_weight(cluster));
        let mut greatest = weights.fold(f64::NEG_INFINITY, f64::max);
        let mut node = self.tree.leaves + leaf;
        while node > 0 && self.max_inverse_weight[node] != greatest {
            self.max_inverse_weight[node] = greatest;
            greatest = greatest.max(self.max_inverse_weight[node ^ 1]);
            node /= 2;
        }
    }

    /// Widens the boxes above `cluster` to hold its centre, however that rounds.
    fn follow(&mut self, centres: &Centres, cluster: u32) {
        let (row, offset) = (centres.row(cluster), centres.offset(cluster));
        let sides = |k: usize| match offset[k] {
            0.0 => [row[k]; 2],
            offset => [(row[k] + offset).next_down(), (row[k] + offset).next_up()],
        };
        let mut node = self.tree.leaves + self.leaf_of[cluster as usize] as usize;
        while node > 0 && self.tree.widen(node, sides) {
            node /= 2;
        }
    }

    /// The nearest cluster and its gap, which is infinite if there is no other. The centres' gap may be
    /// just a lower bound: `refine(other, bound, limit)` then gives the true one, or any from `limit` up.
    #[inline(always)]
    pub(super) fn nearest(
        &self,
        centres: &Centres,
        cluster: u32,
        refine: impl FnMut(u32, f64, f64) -> f64,
    ) -> (u32, f64) {
        let leaf = self.leaf_of[cluster as usize] as usize;
        let mut query = Query {
            index: self,
            centres,
            cluster,
            row: centres.row(cluster),
            offset: centres.offset(cluster),
            spread: centres.spread(cluster),
            inverse_weight: centres.inverse_weight(cluster),
            refine,
            found: (cluster, f64::INFINITY),
        };
        query.scan(self.tree.positions(leaf));
        self.tree.search_around(self.tree.leaves + leaf, &mut query);
        query.found
    }
}

struct Query<'a, R> {
    index: &'a CentreTree,
    centres: &'a Centres<'a>,
    cluster: u32,
    row: &'a [f64],
    offset: &'a [f64],
    spread: f64,
    inverse_weight: f64,
    refine: R,
    found: (u32, f64),
}

impl<R: FnMut(u32, f64, f64) -> f64> Search for Query<'_, R> {
    #[inline(always)]
    fn distance(&self, sides: &[[f64; 2]]) -> f64 {
        let mut square = self.spread;
        for (&sides, (&x, &offset)) in sides.iter().zip(self.row.iter().zip(self.offset)) {
            square += outside(sides, x, offset).powi(2);
        }
        square
    }

    #[inline(always)]
    fn wants(&self, node: usize, distance: f64) -> bool {
        distance < self.found.1 * (self.inverse_weight + self.index.max_inverse_weight[node])
    }

    fn scan(&mut self, positions: Range<usize>) {
        let others = &self.index.tree.order[positions];
        // As integers, which order alike, the comparisons compile without branches.
        let (mut bounds, mut least) = ([u64::MAX; LEAF], (u64::MAX, 0));
        for (k, (bound, &other)) in bounds.iter_mut().zip(others).enumerate() {
            if other != self.cluster && self.centres.size(other) > 0 {
                *bound = self.centres.gap(self.cluster, other).to_bits();
                least = std::hint::select_unpredictable(*bound < least.0, (*bound, k), least);
            }
        }
        // Lowest bound first, since each may rule out the rest.
        while least.0 < self.found.1.to_bits() {
            let (bound, other) = (f64::from_bits(least.0), others[least.1]);
            let gap = (self.refine)(other, bound, self.found.1);
            if gap < self.found.1 {
                self.found = (other, gap);
            }
            if gap <= bound {
                break;
            }
            bounds[least.1] = u64::MAX;
            least = bounds.iter().copied().zip(0..others.len()).min().unwrap_or(least);
        }
    }
}
