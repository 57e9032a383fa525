//! From a table of assets to a portfolio.

mod report;

use std::collections::HashMap;

use cairnstat::hcluster::{
    self, Covariance, CovarianceOptions, Estimated, HrpOptions, HrpWarning, LeftOut, Limit, Reason,
    Returns, Standstill,
};
use cairnstat::{Control, ErrorKind};
use cairnstat_linalg_core::stats;
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::significant;
use cairnstat_table::{Holds, Sheet, Table, Warning, WarningKind};

pub use self::report::{History, HrpReport};
use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::{counted, listed, number};
use crate::{Error, Result};

cairnstat_linalg_core::choice! {
    /// What a table of assets holds.
    #[derive(Default)]
    #[non_exhaustive]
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
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PortfolioOptions {
    /// What the table holds.
    pub input: HrpInput,
    /// How a covariance is estimated, unless the table is one.
    pub covariance: CovarianceOptions,
    /// How the assets are weighted.
    pub hrp: HrpOptions,
    /// The least weights of some assets, by name. They override those in `hrp`.
    pub min_weights: Vec<(String, f64)>,
    /// The greatest weights of some assets, likewise.
    pub max_weights: Vec<(String, f64)>,
    /// Which columns to use.
    pub columns: ColumnOptions,
}

/// Weights the assets of a sheet by Hierarchical Risk Parity.
pub fn hrp(sheet: Sheet, options: &PortfolioOptions, control: &Control) -> Result<HrpReport> {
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
    let limit = |option, general, named| {
        with_named(option, general, named, &table.columns, covariance.left_out())
    };
    let mut settings = options.hrp.clone();
    settings.min_weight = limit("min_weight", &options.hrp.min_weight, &options.min_weights)?;
    settings.max_weight = limit("max_weight", &options.hrp.max_weight, &options.max_weights)?;
    let portfolio = hcluster::hrp_with(&covariance, &settings, control).named(&table)?;
    let explain = |warning: &HrpWarning| match *warning {
        HrpWarning::Concentrated { asset, weight } => {
            let (name, share) = (table.column_name(asset), number(100.0 * weight));
            format!("the portfolio is concentrated: {name} takes {share}%")
        }
        _ => warning.to_string(),
    };
    warnings.extend(
        portfolio.warnings.iter().map(|each| Warning::new(WarningKind::Fit, explain(each))),
    );
    Ok(HrpReport {
        format_version: FormatVersion,
        variant: settings.like.map_or("default".into(), |like| like.to_string()),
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
        drawing: None,
        covariance: Some(covariance),
    })
}

/// A covariance with its assets' names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NamedCovariance {
    /// The covariance.
    pub covariance: Covariance,
    /// The names of the assets that it has.
    pub names: Vec<String>,
    /// What the user should know of the reading.
    pub warnings: Vec<Warning>,
}

/// The covariance of a sheet's assets, as [`hrp`] takes it.
pub fn covariance(
    sheet: Sheet,
    options: &PortfolioOptions,
    control: &Control,
) -> Result<NamedCovariance> {
    let table = read(sheet, options)?;
    let covariance = match estimate(&table, options, control)? {
        Some(estimated) => estimated.covariance,
        None => Covariance::new(&input::points(&table)?).named(&table)?,
    };
    let names = covariance.columns().into_iter().map(|j| table.columns[j].clone()).collect();
    Ok(NamedCovariance { covariance, names, warnings: table.notes })
}

fn read<'a>(sheet: Sheet<'a>, options: &PortfolioOptions) -> Result<Table<'a>> {
    if options.input == HrpInput::Covariance {
        return Plan::new(sheet, &options.columns, Holds::Symmetric, &[])?.read_matrix(f64::NAN);
    }
    let mut table = Plan::new(sheet, &options.columns, Holds::Assets, &[])?.read()?;
    if input::looks_like_covariance(&table) {
        let problem = "the table looks like a covariance matrix, not like a history";
        return Err(Error::new(problem).way("input", ["covariance"]));
    }
    table.drop_empty_start();
    Ok(table)
}

