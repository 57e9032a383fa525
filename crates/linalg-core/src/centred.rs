//! A table less its columns' means, made a block of rows at a time so that it needs no copy.

use std::ops::Range;

use faer::{Mat, MatRef};

use crate::simd::dispatch;
use crate::{Buffer, Control, Points, Result, dense, parallel, stats};

/// Values in a block, which stays in the second-level cache.
const BLOCK: usize = 1 << 14;
/// Up to this many columns, each thread can have its own sums of products.
const NARROW: usize = 128;

/// The centred columns, each times a power of two. Equal values become exactly 0, and a huge offset
/// costs no accuracy.
#[derive(Debug)]
pub struct Centred<'a> {
    points: &'a Points<'a>,
    control: Control<'a>,
    /// Each column's mean less its first value. Such differences are halved, to keep them finite.
    shifts: Vec<f64>,
    scales: Vec<f64>,
}

/// What a piece of rows gives for each column, in halved differences from the first row.
struct Part {
    /// Its share of their mean.
    shifts: Vec<f64>,
    /// The greatest in size.
    reaches: Vec<f64>,
}

impl<'a> Centred<'a> {
    /// Scales each column to near 1, or with `common_scale` the widest, and the others alike.
    pub fn new(points: &'a Points, common_scale: bool, control: &Control<'a>) -> Self {
        let dims = points.dims();
        let first = points.row(0);
        let share = (points.n() as f64).recip();
        let pieces = points.values().chunks(Self::piece_rows(points) * dims);
        let parts = parallel::map(points.values().len() / 2, pieces, |rows| {
            let mut shifts = vec![0.0; dims];
            let mut reaches = vec![0.0; dims];
            dispatch!(control.level(), _simd => for row in rows.chunks_exact(dims) {
                let columns = shifts.iter_mut().zip(&mut reaches);
                for ((shift, reach), (value, first)) in columns.zip(row.iter().zip(first)) {
                    let half = value / 2.0 - first / 2.0;
                    *shift += half * share;
                    *reach = if half.abs() > *reach { half.abs() } else { *reach };
                }
            });
            Part { shifts, reaches }
        });
        let reach = |j: usize| parts.iter().map(|part| part.reaches[j]).fold(0.0, f64::max);
        let mut reaches: Vec<f64> = (0..dims).map(reach).collect();
        if common_scale {
            reaches = vec![stats::magnitude(&reaches); dims];
        }
        Self {
            points,
            control: *control,
            shifts: (0..dims).map(|j| parts.iter().map(|part| part.shifts[j]).sum()).collect(),
            scales: reaches.into_iter().map(stats::unit_scale).collect(),
        }
    }

    fn piece_rows(points: &Points) -> usize {
        points.n().div_ceil(parallel::piece_count(points.values().len(), BLOCK).min(8))
    }

    /// The mean of column `j`.
    pub fn mean(&self, j: usize) -> f64 {
        self.points.row(0)[j] + self.shifts[j] + self.shifts[j]
    }

    /// What 1 stands for in column `j`.
    pub fn unit(&self, j: usize) -> f64 {
        2.0 / self.scales[j]
    }

    fn write(&self, first_row: usize, target: &mut [f64]) {
        let dims = self.points.dims();
        let first = self.points.row(0);
        let rows = self.points.values()[first_row * dims..].chunks_exact(dims);
        dispatch!(self.control.level(), _simd => for (target, row) in target.chunks_exact_mut(dims).zip(rows) {
            let columns = first.iter().zip(self.shifts.iter().zip(&self.scales));
            for ((slot, value), (first, (shift, scale))) in target.iter_mut().zip(row).zip(columns) {
                *slot = ((value / 2.0 - first / 2.0) - shift) * scale;
            }
        });
    }

    /// Folds the blocks of each piece of rows, in order, into a `start` of its own.
    pub fn fold<T: Send>(
        &self,
        cost: usize,
        start: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, MatRef<'_, f64>, &[f64]) + Sync,
    ) -> Vec<T> {
        let dims = self.points.dims();
        let pieces = parallel::ranges(self.points.n(), Self::piece_rows(self.points));
        parallel::map(cost * self.points.values().len(), pieces, |piece: Range<usize>| {
            let mut state = start();
            let size = BLOCK.div_ceil(dims).min(piece.len());
            let mut scratch = vec![0.0; size * dims];
            for rows in parallel::ranges(piece.len(), size) {
                let block = &mut scratch[..rows.len() * dims];
                self.write(piece.start + rows.start, block);
                add(&mut state, MatRef::from_row_major_slice(block, rows.len(), dims), block);
            }
            state
        })
    }

    /// Calls `job` with the whole table.
    pub fn whole<T>(&self, job: impl FnOnce(MatRef<'_, f64>) -> T) -> Result<T> {
        let (n, dims) = (self.points.n(), self.points.dims());
        let rows = Self::piece_rows(self.points);
        let mut values = Buffer::zeros(n * dims, "the centred table")?;
        parallel::map(n * dims, values.chunks_mut(rows * dims).enumerate(), |(k, piece)| {
            self.write(k * rows, piece)
        });
        Ok(job(MatRef::from_row_major_slice(&values, n, dims)))
    }

    /// The sums of products of the columns.
    pub fn gram(&self) -> Result<Mat<f64>> {
        let dims = self.points.dims();
        if dims > NARROW {
            crate::ensure_memory(
                24 * (dims as u128).pow(2),
                &format!("the products of {dims} columns"),
            )?;
            return self.whole(|table| dense::gram_with(table, &self.control))?;
        }
        let parts = self.fold(
            dims.div_ceil(32),
            || Mat::zeros(dims, dims),
            |sums, block, _| dense::add_lower_gram(sums.as_mut(), block),
        );
        let mut sums =
            parts.into_iter().reduce(|sums, part| sums + part).expect("at least one row");
        dense::mirror_lower(&mut sums);
        Ok(sums)
    }
}
