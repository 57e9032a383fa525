//! Which assets have a history that a weight can rest on.
//!
//! A dead, halted or very new asset seems to have little risk, and would get the most weight.

use serde::{Deserialize, Serialize};

use super::CovarianceOptions;

const STALE_ROWS: usize = 20;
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
    /// The row of each asset's first move if it long stood still before that, as when the rows before
    /// a listing are filled in. Otherwise 0.
    pub(super) starts: Vec<usize>,
}

pub(super) fn screen(returns: &[f64], assets: usize, options: &CovarianceOptions) -> Screening {
    let stale_rows = options.stale_rows.unwrap_or(STALE_ROWS);
    let rows = || returns.chunks_exact(assets);
    let column = |j: usize| rows().map(move |row| row[j]);
    let is_move = |value: f64| value.abs() > 0.0;
    let first_moves: Vec<Option<usize>> =
        (0..assets).map(|j| column(j).position(is_move)).collect();
    let start = |j: usize| {
        let first = first_moves[j].unwrap_or(0);
        let still = column(j).take(first).filter(|&value| value == 0.0).count();
        if stale_rows > 0 && still >= stale_rows { first } else { 0 }
    };
    let starts: Vec<usize> = (0..assets).map(start).collect();

    let count = |j: usize| match options.missing {
        None => rows().len() - starts[j],
        Some(_) => column(j).skip(starts[j]).filter(|value| !value.is_nan()).count(),
    };
    let counts: Vec<usize> = (0..assets).map(count).collect();
    let needed = options.least_returns.unwrap_or(match options.missing {
        // Complete rows give every asset the same history, so none seems calmer for a short one.
        Some(super::Missing::Complete) => 2.min(rows().len()),
        _ => enough_returns(counts.iter().copied().max().unwrap_or(0)),
    });

    // A holiday on which nothing has a price is no sign of a dead asset.
    let traded = rows().rev().filter(|row| row.iter().any(|value| !value.is_nan()));
    let recent: Vec<&[f64]> = traded.take(stale_rows).collect();
    let reason = |j: usize| {
        let is_stale = !recent.is_empty() && !recent.iter().any(|row| is_move(row[j]));
        // An asset that never moved is more likely a mistake, and is an error unless gaps are expected.
        let is_constant = first_moves[j].is_none() && options.missing.is_none();
        if is_stale && counts[j] > 0 && !is_constant {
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
    Screening { left_out: left_out.collect(), starts }
}

/// The fewest returns that are enough, in a table where the longest history has `most`.
pub(super) fn enough_returns(most: usize) -> usize {
    LEAST_RETURNS.min(most.div_ceil(2))
}
