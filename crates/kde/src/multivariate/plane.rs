//! A fast Gauss transform (Greengard and Strain, 1991) in the plane, for targets that lie in columns.
//!
//! The whitened rows are reduced to moments in square cells, which form strips along the second
//! coordinate. For a column of targets the nearby strips collapse into one, and that is summed at each.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Points, Result, parallel};

use crate::gauss::cells::{CellIndex, locate};
use crate::gauss::series::{INVERSE_FACTORIALS, derivatives};

/// With cells this many bandwidths wide and eight terms along each side, a term is off by under 2e-6
/// of the kernel's peak.
pub(super) const WIDTH: f64 = 0.625;
const TERMS: usize = 8;
/// Cells on each side that count: at least 5.6 bandwidths, where the kernel is 2e-7 of its peak.
const REACH: f64 = 9.5;
/// No row counts at a target that is more bandwidths away than this along either axis.
pub(super) const FARTHEST: f64 = (REACH + 1.0) * WIDTH;

type Moments = [[f64; TERMS]; TERMS];

/// The consecutive cells along one coordinate that count at a target.
pub(super) struct Reach {
    first: usize,
    /// What the moments of each are multiplied by.
    factors: Vec<[f64; TERMS]>,
}

/// A row within its strip, in cell widths.
#[derive(Clone, Copy)]
struct Member {
    /// The first coordinate, from the strip's centre.
    u: f64,
    second: f64,
    weight: f64,
}

/// The rows of one strip among one piece of the rows.
struct Part {
    key: f64,
    members: Vec<Member>,
}

/// The occupied cells of one strip, ascending.
struct Strip {
    key: f64,
    cells: Vec<(f64, Moments)>,
}

pub(super) struct Plane {
    strips: Vec<Strip>,
    /// Every key along the second coordinate, ascending, and for each strip the place of each cell's.
    keys: Vec<f64>,
    places: Vec<Vec<u32>>,
    level: Level,
}

impl Plane {
    /// Of the rows that `may_count`.
    pub(super) fn new(
        whitened: &Points,
        weights: Option<&[f64]>,
        may_count: impl Fn([f64; 2]) -> bool + Sync,
        control: &Control,
    ) -> Result<Self> {
        let n = whitened.n();
        let (level, values) = (control.level(), whitened.values().as_chunks::<2>().0);
        // Sorted into strips first, the rows then add to a few cells at a time, which stay in cache.
        let split = |rows: Range<usize>| {
            let mut index = CellIndex::new(rows.len());
            let mut members: Vec<Vec<Member>> = Vec::new();
            dispatch!(level, _simd => for i in rows {
                if !may_count(values[i]) {
                    continue;
                }
                let (key, u) = locate(values[i][0] * WIDTH.recip());
                let strip = index.number(key);
                if strip == members.len() {
                    members.push(Vec::with_capacity(64));
                }
                let second = values[i][1] * WIDTH.recip();
                let weight = weights.map_or(1.0, |weights| weights[i]);
                members[strip].push(Member { u, second, weight });
            });
            index.keys.into_iter().zip(members).map(|(key, members)| Part { key, members })
        };
        let pieces =
            parallel::map_stage(control, "the density", n, parallel::ranges(n, 1 << 17), split)?;
        let mut parts: Vec<Part> = pieces.into_iter().flatten().collect();
        parts.sort_by(|a, b| a.key.total_cmp(&b.key));
        let reduce = |parts: &[Part]| {
            let mut index = CellIndex::new(parts.iter().map(|part| part.members.len()).sum());
            let mut moments: Vec<Moments> = Vec::new();
            dispatch!(level, simd => for part in parts {
                for &Member { u, second, weight } in &part.members {
                    let (key, v) = locate(second);
                    let cell = index.number(key);
                    if cell == moments.len() {
                        moments.push([[0.0; TERMS]; TERMS]);
                    }
                    add_powers(simd, &mut moments[cell], u, v, weight);
                }
            });
            let mut cells: Vec<(f64, Moments)> = index.keys.into_iter().zip(moments).collect();
            cells.sort_by(|a, b| a.0.total_cmp(&b.0));
            Strip { key: parts[0].key, cells }
        };
        let by_strip = parts.chunk_by(|a, b| a.key == b.key);
        let strips = parallel::map_stage(control, "the density", 16 * n, by_strip, reduce)?;
        let own_keys = |strip: &Strip| Vec::from_iter(strip.cells.iter().map(|cell| cell.0));
        let mut keys: Vec<f64> = strips.iter().flat_map(own_keys).collect();
        keys.sort_by(f64::total_cmp);
        keys.dedup();
        let place = |key: f64| keys.partition_point(|&other| other < key) as u32;
        let places =
            strips.iter().map(|strip| own_keys(strip).into_iter().map(place).collect()).collect();
        Ok(Self { strips, keys, places, level })
    }

