//! Single linkage in few dimensions: Borůvka's rounds, with a k-d tree to find each group's nearest.
//!
//! A point remembers its nearest outsider, or how near one could be. Groups only grow, so it has to
//! search again only when that outsider has joined, and it might still beat its group's best.

use std::ops::Range;

use cairnstat_linalg_core::{Control, Result, parallel};

use super::kd_tree::{FEW_DIMS, KdTree, Search, outside};
use crate::linkage::{Link, STAGE};
use crate::union_find::UnionFind;

/// In place of a point or a group: none, or several.
const NONE: u32 = u32::MAX;
const LEAVES_PER_PIECE: usize = 256;
const POINTS_PER_PIECE: usize = 1 << 14;
/// A round whose searches look at more than one point in this many takes longer than all the sweeps.
const SWEEPS_WIN: usize = 12;

/// A point's nearest outsider at this squared distance or, with `NONE`, a lower bound on it.
#[derive(Clone, Copy)]
struct Outsider {
    gap: f64,
    point: u32,
}

/// Points are numbered by their position in the tree. `D` is their dimension, or 0 if that is not a constant.
struct Forest<const D: usize> {
    tree: KdTree,
    dims: usize,
    rows: Vec<f64>,
    group_of: Vec<u32>,
    /// The group that all of a node's points are in.
    node_groups: Vec<u32>,
}

/// Every link, or `None` once the tree stops pruning. It can find each point's near twin at a glance,
/// and then nothing beyond.
pub(super) fn links(
    tree: KdTree,
    rows: &[f64],
    dims: usize,
    control: &Control,
) -> Result<Option<Vec<Link>>> {
    match dims {
        2 => Forest::<2>::new(tree, rows, dims).links(control),
        3 => Forest::<3>::new(tree, rows, dims).links(control),
        _ => Forest::<0>::new(tree, rows, dims).links(control),
    }
}

/// A group, and the gap from one of its points to an outsider, and that point.
type Find = (u32, f64, u32);

fn keep_best(finds: Vec<Vec<Find>>, best: &mut [(f64, u32)]) {
    for (group, gap, point) in finds.into_iter().flatten() {
        if gap < best[group as usize].0 {
            best[group as usize] = (gap, point);
        }
    }
}

impl<const D: usize> Forest<D> {
    fn new(tree: KdTree, rows: &[f64], dims: usize) -> Self {
        let n = (rows.len() / dims) as u32;
        let (mut ordered, width) = (vec![0.0; rows.len()], if D > 0 { D } else { dims });
        parallel::map(
            rows.len(),
            ordered.chunks_mut(4096 * dims).zip(tree.order.chunks(4096)),
            |(ordered, order)| {
                for (row, &i) in ordered.chunks_exact_mut(width).zip(order) {
                    row.copy_from_slice(&rows[i as usize * width..][..width]);
                }
            },
        );
        Self {
            node_groups: vec![NONE; 2 * tree.leaves],
            tree,
            dims,
            rows: ordered,
            group_of: (0..n).collect(),
        }
    }

    #[inline(always)]
    fn row(&self, point: usize) -> &[f64] {
        let dims = if D > 0 { D } else { self.dims };
        &self.rows[point * dims..][..dims]
    }

    fn links(mut self, control: &Control) -> Result<Option<Vec<Link>>> {
        let n = self.group_of.len();
        let (mut links, mut count) = (Vec::with_capacity(n - 1), n);
        let mut outsiders = vec![Outsider { gap: 0.0, point: NONE }; n];
        let mut best = vec![(f64::INFINITY, NONE); n];
        while count > 1 {
            control.step(STAGE, links.len(), n - 1)?;
            let mut rest = &mut outsiders[..];
            let pieces = parallel::ranges(self.tree.leaves, LEAVES_PER_PIECE).map(|leaves| {
                let len = self.tree.positions(leaves.end - 1).end
                    - self.tree.positions(leaves.start).start;
                (leaves, rest.split_off_mut(..len).expect("leaves within the points"))
            });
            let finds = parallel::map_stage(
                &control.quiet(),
                STAGE,
                64 * n,
                pieces,
                |(leaves, outsiders)| self.search(leaves, outsiders, &best),
            )?;
            let Some(finds) = finds.into_iter().collect::<Option<Vec<_>>>() else {
                return Ok(None);
            };
            keep_best(finds, &mut best);

            let mut sets = UnionFind::new(count);
            for &(height, from) in &best {
                let ends = [from as usize, outsiders[from as usize].point as usize];
                let (a, b) = (
                    sets.root(self.group_of[ends[0]] as usize),
                    sets.root(self.group_of[ends[1]] as usize),
                );
                if a != b {
                    sets.absorb(a.min(b), a.max(b));
                    links.push(Link {
                        a: self.tree.order[ends[0]] as usize,
                        b: self.tree.order[ends[1]] as usize,
                        height,
                    });
                }
            }
            count = self.regroup(&mut sets, count);
            best.truncate(count);
            self.choose(&mut outsiders, &mut best);
        }
        Ok(Some(links))
    }

    /// Forgets the outsiders that have joined, and sets each group's best link, and its point, from the rest.
    fn choose(&self, outsiders: &mut [Outsider], best: &mut [(f64, u32)]) {
        let pieces = outsiders.chunks_mut(POINTS_PER_PIECE).zip((0..).step_by(POINTS_PER_PIECE));
        let finds = parallel::map(self.group_of.len(), pieces, |(outsiders, first)| {
            // Neighbours in the tree are mostly of one group, which then needs just one find.
            let mut finds: Vec<Find> = Vec::new();
            for (point, (outsider, &group)) in
                (first..).zip(outsiders.iter_mut().zip(&self.group_of[first as usize..]))
            {
                if self.group_of.get(outsider.point as usize).is_none_or(|&other| other == group) {
                    outsider.point = NONE;
                    continue;
                }
                match finds.last_mut() {
                    Some(last) if last.0 == group && outsider.gap < last.1 => {
                        *last = (group, outsider.gap, point)
                    }
                    Some(last) if last.0 == group => {}
                    _ => finds.push((group, outsider.gap, point)),
                }
            }
            finds
        });
        best.fill((f64::INFINITY, NONE));
        keep_best(finds, best);
    }

