//! Distances between rows: each metric is a change of coordinates followed by a simple kernel.

mod embedding;
mod kernel;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::embedding::Embedding;
use self::kernel::{LANES, Panels, ROWS};
use crate::{Control, Error, Points, Result, parallel, triangle};

/// How the distance between two rows `u` and `v` is measured. The definitions are SciPy's.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Metric {
    /// `sqrt(sum (u - v)^2)`.
    #[default]
    Euclidean,
    /// `sum (u - v)^2`.
    SqEuclidean,
    /// `sum |u - v|`.
    #[strum(to_string = "manhattan", serialize = "cityblock")]
    Manhattan,
    /// `max |u - v|`.
    Chebyshev,
    /// One minus the cosine of the angle between the rows.
    Cosine,
    /// One minus Pearson's correlation between the rows.
    #[strum(to_string = "correlation", serialize = "pearson")]
    Correlation,
    /// `sum |u - v| / sum |u + v|`, and 0 between two rows of zeros.
    #[strum(to_string = "braycurtis", serialize = "bray-curtis")]
    BrayCurtis,
    /// The share of columns that differ: the simple-matching dissimilarity.
    #[strum(to_string = "hamming", serialize = "matching")]
    Hamming,
}

/// A metric fitted to a table, ready to measure from any row to the table's rows.
#[derive(Debug)]
pub struct Measure {
    embedding: Embedding,
    /// The table's rows after the embedding.
    rows: Vec<f64>,
    panels: Panels,
    n: usize,
}

/// Rows measured together, so that a block of panels is reused while it is in cache.
const BAND: usize = 64;

impl Measure {
    /// Fits `metric` to `points`. Fails, naming the place, where the metric is undefined.
    pub fn new(points: &Points, metric: Metric) -> Result<Self> {
        let embedding = Embedding::fit(points, metric)?;
        let rows = embedding.apply(points)?;
        let panels = Panels::new(&rows, embedding.width());
        Ok(Self { embedding, rows, panels, n: points.n() })
    }

    /// Calls `visit(i, j, distances)` with the distances from row `i` of `others` to the table's
    /// rows from `j` on, until every pair has been visited once. Runs on the calling thread.
    pub fn visit_from(
        &self,
        others: &Points,
        control: &Control,
        visit: impl FnMut(usize, usize, &[f64]),
    ) -> Result<()> {
        if others.dims() != self.embedding.dims {
            let problem =
                format!("the new rows have {} columns, not {}", others.dims(), self.embedding.dims);
            return Err(Error::shape(problem, "give them the table's columns"));
        }
        self.visit(&self.embedding.apply(others)?, 0..self.n, control, visit);
        Ok(())
    }

    fn visit(
        &self,
        rows: &[f64],
        columns: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(usize, usize, &[f64]),
    ) {
        let width = self.embedding.width();
        let count = rows.len() / width;
        // As many columns as keep their panels in the second-level cache.
        let block = (16_384 / width).clamp(LANES, 512).next_multiple_of(LANES);
        let mut tile = vec![0.0; ROWS * block];
        for first in (columns.start / LANES * LANES..columns.end).step_by(block) {
            let wanted = first.max(columns.start)..(first + block).min(columns.end);
            for group in parallel::ranges(count, ROWS) {
                let from = std::array::from_fn(|r| {
                    &rows[(group.start + r).min(count - 1) * width..][..width]
                });
                self.panels.measure(
                    control.level(),
                    self.embedding.kernel,
                    from,
                    first..wanted.end,
                    &mut tile,
                );
                for (i, distances) in group.zip(tile.chunks_exact(block)) {
                    visit(i, wanted.start, &distances[wanted.start - first..wanted.end - first]);
                }
            }
        }
    }

    /// Writes the condensed distances among the table's rows, and returns the greatest.
    pub(crate) fn fill_condensed(&self, values: &mut [f64], control: &Control) -> Result<f64> {
        let (n, width) = (self.n, self.embedding.width());
        let work = values.len() * width.div_ceil(4);
        let bands = triangle::split_mut(n, values, parallel::ranges(n, BAND));
        let greatest = parallel::map_stage(control, "distances", work, bands, |(rows, band)| {
            let mut greatest = 0;
            let from = &self.rows[rows.start * width..rows.end * width];
            self.visit(from, rows.start + 1..n, control, |offset, j, distances| {
                let i = rows.start + offset;
                let skipped = (i + 1).saturating_sub(j);
                if skipped < distances.len() {
                    let start =
                        triangle::position(n, i, j + skipped) - triangle::row_start(n, rows.start);
                    let most = kernel::copy_and_find_greatest(
                        control.level(),
                        &distances[skipped..],
                        &mut band[start..],
                    );
                    greatest = most.max(greatest);
                }
            });
            greatest
        })?;
        Ok(f64::from_bits(greatest.into_iter().max().unwrap_or(0) as u64))
    }
}
