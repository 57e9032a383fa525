//! Torgerson's matrix `B = H (-d^2 / 2) H`, applied straight from the condensed distances.

use std::ops::Range;
use std::sync::OnceLock;

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Distances, Result, ensure_memory, parallel, stats, triangle};

/// Vectors multiplied in one pass. The pass waits on memory, so eight cost little more than one.
pub(super) const BLOCK: usize = 8;
/// Rows of the triangle taken together, which share each load and store of the vectors.
const ROWS: usize = 4;
/// Columns squared at a time, into the first-level cache.
const TILE: usize = 64;

type Lanes = [f64; BLOCK];

pub(super) struct Torgerson<'a> {
    distances: &'a Distances<'a>,
    /// Distances are multiplied by this before they are squared.
    scale: f64,
    /// -1 to reach the lowest eigenvalues as the greatest.
    sign: f64,
    level: Level,
    mean_squares: OnceLock<Vec<f64>>,
}

impl<'a> Torgerson<'a> {
    pub(super) fn new(distances: &'a Distances<'a>, control: &Control) -> Self {
        Self {
            distances,
            scale: stats::unit_scale(distances.greatest()),
            sign: 1.0,
            level: control.level(),
            mean_squares: OnceLock::new(),
        }
    }

    pub(super) fn negated(self) -> Self {
        Self { sign: -self.sign, ..self }
    }

    pub(super) fn n(&self) -> usize {
        self.distances.n()
    }

    /// The distance that counts as 1.
    pub(super) fn unit(&self) -> f64 {
        self.scale.recip()
    }

    /// Each object's mean squared distance to all objects.
    pub(super) fn mean_squares(&self) -> &[f64] {
        self.mean_squares.get_or_init(|| {
            self.squares_times(&vec![[1.0 / self.n() as f64; BLOCK]; self.n()])
                .iter()
                .map(|lanes| lanes[0])
                .collect()
        })
    }

    /// The lower triangle of `B`.
    pub(super) fn dense(&self, control: &Control) -> Result<Mat<f64>> {
        let n = self.n();
        let means = self.mean_squares();
        ensure_memory(32 * (n as u128).pow(2), &format!("every eigenvalue of {n} objects"))?;
        let grand = means.iter().sum::<f64>() / n as f64;
        let mut lower = Mat::zeros(n, n);
        for j in 0..n {
            control.quiet().step("every eigenvalue", j, n)?;
            let distances = [&0.0].into_iter().chain(self.distances.row(j));
            for ((entry, mean), distance) in
                lower.col_as_slice_mut(j)[j..].iter_mut().zip(&means[j..]).zip(distances)
            {
                *entry =
                    (mean + means[j] - grand - (distance * self.scale).powi(2)) * (0.5 * self.sign);
            }
        }
        Ok(lower)
    }

    /// `B` times centred `vectors`.
    pub(super) fn times(&self, vectors: MatRef<'_, f64>, control: &Control) -> Result<Mat<f64>> {
        let n = self.n();
        let mut result = Mat::zeros(n, vectors.ncols());
        for columns in parallel::ranges(vectors.ncols(), BLOCK) {
            control.quiet().step("the axes", columns.start, vectors.ncols())?;
            // A spare lane finds the mean squares on the way.
            let lane = |i: usize, k: usize| {
                if k < columns.len() { vectors[(i, columns.start + k)] } else { 1.0 / n as f64 }
            };
            let products = self.squares_times(
                &(0..n).map(|i| std::array::from_fn(|k| lane(i, k))).collect::<Vec<_>>(),
            );
            if columns.len() < BLOCK {
                self.mean_squares
                    .get_or_init(|| products.iter().map(|lanes| lanes[BLOCK - 1]).collect());
            }
            for (k, column) in columns.enumerate() {
                let column = result.col_as_slice_mut(column);
                for (value, lanes) in column.iter_mut().zip(&products) {
                    *value = -0.5 * self.sign * lanes[k];
                }
                stats::centre(column);
            }
        }
        Ok(result)
    }

    /// The matrix of squared distances times `vectors`, which has a row for each object.
    fn squares_times(&self, vectors: &[Lanes]) -> Vec<Lanes> {
        let n = self.n();
        let pairs = self.distances.values().len();
        // Each band adds into sums of its own, so it must be large enough to repay them.
        let bands = triangle::bands(n, parallel::piece_count(pairs, (400 * n).clamp(1, 1 << 22)));
        let mut parts = parallel::map(pairs, bands, |rows| {
            let mut sums = vec![[0.0; BLOCK]; n - rows.start];
            dispatch!(self.level, simd => self.add_band(simd, rows, vectors, &mut sums));
            sums
        });
        let mut total = parts.remove(0);
        for part in parts {
            for (sum, term) in
                total[n - part.len()..].as_flattened_mut().iter_mut().zip(part.as_flattened())
            {
                *sum += term;
            }
        }
        total
    }

    /// Adds the pairs in `rows` to both their objects' `sums`, which start at the band's first row.
    #[inline(always)]
    fn add_band<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        vectors: &[Lanes],
        sums: &mut [Lanes],
    ) {
        let mut squares = [[0.0; TILE]; ROWS];
        for first in rows.clone().step_by(ROWS) {
            // The ragged corner of a group, and all of a short group, go pair by pair.
            let end = (first + ROWS).min(rows.end);
            let shared = if end - first == ROWS { end } else { self.n() };
            for i in first..end {
                for j in i + 1..shared {
                    let square = (self.distances.row(i)[j - i - 1] * self.scale).powi(2);
                    for (to, from) in [(i, j), (j, i)] {
                        let sum = &mut sums[to - rows.start];
                        f64x8::load_array_ref(simd, &vectors[from])
                            .mul_add(square, f64x8::load_array_ref(simd, sum))
                            .store_array(sum);
                    }
                }
            }
            let Some(own) = vectors[first..end].first_chunk::<ROWS>() else { continue };
            let mut own_sums = [f64x8::splat(simd, 0.0); ROWS];
            for start in (shared..self.n()).step_by(TILE) {
                let len = TILE.min(self.n() - start);
                for r in 0..ROWS {
                    let row = &self.distances.row(first + r)[start - first - r - 1..][..len];
                    for (square, d) in squares[r].iter_mut().zip(row) {
                        *square = (d * self.scale) * (d * self.scale);
                    }
                }
                let others = &vectors[start..][..len];
                let other_sums = &mut sums[start - rows.start..][..len];
                for j in 0..len {
                    let other = f64x8::load_array_ref(simd, &others[j]);
                    let mut sum = f64x8::load_array_ref(simd, &other_sums[j]);
                    for r in 0..ROWS {
                        let square = f64x8::splat(simd, squares[r][j]);
                        own_sums[r] = other.mul_add(square, own_sums[r]);
                        sum = f64x8::load_array_ref(simd, &own[r]).mul_add(square, sum);
                    }
                    sum.store_array(&mut other_sums[j]);
                }
            }
            for r in 0..ROWS {
                let sum = &mut sums[first + r - rows.start];
                (f64x8::load_array_ref(simd, sum) + own_sums[r]).store_array(sum);
            }
        }
    }
}
