//! The arguments of `cairnstat kde`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cairnstat::kde::multivariate::Smoothing;
use cairnstat::kde::{Boundary, Bounds, Family, Kernel, Rule, WeightKind};
use cairnstat_analysis::KdeOptions;
use clap::Args;

use super::choice::one_of;
use super::stored;

#[derive(Args)]
pub struct KdeArguments {
    /// The column of values, if there are several; or two or more, for their joint density
    #[arg(long, visible_alias = "columns", value_name = "A[,B]", value_delimiter = ',')]
    column: Vec<String>,
    /// The column of labels or dates, or `none`
    #[arg(long, value_name = "COLUMN")]
    labels: Option<String>,
    /// The kernel's standard deviation: auto, silverman, scott, sj, sj-direct, isj, lscv or a number.
    /// For several columns: diagonal, full, a number for each as in 1,2, or a covariance as in 1,0.5;0.5,4
    #[arg(long, value_name = "RULE", value_parser = bandwidth, allow_negative_numbers = true)]
    bandwidth: Option<Bandwidth>,
    /// Multiply the bandwidth by this
    #[arg(long, value_name = "FACTOR")]
    adjust: Option<f64>,
    /// The shape put on each value
    #[arg(long, default_value_t, value_parser = one_of::<Kernel>())]
    kernel: Kernel,
    /// The column of weights
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    /// Whether a weight counts observations, or only the weights' ratios matter
    #[arg(long, value_name = "KIND", value_parser = one_of::<WeightKind>())]
    weight_kind: Option<WeightKind>,
    /// Leave out the rows with a missing value, and count them
    #[arg(long)]
    drop_missing: bool,
    /// Where the density ends: `data` for the least and greatest value, or two numbers, such as 0,inf
    #[arg(long, value_name = "data|LO,HI", allow_hyphen_values = true)]
    bounds: Option<Bounds>,
    /// How the density is kept within its bounds; `transform` takes logarithms or logits
    #[arg(long, default_value_t, value_parser = one_of::<Boundary>())]
    boundary: Boundary,
    /// The values are prices: use their log returns, in order of date
    #[arg(long)]
    log_returns: bool,
    /// Subtract the mean, and divide by the standard deviation
    #[arg(long)]
    standardize: bool,
    /// Give the density at these points only; for several columns, one point's coordinates after another's
    #[arg(long, value_name = "X,X", value_delimiter = ',', allow_hyphen_values = true)]
    at: Vec<f64>,
    /// For several columns: give the density at each row, as for colouring a scatter plot
    #[arg(long)]
    at_rows: bool,
    /// Give this many evenly spaced points; by default as many as the data need, or 128 or more along a grid's side
    #[arg(long, value_name = "N")]
    points: Option<usize>,
    /// Also give the share of the mass below each point
    #[arg(long)]
    cdf: bool,
    /// Also give the logarithm of the density, which is right far into the tails
    #[arg(long)]
    log_density: bool,
    /// Give these quantiles; with --compare, by default those of both tails
    #[arg(long, value_name = "P,P", value_delimiter = ',')]
    quantiles: Vec<f64>,
    /// Give the density's peaks
    #[arg(long)]
    modes: bool,
    /// Draw this many random values; --output then writes those
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    /// The seed of the draws; by default 0
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Distributions to fit and show beside the estimate
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of::<Family>())]
    compare: Vec<Family>,
    /// Draw the density on a logarithmic axis, which shows its tails
    #[arg(long)]
    log_axis: bool,
    /// Two columns: the shares of the mass that contours enclose; by default 0.25,0.5,0.75,0.95
    #[arg(long, value_name = "P,P", value_delimiter = ',')]
    levels: Vec<f64>,
    /// Two columns: the ends of the grid
    #[arg(long, value_name = "XLO,XHI,YLO,YHI", value_delimiter = ',', allow_hyphen_values = true)]
    window: Vec<f64>,
    /// Keep only a summary of the values, as is done anyway when they outgrow memory
    #[arg(long)]
    summarize: bool,
    /// Add the values of summaries that were saved with --summary-output
    #[arg(long, value_name = "FILE")]
    merge: Vec<PathBuf>,
}

#[derive(Clone)]
enum Bandwidth {
    OfOne(Rule),
    OfSeveral(Smoothing),
}

fn bandwidth(text: &str) -> cairnstat::Result<Bandwidth> {
    let numbers = |row: &str| row.split(',').map(|number| number.trim().parse().ok()).collect();
    let rows: Option<Vec<Vec<f64>>> = text.split(';').map(numbers).collect();
    let smoothing = match (text.to_lowercase().as_str(), rows) {
        ("diagonal", _) => Smoothing::Diagonal,
        ("full", _) => Smoothing::Full,
        (_, Some(rows)) if rows.len() > 1 => Smoothing::Matrix(rows),
        (_, Some(mut rows)) if rows[0].len() > 1 => Smoothing::Deviations(rows.swap_remove(0)),
        _ => return text.parse().map(Bandwidth::OfOne),
    };
    Ok(Bandwidth::OfSeveral(smoothing))
}

impl KdeArguments {
    pub fn options(&self) -> Result<KdeOptions> {
        let mut options = KdeOptions::default();
        match self.bandwidth.clone() {
            Some(Bandwidth::OfOne(rule)) => options.density.bandwidth = rule,
            Some(Bandwidth::OfSeveral(smoothing)) => options.smoothing = Some(smoothing),
            None => {}
        }
        options.density.adjust = self.adjust.unwrap_or(options.density.adjust);
        options.density.bounds = self.bounds.unwrap_or_default();
        options.density.kernel = self.kernel;
        options.density.boundary = self.boundary;
        options.column.clone_from(&self.column);
        options.labels.clone_from(&self.labels);
        options.weights.clone_from(&self.weights);
        options.weight_kind = self.weight_kind;
        options.drop_missing = self.drop_missing;
        options.log_returns = self.log_returns;
        options.standardize = self.standardize;
        options.at.clone_from(&self.at);
        options.at_rows = self.at_rows;
        options.points = self.points;
        options.cdf = self.cdf;
        options.log_density = self.log_density;
        options.quantiles.clone_from(&self.quantiles);
        options.modes = self.modes;
        options.draw = self.draw;
        options.seed = self.seed;
        options.compare.clone_from(&self.compare);
        options.log_axis = self.log_axis;
        options.levels.clone_from(&self.levels);
        options.summarize = self.summarize;
        options.window = match self.window[..] {
            [] => None,
            [a, b, c, d] => Some([(a, b), (c, d)]),
            _ => bail!(
                "--window: it takes four numbers; give the ends of the first column, then of the second"
            ),
        };
        for (k, path) in self.merge.iter().enumerate() {
            ensure!(
                !self.merge[..k].contains(path),
                "--merge: {} is given twice; give it once",
                path.display()
            );
            options.merge.push(stored::read("--merge", path)?);
        }
        Ok(options)
    }
}
