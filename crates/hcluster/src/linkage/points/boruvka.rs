//! Single linkage in few dimensions: Borůvka's rounds, with a k-d tree to find each group's nearest.
//!
//! A point remembers its nearest outsider, or how near one could be. Groups only grow, so it has to
//! search again only when that outsider has joined, and it might still beat its group's best. The points
//! of a leaf search together, one in each lane of a vector.

use std::ops::Range;

use cairnstat_linalg_core::kd_tree::{KdTree, Search, outside};
use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, parallel};

use super::pruning::{FEW_DIMS, LEAF};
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
                |(leaves, outsiders)| self.search(leaves, outsiders, &best, control.level()),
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
        level: Level,
    ) -> Option<Vec<Find>> {
        let mut finds = Vec::new();
        let mut query = Query::new(self, level);
        // What this piece has found for recent groups. Other pieces' finds would vary with timing.
        let mut recent = [(NONE, 0.0); 256];
        let first = self.tree.positions(leaves.start).start;
        for leaf in leaves {
            // The first searches from a group have no limit yet, and so get a head start.
            let allowed = (self.tree.positions(leaf).start - first + 128) * self.group_of.len();
            if self.dims > FEW_DIMS && query.scanned > allowed / SWEEPS_WIN {
                return None;
            }
            for point in self.tree.positions(leaf) {
                let (group, outsider) = (self.group_of[point], outsiders[point - first]);
                let limit = limit_of(&mut recent, group, best);
                // Looking farther than needed gives a bound that lasts for more rounds.
                query.add_if(
                    (outsider.point == NONE) & (outsider.gap < *limit),
                    point,
                    2.5 * *limit,
                );
            }
            for lane in 0..query.run(leaf) {
                let (point, gap) = (query.own[lane], query.gaps[lane]);
                outsiders[point - first] = Outsider { gap, point: query.found[lane] as u32 };
                let group = self.group_of[point];
                let limit = limit_of(&mut recent, group, best);
                if gap < *limit {
                    *limit = gap;
                    finds.push((group, gap, point as u32));
                }
            }
        }
        Some(finds)
    }
}

/// The gap of a group's best link, from those that are `recent` if it is among them.
#[inline(always)]
fn limit_of<'a>(recent: &'a mut [(u32, f64); 256], group: u32, best: &[(f64, u32)]) -> &'a mut f64 {
    let (cached, limit) = &mut recent[group as usize % 256];
    *limit = std::hint::select_unpredictable(*cached == group, *limit, best[group as usize].0);
    *cached = group;
    limit
}

/// A search from some points of one leaf.
struct Query<'a, const D: usize> {
    forest: &'a Forest<D>,
    level: Level,
    count: usize,
    own: [usize; LEAF],
    /// Their coordinates, axis by axis.
    axes: Vec<[f64; LEAF]>,
    groups: [u64; LEAF],
    /// The group that they are all in.
    group: u32,
    /// The squared distance within which each still looks, which is 0 in a spare lane.
    gaps: [f64; LEAF],
    found: [u64; LEAF],
    /// How often a vector has met a point.
    scanned: usize,
}

impl<'a, const D: usize> Query<'a, D> {
    fn new(forest: &'a Forest<D>, level: Level) -> Self {
        Self {
            forest,
            level,
            count: 0,
            own: [0; LEAF],
            axes: vec![[0.0; LEAF]; forest.dims],
            groups: [0; LEAF],
            group: NONE,
            gaps: [0.0; LEAF],
            found: [0; LEAF],
            scanned: 0,
        }
    }

    #[inline(always)]
    fn add_if(&mut self, is_wanted: bool, point: usize, gap: f64) {
        (self.own[self.count], self.gaps[self.count]) = (point, gap);
        self.count += usize::from(is_wanted);
    }

