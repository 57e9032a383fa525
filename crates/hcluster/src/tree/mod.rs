//! The result of clustering. Nothing here recurses, so a tree may be as deep as it has leaves.

mod cophenetic;
mod cut;
mod newick;
mod optimal_order;
mod order;
mod pairs;
mod silhouette;
mod suggestion;
mod sums;

use cairnstat_linalg_core::simd::prefetch;
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_linalg_core::{Error, ErrorKind, Place, Result};
use serde::{Deserialize, Serialize};

pub use self::order::reorder;
pub use self::pairs::Pairs;
pub use self::silhouette::{silhouettes, silhouettes_with};
pub use self::suggestion::Suggestion;
use crate::linkage::Link;
use crate::union_find::UnionFind;

/// One row of a linkage matrix. Leaves are `0..n`, and merge `i` makes node `n + i`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "(usize, usize, f64, usize)")]
pub struct Merge {
    /// The node drawn first.
    pub left: usize,
    /// The node drawn second.
    pub right: usize,
    /// The distance between the two.
    pub height: f64,
    /// The number of leaves under both.
    pub size: usize,
}

impl From<Merge> for (usize, usize, f64, usize) {
    fn from(merge: Merge) -> Self {
        (merge.left, merge.right, merge.height, merge.size)
    }
}

/// A binary tree of merges over `n` objects: SciPy's linkage matrix, checked.
///
/// ```
/// use cairnstat_hcluster::Tree;
///
/// let tree = Tree::from_matrix(&[[0.0, 2.0, 1.0, 2.0], [1.0, 3.0, 4.0, 3.0]])?;
/// assert_eq!(tree.order(), [1, 0, 2]);
/// assert_eq!(tree.cut_at(2.0)?, [0, 1, 0]);
/// assert_eq!(tree.to_newick(&["a", "b", "c"])?, "(b:4.0,(a:1.0,c:1.0):3.0);");
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredTree")]
pub struct Tree {
    format_version: FormatVersion<1>,
    linkage: Vec<Merge>,
}

#[derive(Deserialize)]
struct StoredTree {
    #[serde(rename = "format_version")]
    _format_version: FormatVersion<1>,
    linkage: Vec<[f64; 4]>,
}

impl TryFrom<StoredTree> for Tree {
    type Error = Error;

    fn try_from(stored: StoredTree) -> Result<Self> {
        Self::from_matrix(&stored.linkage)
    }
}

impl Tree {
    /// Checks the rows `[a, b, height, size]` of a linkage matrix. No rows make a tree of one leaf.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::OutOfRange`], with the cell, for a node that does not exist yet or is merged twice, a
    /// height that is negative or not finite, or a wrong size.
    pub fn from_matrix(rows: &[[f64; 4]]) -> Result<Self> {
        let n = rows.len() + 1;
        // The size of each node that exists and has not been merged yet.
        let mut waiting = vec![Some(1); n];
        let mut linkage = Vec::with_capacity(rows.len());
        for (i, &[a, b, height, size]) in rows.iter().enumerate() {
            let fault = |column, problem: String| {
                let remedy =
                    "supply a linkage matrix as SciPy writes it, with leaves counted from 0";
                Error::new(ErrorKind::OutOfRange, Place::Cell(i, column), problem, remedy)
            };
            let mut take = |column, node: f64| {
                let slot = waiting.get_mut(node as usize).filter(|_| node as usize as f64 == node);
                let slot = slot.ok_or_else(|| {
                    fault(column, format!("{node} is not a leaf or an earlier merge"))
                })?;
                slot.take().ok_or_else(|| fault(column, format!("node {node} is merged twice")))
            };
            let leaves: usize = take(0, a)? + take(1, b)?;
            if !(0.0..f64::INFINITY).contains(&height) {
                let problem = format!("the height is {height}, and must be finite and 0 or more");
                return Err(fault(2, problem));
            }
            if size != leaves as f64 {
                let problem = format!("the size is {size}, but the two nodes hold {leaves} leaves");
                return Err(fault(3, problem));
            }
            waiting.push(Some(leaves));
            linkage.push(Merge { left: a as usize, right: b as usize, height, size: leaves });
        }
        Ok(Self { format_version: FormatVersion, linkage })
    }

