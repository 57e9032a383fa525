//! The kernel's covariance, and the coordinates in which it is the identity.

use cairnstat_linalg_core::faer::{Mat, Side};
use cairnstat_linalg_core::{
    Control, Covariance, Error, ErrorKind, Place, Points, Result, dense, parallel, stats,
};
use serde::{Deserialize, Serialize};

use super::JointOptions;
use crate::bandwidth::Source;
use crate::bandwidth::piles::Piles;
use crate::gauss::require_bandwidth;
use crate::sample::require_variation;
use crate::{DensityWarning, Sample};

/// The covariance of the kernel. Both rules scale by Scott's (1992) factor, `n^(-1 / (d + 4))`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Smoothing {
    /// Uncorrelated, from each column's `min(sd, IQR / 1.349)`, so that an outlier does not blur it.
    /// Values that pile up, such as zeros, are set aside for that, and reported.
    #[default]
    Diagonal,
    /// From the sample's covariance, as in SciPy's `gaussian_kde`.
    Full,
    /// Uncorrelated, with these standard deviations.
    #[serde(untagged)]
    Deviations(Vec<f64>),
    /// This covariance matrix.
    #[serde(untagged)]
    Matrix(Vec<Vec<f64>>),
}

#[derive(Clone, Debug)]
pub(super) struct Whitening {
    origin: Vec<f64>,
    pub(super) deviations: Vec<f64>,
    pub(super) correlations: Vec<f64>,
    /// The lower Cholesky factor of the correlations. So the first whitened coordinate depends on
    /// the first column alone.
    factor: Mat<f64>,
    /// The logarithm of the root of the covariance's determinant.
    pub(super) log_volume: f64,
}

/// Each column as a sample, with the weights of `options`.
pub(super) fn columns(
    points: &Points,
    options: &JointOptions,
    control: &Control,
) -> Result<Vec<Sample<'static>>> {
    let column = |j: usize| {
        let values: Vec<f64> = points.column(j).collect();
        match &options.weights {
            Some((weights, kind)) => Sample::weighted(values, weights, *kind),
            None => Sample::new(values),
        }
    };
    let work = points.values().len();
    parallel::map_stage(control, "the bandwidths", work, 0..points.dims(), column)?
        .into_iter()
        .collect()
}

impl Whitening {
    /// The whitening that `options` ask for, and what the user should know about it.
    pub(super) fn new(
        columns: &[Sample],
        options: &JointOptions,
        control: &Control,
    ) -> Result<(Self, Vec<DensityWarning>)> {
        let dims = columns.len();
        let mut warnings = Vec::new();
        let (deviations, correlations) =
            shape(columns, &options.bandwidth, &mut warnings, control)?;
        let deviations: Vec<f64> =
            deviations.iter().map(|deviation| deviation * options.adjust).collect();
        if deviations.len() != dims {
            return Err(Error::setting(
                "bandwidth",
                format!("it is for {} columns, not {dims}", deviations.len()),
                "give one for each",
            ));
        }
        for &deviation in &deviations {
            require_bandwidth(deviation)?;
        }
        let factor = correlations.llt(Side::Lower).ok().map(|cholesky| cholesky.L().to_owned());
        // A pivot is the root of a variance, so under 1e-7 little of it is left but rounding.
        let factor =
            factor.filter(|factor| (0..dims).all(|j| factor[(j, j)] > 1e-7)).ok_or_else(|| {
                let problem =
                    "the kernel's covariance is singular: a column is a combination of the others";
                Error::new(
                    ErrorKind::Degenerate,
                    Place::Input,
                    problem,
                    "leave one out, or set `bandwidth` to diagonal",
                )
            })?;
        let whitening = Self {
            origin: columns.iter().map(|column| middle_value(column.values())).collect(),
            log_volume: (0..dims).map(|j| deviations[j].ln() + factor[(j, j)].ln()).sum(),
            correlations: correlations
                .col_iter()
                .flat_map(|column| column.iter().copied())
                .collect(),
            deviations,
            factor,
        };
        Ok((whitening, warnings))
    }

