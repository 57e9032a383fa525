//! The arguments of `cairnstat hrp`.

use cairnstat::hcluster::{Like, Limit, Method, Missing, Shrinkage, Split};
use cairnstat_analysis::{HrpInput, PortfolioOptions};
use clap::Args;

use super::choice::one_of;
use super::columns::ColumnArguments;

#[derive(Args)]
pub struct HrpArguments {
    /// What the table holds
    #[arg(long, value_parser = one_of::<HrpInput>())]
    input: HrpInput,
    /// Reproduce another implementation, whose weights depend on the order of the columns
    #[arg(long, value_parser = one_of::<Like>())]
    like: Option<Like>,
    /// The linkage; by default single
    #[arg(long, value_parser = one_of::<Method>())]
    method: Option<Method>,
    /// Where the ordered assets are divided: in the middle, or where the tree divides them
    #[arg(long, default_value_t, value_parser = one_of::<Split>())]
    split: Split,
    /// The least weight: a share for every asset, or NAME=SHARE for one, as in 0.02,bonds=0.3
    #[arg(long, value_name = "LIMITS", value_parser = limits)]
    min_weight: Vec<Limits>,
    /// The greatest weight, given as for --min-weight
    #[arg(long, value_name = "LIMITS", value_parser = limits)]
    max_weight: Vec<Limits>,
    /// Where history is missing: use only complete rows, or each pair's shared rows
    #[arg(long, value_parser = one_of::<Missing>())]
    missing: Option<Missing>,
    /// Steady a covariance that has few rows for its assets
    #[arg(long, value_parser = one_of::<Shrinkage>())]
    shrinkage: Option<Shrinkage>,
    /// Give weight 0 to an asset with no price in this many last rows, or none that moved; by
    /// default 20, and 0 keeps such assets
    #[arg(long, value_name = "N")]
    stale_rows: Option<usize>,
    /// Give weight 0 to an asset with fewer returns; by default 60 or half the most that any has,
    /// and 2 with --missing complete
    #[arg(long, value_name = "N")]
    least_returns: Option<usize>,
    #[command(flatten)]
    columns: ColumnArguments,
}

#[derive(Clone, Default)]
struct Limits {
    for_all: Option<f64>,
    named: Vec<(String, f64)>,
}

/// From such as `0.02,bonds=0.3`. A comma that does not follow a share is part of a name.
fn limits(text: &str) -> Result<Limits, String> {
    let mut limits = Limits::default();
    let mut entry = String::new();
    for piece in text.split(',') {
        entry += piece;
        let (name, share) = entry.rsplit_once('=').unzip();
        match (name, share.unwrap_or(&entry).trim().parse()) {
            (Some(name), Ok(share)) => limits.named.push((name.trim().into(), share)),
            (None, Ok(share)) => limits.for_all = Some(share),
            (_, Err(_)) => {
                entry.push(',');
                continue;
            }
        }
        entry.clear();
    }
    match entry.strip_suffix(',') {
        None => Ok(limits),
        Some(rest) => {
            let share = rest.rsplit('=').next().unwrap_or(rest);
            Err(format!("\"{share}\" is not a number; give a share, such as 0.25"))
        }
    }
}

impl HrpArguments {
    pub fn options(&self) -> PortfolioOptions {
        let mut options = PortfolioOptions::default();
        options.input = self.input;
        options.hrp.like = self.like;
        options.hrp.split = self.split;
        options.hrp.method = self.method.unwrap_or(options.hrp.method);
        for (given, for_all, named) in [
            (&self.min_weight, &mut options.hrp.min_weight, &mut options.min_weights),
            (&self.max_weight, &mut options.hrp.max_weight, &mut options.max_weights),
        ] {
            if let Some(share) = given.iter().rev().find_map(|limits| limits.for_all) {
                *for_all = Limit::All(share);
            }
            named.extend(given.iter().flat_map(|limits| limits.named.clone()));
        }
        options.covariance.missing = self.missing;
        options.covariance.shrinkage = self.shrinkage;
        options.covariance.stale_rows = self.stale_rows;
        options.covariance.least_returns = self.least_returns;
        options.columns = self.columns.options();
        options
    }
}
