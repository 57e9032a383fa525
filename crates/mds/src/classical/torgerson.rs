//! Torgerson's matrix `B = H (-d^2 / 2) H`, applied straight from the condensed distances.

use std::ops::Range;
use std::sync::OnceLock;

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Distances, Result, ensure_memory, parallel, stats, triangle};

/// Vectors multiplied in one pass. The pass waits on memory, so eight cost little more than one.
pub(super) const BLOCK: usize = 8;
/// Rows of the triangle taken together, which share each load and store of the vectors.
const ROWS: usize = 8;
/// Columns squared at a time, into the first-level cache.
const TILE: usize = 64;
/// How far ahead along each row distances are asked for, in bytes: three tiles.
const AHEAD: usize = 1536;

/// An object's entry in each vector. It is one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; BLOCK]);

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
            self.squares_times(|_, _| 1.0 / self.n() as f64)
                .iter()
                .map(|lanes| lanes.0[0])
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
            let products = self.squares_times(lane);
            if columns.len() < BLOCK {
                self.mean_squares
                    .get_or_init(|| products.iter().map(|lanes| lanes.0[BLOCK - 1]).collect());
            }
            for (k, column) in columns.enumerate() {
                let column = result.col_as_slice_mut(column);
                for (value, lanes) in column.iter_mut().zip(&products) {
                    *value = -0.5 * self.sign * lanes.0[k];
                }
                stats::centre(column);
            }
        }
        Ok(result)
    }

    /// The matrix of squared distances times the vectors whose `entry(i, k)` is that of object `i` in vector `k`.
    fn squares_times(&self, entry: impl Fn(usize, usize) -> f64) -> Vec<Lanes> {
        let (n, pairs) = (self.n(), self.distances.values().len());
        // Columns are taken eight at a time, and may overrun the last object.
        let mut vectors =
            Vec::from_iter((0..n).map(|i| Lanes(std::array::from_fn(|k| entry(i, k)))));
        vectors.resize(n + 8, Lanes([0.0; BLOCK]));
        // Each band adds into sums of its own, so it must be large enough to repay them.
        let bands = triangle::bands(n, parallel::piece_count(pairs, (400 * n).max(1)).min(8));
        let mut parts = parallel::map(pairs, bands, |rows| {
            let mut sums = vec![Lanes([0.0; BLOCK]); n + 8 - rows.start];
            match dispatch!(self.level, simd => has_wide_registers(simd)) {
                true => self.add_band::<ROWS>(rows, &vectors, &mut sums),
                false => self.add_band::<4>(rows, &vectors, &mut sums),
            }
            sums
        });
        let mut total = parts.remove(0);
        for part in parts {
            for (sum, term) in total[n + 8 - part.len()..].iter_mut().zip(part) {
                sum.0 = std::array::from_fn(|k| sum.0[k] + term.0[k]);
            }
        }
        total.truncate(n);
        total
    }

    /// Adds the pairs in `rows` to both their objects' `sums`, which start at the band's first row.
    fn add_band<const R: usize>(&self, rows: Range<usize>, vectors: &[Lanes], sums: &mut [Lanes]) {
        for first in rows.clone().step_by(R) {
            // The ragged corner of a group, and all of a short group, go pair by pair.
            let end = (first + R).min(rows.end);
            let shared = if end - first == R { end } else { self.n() };
            dispatch!(self.level, simd => for i in first..end {
                for (j, distance) in (i + 1..shared).zip(self.distances.row(i)) {
                    for (to, from) in [(i, j), (j, i)] {
                        let sum = &mut sums[to - rows.start].0;
                        f64x8::load_array_ref(simd, &vectors[from].0)
                            .mul_add((distance * self.scale).powi(2), f64x8::load_array_ref(simd, sum))
                            .store_array(sum);
                    }
                }
            });
            let Some(own) = vectors[first..end].first_chunk::<R>() else { continue };
            let given = std::array::from_fn(|r| &self.distances.row(first + r)[R - r - 1..]);
            let (own_sums, other_sums) =
                sums[first - rows.start..].split_first_chunk_mut().expect("a whole group");
            dispatch!(self.level, simd => add_strip(simd, given, self.scale, (own, own_sums), (&vectors[end..], other_sums)));
        }
    }
}

/// Adds the pairs of some objects with all the later ones, whose distances are `given`. Each side has its
/// vectors and its sums.
#[inline(always)]
fn add_strip<S: Simd, const R: usize>(
    simd: S,
    given: [&[f64]; R],
    scale: f64,
    (own, own_sums): (&[Lanes; R], &mut [Lanes; R]),
    (others, other_sums): (&[Lanes], &mut [Lanes]),
) {
    let mut squares = [[[0.0; 8]; R]; TILE / 8];
    for start in (0..given[0].len()).step_by(TILE) {
        let len = TILE.min(given[0].len() - start);
        let mut firsts = [&0.0; R];
        for r in 0..R {
            firsts[r] = &given[r][start];
            let (whole, rest) = given[r][start..][..len].as_chunks::<8>();
            for (squares, distances) in squares.iter_mut().zip(whole) {
                let distances = f64x8::load_array_ref(simd, distances) * scale;
                (distances * distances).store_array(&mut squares[r]);
            }
            if !rest.is_empty() {
                let distances = load_padded(simd, rest, 0.0) * scale;
                (distances * distances).store_array(&mut squares[whole.len()][r]);
            }
        }
        let (mut vectors, mut totals) =
            ([f64x8::splat(simd, 0.0); R], [f64x8::splat(simd, 0.0); R]);
        for r in 0..R {
            (vectors[r], totals[r]) = (
                f64x8::load_array_ref(simd, &own[r].0),
                f64x8::load_array_ref(simd, &own_sums[r].0),
            );
        }
        let columns = others[start..]
            .as_chunks::<8>()
            .0
            .iter()
            .zip(other_sums[start..].as_chunks_mut::<8>().0);
        for (c, (squares, (others, sums))) in
            squares[..len.div_ceil(8)].iter().zip(columns).enumerate()
        {
            for j in 0..8 {
                // Spread through this loop, the requests do not wait on each other.
                prefetch_past(firsts[j % R], AHEAD + 64 * c);
                let (other, mut sum) = (
                    f64x8::load_array_ref(simd, &others[j].0),
                    f64x8::load_array_ref(simd, &sums[j].0),
                );
                for r in 0..R {
                    let square = f64x8::splat(simd, squares[r][j]);
                    totals[r] = other.mul_add(square, totals[r]);
                    sum = vectors[r].mul_add(square, sum);
                }
                sum.store_array(&mut sums[j].0);
            }
        }
        for r in 0..R {
            totals[r].store_array(&mut own_sums[r].0);
        }
    }
}