    /// Whitens one row in place, by forward substitution.
    #[inline]
    pub(super) fn whiten(&self, row: &mut [f64]) {
        for j in 0..row.len() {
            let mut rest = (row[j] - self.origin[j]) / self.deviations[j];
            for k in 0..j {
                rest -= self.factor[(j, k)] * row[k];
            }
            // So that squared distances stay finite.
            row[j] = (rest / self.factor[(j, j)]).clamp(-1e150, 1e150);
        }
    }

    /// Undoes [`whiten`](Self::whiten).
    pub(super) fn restore(&self, row: &mut [f64]) {
        for j in (0..row.len()).rev() {
            let standard: f64 = (0..=j).map(|k| self.factor[(j, k)] * row[k]).sum();
            row[j] = self.origin[j] + self.deviations[j] * standard;
        }
    }

    pub(super) fn apply(&self, points: &Points, control: &Control) -> Result<Points<'static>> {
        let dims = points.dims();
        let mut values = vec![0.0; points.values().len()];
        parallel::map_stage(
            control,
            "the density",
            values.len(),
            values.chunks_mut(dims << 14).zip(points.values().chunks(dims << 14)),
            |(rows, given)| {
                rows.copy_from_slice(given);
                for row in rows.chunks_exact_mut(dims) {
                    self.whiten(row);
                }
            },
        )?;
        Points::new(values, dims).map_err(|_| Error::overflow("a distance in bandwidths"))
    }
}

/// A value among the bulk, whatever outliers there are.
fn middle_value(values: &[f64]) -> f64 {
    let subsample = crate::sample::order::sorted_subsample(values, 64);
    subsample[subsample.len() / 2]
}

/// The robust spread of column `j`, without its piles, which would draw its quartiles together.
fn spread(
    column: &Sample,
    j: usize,
    warnings: &mut Vec<DensityWarning>,
    control: &Control,
) -> Result<f64> {
    control.step("the bandwidths", 0, 1)?;
    let mut spread = column.spread(control)?;
    if let Some(piles) = Piles::of(column, &spread, control)? {
        warnings.push(piles.warning(Some(j)));
        spread = piles.rest.map_or(Ok(spread), |rest| rest.spread(control))?;
    }
    Ok(spread.robust(1.349))
}

/// The kernel's standard deviations and correlations.
fn shape(
    columns: &[Sample],
    smoothing: &Smoothing,
    warnings: &mut Vec<DensityWarning>,
    control: &Control,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let dims = columns.len();
    let factor = columns[0].size().powf(-1.0 / (dims + 4) as f64);
    if matches!(smoothing, Smoothing::Diagonal | Smoothing::Full) {
        for (j, column) in columns.iter().enumerate() {
            require_variation(column.range(), "no rule can choose a bandwidth")
                .map_err(|error| error.at(Place::Column(j)))?;
        }
    }
    Ok(match smoothing {
        Smoothing::Diagonal => {
            let deviation = |j: usize| Ok(factor * spread(&columns[j], j, warnings, control)?);
            ((0..dims).map(deviation).collect::<Result<_>>()?, Mat::identity(dims, dims))
        }
        Smoothing::Deviations(deviations) => (deviations.clone(), Mat::identity(dims, dims)),
        Smoothing::Matrix(rows) => {
            let given = Points::from_rows(rows)
                .and_then(|matrix| Covariance::new(&matrix))
                .map_err(|error| error.at(Place::Setting("bandwidth")))?;
            (given.deviations().to_vec(), given.correlations().as_mat().to_owned())
        }
        Smoothing::Full => {
            let moments: Vec<(f64, f64)> = columns.iter().map(Sample::mean_and_deviation).collect();
            let root_weight =
                |i: usize| columns[0].weights().map_or(1.0, |weights| weights[i].sqrt());
            let mut standard = Mat::from_fn(columns[0].values().len(), dims, |i, j| {
                (columns[j].values()[i] - moments[j].0) * root_weight(i)
            });
            for j in 0..dims {
                _ = stats::normalise(standard.col_as_slice_mut(j));
            }
            (
                moments.iter().map(|(_, deviation)| factor * deviation).collect(),
                dense::gram(standard.as_ref()),
            )
        }
    })
}
