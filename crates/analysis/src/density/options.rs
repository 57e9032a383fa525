//! The options of `cairnstat kde`.

use std::path::PathBuf;

use cairnstat::kde::{Boundary, Bounds, DensityOptions, Family, Kernel, Rule, WeightKind};
use cairnstat_linalg_core::ensure_memory;
use cairnstat_table::{Cell, Table};
use serde::Deserialize;

use crate::error::{Named, refuse_unused};
use crate::{Error, Result};

/// Options of [`kde`](crate::kde).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct KdeOptions {
    /// The column of values, if there are several; or two or more, for their joint density
    #[cfg_attr(
        feature = "clap",
        arg(long, visible_alias = "columns", value_name = "A[,B]", value_delimiter = ',')
    )]
    pub column: Vec<String>,
    /// The column of labels or dates, or `none`
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub labels: Option<String>,
    /// The kernel's standard deviation: auto, silverman, scott, sj, sj-direct, isj, lscv or a number.
    /// For several columns: diagonal, full, a number for each as in 1,2, or a covariance as in 1,0.5;0.5,4
    #[cfg_attr(feature = "clap", arg(long, value_name = "RULE", allow_negative_numbers = true))]
    pub bandwidth: Option<String>,
    /// Multiply the bandwidth by this
    #[cfg_attr(feature = "clap", arg(long, value_name = "FACTOR"))]
    pub adjust: Option<f64>,
    /// The shape put on each value
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Kernel>()))]
    pub kernel: Kernel,
    /// The column of weights
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub weights: Option<String>,
    /// Whether a weight counts observations, or only the weights' ratios matter
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND", value_parser = crate::one_of::<WeightKind>()))]
    pub weight_kind: Option<WeightKind>,
    /// Leave out the rows with a missing value, and count them
    #[cfg_attr(feature = "clap", arg(long))]
    pub drop_missing: bool,
    /// Where the density ends: `data` for the least and greatest value, or two numbers, such as 0,inf
    #[cfg_attr(feature = "clap", arg(long, value_name = "data|LO,HI", allow_hyphen_values = true))]
    #[serde(deserialize_with = "crate::input::parsed")]
    pub bounds: Option<Bounds>,
    /// How the density is kept within its bounds; `transform` takes logarithms or logits
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Boundary>()))]
    pub boundary: Boundary,
    /// The values are prices: use their log returns, in order of date
    #[cfg_attr(feature = "clap", arg(long))]
    pub log_returns: bool,
    /// Subtract the mean, and divide by the standard deviation
    #[cfg_attr(feature = "clap", arg(long))]
    pub standardize: bool,
    /// Give the density at these points only; for several columns, one point's coordinates after another's
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "X,X", value_delimiter = ',', allow_hyphen_values = true)
    )]
    pub at: Vec<f64>,
    /// Give this many evenly spaced points; by default as many as the data need, or 128 or more along a grid's side
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub points: Option<usize>,
    /// Also give the share of the mass below each point
    #[cfg_attr(feature = "clap", arg(long))]
    pub cdf: bool,
    /// Also give the logarithm of the density, which is right far into the tails
    #[cfg_attr(feature = "clap", arg(long))]
    pub log_density: bool,
    /// Give these quantiles; with --compare, by default those of both tails
    #[cfg_attr(feature = "clap", arg(long, value_name = "P,P", value_delimiter = ','))]
    pub quantiles: Vec<f64>,
    /// Give the density's peaks
    #[cfg_attr(feature = "clap", arg(long))]
    pub modes: bool,
    /// Draw this many random values; --output then writes those
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub draw: Option<usize>,
    /// The seed of the draws; by default 0
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub seed: Option<u64>,
    /// Distributions to fit and show beside the estimate
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ',', value_parser = crate::one_of::<Family>()))]
    pub compare: Vec<Family>,
    /// Draw the density on a logarithmic axis, which shows its tails
    #[cfg_attr(feature = "clap", arg(long))]
    pub log_axis: bool,
    /// Two columns: the shares of the mass that contours enclose; by default 0.25,0.5,0.75,0.95
    #[cfg_attr(feature = "clap", arg(long, value_name = "P,P", value_delimiter = ','))]
    pub levels: Vec<f64>,
    /// Two columns: the ends of the grid
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            value_name = "XLO,XHI,YLO,YHI",
            value_delimiter = ',',
            allow_hyphen_values = true
        )
    )]
    pub window: Vec<f64>,
    /// Several columns: only fit the estimate, for a program to evaluate.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub fit_only: bool,
    /// The report's table will be asked for, so refuse a job whose table would not fit in memory.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub tabulate: bool,
    /// Also keep a summary of the values, to be saved. It does not change the result.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub keep_summary: bool,
    /// Keep only a summary of the values, as is done anyway when they outgrow memory
    #[cfg_attr(feature = "clap", arg(long))]
    pub summarize: bool,
    /// Add the values of summaries that were saved with --summary-output
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub merge: Vec<PathBuf>,
}