    /// The keys of the strips, ascending.
    pub(super) fn first_keys(&self) -> Vec<f64> {
        self.strips.iter().map(|strip| strip.key).collect()
    }

    /// The second keys, ascending, of the cells in the strips within `margin` of the key `first`.
    pub(super) fn second_keys(&self, first: f64, margin: f64) -> Vec<f64> {
        let start = self.strips.partition_point(|strip| first - strip.key > margin);
        let near = self.strips[start..].iter().take_while(|strip| strip.key - first <= margin);
        let mut keys: Vec<f64> = near.flat_map(|strip| &strip.cells).map(|cell| cell.0).collect();
        keys.sort_by(f64::total_cmp);
        keys.dedup();
        keys
    }

    /// What the cells are multiplied by at targets with these second coordinates.
    pub(super) fn targets(&self, seconds: impl Iterator<Item = f64>) -> Vec<Reach> {
        seconds.map(|second| within_reach(&self.keys, |&key| key, second)).collect()
    }

    /// The weighted sums of the standard normal density at ascending `targets` whose first coordinate is `first`.
    pub(super) fn column(&self, first: f64, targets: &[Reach]) -> Vec<f64> {
        let start = targets[0].first;
        let last = &targets[targets.len() - 1];
        let mut collapsed = vec![[0.0; TERMS]; last.first + last.factors.len() - start];
        let near = within_reach(&self.strips, |strip| strip.key, first);
        let mut sums = Vec::with_capacity(targets.len());
        dispatch!(self.level, simd => {
            for (strip, factors) in (near.first..).zip(&near.factors) {
                for ((_, moments), &place) in self.strips[strip].cells.iter().zip(&self.places[strip]) {
                    let Some(total) = collapsed.get_mut((place as usize).wrapping_sub(start)) else { continue };
                    let mut sum = f64x8::load_array_ref(simd, total);
                    for p in 0..TERMS {
                        sum = f64x8::load_array_ref(simd, &moments[p]).mul_add(factors[p], sum);
                    }
                    sum.store_array(total);
                }
            }
            for Reach { first, factors } in targets {
                let mut sum = f64x8::splat(simd, 0.0);
                for (total, factors) in collapsed[first - start..].iter().zip(factors) {
                    sum = f64x8::load_array_ref(simd, total).mul_add(f64x8::load_array_ref(simd, factors), sum);
                }
                sums.push(sum.reduce_sum());
            }
        });
        sums
    }
}

/// The ascending `items` whose cells count at `target`.
fn within_reach<T>(items: &[T], key: impl Fn(&T) -> f64, target: f64) -> Reach {
    let away = move |item: &T| (target * WIDTH.recip() - key(item)) - 0.5;
    let first = items.partition_point(|item| away(item) > REACH);
    let end = items.partition_point(|item| away(item) >= -REACH);
    let factors = |item: &T| {
        let mut factors = derivatives::<TERMS>(0, away(item) * WIDTH, -WIDTH);
        for (factor, inverse) in factors.iter_mut().zip(INVERSE_FACTORIALS) {
            *factor *= inverse;
        }
        factors
    };
    Reach { first, factors: items[first..end].iter().map(factors).collect() }
}

#[inline(always)]
fn add_powers<S: Simd>(simd: S, moments: &mut Moments, u: f64, v: f64, mut weight: f64) {
    let square = v * v;
    let low = f64x4::load_array(simd, [1.0, v, square, square * v]);
    let powers = low.combine(low * (square * square));
    for row in moments {
        powers.mul_add(weight, f64x8::load_array_ref(simd, row)).store_array(row);
        weight *= u;
    }
}
