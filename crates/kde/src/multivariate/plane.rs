//! A fast Gauss transform in the plane, for targets that lie in columns.
//!
//! The whitened rows are reduced to moments in square cells, which form strips along the second
//! coordinate. For a column of targets the nearby strips collapse into one, and that is summed at each.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Points, Result, parallel};

use crate::gauss::cells::{CellIndex, locate};
use crate::gauss::series::{INVERSE_FACTORIALS, derivatives};

/// With cells this many bandwidths wide and eight terms along each side, a term is off by under 2e-6
/// of the kernel's peak.
const WIDTH: f64 = 0.625;
const TERMS: usize = 8;
/// Cells on each side that count: at least 5.6 bandwidths, where the kernel is 2e-7 of its peak.
const REACH: f64 = 9.5;

type Moments = [[f64; TERMS]; TERMS];

/// The occupied cells of one strip, ascending.
struct Strip {
    key: f64,
    cells: Vec<(f64, Moments)>,
}

pub(super) struct Plane {
    strips: Vec<Strip>,
    level: Level,
}

impl Plane {
    pub(super) fn new(
        whitened: &Points,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<Self> {
        let (n, level) = (whitened.n(), control.level());
        // Sorted into strips first, the rows then add to a few cells at a time, which stay in cache.
        let sorted = parallel::map_stage(
            control,
            "the density",
            n,
            parallel::ranges(n, 1 << 17),
            |rows| {
                let (mut index, mut members) =
                    (CellIndex::new(rows.len()), Vec::<Vec<[f64; 3]>>::new());
                dispatch!(level, _simd => for i in rows {
                    let (key, u) = locate(whitened.row(i)[0] * WIDTH.recip());
                let strip = index.number(key);
                    if strip == members.len() { members.push(Vec::new()); }
                    members[strip].push([u, whitened.row(i)[1] * WIDTH.recip(), weights.map_or(1.0, |weights| weights[i])]);
                });
                index.keys.into_iter().zip(members)
            },
        )?;
        let mut parts: Vec<(f64, Vec<[f64; 3]>)> = sorted.into_iter().flatten().collect();
        parts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let strips = parallel::map_stage(
            control,
            "the density",
            16 * n,
            parts.chunk_by(|a, b| a.0 == b.0),
            |parts| {
                let (mut index, mut moments) = (
                    CellIndex::new(parts.iter().map(|part| part.1.len()).sum()),
                    Vec::<Moments>::new(),
                );
                dispatch!(level, simd => for (_, members) in parts {
                for &[u, second, weight] in members {
                    let (key, v) = locate(second);
                    let cell = index.number(key);
                        if cell == moments.len() { moments.push([[0.0; TERMS]; TERMS]); }
                        add_powers(simd, &mut moments[cell], u, v, weight);
                    }
                });
                let mut cells: Vec<(f64, Moments)> = index.keys.into_iter().zip(moments).collect();
                cells.sort_by(|a, b| a.0.total_cmp(&b.0));
                Strip { key: parts[0].0, cells }
            },
        )?;
        Ok(Self { strips, level })
    }

    /// The weighted sums of the standard normal density at the targets `(first, second)`.
    pub(super) fn column(&self, first: f64, seconds: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut collapsed: Vec<(f64, [f64; TERMS])> = Vec::new();
        for (strip, factors) in within_reach(&self.strips, |strip| strip.key, first) {
            dispatch!(self.level, simd => for (key, moments) in &strip.cells {
                let mut sum = f64x8::splat(simd, 0.0);
                for p in 0..TERMS {
                    sum = f64x8::load_array_ref(simd, &moments[p]).mul_add(factors[p], sum);
                }
                collapsed.push((*key, sum.to_array()));
            });
        }
        collapsed.sort_by(|a, b| a.0.total_cmp(&b.0));
        collapsed.dedup_by(|(key, moments), (kept_key, kept)| {
            key == kept_key && {
                kept.iter_mut().zip(moments).for_each(|(sum, part)| *sum += *part);
                true
            }
        });
        let sum_at = |second| {
            within_reach(&collapsed, |cell| cell.0, second)
                .map(|((_, moments), factors)| {
                    (0..TERMS).map(|q| moments[q] * factors[q]).sum::<f64>()
                })
                .sum()
        };
        seconds.map(sum_at).collect()
    }
}

/// The items whose cells count at `target`, each with what its moments are multiplied by.
fn within_reach<T>(
    items: &[T],
    key: impl Fn(&T) -> f64,
    target: f64,
) -> impl Iterator<Item = (&T, [f64; TERMS])> {
    let away = move |item: &T| (target * WIDTH.recip() - key(item)) - 0.5;
    let (first, end) = (
        items.partition_point(|item| away(item) > REACH),
        items.partition_point(|item| away(item) >= -REACH),
    );
    items[first..end].iter().map(move |item| {
        let mut factors = derivatives::<TERMS>(0, away(item) * WIDTH, -WIDTH);
        factors.iter_mut().zip(INVERSE_FACTORIALS).for_each(|(factor, inverse)| *factor *= inverse);
        (item, factors)
    })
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
