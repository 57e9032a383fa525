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
mod levels;
mod plane;
mod smoothing;

pub use cairnstat_linalg_core::Points;
use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{
    Control, Error, Measure, Metric, Result, ensure_memory, ensure_values, parallel,
};
use derive_setters::Setters;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

pub use self::grid::Grid;
pub use self::smoothing::Smoothing;
use self::smoothing::Whitening;
use crate::gauss::series::PEAK;
use crate::sample::{Rows, Weights};
use crate::{Warning, WeightKind};

/// Beyond about 10 dimensions no sample is large enough for a kernel estimate to mean much.
const MOST_DIMS: usize = 32;

/// Settings of [`density_with`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default, deny_unknown_fields)]
#[setters(strip_option)]
#[non_exhaustive]
pub struct DensityOptions {
    /// The kernel's covariance, or how to choose it.
    pub bandwidth: Smoothing,
    /// What to multiply the kernel's standard deviations by; by default 1.
    pub adjust: f64,
    /// A weight for each row, and what they mean.
    pub weights: Option<(Vec<f64>, WeightKind)>,
}

impl Default for DensityOptions {
    fn default() -> Self {
        Self { bandwidth: Smoothing::default(), adjust: 1.0, weights: None }
    }
}

/// A density in several dimensions.
#[derive(Clone, Debug)]
pub struct Estimate {
    whitening: Whitening,
    /// The rows in coordinates where the kernel is the standard normal.
    whitened: Points<'static>,
    weights: Option<Vec<f64>>,
    size: f64,
    /// Each column's least and greatest value.
    ranges: Vec<(f64, f64)>,
    warnings: Vec<Warning>,
}

/// The density of the rows of `points`, with [`Smoothing::Diagonal`].
pub fn density(points: &Points) -> Result<Estimate> {
    density_with(points, &DensityOptions::default())
}

/// [`density`] with settings.
pub fn density_with(points: &Points, options: &DensityOptions) -> Result<Estimate> {
    Estimate::with(points, options, &Control::default())
}

impl Estimate {
    /// [`density_with`] with cancellation.
    pub fn with(points: &Points, options: &DensityOptions, control: &Control) -> Result<Self> {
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
            .map(|rows| {
                Points::from_rows(&rows.iter().map(|&row| points.row(row)).collect::<Vec<_>>())
            })
            .transpose()?;
        let columns = smoothing::columns(points, options, control)?;
        let (whitening, warnings) = Whitening::new(&columns, options, control)?;
        let ranges = columns.into_iter().map(|column| column.range()).collect();
        Ok(Self {
            whitened: whitening.apply(kept.as_ref().unwrap_or(points), control)?,
            whitening,
            size: weights.as_ref().map_or(points.n() as f64, |weights| weights.size),
            weights: weights.map(|weights| weights.values),
            ranges,
            warnings,
        })
    }

    /// What the user should know about the bandwidths.
    pub fn warnings(&self) -> &[Warning] {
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

    /// The density at each row of `points`, by direct sums: each costs a pass over the sample.
    pub fn pdf(&self, points: &Points) -> Result<Vec<f64>> {
        self.pdf_with(points, &Control::default())
    }

    /// [`pdf`](Self::pdf) with progress and cancellation.
    pub fn pdf_with(&self, points: &Points, control: &Control) -> Result<Vec<f64>> {
        let sums =
            self.sums(points, control)?.into_iter().map(|(least, sum)| sum * (-0.5 * least).exp());
        self.normalised(sums.collect(), PEAK.powi(points.dims() as i32))
    }

    /// The logarithm of the density at each row of `points`, right however far into the tails they lie.
    pub fn log_pdf(&self, points: &Points, control: &Control) -> Result<Vec<f64>> {
        let constant =
            points.dims() as f64 * PEAK.ln() - self.size.ln() - self.whitening.log_volume;
        Ok(self
            .sums(points, control)?
            .into_iter()
            .map(|(least, sum)| sum.ln() - 0.5 * least + constant)
            .collect())
    }

    /// `count` random rows from the density. The same seed gives the same rows.
    pub fn draw(&self, count: usize, seed: u64) -> Result<Points<'static>> {
        self.draw_with(count, seed, &Control::default())
    }

