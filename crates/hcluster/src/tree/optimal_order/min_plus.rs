//! The matrix product with minimum for sum, and sum for product.

use cairnstat_linalg_core::simd::*;

const ROWS: usize = 4;
const LANES: usize = 8;

/// Part of a matrix that is stored by rows. `values` starts at its first entry.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub(super) values: &'a [f64],
    pub(super) stride: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl Block<'_> {
    #[inline(always)]
    fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.stride..][..self.columns]
    }
}

/// Sets `target[i * stride + j]` to the least `a[i][k] + b[k][j]`.
pub(super) fn product(level: Level, a: Block, b: Block, target: &mut [f64], stride: usize) {
    dispatch!(level, simd => if b.columns < LANES / 2 {
        by_columns(simd, a, b, target, stride);
    } else if a.rows < ROWS {
        by_rows(a, b, target, stride);
    } else {
        by_tiles(simd, a, b, target, stride);
    });
}

/// For the few columns of a tree that grows a leaf at a time.
#[inline(always)]
fn by_columns<S: Simd>(simd: S, a: Block, b: Block, target: &mut [f64], stride: usize) {
    for j in 0..b.columns {
        let column: Vec<f64> = (0..a.columns).map(|k| b.row(k)[j]).collect();
        for i in 0..a.rows {
            let mut least = f64x8::splat(simd, f64::INFINITY);
            for (first, second) in a.row(i).chunks(LANES).zip(column.chunks(LANES)) {
                least = least
                    .min(load_padded(simd, first, f64::INFINITY) + load_padded(simd, second, 0.0));
            }
            target[i * stride + j] = least.as_slice().iter().copied().fold(f64::INFINITY, f64::min);
        }
    }
}

#[inline(always)]
fn by_rows(a: Block, b: Block, target: &mut [f64], stride: usize) {
    for i in 0..a.rows {
        let least = &mut target[i * stride..][..b.columns];
        least.fill(f64::INFINITY);
        for (k, first) in a.row(i).iter().enumerate() {
            for (least, second) in least.iter_mut().zip(b.row(k)) {
                *least = if first + second < *least { first + second } else { *least };
            }
        }
    }
}

#[inline(always)]
fn by_tiles<S: Simd>(simd: S, a: Block, b: Block, target: &mut [f64], stride: usize) {
    // Adding by a multiplication that the compiler cannot remove leaves the adders free for minima.
    let one = f64x8::splat(simd, std::hint::black_box(1.0));
    let mut panel = vec![[0.0; LANES]; a.columns];
    for j in (0..b.columns).step_by(LANES) {
        for (k, lanes) in panel.iter_mut().enumerate() {
            load_padded(simd, &b.row(k)[j..], 0.0).store_array(lanes);
        }
        let width = LANES.min(b.columns - j);
        // The last tile overlaps the one before, so that it is whole.
        for i in (0..a.rows).step_by(ROWS).map(|i| i.min(a.rows - ROWS)) {
            let rows = [a.row(i), a.row(i + 1), a.row(i + 2), a.row(i + 3)];
            let mut least = [f64x8::splat(simd, f64::INFINITY); ROWS];
            for k in 0..a.columns {
                let second = f64x8::load_array_ref(simd, &panel[k]);
                for r in 0..ROWS {
                    least[r] = least[r].min(second.mul_add(one, rows[r][k]));
                }
            }
            for r in 0..ROWS {
                let target = &mut target[(i + r) * stride + j..];
                if width == LANES {
                    least[r].store_slice(&mut target[..LANES])
                } else {
                    target[..width].copy_from_slice(&least[r].as_slice()[..width])
                }
            }
        }
    }
}
