//! Single linkage of distances in linear memory, reading the triangle only along its rows.
//!
//! Borůvka's rounds join every group to its nearest, in one pass over the triangle each. Once the
//! groups are few, one more pass makes the matrix between them, and Prim's algorithm finishes.
//!
//! A link is recorded between the groups' *cores*, not the two closest objects. A core is an end of
//! the group's shortest link, and every member reaches it by links no longer than the member's
//! distance to anything outside. So the tree is the same, and no pass has to track positions.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Distances, Result, parallel, triangle};

use super::scan::{self, CLOSED, OPEN};
use super::{Link, STAGE};
use crate::union_find::{UnionFind, number_by_first_appearance};

/// The matrix between groups may have this many entries for each object.
const MATRIX_ENTRIES_PER_OBJECT: usize = 200;

pub(super) fn links(distances: &Distances, control: &Control) -> Result<Vec<Link>> {
    let n = distances.n();
    let mut links = Vec::with_capacity(n - 1);
    let mut groups = Groups::new((0..n).collect(), (0..n).collect());
    while groups.count().pow(2) > MATRIX_ENTRIES_PER_OBJECT * n {
        groups = groups.join(&nearest_groups(distances, &groups, control)?, &mut links);
    }
    let matrix = matrix_between(distances, &groups, control)?;
    prim(&matrix, groups.count(), &groups.cores, control.level(), &mut links);
    Ok(links)
}

/// A partition of the objects, numbered in the order of each group's first object.
struct Groups {
    group_of: Vec<usize>,
    cores: Vec<usize>,
    /// The objects sorted by group, and where each group starts among them.
    members: Vec<usize>,
    starts: Vec<usize>,
}

impl Groups {
    fn new(group_of: Vec<usize>, cores: Vec<usize>) -> Self {
        let mut members: Vec<usize> = (0..group_of.len()).collect();
        members.sort_by_key(|&object| group_of[object]);
        let mut starts = vec![0];
        for group in members.chunk_by(|&a, &b| group_of[a] == group_of[b]) {
            starts.push(starts[starts.len() - 1] + group.len());
        }
        Self { group_of, cores, members, starts }
    }

    fn count(&self) -> usize {
        self.cores.len()
    }

    fn members(&self, group: usize) -> &[usize] {
        &self.members[self.starts[group]..self.starts[group + 1]]
    }

    /// Runs of groups, few enough that each can have its own scratch rows.
    fn pieces(&self) -> Vec<Range<usize>> {
        let pairs = triangle::pair_count(self.group_of.len());
        triangle::bands(self.count(), parallel::piece_count(pairs, 1 << 18).max(pairs >> 26))
    }

    /// Joins each group to its nearest, shortest link first.
    fn join(&self, nearest: &[(f64, usize)], links: &mut Vec<Link>) -> Self {
        let mut order: Vec<usize> = (0..self.count()).collect();
        order.sort_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0));
        let mut sets = UnionFind::new(self.count());
        // A root is the first group of its set to have been joined, so it has the shortest link.
        let mut joined_at = vec![usize::MAX; self.count()];
        for (step, group) in order.into_iter().enumerate() {
            let (height, other) = nearest[group];
            joined_at[group] = step;
            let (a, b) = (sets.root(group), sets.root(other));
            if a != b {
                links.push(Link { a: self.cores[group], b: self.cores[other], height });
                if joined_at[a] < joined_at[b] { sets.absorb(a, b) } else { sets.absorb(b, a) }
            }
        }
        let roots: Vec<usize> = self.group_of.iter().map(|&group| sets.root(group)).collect();
        let group_of = number_by_first_appearance(roots.iter().copied(), self.count());
        let mut cores = vec![0; group_of.iter().max().map_or(0, |last| last + 1)];
        group_of.iter().zip(roots).for_each(|(&group, root)| cores[group] = self.cores[root]);
        Self::new(group_of, cores)
    }
}

/// Calls `take(group, first, gaps)` for each group of `piece`, with its least distances to the objects
/// from `first` on. Over all calls, each pair of objects in different groups counts once. The
/// group's own members are left out, or get an infinite distance.
fn reach(
    distances: &Distances,
    groups: &Groups,
    piece: Range<usize>,
    control: &Control,
    mut take: impl FnMut(usize, usize, &[f64]),
) {
    let lower = |least: &mut [f64], row: &[f64]| {
        dispatch!(control.level(), _simd => for (least, &distance) in least.iter_mut().zip(row) {
            *least = if distance < *least { distance } else { *least };
        });
    };
    let mut least = Vec::new();
    for group in piece {
        let (&leader, others) = groups.members(group).split_first().expect("a group has a member");
        if others.is_empty() {
            take(group, leader + 1, distances.row(leader));
            continue;
        }
        distances.row(leader).clone_into(&mut least);
        others
            .iter()
            .for_each(|&member| lower(&mut least[member - leader..], distances.row(member)));
        others.iter().for_each(|&member| least[member - leader - 1] = CLOSED);
        take(group, leader + 1, &least);
    }
}

