//! Checked values, and what a bandwidth rule needs to know about them.

mod order;
mod rounding;

use std::borrow::Cow;

use cairnstat_linalg_core::{Error, ErrorKind, Place, Result, parallel, stats};

/// At least one finite value.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample<'a> {
    values: Cow<'a, [f64]>,
    least: f64,
    greatest: f64,
}

impl<'a> Sample<'a> {
    /// Checks `values`, borrowed or owned.
    pub fn new(values: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let values = values.into();
        if values.is_empty() {
            return Err(Error::shape("there are no values", "supply at least one"));
        }
        let (least, greatest) = stats::finite_range(&values)
            .map_err(|at| Error::not_finite(Place::Row(at), values[at]))?;
        if !(greatest - least).is_finite() {
            return Err(Error::overflow("the range of the values"));
        }
        Ok(Self { values, least, greatest })
    }

    /// The values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The least and the greatest value.
    pub fn range(&self) -> (f64, f64) {
        (self.least, self.greatest)
    }

    /// The logarithms of the ratios of consecutive values, which are prices, oldest first.
    pub fn log_returns(&self) -> Result<Sample<'static>> {
        if let Some(at) = self.values.iter().position(|&price| price <= 0.0) {
            let problem = format!("the price is {}, and must be positive", self.values[at]);
            let remedy = "correct it, or do not take log returns if these are returns already";
            return Err(Error::new(ErrorKind::OutOfRange, Place::Row(at), problem, remedy));
        }
        if self.values.len() < 2 {
            return Err(Error::shape("one price makes no return", "supply at least 2"));
        }
        Sample::new(self.values.windows(2).map(|pair| (pair[1] / pair[0]).ln()).collect::<Vec<_>>())
    }

    /// The values less their mean, over their standard deviation.
    pub fn standardized(&self) -> Result<Sample<'static>> {
        self.require_variation("they cannot be standardised")?;
        let (mean, deviation) = self.mean_and_deviation();
        Sample::new(self.values.iter().map(|value| (value - mean) / deviation).collect::<Vec<_>>())
    }

    /// The mean, and the standard deviation with `n - 1`, which is 0 for a single value.
    pub fn mean_and_deviation(&self) -> (f64, f64) {
        let (n, scale) = (self.values.len() as f64, stats::unit_scale(self.greatest - self.least));
        let first = self.values[0];
        let mean = first + self.sum(|value| (value - first) * scale) / n / scale;
        // The mean is rounded, which shows when the offset is huge. The first sum corrects for it.
        let squares = self.sum(|value| ((value - mean) * scale).powi(2))
            - self.sum(|value| (value - mean) * scale).powi(2) / n;
        (mean, (squares.max(0.0) / (n - 1.0).max(1.0)).sqrt() / scale)
    }

    fn sum(&self, term: impl Fn(f64) -> f64 + Sync) -> f64 {
        let sums = parallel::map(self.values.len() / 4, self.values.chunks(1 << 16), |piece| {
            stats::sum_of(piece, &term)
        });
        sums.into_iter().sum()
    }

    /// Fails if the values are all equal, up to rounding. `consequence` says why that matters.
    pub(crate) fn require_variation(&self, consequence: &str) -> Result<()> {
        if !stats::is_rounding_noise(self.greatest - self.least, self.greatest.abs()) {
            return Ok(());
        }
        let problem =
            format!("the data are constant (every value is {}), so {consequence}", self.greatest);
        Err(Error::new(ErrorKind::Degenerate, Place::Input, problem, "supply values that differ"))
    }

    /// The interquartile range, from quartiles interpolated as R's default are.
    pub(crate) fn interquartile_range(&self) -> f64 {
        let [(low, low_part), (high, high_part)] = order::quartiles(&self.values);
        let range = (high - low) + (high_part - low_part);
        if stats::is_rounding_noise(range, high.abs()) { 0.0 } else { range }
    }

    /// The step that the values were rounded to; for unrounded values, a negligible one.
    pub(crate) fn rounding_step(&self, spread: f64) -> f64 {
        rounding::step(&order::sorted_subsample(&self.values, 1024), spread)
    }
}

/// Lends a sample to a function that can also keep it.
impl<'a> From<&'a Sample<'_>> for Sample<'a> {
    fn from(sample: &'a Sample<'_>) -> Self {
        Self { values: Cow::Borrowed(&sample.values), ..*sample }
    }
}
