//! Keeping each cluster's few nearest out of a sweep over pairs.

use std::ops::Range;
use std::sync::Mutex;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, ensure_values, parallel};

/// Gets `(i, j, gaps)`: the gaps from one band's cluster `i` to another's from `j` on.
pub(super) type Take<'a> = &'a mut dyn FnMut(usize, usize, &[f64]);

/// A key that puts clusters in no order. In sorted data nearly every one would improve on the last.
pub(super) fn shuffled(cluster: u32) -> u32 {
    let mixed = cluster.wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

/// How many to keep of a `share` of the clusters, to be nearly sure of the `length` nearest of all.
fn length_so_far(length: usize, share: f64) -> usize {
    let expected = length as f64 * share;
    ((expected + 2.0 * expected.sqrt()) as usize + 3).min(length)
}

/// The shortlists of some clusters.
pub(super) struct Shortlists {
    length: usize,
    /// Nothing that has been left off a list is nearer than its limit.
    pub(super) limits: Vec<f64>,
    /// Up to twice `length`, so that a list is seldom sorted out.
    found: Vec<Vec<(u32, f64)>>,
}

impl Shortlists {
    pub(super) fn new(count: usize, length: usize) -> Self {
        let found = (0..count).map(|_| Vec::new()).collect();
        Self { length, limits: vec![f64::INFINITY; count], found }
    }

    #[inline]
    pub(super) fn add(&mut self, own: usize, other: u32, gap: f64) {
        if gap < self.limits[own] {
            self.found[own].push((other, gap));
            if self.found[own].len() >= 2 * self.length {
                self.shorten(own);
            }
        }
    }

    fn shorten(&mut self, own: usize) {
        let found = &mut self.found[own];
        if found.len() > self.length {
            // Bits order as non-negative numbers do, and compare faster.
            let last =
                found.select_nth_unstable_by_key(self.length - 1, |(_, gap)| gap.to_bits()).1;
            self.limits[own] = last.1;
            found.truncate(self.length);
        }
    }

    /// Calls `consider(self, k)` for each of `gaps` that is under the limit of `own`.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(
        &mut self,
        simd: S,
        own: usize,
        gaps: &[f64],
        mut consider: impl FnMut(&mut Self, usize),
    ) {
        let (whole, rest) = gaps.as_chunks::<8>();
        for (k, lanes) in whole.iter().enumerate() {
            let near = f64x8::load_array_ref(simd, lanes).simd_lt(self.limits[own]);
            if near.any_true() {
                each_lane(near.to_bitmask(), |lane| consider(self, 8 * k + lane));
            }
        }
        for k in gaps.len() - rest.len()..gaps.len() {
            if gaps[k] < self.limits[own] {
                consider(self, k);
            }
        }
    }

    /// Each cluster's limit and list.
    pub(super) fn finish(mut self) -> Vec<Shortlist> {
        (0..self.found.len()).for_each(|own| self.shorten(own));
        self.limits.into_iter().zip(self.found).collect()
    }
}

/// A bound on the clusters that are not listed, and those that are, with their gaps.
pub(super) type Shortlist = (f64, Vec<(u32, f64)>);

#[inline(always)]
fn each_lane(mut lanes: u64, mut visit: impl FnMut(usize)) {
    while lanes != 0 {
        visit(lanes.trailing_zeros() as usize);
        lanes &= lanes - 1;
    }
}

/// Offers the `gaps` from one cluster to a run of others to the lists of both sides. `clusters` has the
/// numbers of that one and of the first in the run.
#[inline(always)]
fn offer<S: Simd>(
    simd: S,
    (rows, i): (&mut Shortlists, usize),
    (columns, j): (&mut Shortlists, usize),
    clusters: [usize; 2],
    gaps: &[f64],
) {
    for (start, gaps) in (0..).step_by(64).zip(gaps.chunks(64)) {
        let (whole, rest) = gaps.as_chunks::<8>();
        let (own, others) = (rows.limits[i], columns.limits[j + start..].as_chunks::<8>().0);
        let mut near =
            if rest.is_empty() { 0 } else { ((1 << rest.len()) - 1) << (8 * whole.len()) };
        for (k, (lanes, others)) in whole.iter().zip(others).enumerate() {
            let limits = f64x8::load_array_ref(simd, others).max(own);
            near |= f64x8::load_array_ref(simd, lanes).simd_lt(limits).to_bitmask() << (8 * k);
        }
        each_lane(near, |k| {
            rows.add(i, (clusters[1] + start + k) as u32, gaps[k]);
            columns.add(j + start + k, clusters[0] as u32, gaps[k]);
        });
    }
}

/// The shortlists of all clusters, from one sweep that meets each pair once. The clusters are numbered
/// along `bands`, in no order, and `visit(a, b, take)` gives the gaps from band `a` to band `b`, for `a <= b`.
///
/// Bands meet as teams do in a league: in each round, each has one opponent. So no two threads write
/// to one list, and each list sees the others in a fixed order.
pub(super) fn of_all(
    bands: &[Range<usize>],
    length: usize,
    stage: &'static str,
    control: &Control,
    visit: impl Fn(usize, usize, Take) -> Result<()> + Sync,
) -> Result<Vec<Shortlist>> {
    let (count, level) = (bands.len(), control.level());
    let clusters = bands.last().map_or(0, |band| band.end);
    // Here and in the lists that are made of these.
    ensure_values(clusters, 7 * length, "the lists of neighbours")?;
    let work = if count > 1 { parallel::THREADED_WORK } else { 0 };
    // A limit is a true bound however early it is set, and a low one spares most of the listing.
    let length_after = |met: usize| length_so_far(length, met as f64 / count as f64);
    let lists = parallel::map_stage(&control.quiet(), stage, work, 0..count, |a| {
        let (mut own, start) = (Shortlists::new(bands[a].len(), length_after(1)), bands[a].start);
        visit(a, a, &mut |i, j, gaps| {
            dispatch!(level, simd => own.scan(simd, i, gaps, |own, k| {
                if j + k != i {
                    own.add(i, (start + j + k) as u32, gaps[k]);
                }
            }))
        })?;
        Ok(Mutex::new(own))
    })?;
    let lists = lists.into_iter().collect::<Result<Vec<_>>>()?;
    let lock = |band: usize| lists[band].lock().expect("no sweep panics");
    for round in 0..count {
        control.step(stage, round, count)?;
        let pairs = (0..count).map(|a| (a, (count + round - a) % count)).filter(|(a, b)| a < b);
        let met = parallel::map_stage(&control.quiet(), stage, work, pairs, |(a, b)| {
            let (rows, columns) = (&mut *lock(a), &mut *lock(b));
            (rows.length, columns.length) = (length_after(round + 2), length_after(round + 2));
            visit(a, b, &mut |i, j, gaps| {
                let clusters = [bands[a].start + i, bands[b].start + j];
                dispatch!(level, simd => offer(simd, (rows, i), (columns, j), clusters, gaps))
            })
        })?;
        met.into_iter().collect::<Result<()>>()?;
    }
    let finish = |lists: Mutex<Shortlists>| lists.into_inner().expect("no sweep panics").finish();
    Ok(parallel::map(work, lists, finish).into_iter().flatten().collect())
}