    /// [`draw`](Self::draw) with progress and cancellation.
    pub fn draw_with(&self, count: usize, seed: u64, control: &Control) -> Result<Points<'static>> {
        let (n, dims, mut rng) =
            (self.whitened.n(), self.whitened.dims(), Pcg64::seed_from_u64(seed));
        ensure_memory(8 * count as u128 * dims as u128, "the draws")?;
        let sample = Rows::new(n, self.weights.as_deref());
        let mut rows = Vec::with_capacity(count * dims);
        for k in 0..count {
            if k % (1 << 14) == 0 {
                control.step("the draws", k, count)?;
            }
            let (centre, start) = (self.whitened.row(sample.pick(&mut rng)), rows.len());
            rows.extend(centre.iter().map(|x| x + rng.sample::<f64, _>(StandardNormal)));
            self.whitening.restore(&mut rows[start..]);
        }
        Points::new(rows, dims)
    }

    /// For each row of `points`, its least squared distance to the sample, and the sum of the
    /// kernels relative to one at that distance. No sum then underflows.
    fn sums(&self, points: &Points, control: &Control) -> Result<Vec<(f64, f64)>> {
        let (dims, n) = (self.whitened.dims(), self.whitened.n());
        if points.dims() != dims {
            return Err(Error::setting(
                "at",
                format!("the points have {} coordinates, not {dims}", points.dims()),
                "give one for each column",
            ));
        }
        let (targets, measure) = (
            self.whitening.apply(points, control)?,
            Measure::new(&self.whitened, Metric::SqEuclidean)?,
        );
        let weights = self.weights.clone().unwrap_or_else(|| vec![1.0; n]);
        let bands = parallel::map_stage(
            control,
            "the density",
            n * targets.n(),
            targets.values().chunks(64 * dims),
            |rows| {
                let mut sums = vec![(f64::MAX, 0.0); rows.len() / dims];
                measure.visit_from(&Points::new(rows, dims)?, control, |i, j, squares| {
                    dispatch!(control.level(), simd => add_gaussians(simd, squares, &weights[j..], &mut sums[i]));
                })?;
                Ok(sums)
            },
        )?;
        Ok(bands.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// Densities from sums over the whitened rows, each term of which still lacks the factor `peak`.
    fn normalised(&self, mut sums: Vec<f64>, peak: f64) -> Result<Vec<f64>> {
        let factor = ((peak / self.size).ln() - self.whitening.log_volume).exp();
        if !factor.is_normal() {
            return Err(Error::overflow("the density"));
        }
        sums.iter_mut().for_each(|sum| *sum = sum.max(0.0) * factor);
        Ok(sums)
    }
}

/// Adds `weight * exp((least - square) / 2)` to `total`, having lowered `least` to the least square.
#[inline(always)]
fn add_gaussians<S: Simd>(
    simd: S,
    squares: &[f64],
    weights: &[f64],
    (least, total): &mut (f64, f64),
) {
    let (mut low, mut sum) = (f64x8::splat(simd, *least), f64x8::splat(simd, 0.0));
    // Processors differ on the least of a NaN, or of 0 and -0. Squares of whitened rows are neither.
    for squares in squares.chunks(8) {
        low = low.min(load_padded(simd, squares, f64::INFINITY));
    }
    if low.reduce_min() < *least {
        (*total, *least) = (*total * (0.5 * (low.reduce_min() - *least)).exp(), low.reduce_min());
    }
    for (squares, weights) in squares.chunks(8).zip(weights.chunks(8)) {
        sum = exp_of_negative((load_padded(simd, squares, f64::INFINITY) - *least) * -0.5)
            .mul_add(load_padded(simd, weights, 0.0), sum);
    }
    *total += sum.reduce_sum();
}
