//! Distances between rows: each metric is a change of coordinates followed by a simple kernel.

mod embedded;
mod embedding;
mod kernel;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::embedded::{Embedded, Form};
use self::embedding::Embedding;
use self::kernel::{LANES, Panels};
use crate::{Control, Distances, Place, Points, Result, ensure_values, parallel, triangle};

/// How the distance between two rows `u` and `v` is measured. The definitions are SciPy's,
/// and Gower's is from Gower (1971). A metric parses from its name, in any letter case.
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
#[strum(parse_err_ty = crate::Error, parse_err_fn = unknown)]
#[non_exhaustive]
pub enum Metric {
    /// `sqrt(sum (u - v)^2)`.
    #[default]
    Euclidean,
    /// `sum (u - v)^2`.
    SqEuclidean,
    /// Euclidean, with each column divided by its standard deviation.
    SEuclidean,
    /// Euclidean, after the columns are made uncorrelated with variance 1.
    Mahalanobis,
    /// `sum |u - v|`.
    #[strum(to_string = "manhattan", serialize = "cityblock")]
    Manhattan,
    /// `max |u - v|`.
    Chebyshev,
    /// `(sum |u - v|^p)^(1 / p)` for this `p`, which errors call `power`. Parsed from its name, it is 2.
    #[strum(default_with = "two")]
    Minkowski(f64),
    /// One minus the cosine of the angle between the rows.
    Cosine,
    /// One minus Pearson's correlation between the rows.
    #[strum(to_string = "correlation", serialize = "pearson")]
    Correlation,
    /// One minus Spearman's rank correlation between the rows.
    Spearman,
    /// `sum |u - v| / sum |u + v|`, and 0 between two rows of zeros.
    #[strum(to_string = "braycurtis", serialize = "bray-curtis")]
    BrayCurtis,
    /// `sum |u - v| / (|u| + |v|)`, over the columns where either is not 0.
    Canberra,
    /// The share of columns that differ: the simple-matching dissimilarity.
    #[strum(to_string = "hamming", serialize = "matching")]
    Hamming,
    /// Of the columns where either row is not 0, the share where only one is. 0 between two rows of zeros.
    Jaccard,
    /// As Jaccard, with the columns where both are not 0 counted twice.
    Dice,
    /// Gower's, for mixed tables: the mean over the columns of `|u - v|` over the column's range, or
    /// for [categories](Points::with_categories), of 1 where they differ.
    Gower,
}

fn unknown(text: &str) -> crate::Error {
    crate::choice::unknown(text, <Metric as strum::VariantNames>::VARIANTS)
        .at(crate::Place::Setting("metric"))
}

fn two() -> f64 {
    2.0
}

/// A metric fitted to a table, ready to measure from any row to the table's rows.
#[derive(Debug)]
pub struct Measure {
    embedding: Arc<Embedding>,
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
        Self::new_with(points, metric, &Control::default())
    }

    /// [`new`](Self::new) with progress and cancellation.
    pub fn new_with(points: &Points, metric: Metric, control: &Control) -> Result<Self> {
        ensure_values(points.stored().len() + LANES * points.dims(), 3, "preparing the rows")?;
        let embedding = Embedding::fit(points, metric, control)?;
        Ok(Self::of_embedded(embedding.apply(points, control)?, Arc::new(embedding)))
    }

    fn of_embedded(rows: Vec<f64>, embedding: Arc<Embedding>) -> Self {
        Self {
            panels: Panels::new(&rows, embedding.width),
            n: rows.len() / embedding.width,
            rows,
            embedding,
        }
    }

    /// The number of the table's rows.
    pub fn n(&self) -> usize {
        self.n
    }

    /// The distances among the table's rows.
    pub fn distances(&self, control: &Control) -> Result<Distances<'static>> {
        Distances::measured(self, control)
    }

    /// The same fitted metric over `others` in place of the table.
    pub fn over(&self, others: &Points) -> Result<Self> {
        Ok(Self::of_embedded(
            self.embedding.apply(others, &Control::default())?,
            Arc::clone(&self.embedding),
        ))
    }

    /// Fits `metric` to all of `points`, and keeps just these `rows` of them as its table.
    pub fn of_rows(
        points: &Points,
        metric: Metric,
        rows: &[usize],
        control: &Control,
    ) -> Result<Self> {
        ensure_values((rows.len() + LANES) * points.dims(), 4, "preparing the rows")?;
        let embedding = Embedding::fit(points, metric, control)?;
        let embedded =
            embedding.apply(&points.picked(rows), control).map_err(|error| {
                match *error.place() {
                    Place::Row(k) => error.at(Place::Row(rows[k])),
                    _ => error,
                }
            })?;
        Ok(Self::of_embedded(embedded, Arc::new(embedding)))
    }

    /// Calls `visit(i, j, distances)` with the distances from the table's row `i` to its rows from `j`
    /// on, for each pair in `rows` by `columns`. The columns come in blocks, and each block has every
    /// row in turn. Runs on the calling thread.
    pub fn visit_within(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(usize, usize, &[f64]),
    ) {
        let from = &self.rows[rows.start * self.embedding.width..rows.end * self.embedding.width];
        self.panels.visit(
            control.level(),
            self.embedding.kernel,
            from,
            columns,
            |offset, j, distances| visit(rows.start + offset, j, distances),
        );
    }

    /// Calls `visit(i, j, distances)` with the distances from row `i` of `others` to the table's
    /// rows from `j` on, until every pair has been visited once. Runs on the calling thread.
    pub fn visit_from(
        &self,
        others: &Points,
        control: &Control,
        visit: impl FnMut(usize, usize, &[f64]),
    ) -> Result<()> {
        let rows = self.embedding.apply(others, control)?;
        self.panels.visit(control.level(), self.embedding.kernel, &rows, 0..self.n, visit);
        Ok(())
    }

    /// Writes the condensed distances among the table's rows, and returns the greatest.
    pub(crate) fn fill_condensed(&self, values: &mut [f64], control: &Control) -> Result<f64> {
        let n = self.n;
        let work = values.len() * self.embedding.width.div_ceil(4);
        let bands = triangle::split_mut(n, values, parallel::ranges(n, BAND));
        let greatest = parallel::map_stage(control, "distances", work, bands, |(rows, band)| {
            let mut greatest = 0;
            self.visit_within(rows.clone(), rows.start + 1..n, control, |i, j, distances| {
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
