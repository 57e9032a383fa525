//! `cairnstat hrp`.

use cairnstat::hcluster::{
    self, Covariance, CovarianceOptions, Estimated, HrpWarning, Like, Limit, Merge, Method,
    Missing, Returns, Shrinkage, Split,
};
use cairnstat::{Control, ErrorKind};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::{Bars, Figure};
use cairnstat_table::{Rows, Sheet, Table};
use serde::{Deserialize, Serialize};

use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::{Columns, counted, number, percent, proper};
use crate::{Error, Report, Result, Summary, figures};

cairnstat_linalg_core::choice! {
    /// What a table of assets holds.
    #[derive(Default)]
    pub enum HrpInput {
        /// A row for each date, and a column of prices for each asset.
        Prices,
        /// The same, with simple returns.
        #[default]
        Returns,
        /// A covariance matrix.
        Covariance,
    }
}

/// Options of [`hrp`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct HrpOptions {
    /// What the table holds
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<HrpInput>()))]
    pub input: HrpInput,
    /// Reproduce another implementation, whose weights depend on the order of the columns
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Like>()))]
    pub like: Option<Like>,
    /// The linkage; by default single
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Method>()))]
    pub method: Option<Method>,
    /// Where the ordered assets are divided: in the middle, or where the tree divides them
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Split>()))]
    pub split: Split,
    /// The least weight: a share for every asset, or NAME=SHARE for one, as in 0.02,bonds=0.3
    #[cfg_attr(feature = "clap", arg(long, value_name = "LIMITS", value_delimiter = ','))]
    pub min_weight: Vec<String>,
    /// The greatest weight, given as for --min-weight
    #[cfg_attr(feature = "clap", arg(long, value_name = "LIMITS", value_delimiter = ','))]
    pub max_weight: Vec<String>,
    /// Where history is missing: use only complete rows, or each pair's shared rows
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Missing>()))]
    pub missing: Option<Missing>,
    /// Steady a covariance that has few rows for its assets
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Shrinkage>()))]
    pub shrinkage: Option<Shrinkage>,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}

/// What a covariance that was estimated here rests on.
#[derive(Clone, Copy, Debug, Serialize)]
struct History {
    /// Rows of returns in all, those used, and the fewest behind any entry.
    rows: usize,
    rows_used: usize,
    fewest_rows: usize,
    shrinkage: Option<f64>,
}

/// A portfolio.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HrpReport {
    format_version: FormatVersion<1>,
    /// The variant of the method: `default`, or the implementation reproduced.
    pub variant: String,
    /// The linkage.
    pub method: Method,
    /// Where the ordered assets were divided.
    pub split: Split,
    #[serde(flatten)]
    history: Option<History>,
    /// Each asset's name.
    pub labels: Vec<String>,
    /// Each asset's weight, in column order.
    pub weights: Vec<f64>,
    /// Each asset's share of the portfolio's variance.
    pub risk_contributions: Vec<f64>,
    /// The standard deviation of the portfolio's return over one period.
    pub volatility: f64,
    /// The assets in quasi-diagonal order.
    pub order: Vec<usize>,
    /// SciPy's linkage matrix.
    pub linkage: Vec<Merge>,
    warnings: Vec<String>,
    #[serde(skip)]
    covariance: Covariance,
}

/// Weights the assets of a sheet by Hierarchical Risk Parity.
pub fn hrp(sheet: Sheet, options: &HrpOptions, control: &Control) -> Result<HrpReport> {
    let plan = Plan::new(sheet, &options.columns, Vec::new())?;
    let table = match options.input {
        HrpInput::Prices => plan.read_series()?,
        HrpInput::Returns => plan.read()?,
        HrpInput::Covariance => plan.read_symmetric(f64::NAN)?,
    };
    let (covariance, history) = covariance(&table, options)?;
    let mut settings = hcluster::HrpOptions::default()
        .split(options.split)
        .min_weight(limit("--min-weight", &options.min_weight, 0.0, &table.columns)?)
        .max_weight(limit("--max-weight", &options.max_weight, 1.0, &table.columns)?);
    (settings.like, settings.method) = (options.like, options.method.unwrap_or(settings.method));
    let portfolio = hcluster::hrp_with(&covariance, &settings, control).named(&table)?;
    let explain = |warning: &HrpWarning| match *warning {
        HrpWarning::Concentrated { asset, weight } => format!(
            "the portfolio is concentrated: {} takes {}%",
            table.column_name(asset),
            number(100.0 * weight)
        ),
    };
    Ok(HrpReport {
        format_version: FormatVersion,
        variant: options.like.map_or("default".into(), |like| like.to_string()),
        method: settings.method,
        split: settings.split,
        history,
        risk_contributions: portfolio.risk_contributions,
        volatility: portfolio.volatility,
        warnings: table
            .notes
            .iter()
            .cloned()
            .chain(portfolio.warnings.iter().map(explain))
            .collect(),
        labels: table.columns,
        weights: portfolio.weights,
        order: portfolio.order,
        linkage: portfolio.tree.merges().to_vec(),
        covariance,
    })
}

