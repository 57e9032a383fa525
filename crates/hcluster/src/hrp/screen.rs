//! Which assets have a history that a weight can rest on.
//!
//! A dead, halted or very new asset seems to have little risk, and would get the most weight.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{CovarianceOptions, Missing};

/// About a month of trading days: longer than any holiday.
const STALE_ROWS: usize = 20;
/// About a quarter of trading days. A standard deviation from so many normal returns is good to 9%.
const LEAST_RETURNS: usize = 60;

/// An asset that gets weight 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its column.
    pub asset: usize,
    /// Why.
    #[serde(flatten)]
    pub reason: Reason,
}

/// Why an asset's history cannot bear a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It has no price in the last `rows`, as after a delisting.
    NoPrice {
        /// The rows looked at.
        rows: usize,
    },
    /// Its price has not moved in the last `rows`, as during a halt.
    NoMove {
        /// The rows looked at.
        rows: usize,
    },
    /// It has too few returns, as after a new listing.
    FewReturns {
        /// Its returns.
        found: usize,
        /// The fewest that would do.
        needed: usize,
    },
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoPrice { rows } => write!(f, "it has no price in the last {rows} rows"),
            Self::NoMove { rows } => write!(f, "its price has not moved in the last {rows} rows"),
            Self::FewReturns { found, needed } => {
                write!(f, "it has {found} of the {needed} returns that are needed")
            }
        }
    }
}

pub(super) struct Screening {
    pub(super) left_out: Vec<LeftOut>,
    /// Those of the other assets.
    pub(super) standstills: Vec<Standstill>,
}

/// Rows in which an asset long stood still and after which it moved, as when its price is filled in
/// before a listing or during a halt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standstill {
    /// Its column.
    pub asset: usize,
    /// The rows, up to that of its next move.
    pub rows: Range<usize>,
    /// Whether it had moved before.
    pub is_halt: bool,
}

/// The runs of `least` or more returns of 0, in the order of their ends. A gap does not end one.
fn standstills(returns: &[f64], assets: usize, least: usize) -> Vec<Standstill> {
    let mut found = Vec::new();
    // One quick pass settles most tables.
    if least == 0 || returns.iter().filter(|&&value| value == 0.0).count() < least {
        return found;
    }
    let mut starts = vec![0; assets];
    let mut zeros = vec![0; assets];
    for (i, row) in returns.chunks_exact(assets).enumerate() {
        for (asset, &value) in row.iter().enumerate() {
            zeros[asset] += usize::from(value == 0.0);
            if value.abs() > 0.0 {
                let start = std::mem::replace(&mut starts[asset], i + 1);
                if std::mem::take(&mut zeros[asset]) >= least {
                    found.push(Standstill { asset, rows: start..i, is_halt: start > 0 });
                }
            }
        }
    }
    found
}

pub(super) fn screen(returns: &[f64], assets: usize, options: &CovarianceOptions) -> Screening {
    let stale_rows = options.stale_rows.unwrap_or(STALE_ROWS);
    let rows = || returns.chunks_exact(assets);
    let column = |j: usize| rows().map(move |row| row[j]);
    let is_move = |value: f64| value.abs() > 0.0;
    let mut standstills = standstills(returns, assets, stale_rows);
    let known = |j: usize, within: Range<usize>| {
        within.filter(|i| !returns[i * assets + j].is_nan()).count()
    };
    let count = |j: usize| match options.missing {
        None => rows().len(),
        Some(_) => known(j, 0..rows().len()),
    };
    let mut counts: Vec<usize> = (0..assets).map(count).collect();
    for Standstill { asset, rows, .. } in &standstills {
        counts[*asset] -= known(*asset, rows.clone());
    }
    let needed = options.least_returns.unwrap_or(match options.missing {
        // Complete rows give every asset the same history, so none seems calmer for a short one.
        Some(Missing::Complete) => 2.min(rows().len()),
        Some(Missing::Pairwise) | None => enough_returns(counts.iter().copied().max().unwrap_or(0)),
    });

    // A holiday on which nothing has a price is no sign of a dead asset.
    let traded = rows().rev().filter(|row| row.iter().any(|value| !value.is_nan()));
    let recent: Vec<&[f64]> = traded.take(stale_rows).collect();
    let reason = |j: usize| {
        let is_stale = !recent.is_empty() && !recent.iter().any(|row| is_move(row[j]));
        // An asset that never moved is more likely a mistake, and is an error unless gaps are expected.
        let is_constant = || options.missing.is_none() && !column(j).any(is_move);
        if is_stale && counts[j] > 0 && !is_constant() {
            let rows = recent.len();
            let has_price = recent.iter().any(|row| !row[j].is_nan());
            return Some(if has_price {
                Reason::NoMove { rows }
            } else {
                Reason::NoPrice { rows }
            });
        }
        (counts[j] < needed).then_some(Reason::FewReturns { found: counts[j], needed })
    };
    let left_out = (0..assets).filter_map(|asset| Some(LeftOut { asset, reason: reason(asset)? }));
    let left_out: Vec<LeftOut> = left_out.collect();
    standstills
        .retain(|still| left_out.binary_search_by_key(&still.asset, |out| out.asset).is_err());
    Screening { left_out, standstills }
}

/// The fewest returns that are enough, in a table where the longest history has `most`.
pub(super) fn enough_returns(most: usize) -> usize {
    LEAST_RETURNS.min(most.div_ceil(2))
}
