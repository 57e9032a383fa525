//! What can be asked of a density.

use cairnstat::kde::multivariate::Smoothing;
use cairnstat::kde::{Boundary, Bounds, DensityOptions, Family, Kernel, Summary, WeightKind};
use cairnstat_linalg_core::ensure_memory;
use cairnstat_table::Cell;

use crate::error::refuse_unused;
use crate::{Error, Result};

/// Options of [`kde`](crate::kde()).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KdeOptions {
    /// The column of values, if there are several; or two or more, for their joint density.
    pub column: Vec<String>,
    /// The column of labels or dates, or `none`.
    pub labels: Option<String>,
    /// The bandwidth, kernel and bounds. Several columns take only `adjust`, and a fixed bandwidth.
    pub density: DensityOptions,
    /// Several columns: the kernel's covariance, or how to choose it.
    pub smoothing: Option<Smoothing>,
    /// The column of weights.
    pub weights: Option<String>,
    /// What the weights mean.
    pub weight_kind: Option<WeightKind>,
    /// Leave out the rows with a missing value, and count them.
    pub drop_missing: bool,
    /// The values are prices: use their log returns, in order of date.
    pub log_returns: bool,
    /// Subtract the mean, and divide by the standard deviation.
    pub standardize: bool,
    /// The only points to give the density at; for several columns, one point after another.
    pub at: Vec<f64>,
    /// For several columns, give the density at each row, in place of a grid.
    pub at_rows: bool,
    /// The number of evenly spaced points, along a curve or each side of a grid.
    pub points: Option<usize>,
    /// Also give the share of the mass below each point.
    pub cdf: bool,
    /// Also give the logarithm of the density.
    pub log_density: bool,
    /// The shares whose quantiles to give; with `compare`, by default those of both tails.
    pub quantiles: Vec<f64>,
    /// Give the density's peaks.
    pub modes: bool,
    /// The number of random values to draw.
    pub draw: Option<usize>,
    /// The seed of the draws; by default 0.
    pub seed: Option<u64>,
    /// Distributions to fit and show beside the estimate.
    pub compare: Vec<Family>,
    /// Draw the density on a logarithmic axis.
    pub log_axis: bool,
    /// Two columns: the shares of the mass that contours enclose.
    pub levels: Vec<f64>,
    /// Two columns: the ends of the grid along each.
    pub window: Option<[(f64, f64); 2]>,
    /// Several columns: only fit the estimate, for a program to evaluate.
    pub fit_only: bool,
    /// Give a grid no contours. Where it cannot resolve them, they take far longer than it does.
    pub without_levels: bool,
    /// The report's table will be asked for, so refuse a job whose table would not fit in memory.
    pub tabulate: bool,
    /// Also keep a summary of the values, to be saved. It does not change the result.
    pub keep_summary: bool,
    /// Keep only a summary of the values, as is done anyway when they outgrow memory.
    pub summarize: bool,
    /// Summaries of more values.
    pub merge: Vec<Summary>,
}

impl KdeOptions {
    /// `error`, with these options in place of the arguments that they became. `shares` is the option
    /// that gave those.
    pub(super) fn in_own_terms(&self, error: Error, shares: &'static str) -> Error {
        let points = if self.at.is_empty() { "points" } else { "at" };
        error.renaming(&[
            ("points", points),
            ("size", "points"),
            ("shares", shares),
            ("share", shares),
            ("family", "compare"),
            ("kind", "weight_kind"),
        ])
    }

    /// Fails if the report's table is wanted, and one of this size would not fit in memory.
    pub(super) fn ensure_table(&self, rows: usize, columns: usize) -> cairnstat::Result<()> {
        if !self.tabulate {
            return Ok(());
        }
        // Each row is an allocation of its own, which grows by doubling.
        let row = 64 + size_of::<Cell>() * columns.next_power_of_two().max(4);
        let remedy = if self.draw.is_some() {
            "`draw` fewer values, or leave out `tabulate`"
        } else {
            "ask for fewer `points`, or leave out `tabulate`"
        };
        ensure_memory(rows as u128 * row as u128, "the table")
            .map_err(|error| error.with_remedy(remedy))
    }

    /// What the weights mean. It need not be said when the bandwidth is given and nothing else depends on it.
    pub(super) fn kind_of_weights(&self, bandwidth_is_given: bool) -> Result<WeightKind> {
        let is_moot = bandwidth_is_given
            && self.compare.is_empty()
            && !self.standardize
            && self.density.bounds != Bounds::Data;
        self.weight_kind.or(is_moot.then_some(WeightKind::Relative)).ok_or_else(|| {
            Error::option("weights", "the result depends on what they mean")
                .way("weight_kind", [WeightKind::Counts])
                .way("weight_kind", [WeightKind::Relative])
        })
    }

    /// The first option given under which the values are not those of one column as they stand.
    pub(super) fn changing_values(&self) -> Option<&'static str> {
        first_given([
            (self.column.len() > 1, "column"),
            (self.weights.is_some(), "weights"),
            (self.log_returns, "log_returns"),
            (self.standardize, "standardize"),
        ])
    }

    /// The first option given that needs the values themselves, and not a summary of them.
    pub(super) fn needing_values(&self) -> Option<&'static str> {
        self.changing_values().or(first_given([
            (self.log_density, "log_density"),
            (self.density.kernel != Kernel::Gaussian, "kernel"),
            (self.density.boundary == Boundary::Transform, "boundary"),
            (self.compare.contains(&Family::StudentT), "compare"),
        ]))
    }

    pub(super) fn refuse_needing_values(&self) -> Result<()> {
        self.needing_values().map_or(Ok(()), |option| {
            refuse_unused(true, option, "a summary does not keep the values")
        })
    }

    /// The first option given that is for one column only.
    pub(super) fn needing_one_column(&self) -> Option<&'static str> {
        first_given([
            (self.density.kernel != Kernel::Gaussian, "kernel"),
            (self.density.bounds != Bounds::None, "bounds"),
            (self.density.boundary != Boundary::Reflect, "boundary"),
            (self.cdf, "cdf"),
            (self.log_density, "log_density"),
            (!self.quantiles.is_empty(), "quantiles"),
            (self.modes, "modes"),
            (self.draw.is_some(), "draw"),
            (!self.compare.is_empty(), "compare"),
            (self.log_axis, "log_axis"),
        ])
    }
}

fn first_given<const N: usize>(options: [(bool, &'static str); N]) -> Option<&'static str> {
    options.into_iter().find(|&(given, _)| given).map(|(_, name)| name)
}
