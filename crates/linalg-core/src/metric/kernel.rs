//! The SIMD loop behind every metric: four rows against eight at a time.

use std::ops::Range;

use crate::simd::*;

/// Rows measured from at once.
pub(super) const ROWS: usize = 4;
/// Rows measured to at once, one in each lane.
pub(super) const LANES: usize = 8;

/// What is summed over the columns of two embedded rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Euclidean { unit: f64 },
    Squared { factor: f64 },
    Manhattan,
    Chebyshev,
    BrayCurtis,
    Hamming { columns: f64 },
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

    /// Fills each quarter of `tile` with the distances from one of `from` to the rows `to`, which
    /// start at a multiple of [`LANES`].
    pub(super) fn measure(
        &self,
        level: Level,
        kernel: Kernel,
        from: [&[f64]; ROWS],
        to: Range<usize>,
        tile: &mut [f64],
    ) {
        let panels =
            &self.columns[to.start / LANES * self.width..to.end.div_ceil(LANES) * self.width];
        dispatch!(level, simd => run(simd, kernel, from, panels, tile));
    }
}

/// The loop for one kernel. `step` adds columns `a` and `b` to the two running `sums`, and `finish`
/// makes a distance of them. A macro, since closures are not reliably compiled with the SIMD level.
macro_rules! sweep {
    ($simd:ident, $from:ident, $panels:ident, $tile:ident, |$sums:ident, $a:ident, $b:ident| $step:expr, $finish:expr) => {{
        let (width, stride) = ($from[0].len(), $tile.len() / ROWS);
        let from = [&$from[0][..width], &$from[1][..width], &$from[2][..width], &$from[3][..width]];
        for (p, panel) in $panels.chunks_exact(width).enumerate() {
            let mut all_sums = [[f64x8::splat($simd, 0.0); 2]; ROWS];
            for k in 0..width {
                let $b = f64x8::load_array_ref($simd, &panel[k]);
                for r in 0..ROWS {
                    let ($sums, $a) = (&mut all_sums[r], f64x8::splat($simd, from[r][k]));
                    $step;
                }
            }
            for r in 0..ROWS {
                let $sums = all_sums[r];
                $finish.store_slice(&mut $tile[r * stride + p * LANES..][..LANES]);
            }
        }
    }};
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    kernel: Kernel,
    from: [&[f64]; ROWS],
    panels: &[[f64; LANES]],
    tile: &mut [f64],
) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    match kernel {
        Kernel::Euclidean { unit } => {
            sweep!(
                simd,
                from,
                panels,
                tile,
                |s, a, b| s[0] = (a - b).mul_add(a - b, s[0]),
                s[0].sqrt() * unit
            )
        }
        Kernel::Squared { factor } => {
            sweep!(
                simd,
                from,
                panels,
                tile,
                |s, a, b| s[0] = (a - b).mul_add(a - b, s[0]),
                s[0] * factor
            )
        }
        Kernel::Manhattan => {
            sweep!(simd, from, panels, tile, |s, a, b| s[0] += (a - b).abs(), s[0])
        }
        Kernel::Chebyshev => {
            sweep!(simd, from, panels, tile, |s, a, b| s[0] = s[0].max((a - b).abs()), s[0])
        }
        Kernel::BrayCurtis => sweep!(
            simd,
            from,
            panels,
            tile,
            |s, a, b| *s = [s[0] + (a - b).abs(), s[1] + (a + b).abs()],
            s[0].simd_eq(zero).select(zero, s[0] / s[1])
        ),
        Kernel::Hamming { columns } => {
            sweep!(
                simd,
                from,
                panels,
                tile,
                |s, a, b| s[0] += a.simd_eq(b).select(zero, one),
                s[0] / columns
            )
        }
    }
}

/// Copies non-negative `values` to the start of `target`, and returns the bits of the greatest.
pub(super) fn copy_and_find_greatest(level: Level, values: &[f64], target: &mut [f64]) -> i64 {
    dispatch!(level, _simd => {
        let mut greatest = 0;
        for (slot, value) in target.iter_mut().zip(values) {
            *slot = *value;
            // Bits order as non-negative numbers do, and their maximum vectorises.
            greatest = greatest.max(value.to_bits() as i64);
        }
        greatest
    })
}