impl KdeOptions {
    pub(super) fn settings(&self) -> Result<DensityOptions> {
        let rule =
            self.bandwidth.as_deref().map_or(Ok(Rule::Auto), str::parse).named(&Table::default())?;
        let settings = DensityOptions::default()
            .bandwidth(rule)
            .adjust(self.adjust.unwrap_or(1.0))
            .kernel(self.kernel);
        Ok(settings.bounds(self.bounds.unwrap_or_default()).boundary(self.boundary))
    }

    /// Fails if the report's table is wanted, and one of this size would not fit in memory.
    pub(super) fn ensure_table(&self, rows: usize, columns: usize) -> cairnstat::Result<()> {
        if !self.tabulate {
            return Ok(());
        }
        // Each row is an allocation of its own, which grows by doubling.
        let row = 64 + size_of::<Cell>() * columns.next_power_of_two().max(4);
        let remedy = if self.draw.is_some() {
            "`draw` fewer values, or use `json` in place of `output`"
        } else {
            "ask for fewer `points`, or use `json` in place of `output`"
        };
        ensure_memory(rows as u128 * row as u128, "the table")
            .map_err(|error| error.with_remedy(remedy))
    }

    /// What the weights mean. It need not be said when the bandwidth is given and nothing else depends on it.
    pub(super) fn kind_of_weights(&self, bandwidth_is_given: bool) -> Result<WeightKind> {
        let is_moot = bandwidth_is_given
            && self.compare.is_empty()
            && !self.standardize
            && self.bounds != Some(Bounds::Data);
        self.weight_kind.or(is_moot.then_some(WeightKind::Relative)).ok_or_else(|| {
            Error::new("--weights: the result depends on what they mean; give --weight-kind counts or --weight-kind relative")
        })
    }

    /// The first option given under which the values are not those of one column as they stand.
    pub(super) fn changing_values(&self) -> Option<&'static str> {
        first_given([
            (self.column.len() > 1, "--column"),
            (self.weights.is_some(), "--weights"),
            (self.log_returns, "--log-returns"),
            (self.standardize, "--standardize"),
        ])
    }

    /// The first option given that needs the values themselves, and not a summary of them.
    pub(super) fn needing_values(&self) -> Option<&'static str> {
        self.changing_values().or(first_given([
            (self.log_density, "--log-density"),
            (self.kernel != Kernel::Gaussian, "--kernel"),
            (self.boundary == Boundary::Transform, "--boundary"),
            (self.compare.contains(&Family::StudentT), "--compare"),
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
            (self.kernel != Kernel::Gaussian, "--kernel"),
            (self.bounds.is_some(), "--bounds"),
            (self.boundary != Boundary::Reflect, "--boundary"),
            (self.cdf, "--cdf"),
            (self.log_density, "--log-density"),
            (!self.quantiles.is_empty(), "--quantiles"),
            (self.modes, "--modes"),
            (self.draw.is_some(), "--draw"),
            (!self.compare.is_empty(), "--compare"),
            (self.log_axis, "--log-axis"),
        ])
    }
}

fn first_given<const N: usize>(options: [(bool, &'static str); N]) -> Option<&'static str> {
    options.into_iter().find(|&(given, _)| given).map(|(_, name)| name)
}
