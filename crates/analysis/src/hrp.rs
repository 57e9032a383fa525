//! `cairnstat hrp`.

use cairnstat::hcluster::{
    self, Covariance, CovarianceOptions, Estimated, HrpWarning, LeftOut, Like, Limit, Merge,
    Method, Missing, Reason, Returns, Shrinkage, Split, Standstill,
};
use cairnstat::{Control, ErrorKind};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::{Bars, Figure, significant};
use cairnstat_table::{Holds, Reading, Rows, Sheet, Table};
use serde::{Deserialize, Serialize};

use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::{Columns, counted, listed, number, percent, proper};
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
        /// The same in percent, even if they are steady enough to look like prices.
        PercentReturns,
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
    /// Give weight 0 to an asset with no price in this many last rows, or none that moved; by
    /// default 20, and 0 keeps such assets
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub stale_rows: Option<usize>,
    /// Give weight 0 to an asset with fewer returns; by default 60 or half the most that any has,
    /// and 2 with --missing complete
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub least_returns: Option<usize>,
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
    /// The assets in quasi-diagonal order, and then any that were left out.
    pub order: Vec<usize>,
    /// SciPy's linkage matrix of the assets that were not left out.
    pub linkage: Vec<Merge>,
    /// The assets that got weight 0 for their history, and why.
    pub left_out: Vec<LeftOut>,
    /// How the table was read.
    pub read: Reading,
    warnings: Vec<String>,
    #[serde(skip)]
    covariance: Covariance,
}

/// Weights the assets of a sheet by Hierarchical Risk Parity.
pub fn hrp(sheet: Sheet, options: &HrpOptions, control: &Control) -> Result<HrpReport> {
    let table = read(sheet, options)?;
    let estimated = estimate(&table, options, control)?;
    let mut warnings = table.notes.clone();
    warnings.extend(estimated.iter().flat_map(|estimated| doubts(estimated, &table)));
    let (covariance, history, left_out) = match estimated {
        None => (Covariance::new(&input::points(&table)?).named(&table)?, None, Vec::new()),
        Some(Estimated {
            covariance, rows: rows_used, fewest_rows, shrinkage, left_out, ..
        }) => {
            let rows = table.n() - usize::from(options.input == HrpInput::Prices);
            (covariance, Some(History { rows, rows_used, fewest_rows, shrinkage }), left_out)
        }
    };
    let limit = |option, entries, default| {
        limit(option, entries, default, &table.columns, covariance.left_out())
    };
    let mut settings = hcluster::HrpOptions::default()
        .split(options.split)
        .min_weight(limit("--min-weight", &options.min_weight, 0.0)?)
        .max_weight(limit("--max-weight", &options.max_weight, 1.0)?);
    (settings.like, settings.method) = (options.like, options.method.unwrap_or(settings.method));
    let portfolio = hcluster::hrp_with(&covariance, &settings, control).named(&table)?;
    let explain = |warning: &HrpWarning| match *warning {
        HrpWarning::Concentrated { asset, weight } => format!(
            "the portfolio is concentrated: {} takes {}%",
            table.column_name(asset),
            number(100.0 * weight)
        ),
    };
    warnings.extend(portfolio.warnings.iter().map(explain));
    Ok(HrpReport {
        format_version: FormatVersion,
        variant: options.like.map_or("default".into(), |like| like.to_string()),
        method: settings.method,
        split: settings.split,
        history,
        risk_contributions: portfolio.risk_contributions,
        volatility: portfolio.volatility,
        warnings,
        left_out,
        read: table.read,
        labels: table.columns,
        weights: portfolio.weights,
        order: portfolio.order,
        linkage: portfolio.tree.merges().to_vec(),
        covariance,
    })
}

/// The covariance of a sheet's assets as [`hrp`] takes it, with their names and what to warn of.
pub fn covariance(
    sheet: Sheet,
    options: &HrpOptions,
    control: &Control,
) -> Result<(Covariance, Vec<String>, Vec<String>)> {
    let table = read(sheet, options)?;
    let covariance = match estimate(&table, options, control)? {
        Some(estimated) => estimated.covariance,
        None => Covariance::new(&input::points(&table)?).named(&table)?,
    };
    let names = covariance.columns().into_iter().map(|j| table.columns[j].clone()).collect();
    Ok((covariance, names, table.notes))
}

fn read<'a>(sheet: Sheet<'a>, options: &HrpOptions) -> Result<Table<'a>> {
    if options.input == HrpInput::Covariance {
        return Plan::new(sheet, &options.columns, Holds::Symmetric, &[])?.read_matrix(f64::NAN);
    }
    let mut table = Plan::new(sheet, &options.columns, Holds::Assets, &[])?.read()?;
    if input::looks_like_covariance(&table) {
        let problem = "the table looks like a covariance matrix, not like a history";
        return Err(cairnstat_table::Error::new(problem).way("input", ["covariance"]).into());
    }
    table.drop_empty_start();
    Ok(table)
}

