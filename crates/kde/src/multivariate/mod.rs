//! Gaussian kernel densities in several dimensions.
//!
//! ```
//! use cairnstat_kde::multivariate::{Points, density};
//!
//! let points = Points::from_rows(&[[0.0, 0.0], [1.0, 2.0], [2.0, 1.0], [3.0, 5.0]])?;
//! let grid = density(&points)?.grid([64, 64])?;
//! assert!(grid.levels(&[0.5])?[0] > grid.levels(&[0.9])?[0]);
//! # Ok::<(), cairnstat_kde::Error>(())
//! ```

mod grid;
mod lattice;
mod levels;
mod nearby;
mod plane;
mod smoothing;
mod sums;

use cairnstat_linalg_core::{Control, Error, Result, ensure_memory, ensure_values};
pub use cairnstat_linalg_core::{Points, faer};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

pub use self::grid::Grid;
use self::nearby::ScaledSum;
pub use self::smoothing::Smoothing;
use self::smoothing::Whitening;
use crate::gauss::series::PEAK;
use crate::sample::{Rows, Weights};
use crate::{DensityWarning, WeightKind};

/// Beyond about 10 dimensions no sample is large enough for a kernel estimate to mean much.
const MOST_DIMS: usize = 32;

/// Settings of [`density_with`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JointOptions {
    /// The kernel's covariance, or how to choose it.
    pub bandwidth: Smoothing,
    /// What to multiply the kernel's standard deviations by; by default 1.
    pub adjust: f64,
    /// A weight for each row, and what they mean.
    pub weights: Option<(Vec<f64>, WeightKind)>,
}

impl JointOptions {
    /// Sets [`bandwidth`](field@Self::bandwidth).
    #[must_use]
    pub fn bandwidth(self, bandwidth: Smoothing) -> Self {
        Self { bandwidth, ..self }
    }

    /// Sets [`adjust`](field@Self::adjust).
    #[must_use]
    pub fn adjust(self, adjust: f64) -> Self {
        Self { adjust, ..self }
    }

    /// Sets [`weights`](field@Self::weights).
    #[must_use]
    pub fn weights(self, weights: (Vec<f64>, WeightKind)) -> Self {
        Self { weights: Some(weights), ..self }
    }
}

impl Default for JointOptions {
    fn default() -> Self {
        Self { bandwidth: Smoothing::default(), adjust: 1.0, weights: None }
    }
}

/// A density in several dimensions.
#[derive(Clone, Debug)]
pub struct JointEstimate {
    whitening: Whitening,
    /// The rows in coordinates where the kernel is the standard normal.
    whitened: Points<'static>,
    weights: Option<Vec<f64>>,
    size: f64,
    /// Each column's least and greatest value.
    ranges: Vec<(f64, f64)>,
    warnings: Vec<DensityWarning>,
}

/// The density of the rows of `points`, with [`Smoothing::Diagonal`].
///
/// It keeps a copy of the rows, and takes time linear in their number. The bandwidths follow Scott
/// (1992), *Multivariate Density Estimation*.
///
/// ```
/// use cairnstat_kde::multivariate::{Points, density};
///
/// let points = Points::from_rows(&[[0.0, 0.0], [1.0, 2.0], [2.0, 1.0], [3.0, 5.0]])?;
/// let heights = density(&points)?.pdf(&Points::from_rows(&[[1.0, 1.0], [9.0, 9.0]])?)?;
/// assert!(heights[0] > heights[1]);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
///
/// # Errors
///
/// If a column is constant, there are over 32, or the copies would not fit in memory.
pub fn density(points: &Points) -> Result<JointEstimate> {
    density_with(points, &JointOptions::default(), &Control::default())
}

/// [`density`] with settings, progress and cancellation.
///
/// # Errors
///
/// As [`density`], and if the kernel's covariance is singular or of the wrong size, or a weight is one
/// that [`Sample::weighted`](crate::Sample::weighted) refuses.
pub fn density_with(
    points: &Points,
    options: &JointOptions,
    control: &Control,
) -> Result<JointEstimate> {
    if points.dims() > MOST_DIMS {
        return Err(Error::shape(
            format!("there are {} columns", points.dims()),
            format!("use at most {MOST_DIMS}"),
        ));
    }
    ensure_values(points.values().len(), 3, "the density")?;
    let weights = options
        .weights
        .as_ref()
        .map(|(weights, kind)| Weights::new(weights, points.n(), *kind))
        .transpose()?;
    let kept = weights
        .as_ref()
        .and_then(|weights| weights.rows.as_ref())
        .map(|rows| Points::from_rows(&rows.iter().map(|&row| points.row(row)).collect::<Vec<_>>()))
        .transpose()?;
    let columns = smoothing::columns(points, options, control)?;
    let (whitening, warnings) = Whitening::new(&columns, options, control)?;
    let ranges = columns.into_iter().map(|column| column.range()).collect();
    Ok(JointEstimate {
        whitened: whitening.apply(kept.as_ref().unwrap_or(points), control)?,
        whitening,
        size: weights.as_ref().map_or(points.n() as f64, |weights| weights.size),
        weights: weights.map(|weights| weights.values),
        ranges,
        warnings,
    })
}