/// The covariance of the table's returns, unless it is one.
fn estimate(
    table: &Table,
    options: &PortfolioOptions,
    control: &Control,
) -> Result<Option<Estimated>> {
    let (values, assets) = (&*table.values, table.columns.len());
    let settings = &options.covariance;
    let returns = match options.input {
        HrpInput::Prices => Returns::from_prices(values, assets),
        HrpInput::Returns => match Returns::new(values, assets) {
            Err(error) if error.kind() == ErrorKind::Setting => {
                let error = Error::option("input", error.problem().to_owned());
                let error = error.way("input", [HrpInput::Prices]);
                // No steady return is over 100%.
                let may_be_percent = stats::magnitude(values) <= 100.0;
                return Err(if may_be_percent {
                    error.way("input", [HrpInput::PercentReturns])
                } else {
                    error
                });
            }
            returns => returns,
        },
        HrpInput::PercentReturns => Returns::from_percent(values, assets),
        HrpInput::Covariance => {
            for (given, option) in [
                (settings.missing.is_some(), "missing"),
                (settings.shrinkage.is_some(), "shrinkage"),
                (settings.stale_rows.is_some(), "stale_rows"),
                (settings.least_returns.is_some(), "least_returns"),
            ] {
                refuse_unused(given, option, "the covariance is given")?;
            }
            return Ok(None);
        }
    };
    let estimated = returns.and_then(|returns| returns.covariance_with(settings, control));
    estimated.map(Some).named(table).map_err(|error| {
        // A column's count of gaps is no help in finding a lone one.
        match values.iter().position(|value| value.is_nan()) {
            Some(at) if error.kind() == ErrorKind::NotFinite => {
                error.adding(format!(" (the first gap is on {})", table.row_name(at / assets)))
            }
            _ => error,
        }
    })
}

/// What was left out of a covariance, and what in its data is suspect.
fn doubts(estimated: &Estimated, table: &Table) -> Vec<Warning> {
    let mut doubts = Vec::new();
    for LeftOut { asset, reason, .. } in &estimated.left_out {
        let is_new = matches!(reason, Reason::FewReturns { .. });
        let doubt = Warning::new(WarningKind::LeftOut, format!("it gets weight 0, since {reason}"));
        let advice = if is_new { "see `least_returns`" } else { "see `stale_rows`" };
        doubts.push(doubt.at(table.column_name(*asset)).mend(advice));
    }
    if !estimated.jumps.is_empty() {
        let jumps = estimated.jumps.iter().map(|jump| {
            let (row, column) = (table.row_name(jump.row), table.column_name(jump.asset));
            format!("{row}, {column} ({} times the price before)", significant(jump.factor, 3))
        });
        let doubt =
            Warning::new(WarningKind::Suspect, "these moves are far beyond the asset's others");
        let places = cairnstat_linalg_core::list(jumps, "; ");
        doubts.push(doubt.at(places).mend("check them for a slip or an unadjusted split"));
    }
    if !estimated.standstills.is_empty() {
        let places = estimated.standstills.iter().map(|Standstill { asset, rows, .. }| {
            let (from, to) = (table.row_name(rows.start), table.row_name(rows.end));
            format!("{} from {from} until {to}", table.column_name(*asset))
        });
        let problem = "it stands still, as before a listing or during a halt, so those rows were taken as missing";
        doubts.push(Warning::new(WarningKind::LeftOut, problem).at(listed(places)));
    }
    let last_row = &table.values[table.values.len() - table.columns.len()..];
    let unpriced = estimated.covariance.columns().into_iter().filter(|&j| last_row[j].is_nan());
    let unpriced = listed(unpriced.map(|j| table.column_name(j)));
    if !unpriced.is_empty() && last_row.iter().any(|value| !value.is_nan()) {
        let doubt = Warning::new(WarningKind::Suspect, "the last row is missing").at(unpriced);
        doubts.push(doubt.mend("if it no longer trades, set `stale_rows` to 1"));
    }
    if estimated.is_cut_short {
        let problem = format!("the complete rows give only {}", counted(estimated.rows, "return"));
        let advice = "set `least_returns` to leave out the newest assets";
        doubts.push(Warning::new(WarningKind::Fit, problem).mend(advice));
    }
    doubts
}

/// The `general` limit, with those that are `named` in its place. One for all is not for the assets
/// that are `left_out`.
fn with_named(
    option: &'static str,
    general: &Limit,
    named: &[(String, f64)],
    assets: &[String],
    left_out: &[usize],
) -> Result<Limit> {
    let mut limits = match general {
        Limit::Each(limits) if limits.len() == assets.len() => limits.clone(),
        &Limit::All(share) if !named.is_empty() => {
            (0..assets.len()).map(|j| if left_out.contains(&j) { 0.0 } else { share }).collect()
        }
        _ => return Ok(general.clone()),
    };
    let positions: HashMap<&String, usize> = assets.iter().zip(0..).collect();
    for (name, share) in named {
        let unknown = || Error::option(option, format!("there is no asset \"{name}\""));
        limits[*positions.get(name).ok_or_else(|| {
            unknown().mend(format!(
                "name one of {}",
                listed(assets.iter().map(|name| format!("\"{name}\"")))
            ))
        })?] = *share;
    }
    Ok(Limit::Each(limits))
}