    /// Searches from the points that have been added, and returns how many they were.
    fn run(&mut self, leaf: usize) -> usize {
        if self.count == 0 {
            return 0;
        }
        let Forest { tree, group_of, node_groups, .. } = self.forest;
        self.gaps[self.count..].fill(0.0);
        self.found = [NONE.into(); LEAF];
        self.group = group_of[self.own[0]];
        for (lane, &point) in self.own[..self.count].iter().enumerate() {
            for (axis, &x) in self.axes.iter_mut().zip(self.forest.row(point)) {
                axis[lane] = x;
            }
            self.groups[lane] = group_of[point].into();
            self.group = if group_of[point] == self.group { self.group } else { NONE };
        }
        let mut node = tree.leaves + leaf;
        if node_groups[node] == NONE {
            self.scan(tree.positions(leaf));
        }
        while node > 1 && node_groups[node / 2] != NONE {
            node /= 2;
        }
        tree.search_around(node, self);
        std::mem::take(&mut self.count)
    }

    #[inline(always)]
    fn axes(&self) -> &[[f64; LEAF]] {
        &self.axes[..if D > 0 { D } else { self.axes.len() }]
    }

    /// The lanes in use, eight at a time.
    #[inline(always)]
    fn vectors(&self) -> impl Iterator<Item = Range<usize>> + use<D> {
        (0..self.count.div_ceil(8).min(LEAF / 8)).map(|k| 8 * k..8 * k + 8)
    }
}

impl<const D: usize> Search for Query<'_, D> {
    /// From the first point, which is enough to choose between two nodes.
    #[inline(always)]
    fn distance(&self, sides: &[[f64; 2]]) -> f64 {
        let mut square = 0.0;
        for (axis, &sides) in self.axes().iter().zip(sides) {
            square += outside(sides, axis[0], 0.0).powi(2);
        }
        square
    }

    #[inline(always)]
    fn wants(&self, node: usize, _: f64) -> bool {
        let group = self.forest.node_groups[node];
        if group == self.group && group != NONE {
            return false;
        }
        let sides = self.forest.tree.sides(node);
        dispatch!(self.level, simd => {
            let mut is_wanted = false;
            for lanes in self.vectors() {
                let mut square = f64x8::splat(simd, 0.0);
                for (axis, &[low, high]) in self.axes().iter().zip(sides) {
                    let x = f64x8::from_slice(simd, &axis[lanes.clone()]);
                    let outside = x - x.max(low).min(high);
                    square = outside.mul_add(outside, square);
                }
                let is_near = square.simd_lt(f64x8::from_slice(simd, &self.gaps[lanes.clone()]));
                let is_own = u64x8::from_slice(simd, &self.groups[lanes]).simd_eq(u64::from(group));
                is_wanted |= (is_near & !is_own).any_true();
            }
            is_wanted
        })
    }

    #[inline(always)]
    fn is_within(&self, sides: &[[f64; 2]]) -> bool {
        dispatch!(self.level, simd => {
            let mut is_within = true;
            for lanes in self.vectors() {
                let mut room = f64x8::splat(simd, f64::INFINITY);
                for (axis, &[low, high]) in self.axes().iter().zip(sides) {
                    let x = f64x8::from_slice(simd, &axis[lanes.clone()]);
                    room = room.min((x - low).min(-x + high));
                }
                is_within &= (room * room).simd_ge(f64x8::from_slice(simd, &self.gaps[lanes])).all_true();
            }
            is_within
        })
    }

    #[inline(always)]
    fn scan(&mut self, positions: Range<usize>) {
        let groups = &self.forest.group_of[positions.clone()];
        dispatch!(self.level, simd => for lanes in self.vectors() {
            self.scanned += positions.len();
            let own = u64x8::from_slice(simd, &self.groups[lanes.clone()]);
            let mut least = f64x8::from_slice(simd, &self.gaps[lanes.clone()]);
            let mut nearest = u64x8::from_slice(simd, &self.found[lanes.clone()]);
            for (point, &group) in positions.clone().zip(groups) {
                let is_own = own.simd_eq(u64::from(group));
                let mut gap = is_own.select(f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, 0.0));
                for (axis, &x) in self.axes().iter().zip(self.forest.row(point)) {
                    let apart = f64x8::from_slice(simd, &axis[lanes.clone()]) - x;
                    gap = apart.mul_add(apart, gap);
                }
                nearest = gap.simd_lt(least).select(u64x8::splat(simd, point as u64), nearest);
                least = least.min(gap);
            }
            least.store_slice(&mut self.gaps[lanes.clone()]);
            nearest.store_slice(&mut self.found[lanes]);
        })
    }
}