fn covariance(table: &Table, options: &HrpOptions) -> Result<(Covariance, Option<History>)> {
    let (values, assets) = (&*table.values, table.columns.len());
    let returns = match options.input {
        HrpInput::Prices => Returns::from_prices(values, assets),
        HrpInput::Returns => Returns::new(values, assets),
        HrpInput::Covariance => {
            refuse_unused(options.missing.is_some(), "--missing", "the covariance is given")?;
            refuse_unused(options.shrinkage.is_some(), "--shrinkage", "the covariance is given")?;
            return Ok((Covariance::new(&input::points(table)?).named(table)?, None));
        }
    };
    let mut settings = CovarianceOptions::default();
    (settings.missing, settings.shrinkage) = (options.missing, options.shrinkage);
    let estimated = returns
        .and_then(|returns| returns.covariance_with(&settings))
        .named(table)
        .map_err(|error| {
            // A column's count of gaps is no help in finding a lone one.
            let first_gap = values
                .iter()
                .position(|value| value.is_nan())
                .filter(|_| error.kind() == ErrorKind::NotFinite);
            first_gap.map_or(error.clone(), |at| {
                error.adding(&format!("the first gap is on {}", table.row_name(at / assets)))
            })
        });
    let Estimated { covariance, rows: rows_used, fewest_rows, shrinkage, .. } = estimated?;
    let rows = table.n() - usize::from(options.input == HrpInput::Prices);
    Ok((covariance, Some(History { rows, rows_used, fewest_rows, shrinkage })))
}

/// Each asset's limit from `entries` such as `0.02` and `bonds=0.3`. A named one wins.
fn limit(option: &str, entries: &[String], default: f64, assets: &[String]) -> Result<Limit> {
    let mut limits = vec![default; assets.len()];
    let mut entries: Vec<(Option<&str>, &str)> = entries
        .iter()
        .map(|entry| {
            entry.rsplit_once('=').map_or((None, &**entry), |(name, share)| (Some(name), share))
        })
        .collect();
    entries.sort_by_key(|(name, _)| name.is_some());
    for (name, share) in entries {
        let share = share.trim().parse().map_err(|_| {
            Error::new(format!("{option}: \"{share}\" is not a number; give a share, such as 0.25"))
        })?;
        match name.map(|name| (name, assets.iter().position(|asset| asset == name.trim()))) {
            None => limits.fill(share),
            Some((_, Some(asset))) => limits[asset] = share,
            Some((name, None)) => {
                return Err(Error::new(format!(
                    "{option}: there is no asset \"{name}\"; use a column's name"
                )));
            }
        }
    }
    Ok(Limit::Each(limits))
}

impl HrpReport {
    fn method_line(&self) -> String {
        let source = self.history.map_or(
            "the given covariance".into(),
            |History { rows, rows_used, fewest_rows, shrinkage }| {
                let of_all =
                    if rows_used < rows { format!(" out of {rows}") } else { String::new() };
                let fewest = if fewest_rows < rows_used {
                    format!(" ({fewest_rows} for the pair with fewest)")
                } else {
                    String::new()
                };
                let shrunk = shrinkage
                    .map_or(String::new(), |share| format!(", shrunk by {}", percent(share)));
                format!("{}{of_all}{fewest}{shrunk}", counted(rows_used, "return"))
            },
        );
        let split = if self.split == Split::Tree { "at the tree's nodes" } else { "in halves" };
        format!(
            "{}, from {source}. The {} variant, with {} linkage, split {split}.",
            counted(self.labels.len(), "asset"),
            self.variant,
            proper(self.method)
        )
    }
}

impl Report for HrpReport {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let Rows { header, rows } = self.rows();
        let ordered =
            Rows { header, rows: self.order.iter().map(|&asset| rows[asset].clone()).collect() };
        Summary {
            lines: vec![
                self.method_line(),
                format!("The portfolio's volatility is {} a period.", number(self.volatility)),
            ],
            tables: vec![("Weights, in quasi-diagonal order".into(), ordered)],
        }
    }

    fn rows(&self) -> Rows {
        Columns::default()
            .texts("label", &self.labels)
            .numbers("weight", self.weights.iter().copied())
            .numbers("risk_contribution", self.risk_contributions.iter().copied())
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        let (mut chart, rho) = (
            figures::tree::chart(&self.labels, &self.linkage, &self.order),
            self.covariance.correlations().as_mat(),
        );
        figures::tree::fill(&mut chart, &self.order, |i, j| rho[(j, i)]);
        chart.correlations = true;
        chart.bars = vec![
            Bars { title: "Weight".into(), shares: self.weights.clone() },
            Bars { title: "Risk".into(), shares: self.risk_contributions.clone() },
        ];
        Ok(chart.draw().titled("Hierarchical Risk Parity", &self.method_line()))
    }
}