impl JointEstimate {
    /// What the user should know about the bandwidths.
    pub fn warnings(&self) -> &[DensityWarning] {
        &self.warnings
    }

    /// The kernel's standard deviation along each column.
    pub fn bandwidths(&self) -> &[f64] {
        &self.whitening.deviations
    }

    /// The kernel's correlations, row after row.
    pub fn correlations(&self) -> &[f64] {
        &self.whitening.correlations
    }

    /// Each column's least and greatest value.
    pub fn ranges(&self) -> &[(f64, f64)] {
        &self.ranges
    }

    /// The density at each row of `points`, within 1e-6 of itself, in the tails too.
    ///
    /// In up to three dimensions, the time goes by the points plus the sample's rows. In more, each point
    /// takes the rows that are near enough to matter. Under 256 points or rows, the sums are exact.
    ///
    /// # Errors
    ///
    /// Unless the points have the sample's columns, and the density fits in 64-bit numbers.
    pub fn pdf(&self, points: &Points) -> Result<Vec<f64>> {
        self.pdf_with(points, &Control::default())
    }

    /// [`pdf`](Self::pdf) with progress and cancellation.
    pub fn pdf_with(&self, points: &Points, control: &Control) -> Result<Vec<f64>> {
        let sums = self.sums(points, control)?.into_iter().map(ScaledSum::value);
        self.normalised(sums.collect(), PEAK.powi(points.dims() as i32))
    }

    /// The logarithm of the density at each row of `points`, right however far into the tails they lie.
    ///
    /// # Errors
    ///
    /// Unless the points have the sample's columns.
    pub fn log_pdf(&self, points: &Points) -> Result<Vec<f64>> {
        self.log_pdf_with(points, &Control::default())
    }

    /// [`log_pdf`](Self::log_pdf) with progress and cancellation.
    pub fn log_pdf_with(&self, points: &Points, control: &Control) -> Result<Vec<f64>> {
        let constant =
            points.dims() as f64 * PEAK.ln() - self.size.ln() - self.whitening.log_volume;
        Ok(self
            .sums(points, control)?
            .into_iter()
            .map(|sum| sum.total.ln() - 0.5 * sum.least + constant)
            .collect())
    }

    /// `count` random rows from the density. The same seed gives the same rows.
    ///
    /// # Errors
    ///
    /// If `count` is 0, or they would not fit in memory.
    pub fn draw(&self, count: usize, seed: u64) -> Result<Points<'static>> {
        self.draw_with(count, seed, &Control::default())
    }

    /// [`draw`](Self::draw) with progress and cancellation.
    pub fn draw_with(&self, count: usize, seed: u64, control: &Control) -> Result<Points<'static>> {
        let dims = self.whitened.dims();
        let mut rng = Pcg64::seed_from_u64(seed);
        ensure_memory(8 * count as u128 * dims as u128, "the draws")?;
        let sample = Rows::new(self.whitened.n(), self.weights.as_deref());
        let mut rows = Vec::with_capacity(count * dims);
        for k in 0..count {
            if k % (1 << 14) == 0 {
                control.step("the draws", k, count)?;
            }
            let centre = self.whitened.row(sample.pick(&mut rng));
            let start = rows.len();
            rows.extend(centre.iter().map(|x| x + rng.sample::<f64, _>(StandardNormal)));
            self.whitening.restore(&mut rows[start..]);
        }
        Points::new(rows, dims)
    }

    /// The sum of the kernels at each row of `points`.
    fn sums(&self, points: &Points, control: &Control) -> Result<Vec<ScaledSum>> {
        let dims = self.whitened.dims();
        if points.dims() != dims {
            return Err(Error::setting(
                "points",
                format!("the points have {} coordinates, not {dims}", points.dims()),
                "give one for each column",
            ));
        }
        let rows = sums::Rows { points: &self.whitened, weights: self.weights.as_deref() };
        sums::at(rows, &self.whitening.apply(points, control)?, control)
    }

    /// Densities from sums over the whitened rows, each term of which still lacks the factor `peak`.
    fn normalised(&self, mut sums: Vec<f64>, peak: f64) -> Result<Vec<f64>> {
        let factor = ((peak / self.size).ln() - self.whitening.log_volume).exp();
        if !factor.is_normal() {
            return Err(Error::overflow("the density"));
        }
        for sum in &mut sums {
            *sum = sum.max(0.0) * factor;
        }
        Ok(sums)
    }
}
