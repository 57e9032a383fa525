//! The SIMD loop behind every metric: four rows against panels of eight.

use std::ops::Range;

use crate::parallel;
use crate::simd::*;

/// Rows measured from at once.
const ROWS: usize = 4;
/// Rows measured to at once, one in each lane.
pub(super) const LANES: usize = 8;
/// Panels at a time, where one fits a register. With fewer, each sum waits on its last addition.
const ABREAST: usize = 4;

/// What is summed over the columns of two embedded rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Euclidean {
        unit: f64,
    },
    Squared {
        factor: f64,
    },
    Manhattan,
    Chebyshev,
    Minkowski {
        power: f64,
    },
    BrayCurtis,
    /// Bray-Curtis on values that are not negative, with each row's total in an extra last column.
    Abundances,
    Canberra,
    Hamming {
        columns: f64,
    },
    /// On packed bits: those that differ, over those plus `shared_weight` times the ones in common.
    Bits {
        shared_weight: f64,
    },
    /// The mean difference, with none counting for more than 1.
    Capped {
        columns: f64,
    },
}

/// Rows in groups of eight, each group stored by column, so that one load gets a column of all.
#[derive(Debug)]
pub(super) struct Panels {
    columns: Vec<[f64; LANES]>,
    width: usize,
}

impl Panels {
    pub(super) fn new(rows: &[f64], width: usize) -> Self {
        let mut columns = vec![[0.0; LANES]; (rows.len() / width).div_ceil(LANES) * width];
        for (i, row) in rows.chunks_exact(width).enumerate() {
            for (column, value) in columns[i / LANES * width..].iter_mut().zip(row) {
                column[i % LANES] = *value;
            }
        }
        Self { columns, width }
    }

    /// As many rows as keep their panels in the second-level cache.
    pub(super) fn block(width: usize) -> usize {
        (16_384 / width).clamp(LANES, 512).next_multiple_of(ABREAST * LANES)
    }

    /// Calls `visit(i, j, distances)` with the distances from row `i` of `rows` to ours from `j` on, for
    /// all of `columns`. Those come in blocks, and each block has every row in turn.
    pub(super) fn visit(
        &self,
        level: Level,
        kernel: Kernel,
        rows: &[f64],
        columns: Range<usize>,
        mut visit: impl FnMut(usize, usize, &[f64]),
    ) {
        let width = self.width;
        let count = rows.len() / width;
        let start = columns.start / LANES * LANES;
        let block =
            Self::block(width).min(columns.end.saturating_sub(start) / LANES * LANES + LANES);
        let mut tile = vec![0.0; ROWS * block];
        for first in (start..columns.end).step_by(block) {
            let wanted = first.max(columns.start)..(first + block).min(columns.end);
            let panels = &self.columns[first / LANES * width..wanted.end.div_ceil(LANES) * width];
            for group in parallel::ranges(count, ROWS) {
                let row = |r: usize| &rows[(group.start + r).min(count - 1) * width..][..width];
                measure(level, kernel, std::array::from_fn(row), panels, &mut tile);
                for (i, distances) in group.zip(tile.chunks_exact(block)) {
                    visit(i, wanted.start, &distances[wanted.start - first..wanted.end - first]);
                }
            }
        }
    }
}

/// Fills each quarter of `tile` with the distances from one of `from` to the rows of `panels`.
fn measure(
    level: Level,
    kernel: Kernel,
    from: [&[f64]; ROWS],
    panels: &[[f64; LANES]],
    tile: &mut [f64],
) {
    let (width, stride) = (from[0].len(), tile.len() / ROWS);
    dispatch!(level, simd => {
        let mut done = 0;
        if has_wide_registers(simd) {
            done = panels.len() / (ABREAST * width) * ABREAST;
            run::<_, ABREAST>(simd, kernel, from, &panels[..done * width], tile, stride);
        }
        run::<_, 1>(simd, kernel, from, &panels[done * width..], &mut tile[done * LANES..], stride);
    });
}

/// The loop for one kernel. `step` adds columns `a` and `b` to the two running `sums`, and `finish`
/// makes a distance of them. With `totals`, the last column is not stepped over but added to the
/// second sum. A macro, since closures are not reliably compiled with the SIMD level.
macro_rules! sweep {
    ($inputs:ident, $($totals:ident,)? |$sums:ident, $a:ident, $b:ident| $step:expr, $finish:expr) => {{
        let (simd, from, panels, tile, stride) = $inputs;
        let width = from[0].len();
        let has_totals = !stringify!($($totals)?).is_empty();
        let from = [&from[0][..width], &from[1][..width], &from[2][..width], &from[3][..width]];
        for (s, strip) in panels.chunks_exact(P * width).enumerate() {
            let mut strips = [strip; P];
            for p in 0..P {
                strips[p] = &strip[p * width..][..width];
            }
            let mut all_sums = [[[f64x8::splat(simd, 0.0); 2]; P]; ROWS];
            for k in 0..width - usize::from(has_totals) {
                for p in 0..P {
                    let $b = f64x8::load_array_ref(simd, &strips[p][k]);
                    for r in 0..ROWS {
                        let $sums = &mut all_sums[r][p];
                        let $a = f64x8::splat(simd, from[r][k]);
                        $step;
                    }
                }
            }
            for r in 0..ROWS {
                let target = &mut tile[r * stride + s * P * LANES..][..P * LANES];
                for p in 0..P {
                    let mut $sums = all_sums[r][p];
                    if has_totals {
                        let totals = f64x8::load_array_ref(simd, &strips[p][width - 1]);
                        $sums[1] = totals + from[r][width - 1];
                    }
                    $finish.store_slice(&mut target[p * LANES..][..LANES]);
                }
            }
        }
    }};
}