    /// Numbers the clusters that `links` make, in the order given.
    pub(crate) fn from_links(links: &[Link]) -> Self {
        /// The node that a set of objects makes so far.
        #[derive(Clone, Copy)]
        struct Node {
            number: u32,
            size: u32,
        }
        let n = links.len() + 1;
        let mut sets = UnionFind::new(n);
        let mut nodes: Vec<Node> = (0..n as u32).map(|number| Node { number, size: 1 }).collect();
        let merge = |(i, link): (usize, &Link)| {
            // In order of height, the links are all over memory. So parents are fetched well ahead,
            // and what they point to half as far ahead.
            if let Some(ahead) = links.get(i + 16) {
                prefetch(sets.parent(ahead.a));
                prefetch(sets.parent(ahead.b));
            }
            if let Some(ahead) = links.get(i + 8) {
                for parent in [ahead.a, ahead.b].map(|object| *sets.parent(object) as usize) {
                    prefetch(sets.parent(parent));
                    prefetch(&nodes[parent]);
                }
            }
            let (a, b) = (sets.root(link.a), sets.root(link.b));
            let (node_a, node_b) = (nodes[a], nodes[b]);
            let size = node_a.size + node_b.size;
            let (kept, absorbed) = if node_a.size < node_b.size { (b, a) } else { (a, b) };
            sets.absorb(kept, absorbed);
            nodes[kept] = Node { number: (n + i) as u32, size };
            // `abs` turns an input's -0 into 0.
            Merge {
                left: node_a.number.min(node_b.number) as usize,
                right: node_a.number.max(node_b.number) as usize,
                height: link.height.abs(),
                size: size as usize,
            }
        };
        Self {
            format_version: FormatVersion,
            linkage: links.iter().enumerate().map(merge).collect(),
        }
    }

    /// The number of leaves.
    pub fn n(&self) -> usize {
        self.linkage.len() + 1
    }

    /// The `n - 1` merges, in the order in which they were made.
    pub fn merges(&self) -> &[Merge] {
        &self.linkage
    }

    /// The rows `[a, b, height, size]` of SciPy's linkage matrix.
    pub fn to_matrix(&self) -> Vec<[f64; 4]> {
        self.linkage
            .iter()
            .map(|m| [m.left as f64, m.right as f64, m.height, m.size as f64])
            .collect()
    }

    /// The merges that are lower than one beneath them. Centroid and median linkage make these.
    pub fn inversions(&self) -> Vec<usize> {
        let height = |node| self.merge_at(node).map_or(0.0, |merge| merge.height);
        let inverted = |m: &Merge| m.height < height(m.left).max(height(m.right));
        (0..self.linkage.len()).filter(|&i| inverted(&self.linkage[i])).collect()
    }

    /// Fails unless `distances` are between as many objects as the tree has leaves.
    fn require_same_objects(&self, distances: Pairs) -> Result<()> {
        if distances.n() == self.n() {
            return Ok(());
        }
        let problem = format!(
            "the tree has {} leaves, and the distances are between {} objects",
            self.n(),
            distances.n()
        );
        Err(Error::shape(problem, "give the distances that the tree was made from"))
    }

    /// The same tree with each leaf `i` renamed `names[i]`.
    pub(crate) fn renamed(mut self, names: &[usize]) -> Self {
        let rename = |node: usize| names.get(node).copied().unwrap_or(node);
        for merge in &mut self.linkage {
            merge.left = rename(merge.left);
            merge.right = rename(merge.right);
        }
        self
    }

    /// The merge that made `node`, or `None` for a leaf.
    pub(crate) fn merge_at(&self, node: usize) -> Option<&Merge> {
        node.checked_sub(self.n()).map(|i| &self.linkage[i])
    }

    /// The number of leaves under `node`.
    pub(crate) fn size_of(&self, node: usize) -> usize {
        self.merge_at(node).map_or(1, |merge| merge.size)
    }

    /// The same tree with the two sides of each merge `i` swapped where `swap(i, merge)` says.
    pub(crate) fn flipped(&self, mut swap: impl FnMut(usize, &Merge) -> bool) -> Self {
        let flip = |(i, m): (usize, &Merge)| {
            if swap(i, m) { Merge { left: m.right, right: m.left, ..*m } } else { *m }
        };
        Self {
            format_version: FormatVersion,
            linkage: self.linkage.iter().enumerate().map(flip).collect(),
        }
    }
}
