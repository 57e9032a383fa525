//! Asset returns, checked, and their covariance.

use std::borrow::Cow;

use cairnstat_linalg_core::{Covariance, Error, ErrorKind, Place, Points, Result, list, stats};
use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use super::{pairwise, shrinkage};

cairnstat_linalg_core::choice! {
    /// What to do about missing returns.
    pub enum Missing {
        /// Use only the rows in which every asset has a return.
        Complete,
        /// Take each variance from all of an asset's rows, and each correlation from the rows that the
        /// two assets share.
        Pairwise,
    }
}

cairnstat_linalg_core::choice! {
    /// How to steady a covariance that has few rows for its assets.
    pub enum Shrinkage {
        /// Ledoit and Wolf's (2004), towards equal variances and no correlation, as in scikit-learn.
        LedoitWolf,
    }
}

/// Settings of [`Returns::covariance_with`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default, deny_unknown_fields)]
#[setters(strip_option)]
#[non_exhaustive]
pub struct CovarianceOptions {
    /// What to do about missing returns. By default they are an error.
    pub missing: Option<Missing>,
    /// The shrinkage, if any.
    pub shrinkage: Option<Shrinkage>,
}

/// A covariance, and what it rests on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimated {
    /// The covariance.
    pub covariance: Covariance,
    /// The rows of returns that were used at all.
    pub rows: usize,
    /// The fewest rows behind any one entry.
    pub fewest_rows: usize,
    /// The weight of the shrinkage target, from 0 to 1.
    pub shrinkage: Option<f64>,
}

/// Simple returns, with a row for each period and a column for each asset. NaN is a missing return.
#[derive(Clone, Debug, PartialEq)]
pub struct Returns<'a> {
    values: Cow<'a, [f64]>,
    assets: usize,
}

impl<'a> Returns<'a> {
    /// Takes rows of `assets` returns, as fractions or percentages. Rows that look like prices are refused.
    pub fn new(values: impl Into<Cow<'a, [f64]>>, assets: usize) -> Result<Self> {
        let values = values.into();
        check(&values, assets)?;
        if looks_like_prices(&values, assets) {
            let problem = "these look like prices, not returns: all are positive, and each follows the one before";
            return Err(Error::setting("input", problem, "pass them as prices"));
        }
        Ok(Self { values, assets })
    }