#[inline(always)]
fn run<S: Simd, const P: usize>(
    simd: S,
    kernel: Kernel,
    from: [&[f64]; ROWS],
    panels: &[[f64; LANES]],
    tile: &mut [f64],
    stride: usize,
) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    // Multiplying by a 1 that the compiler cannot see moves an addition to the idle multipliers.
    let opaque_one = std::hint::black_box(1.0);
    let inputs = (simd, from, panels, tile, stride);
    match kernel {
        Kernel::Euclidean { unit } => {
            sweep!(inputs, |s, a, b| s[0] = (a - b).mul_add(a - b, s[0]), s[0].sqrt() * unit)
        }
        Kernel::Squared { factor } => {
            sweep!(inputs, |s, a, b| s[0] = (a - b).mul_add(a - b, s[0]), s[0] * factor)
        }
        Kernel::Manhattan => {
            sweep!(inputs, |s, a, b| s[0] = (a - b).abs().mul_add(opaque_one, s[0]), s[0])
        }
        Kernel::Chebyshev => sweep!(inputs, |s, a, b| s[0] = s[0].max((a - b).abs()), s[0]),
        Kernel::Minkowski { power } => {
            minkowski(simd, power, from, panels, inputs.3.chunks_mut(stride))
        }
        Kernel::BrayCurtis => sweep!(
            inputs,
            |s, a, b| *s = [s[0] + (a - b).abs(), s[1] + (a + b).abs()],
            share(s[0], s[1])
        ),
        Kernel::Abundances => sweep!(
            inputs,
            totals,
            |s, a, b| s[0] = (a - b).abs().mul_add(opaque_one, s[0]),
            share(s[0], s[1])
        ),
        Kernel::Canberra => {
            sweep!(inputs, |s, a, b| s[0] += share((a - b).abs(), a.abs() + b.abs()), s[0])
        }
        Kernel::Hamming { columns } => {
            sweep!(inputs, |s, a, b| s[0] += a.simd_eq(b).select(zero, one), s[0] / columns)
        }
        Kernel::Bits { shared_weight } => sweep!(
            inputs,
            |s, a, b| *s =
                [s[0] + ones(a.to_bits() ^ b.to_bits()), s[1] + ones(a.to_bits() & b.to_bits())],
            share(s[0], s[1].mul_add(shared_weight, s[0]))
        ),
        Kernel::Capped { columns } => {
            sweep!(inputs, |s, a, b| s[0] += at_most((a - b).abs(), one), s[0] / columns)
        }
    }
}

/// `part / whole`, or 0 where `part` is.
#[inline(always)]
fn share<S: Simd>(part: f64x8<S>, whole: f64x8<S>) -> f64x8<S> {
    part.simd_eq(0.0).select(part, part / whole)
}

/// The number of bits set, as a float: a small integer is the low bits of 2^52 plus it.
#[inline(always)]
fn ones<S: Simd>(bits: u64x8<S>) -> f64x8<S> {
    const SHIFT: f64 = (1u64 << 52) as f64;
    f64x8::from_bits(bits.count_ones() | SHIFT.to_bits()) - SHIFT
}

/// Each difference is divided by the pair's greatest, so that no power overflows or vanishes.
#[inline(always)]
fn minkowski<S: Simd>(
    simd: S,
    power: f64,
    from: [&[f64]; ROWS],
    panels: &[[f64; LANES]],
    tile: std::slice::ChunksMut<f64>,
) {
    // A small whole power takes fewer multiplications than a logarithm and an exponential do.
    let whole_power = (power.fract() == 0.0 && power <= 16.0).then_some(power as u32);
    let one = f64x8::splat(simd, 1.0);
    for (row, distances) in from.into_iter().zip(tile) {
        for (panel, distances) in
            panels.chunks_exact(row.len()).zip(distances.as_chunks_mut::<LANES>().0)
        {
            let mut greatest = f64x8::splat(simd, f64::MIN_POSITIVE);
            for (&a, b) in row.iter().zip(panel) {
                greatest = greatest.max((f64x8::load_array_ref(simd, b) - a).abs());
            }
            let inverse = greatest.recip();
            let mut sums = f64x8::splat(simd, 0.0);
            for (&a, b) in row.iter().zip(panel) {
                // A difference that overflows makes a NaN here, and an infinite distance.
                let ratios = at_most((f64x8::load_array_ref(simd, b) - a).abs() * inverse, one);
                let mut powers = ratios;
                match whole_power {
                    Some(power) => {
                        for _ in 1..power {
                            powers *= ratios
                        }
                    }
                    None => {
                        powers = ratios
                            .simd_lt(f64::MIN_POSITIVE)
                            .select(ratios, exp_of_negative(ln(ratios) * power))
                    }
                }
                sums += powers;
            }
            *distances =
                std::array::from_fn(|lane| greatest[lane] * sums[lane].powf(power.recip()));
        }
    }
}

/// Copies non-negative `values` to the start of `target`, and returns the bits of the greatest.
pub(super) fn copy_and_find_greatest(level: Level, values: &[f64], target: &mut [f64]) -> i64 {
    dispatch!(level, _simd => {
        let mut greatest = 0;
        for (slot, value) in target.iter_mut().zip(values) {
            *slot = *value;
            // Bits order as non-negative numbers do, and their maximum vectorises. The sign of a NaN
            // varies by platform, and without it a NaN is the greatest.
            greatest = greatest.max(value.abs().to_bits() as i64);
        }
        greatest
    })
}
