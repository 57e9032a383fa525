//! Clusters with an index that finds the nearest to any of them, kept up to date as they merge.

use std::ops::Range;

use cairnstat_linalg_core::simd::Level;
use cairnstat_linalg_core::{Control, Result, parallel};

use super::centroids::Centroids;
use super::filter::Filter;
use super::kd_tree::{self, FEW_DIMS, KdTree, Search, outside};
use crate::linkage::closest_pair::ActiveClusters;
use crate::linkage::{Link, STAGE};

/// With fewer clusters, either index is quick.
const FEW_CLUSTERS: usize = 500;

pub(super) struct Neighbours {
    pub(super) centroids: Centroids,
    index: Index,
    level: Level,
    live: usize,
    /// How many were live when the index was built.
    indexed: usize,
}

enum Index {
    Tree(CentroidTree),
    Filter(Filter),
}

impl Neighbours {
    pub(super) fn new(mut centroids: Centroids, use_tree: bool, level: Level) -> Self {
        let count = centroids.count();
        let index = if use_tree {
            // Numbered in the tree's order, neighbours in space are neighbours in memory.
            let mut tree = KdTree::new(&centroids.rounded, centroids.dims, 0..count as u32);
            centroids.reorder(&std::mem::replace(&mut tree.order, (0..count as u32).collect()));
            Index::Tree(CentroidTree::new(tree, &centroids))
        } else {
            Index::Filter(Filter::new(&centroids, (0..count as u32).collect()))
        };
        Self { centroids, index, level, live: count, indexed: count }
    }

    /// The nearest cluster to each of `clusters`, and its gap, which is infinite if there is no other.
    pub(super) fn nearest(
        &mut self,
        clusters: &[usize],
        control: &Control,
    ) -> Result<Vec<(usize, f64)>> {
        self.refresh();
        let (cost, piece) = match self.index {
            Index::Tree(_) => (512, 256),
            Index::Filter(_) => (
                self.indexed * self.centroids.dims / 16,
                clusters.len().div_ceil(2).next_multiple_of(4).clamp(4, 64),
            ),
        };
        let found = parallel::map_stage(
            &control.quiet(),
            STAGE,
            cost * clusters.len(),
            clusters.chunks(piece),
            |clusters| self.search(clusters),
        )?;
        Ok(found.concat())
    }

    /// How many of the `waiting` clusters to search for at once. A tree's searches are too cheap to ration.
    pub(super) fn batch_size(&self, waiting: usize) -> usize {
        if matches!(self.index, Index::Tree(_)) {
            waiting
        } else {
            (waiting / 32).next_multiple_of(8).max(32)
        }
    }

    fn search(&self, clusters: &[usize]) -> Vec<(usize, f64)> {
        match &self.index {
            Index::Tree(tree) => {
                clusters.iter().map(|&cluster| tree.nearest(&self.centroids, cluster)).collect()
            }
            Index::Filter(filter) => filter.nearest(&self.centroids, clusters, self.level),
        }
    }

    /// Builds the index again once enough of its clusters are gone to repay that.
    fn refresh(&mut self) {
        let centroids = &self.centroids;
        let members =
            (0..centroids.count() as u32).filter(|&cluster| centroids.is_live(cluster as usize));
        let may_stop_pruning = centroids.dims > FEW_DIMS && self.live > FEW_CLUSTERS;
        let left = self.live as f64 / self.indexed as f64;
        self.index = match &self.index {
            Index::Tree(_) if left < if may_stop_pruning { 0.67 } else { 0.5 } => {
                let tree = KdTree::new(&centroids.rounded, centroids.dims, members);
                // It may have pruned only while each point had a near twin.
                if may_stop_pruning && !kd_tree::prunes_well(&tree, &centroids.rounded) {
                    Index::Filter(Filter::new(centroids, tree.order))
                } else {
                    Index::Tree(CentroidTree::new(tree, centroids))
                }
            }
            Index::Filter(filter) if left < 0.875 && self.indexed > 64 => {
                Index::Filter(filter.narrowed(centroids, members.collect()))
            }
            _ => return,
        };
        self.indexed = self.live;
    }
}

impl ActiveClusters for Neighbours {
    fn all_nearest_neighbours(&mut self, control: &Control) -> Result<Vec<(usize, f64)>> {
        self.nearest(&(0..self.centroids.count()).collect::<Vec<_>>(), control)
    }

    fn nearest_neighbour(&mut self, cluster: usize) -> (usize, f64) {
        self.refresh();
        self.search(&[cluster])[0]
    }