/// For each group, the distance to its nearest group, and that group.
fn nearest_groups(
    distances: &Distances,
    groups: &Groups,
    control: &Control,
) -> Result<Vec<(f64, usize)>> {
    let (n, level) = (groups.group_of.len(), control.level());
    let (open, mut nearest) = (vec![OPEN; n], vec![(CLOSED, 0); groups.count()]);
    // A few pieces at a time, which bounds their scratch rows and lets a long pass be cancelled.
    let pieces = groups.pieces();
    for (done, batch) in pieces.chunks(32).enumerate() {
        let found = parallel::map_stage(
            &control.quiet(),
            STAGE,
            n * n / 4,
            batch.iter().cloned(),
            |piece| {
                let (mut gaps, mut sources, mut outgoing) =
                    (vec![CLOSED; n], vec![0; n], vec![(CLOSED, 0); piece.len()]);
                reach(distances, groups, piece.clone(), control, |group, first, row| {
                    dispatch!(level, simd => lower_columns::<_, true>(simd, row, group, &mut gaps[first..], &mut sources[first..]));
                    let best = &mut outgoing[group - piece.start];
                    if let Some((at, gap)) = scan::least_below(level, row, &open, best.0) {
                        *best = (gap, groups.group_of[first + at]);
                    }
                });
                (piece.zip(outgoing), gaps, sources)
            },
        )?;
        control.step(STAGE, 32 * done, pieces.len())?;
        for (outgoing, gaps, sources) in found {
            let incoming = (0..n)
                .map(|object| (groups.group_of[object], (gaps[object], sources[object] as usize)));
            for (group, found) in incoming.chain(outgoing) {
                if found.0 < nearest[group].0 {
                    nearest[group] = found;
                }
            }
        }
    }
    Ok(nearest)
}

/// Lowers `gaps` to `row` where that is less, noting `source` there. If that is `SELDOM`, it tests first.
#[inline(always)]
fn lower_columns<S: Simd, const SELDOM: bool>(
    simd: S,
    row: &[f64],
    source: usize,
    gaps: &mut [f64],
    sources: &mut [u64],
) {
    let source = u64x8::splat(simd, source as u64);
    let whole = row.len() / 8 * 8;
    let columns = gaps.as_chunks_mut::<8>().0.iter_mut().zip(sources.as_chunks_mut::<8>().0);
    for (lanes, (gaps, sources)) in row.as_chunks::<8>().0.iter().zip(columns) {
        let (new, old) = (f64x8::load_array_ref(simd, lanes), f64x8::load_array_ref(simd, gaps));
        if !SELDOM || new.simd_lt(old).any_true() {
            new.simd_lt(old)
                .select(source, u64x8::load_array_ref(simd, sources))
                .store_array(sources);
            new.min(old).store_array(gaps);
        }
    }
    for k in whole..row.len() {
        if row[k] < gaps[k] {
            (gaps[k], sources[k]) = (row[k], source[0]);
        }
    }
}

/// The square matrix of least distances between groups.
fn matrix_between(distances: &Distances, groups: &Groups, control: &Control) -> Result<Vec<f64>> {
    const TILE: usize = 32;
    let (n, count) = (groups.group_of.len(), groups.count());
    let mut matrix = vec![CLOSED; count * count];
    let pieces = matrix.chunks_mut(TILE * count).zip(parallel::ranges(count, TILE));
    parallel::map_stage(control, STAGE, n * n / 4, pieces, |(rows, piece)| {
        reach(distances, groups, piece.clone(), control, |group, first, row| {
            let least = &mut rows[(group - piece.start) * count..];
            for (&gap, &other) in row.iter().zip(&groups.group_of[first..]) {
                least[other] = if gap < least[other] { gap } else { least[other] };
            }
        });
    })?;
    control.step(STAGE, count, count)?;
    for rows in parallel::ranges(count, TILE) {
        for j in 0..rows.end {
            for i in rows.start.max(j + 1)..rows.end {
                let least = matrix[i * count + j].min(matrix[j * count + i]);
                (matrix[i * count + j], matrix[j * count + i]) = (least, least);
            }
        }
    }
    Ok(matrix)
}

/// Grows one tree, always by the group nearest to it.
pub(super) fn prim(
    matrix: &[f64],
    stride: usize,
    cores: &[usize],
    level: Level,
    links: &mut Vec<Link>,
) {
    let (mut stores, mut sources) = ([const { Vec::new() }; 2], vec![0; stride]);
    let [gaps, outside] = stores.each_mut().map(|store| scan::aligned(store, stride, CLOSED));
    outside.fill(OPEN);
    let mut newest = 0;
    dispatch!(level, simd => for _ in 1..cores.len() {
        outside[newest] = CLOSED;
        lower_columns::<_, false>(simd, &matrix[newest * stride..][..stride], newest, gaps, &mut sources);
        let height;
        (newest, height) = scan::least_at(simd, gaps, outside);
        links.push(Link { a: cores[sources[newest] as usize], b: cores[newest], height });
    });
}