/// The covariance of the table's returns, unless it is one.
fn estimate(table: &Table, options: &HrpOptions, control: &Control) -> Result<Option<Estimated>> {
    let (values, assets) = (&*table.values, table.columns.len());
    let returns = match options.input {
        HrpInput::Prices => Returns::from_prices(values, assets),
        HrpInput::Returns => Returns::new(values, assets),
        HrpInput::PercentReturns => Returns::from_percent(values, assets),
        HrpInput::Covariance => {
            for (given, option) in [
                (options.missing.is_some(), "--missing"),
                (options.shrinkage.is_some(), "--shrinkage"),
                (options.stale_rows.is_some(), "--stale-rows"),
                (options.least_returns.is_some(), "--least-returns"),
            ] {
                refuse_unused(given, option, "the covariance is given")?;
            }
            return Ok(None);
        }
    };
    let mut settings = CovarianceOptions::default();
    (settings.missing, settings.shrinkage) = (options.missing, options.shrinkage);
    (settings.stale_rows, settings.least_returns) = (options.stale_rows, options.least_returns);
    returns.and_then(|returns| returns.estimate(&settings, control).map(Some)).named(table).map_err(
        |error| {
            // A column's count of gaps is no help in finding a lone one.
            let first_gap = values
                .iter()
                .position(|value| value.is_nan())
                .filter(|_| error.kind() == ErrorKind::NotFinite);
            first_gap.map_or(error.clone(), |at| {
                error.adding(&format!("the first gap is on {}", table.row_name(at / assets)))
            })
        },
    )
}

/// What was left out of a covariance, and what in its data is suspect.
fn doubts(estimated: &Estimated, table: &Table) -> Vec<String> {
    let mut doubts = Vec::new();
    for LeftOut { asset, reason, .. } in &estimated.left_out {
        let is_new = matches!(reason, Reason::FewReturns { .. });
        let option = if is_new { "--least-returns" } else { "--stale-rows" };
        let name = table.column_name(*asset);
        doubts.push(format!("{name} gets weight 0, since {reason} (see {option})"));
    }
    let cell = |row, asset| format!("{}, {}", table.row_name(row), table.column_name(asset));
    if !estimated.jumps.is_empty() {
        let jumps = estimated.jumps.iter().map(|jump| {
            let factor = significant(jump.factor, 3);
            format!("{} ({factor} times the price before)", cell(jump.row, jump.asset))
        });
        doubts.push(format!(
            "these moves are far beyond the asset's others, so check them for a slip or an unadjusted split: {}",
            cairnstat_linalg_core::list(jumps, "; ")
        ));
    }
    if !estimated.standstills.is_empty() {
        let places = estimated.standstills.iter().map(|Standstill { asset, rows, .. }| {
            let (from, to) = (table.row_name(rows.start), table.row_name(rows.end));
            format!("{} from {from} until {to}", table.column_name(*asset))
        });
        doubts.push(format!(
            "rows that long stand still, as before a listing or during a halt, were taken as missing: {}",
            listed(places)
        ));
    }
    let last_row = &table.values[table.values.len() - table.columns.len()..];
    let unpriced = estimated.covariance.columns().into_iter().filter(|&j| last_row[j].is_nan());
    let unpriced = listed(unpriced.map(|j| table.column_name(j)));
    if !unpriced.is_empty() && last_row.iter().any(|value| !value.is_nan()) {
        doubts.push(format!(
            "{unpriced}: the last row is missing, so check that it still trades; --stale-rows 1 gives it weight 0"
        ));
    }
    if estimated.is_cut_short {
        doubts.push(format!(
            "the complete rows give only {}; set --least-returns to leave out the newest assets",
            counted(estimated.rows, "return")
        ));
    }
    doubts
}

/// Each asset's limit from `entries` such as `0.02` and `bonds=0.3`. A named one wins, and one for all
/// is not for those `left_out`.
fn limit(
    option: &str,
    entries: &[String],
    default: f64,
    assets: &[String],
    left_out: &[usize],
) -> Result<Limit> {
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
            None => {
                limits.fill(share);
                left_out.iter().for_each(|&asset| limits[asset] = default);
            }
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
        let held = match self.left_out.len() {
            0 => counted(self.labels.len(), "asset"),
            count => format!("{} of {} assets", self.labels.len() - count, self.labels.len()),
        };
        let split = if self.split == Split::Tree { "at the tree's nodes" } else { "in halves" };
        format!(
            "{held}, from {source}. The {} variant, with {} linkage, split {split}.",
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
        let mut lines = vec![self.method_line()];
        lines.extend(self.read.sentences());
        lines.push(format!("The portfolio's volatility is {} a period.", number(self.volatility)));
        Summary { lines, tables: vec![("Weights, in quasi-diagonal order".into(), ordered)] }
    }

    fn rows(&self) -> Rows {
        Columns::default()
            .texts("label", &self.labels)
            .numbers("weight", self.weights.iter().copied())
            .numbers("risk_contribution", self.risk_contributions.iter().copied())
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        // The assets that were left out have no correlations.
        let held = self.covariance.columns();
        let leaf = |asset: &usize| held.binary_search(asset).ok();
        let order: Vec<usize> = self.order.iter().filter_map(leaf).collect();
        let labels: Vec<String> = held.iter().map(|&asset| self.labels[asset].clone()).collect();
        let mut chart = figures::tree::chart(&labels, &self.linkage, &order);
        let rho = self.covariance.correlations().as_mat();
        figures::tree::fill(&mut chart, &order, |i, j| rho[(j, i)]);
        chart.correlations = true;
        let bars = |title: &str, shares: &[f64]| Bars {
            title: title.into(),
            shares: held.iter().map(|&asset| shares[asset]).collect(),
        };
        chart.bars = vec![bars("Weight", &self.weights), bars("Risk", &self.risk_contributions)];
        Ok(chart.draw().titled("Hierarchical Risk Parity", &self.method_line()))
    }
}