    fn merge(&mut self, one: usize, other: usize) -> Link {
        let link = self.centroids.merge(one, other);
        self.live -= 1;
        match &mut self.index {
            Index::Tree(tree) => {
                tree.follow(&self.centroids, link.b);
                [link.a, link.b].into_iter().for_each(|cluster| {
                    tree.weigh(&self.centroids, tree.leaf_of[cluster] as usize)
                });
            }
            Index::Filter(filter) => [link.a, link.b]
                .into_iter()
                .for_each(|cluster| filter.update(&self.centroids, cluster)),
        }
        link
    }
}

/// A k-d tree whose points move. A cluster stays in its leaf, and the boxes grow to hold it.
struct CentroidTree {
    tree: KdTree,
    leaf_of: Vec<u32>,
    /// The greatest inverse weight in each node, or minus infinity if it has no cluster left.
    max_inverse_weight: Vec<f64>,
}

impl CentroidTree {
    fn new(tree: KdTree, centroids: &Centroids) -> Self {
        let leaves = tree.leaves;
        let mut this = Self {
            tree,
            leaf_of: vec![0; centroids.count()],
            max_inverse_weight: vec![f64::NEG_INFINITY; 2 * leaves],
        };
        for leaf in 0..leaves {
            for position in this.tree.positions(leaf) {
                let cluster = this.tree.order[position] as usize;
                this.leaf_of[cluster] = leaf as u32;
                this.follow(centroids, cluster);
            }
            this.weigh(centroids, leaf);
        }
        this
    }

    /// Brings the inverse weight of a leaf, and of the nodes above it, up to date.
    fn weigh(&mut self, centroids: &Centroids, leaf: usize) {
        let members =
            self.tree.order[self.tree.positions(leaf)].iter().map(|&cluster| cluster as usize);
        let live = members.filter(|&cluster| centroids.is_live(cluster));
        let (mut node, mut max_inverse_weight) = (
            self.tree.leaves + leaf,
            live.map(|cluster| centroids.inverse_weight(cluster)).fold(f64::NEG_INFINITY, f64::max),
        );
        while node > 0 && self.max_inverse_weight[node] != max_inverse_weight {
            self.max_inverse_weight[node] = max_inverse_weight;
            (node, max_inverse_weight) =
                (node / 2, max_inverse_weight.max(self.max_inverse_weight[node ^ 1]));
        }
    }

    /// Widens the boxes above `cluster` to hold it, with its remainder.
    fn follow(&mut self, centroids: &Centroids, cluster: usize) {
        let (position, remainder) = (centroids.position(cluster), centroids.remainder(cluster));
        let sides = |k: usize| {
            if remainder[k] == 0.0 {
                [position[k]; 2]
            } else {
                [position[k].next_down(), position[k].next_up()]
            }
        };
        let mut node = self.tree.leaves + self.leaf_of[cluster] as usize;
        while node > 0 && self.tree.widen(node, sides) {
            node /= 2;
        }
    }

    fn nearest(&self, centroids: &Centroids, cluster: usize) -> (usize, f64) {
        let leaf = self.leaf_of[cluster] as usize;
        let mut query = Query {
            index: self,
            centroids,
            cluster,
            inverse_weight: centroids.inverse_weight(cluster),
            found: (cluster, f64::INFINITY),
        };
        query.scan(self.tree.positions(leaf));
        self.tree.search_around(self.tree.leaves + leaf, &mut query);
        query.found
    }
}

struct Query<'a> {
    index: &'a CentroidTree,
    centroids: &'a Centroids,
    cluster: usize,
    inverse_weight: f64,
    found: (usize, f64),
}

impl Search for Query<'_> {
    #[inline(always)]
    fn distance(&self, sides: &[[f64; 2]]) -> f64 {
        let (position, remainder, mut square) =
            (self.centroids.position(self.cluster), self.centroids.remainder(self.cluster), 0.0);
        for (&sides, (&x, &remainder)) in sides.iter().zip(position.iter().zip(remainder)) {
            square += outside(sides, x, remainder).powi(2);
        }
        square
    }

    #[inline(always)]
    fn wants(&self, node: usize, distance: f64) -> bool {
        distance < self.found.1 * (self.inverse_weight + self.index.max_inverse_weight[node])
    }

    fn scan(&mut self, positions: Range<usize>) {
        for other in self.index.tree.order[positions].iter().map(|&other| other as usize) {
            if other != self.cluster && self.centroids.is_live(other) {
                let gap = self.centroids.gap(self.cluster, other);
                self.found =
                    std::hint::select_unpredictable(gap < self.found.1, (other, gap), self.found);
            }
        }
    }
}