    /// The returns between consecutive rows of `assets` positive prices, oldest first. A missing
    /// price leaves the returns on both sides of it missing.
    pub fn from_prices(prices: &[f64], assets: usize) -> Result<Self> {
        check(prices, assets)?;
        if let Some(at) = prices.iter().position(|&price| price <= 0.0) {
            let problem = format!("the price is {}, and must be positive", prices[at]);
            let remedy = "correct it, or pass the table as returns if it holds those";
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Cell(at / assets, at % assets),
                problem,
                remedy,
            ));
        }
        if prices.len() < 3 * assets {
            return Err(Error::shape("two returns take three prices", "supply at least 3 rows"));
        }
        let values: Vec<f64> = prices
            .iter()
            .zip(&prices[assets..])
            .map(|(before, after)| (after - before) / before)
            .collect();
        check(&values, assets).map_err(|_| Error::overflow("a return"))?;
        Ok(Self { values: values.into(), assets })
    }

    /// The sample covariance. A missing return is an error, and so is an asset whose return never varies.
    pub fn covariance(&self) -> Result<Covariance> {
        Ok(self.covariance_with(&CovarianceOptions::default())?.covariance)
    }

    /// [`covariance`](Self::covariance) with a choice for missing returns, and shrinkage.
    pub fn covariance_with(&self, options: &CovarianceOptions) -> Result<Estimated> {
        let rows = || self.values.chunks_exact(self.assets);
        let has_gap = |row: &[f64]| row.iter().any(|value| value.is_nan());
        let complete: Cow<[f64]> = match options.missing {
            _ if stats::finite_range(&self.values).is_ok() => Cow::Borrowed(&self.values),
            None => return Err(self.gaps("", "set `missing` to complete or pairwise")),
            Some(Missing::Complete) => {
                rows().filter(|row| !has_gap(row)).flatten().copied().collect()
            }
            Some(Missing::Pairwise) if options.shrinkage.is_some() => {
                return Err(Error::setting(
                    "shrinkage",
                    "it needs every asset in every row",
                    "set `missing` to complete",
                ));
            }
            Some(Missing::Pairwise) => {
                let (covariance, fewest_rows) = pairwise::covariance(&self.values, self.assets)?;
                self.require_variance(&covariance)?;
                let rows = rows().filter(|row| row.iter().any(|value| !value.is_nan())).count();
                return Ok(Estimated { covariance, rows, fewest_rows, shrinkage: None });
            }
        };
        if complete.len() < self.values.len().min(2 * self.assets) {
            return Err(self.gaps(
                ", which leaves under 2 complete rows",
                "leave out the assets with short histories",
            ));
        }
        let points = Points::new(complete, self.assets)?;
        let sample = Covariance::of_columns(&points)?;
        self.require_variance(&sample)?;
        let (covariance, shrinkage) = match options.shrinkage {
            Some(Shrinkage::LedoitWolf) => {
                let (shrunk, intensity) = shrinkage::ledoit_wolf(&points, sample);
                (shrunk, Some(intensity))
            }
            None => (sample, None),
        };
        Ok(Estimated { covariance, rows: points.n(), fewest_rows: points.n(), shrinkage })
    }

    /// The error that names the assets with missing returns, and counts those.
    fn gaps(&self, consequence: &str, remedy: &str) -> Error {
        let missing = |j: usize| {
            self.values.iter().skip(j).step_by(self.assets).filter(|value| value.is_nan()).count()
        };
        let (assets, counts): (Vec<usize>, Vec<usize>) =
            (0..self.assets).map(|j| (j, missing(j))).filter(|&(_, count)| count > 0).unzip();
        let counts = list(counts.iter().map(usize::to_string), ", ");
        let problem = format!(
            "{counts} of the {} returns are missing{consequence}",
            self.values.len() / self.assets
        );
        Error::new(ErrorKind::NotFinite, Place::Columns(assets), problem, remedy)
    }

    fn require_variance(&self, covariance: &Covariance) -> Result<()> {
        // A return is a ratio of prices less 1, so a fixed rate carries the rounding of numbers near
        // 1, however small it is. Tables in far smaller units have no such floor.
        let is_usual = self.values.iter().any(|value| value.abs() >= 1e-5);
        let floor = if is_usual { 1.0 } else { stats::magnitude(&self.values) * 1e5 };
        let Some(asset) = covariance
            .deviations()
            .iter()
            .position(|&deviation| stats::is_rounding_noise(deviation, floor))
        else {
            return Ok(());
        };
        let problem = "its return is constant up to rounding, so it has zero variance";
        Err(Error::new(
            ErrorKind::Degenerate,
            Place::Column(asset),
            problem,
            "leave this column out",
        ))
    }
}

/// The checks of a table of points, with NaN allowed.
fn check(values: &[f64], assets: usize) -> Result<()> {
    match (Points::new(values, assets), || values.iter().position(|value| value.is_infinite())) {
        (Err(error), infinite) if error.kind() == ErrorKind::NotFinite => infinite()
            .map_or(Ok(()), |at| {
                Err(Error::not_finite(Place::Cell(at / assets, at % assets), values[at]))
            }),
        (checked, _) => checked.map(drop),
    }
}

/// Returns change sign. Prices never do, and move by a small share of themselves.
fn looks_like_prices(values: &[f64], assets: usize) -> bool {
    // With fewer moves, all could be positive and small by chance.
    const ENOUGH_MOVES: usize = 6;
    if values.iter().any(|&value| value <= 0.0) {
        return false;
    }
    let moves = values
        .iter()
        .zip(&values[assets..])
        .map(|(a, b)| (b - a).abs() / a)
        .filter(|change| !change.is_nan());
    let (all, small) =
        moves.fold((0, 0), |(all, small), change| (all + 1, small + usize::from(change < 0.2)));
    // Interest rates are positive and steady too, but small.
    all >= ENOUGH_MOVES && 4 * small > 3 * all && stats::magnitude(values) > 0.2
}