    /// Numbers the joined groups anew, and returns their count.
    fn regroup(&mut self, sets: &mut UnionFind, count: usize) -> usize {
        let (mut numbers, mut next) = (vec![0; count], 0);
        for group in 0..count {
            // A root is the lowest of its set, so it is numbered first.
            let root = sets.root(group);
            numbers[group] = if root == group { next } else { numbers[root] };
            next += u32::from(root == group);
        }
        let n = self.group_of.len();
        parallel::map(n, self.group_of.chunks_mut(POINTS_PER_PIECE), |groups| {
            groups.iter_mut().for_each(|group| *group = numbers[*group as usize])
        });
        let shared = |groups: &[u32]| {
            if groups.iter().all(|&group| group == groups[0]) { groups[0] } else { NONE }
        };
        let leaves = self.node_groups[self.tree.leaves..].chunks_mut(LEAVES_PER_PIECE).enumerate();
        parallel::map(n, leaves, |(k, groups)| {
            for (leaf, group) in (k * LEAVES_PER_PIECE..).zip(groups) {
                *group = shared(&self.group_of[self.tree.positions(leaf)]);
            }
        });
        for node in (1..self.tree.leaves).rev() {
            self.node_groups[node] = shared(&self.node_groups[2 * node..][..2]);
        }
        next as usize
    }

    /// Finds the outsiders of the points in `leaves` that might give their group a better link.
    /// Returns those that do, or `None` if the tree prunes too little.
    fn search(
        &self,
        leaves: Range<usize>,
        outsiders: &mut [Outsider],
        best: &[(f64, u32)],
    ) -> Option<Vec<Find>> {
        let mut finds = Vec::new();
        let mut scanned = 0;
        // What this piece has found for recent groups. Other pieces' finds would vary with timing.
        let mut recent = [(NONE, 0.0); 256];
        let first = self.tree.positions(leaves.start).start;
        for leaf in leaves {
            // The first searches from a group have no limit yet, and so get a head start.
            let allowed = (self.tree.positions(leaf).start - first + 128) * self.group_of.len();
            if self.dims > FEW_DIMS && scanned > allowed / SWEEPS_WIN {
                return None;
            }
            for point in self.tree.positions(leaf) {
                let (group, outsider) = (self.group_of[point], &mut outsiders[point - first]);
                let (cached, limit) = &mut recent[group as usize % 256];
                if *cached != group {
                    (*cached, *limit) = (group, best[group as usize].0);
                }
                if outsider.point != NONE || outsider.gap >= *limit {
                    continue;
                }
                // Looking farther than needed gives a bound that lasts for more rounds.
                let mut query = Query {
                    forest: self,
                    from: self.row(point),
                    group,
                    found: Outsider { gap: 2.5 * *limit, point: NONE },
                    scanned: 0,
                };
                let mut node = self.tree.leaves + leaf;
                if self.node_groups[node] != group {
                    query.scan(self.tree.positions(leaf));
                }
                while node > 1 && self.node_groups[node / 2] == group {
                    node /= 2;
                }
                self.tree.search_around(node, &mut query);
                *outsider = query.found;
                scanned += query.scanned;
                if outsider.gap < *limit {
                    *limit = outsider.gap;
                    finds.push((group, outsider.gap, point as u32));
                }
            }
        }
        Some(finds)
    }
}

struct Query<'a, const D: usize> {
    forest: &'a Forest<D>,
    from: &'a [f64],
    group: u32,
    found: Outsider,
    scanned: usize,
}

impl<const D: usize> Search for Query<'_, D> {
    #[inline(always)]
    fn distance(&self, sides: &[[f64; 2]]) -> f64 {
        let mut square = 0.0;
        for k in 0..if D > 0 { D } else { sides.len() } {
            square += outside(sides[k], self.from[k], 0.0).powi(2);
        }
        square
    }

    #[inline(always)]
    fn wants(&self, node: usize, distance: f64) -> bool {
        distance < self.found.gap && self.forest.node_groups[node] != self.group
    }

    #[inline(always)]
    fn is_within(&self, sides: &[[f64; 2]]) -> bool {
        let mut room = f64::INFINITY;
        for k in 0..if D > 0 { D } else { sides.len() } {
            for side in [self.from[k] - sides[k][0], sides[k][1] - self.from[k]] {
                room = if side < room { side } else { room };
            }
        }
        room * room >= self.found.gap
    }

    #[inline(always)]
    fn scan(&mut self, positions: Range<usize>) {
        self.scanned += positions.len();
        // As integers, which order alike, the comparisons compile without branches.
        let (mut least, mut nearest) = (self.found.gap.to_bits(), self.found.point);
        for (point, &group) in positions.clone().zip(&self.forest.group_of[positions]) {
            let (row, mut gap) = (self.forest.row(point), 0.0);
            for (x, from) in row.iter().zip(&self.from[..row.len()]) {
                gap += (x - from).powi(2);
            }
            let gap = gap.to_bits() | u64::from(group == self.group) << 63;
            (least, nearest) =
                std::hint::select_unpredictable(gap < least, (gap, point as u32), (least, nearest));
        }
        self.found = Outsider { gap: f64::from_bits(least), point: nearest };
    }
}
