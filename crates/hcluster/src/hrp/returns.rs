//! Asset returns, checked, and their covariance.

use std::borrow::Cow;

use cairnstat_linalg_core::{
    Control, Covariance, Error, ErrorKind, Place, Points, Result, list, stats,
};
use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use super::screen::{self, Screening};
use super::{Jump, LeftOut, jumps, pairwise, shrinkage};

cairnstat_linalg_core::choice! {
    /// What to do about missing returns.
    pub enum Missing {
        /// Use only the rows in which every asset has a value. Prices are dropped before returns are
        /// taken, so that no move is lost.
        Complete,
        /// Take each variance from all of an asset's rows, and each correlation from the rows that the
        /// two assets share: for prices, from the returns between their shared rows.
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
    /// An asset is left out if it has no price in this many last rows, or none that moved. By default
    /// 20, and 0 keeps such assets.
    pub stale_rows: Option<usize>,
    /// An asset is left out if it has fewer returns. By default 60, or half the most that any has if
    /// that is less, or with complete rows 2.
    pub least_returns: Option<usize>,
}

/// A covariance, and what it rests on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimated {
    /// The covariance of the assets that are not left out.
    pub covariance: Covariance,
    /// The rows of returns that were used at all.
    pub rows: usize,
    /// The fewest rows behind any one entry.
    pub fewest_rows: usize,
    /// The weight of the shrinkage target, from 0 to 1.
    pub shrinkage: Option<f64>,
    /// The assets whose history cannot bear a weight.
    pub left_out: Vec<LeftOut>,
    /// Moves that look like slips or unadjusted splits, greatest first. They were used as they are.
    pub jumps: Vec<Jump>,
    /// Assets that stood still from the first row for `stale_rows` or more, each with the row of its
    /// first move. With a choice for `missing`, the rows before that count as missing.
    pub still_starts: Vec<(usize, usize)>,
    /// Whether dropping incomplete rows left fewer than an asset would need on its own.
    pub is_cut_short: bool,
}

/// Simple returns, with a row for each period and a column for each asset. NaN is a missing return.
#[derive(Clone, Debug, PartialEq)]
pub struct Returns<'a> {
    values: Cow<'a, [f64]>,
    assets: usize,
    /// The least and greatest return, unless any is missing.
    range: Option<(f64, f64)>,
    is_from_prices: bool,
    /// The prices, if any is missing.
    gapped_prices: Option<Vec<f64>>,
}

impl<'a> Returns<'a> {
    /// Takes rows of `assets` returns, as fractions or percentages. Rows that look like prices are
    /// refused; [`from_percent`](Self::from_percent) takes them.
    pub fn new(values: impl Into<Cow<'a, [f64]>>, assets: usize) -> Result<Self> {
        let values = values.into();
        let range = check(&values, assets)?;
        if looks_like_prices(&values, assets) {
            let problem = "these look like prices, not returns: all are positive, and they are large or follow each other";
            let remedy =
                "pass them as prices, or as percent-returns if they are returns in percent";
            return Err(Error::setting("input", problem, remedy));
        }
        Ok(Self { values, assets, range, is_from_prices: false, gapped_prices: None })
    }

    /// Takes rows of `assets` returns in percent, however steady they are, and keeps them as fractions.
    pub fn from_percent(percentages: &[f64], assets: usize) -> Result<Self> {
        let values: Vec<f64> = percentages.iter().map(|value| value / 100.0).collect();
        let range = check(&values, assets)?;
        Ok(Self {
            values: values.into(),
            assets,
            range,
            is_from_prices: false,
            gapped_prices: None,
        })
    }

    /// The returns between consecutive rows of `assets` positive prices, oldest first. The return
    /// after a missing price is from the last known one.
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
        Self::between(prices, assets)
    }

    fn between(prices: &[f64], assets: usize) -> Result<Self> {
        let mut last_known = prices[..assets].to_vec();
        let mut values = prices[assets..].to_vec();
        for row in values.chunks_exact_mut(assets) {
            for (value, before) in row.iter_mut().zip(&mut last_known) {
                let price = *value;
                *value = (price - *before) / *before;
                *before = if price.is_nan() { *before } else { price };
            }
        }
        let range = check(&values, assets).map_err(|_| Error::overflow("a return"))?;
        let gapped_prices = range.is_none().then(|| prices.to_vec());
        Ok(Self { values: values.into(), assets, range, is_from_prices: true, gapped_prices })
    }

    /// The sample covariance. A missing return is an error, and so is an asset whose return never
    /// varies. One that has stopped moving is [left out](Covariance::left_out).
    pub fn covariance(&self) -> Result<Covariance> {
        Ok(self.covariance_with(&CovarianceOptions::default())?.covariance)
    }

    /// [`covariance`](Self::covariance) with a choice for missing returns, and shrinkage.
    pub fn covariance_with(&self, options: &CovarianceOptions) -> Result<Estimated> {
        self.estimate(options, &Control::default())
    }

    /// [`covariance_with`](Self::covariance_with) with progress and cancellation.
    pub fn estimate(&self, options: &CovarianceOptions, control: &Control) -> Result<Estimated> {
        if self.range.is_none() && options.missing.is_none() {
            return Err(self.gaps("", "set `missing` to complete or pairwise"));
        }
        let Screening { left_out, starts } = screen::screen(&self.values, self.assets, options);
        let absent: Vec<usize> = left_out.iter().map(|each| each.asset).collect();
        let is_held = |asset: &usize| absent.binary_search(asset).is_err();
        let held: Vec<usize> = (0..self.assets).filter(is_held).collect();
        if held.is_empty() {
            let problem = format!("{}, and no other asset is left", left_out[0].reason);
            let remedy = "supply more history, or lower `stale_rows` and `least_returns` to 0";
            return Err(Error::new(ErrorKind::Degenerate, Place::Column(0), problem, remedy));
        }
        let still: Vec<usize> = held.iter().copied().filter(|&j| starts[j] > 0).collect();
        let blanks_starts = options.missing.is_some() && !still.is_empty();
        let estimated = if absent.is_empty() && !blanks_starts {
            self.estimate_all(options, control)
        } else {
            let start = |asset: usize| if blanks_starts { starts[asset] } else { 0 };
            self.narrowed(&held, start).and_then(|kept| kept.estimate_all(options, control))
        };
        let estimated = estimated.map_err(|error| error.among_columns(&held))?;
        let first_row = usize::from(self.is_from_prices);
        let jumps = self.jumps().into_iter().filter(|jump| is_held(&jump.asset));
        Ok(Estimated {
            jumps: jumps.map(|jump| Jump { row: first_row + jump.row, ..jump }).collect(),
            still_starts: still.into_iter().map(|j| (j, first_row + starts[j])).collect(),
            covariance: estimated.covariance.leaving_out(absent)?,
            left_out,
            ..estimated
        })
    }

    /// The table in which values are missing: the prices, or else the returns.
    fn source(&self) -> &[f64] {
        self.gapped_prices.as_deref().unwrap_or(&self.values)
    }

    /// The same kind of table as [`source`](Self::source), from other values.
    fn with_source(&self, values: Vec<f64>, assets: usize) -> Result<Self> {
        if self.gapped_prices.is_some() {
            return Self::between(&values, assets);
        }
        let range = check(&values, assets)?;
        Ok(Self { values: values.into(), assets, range, gapped_prices: None, ..*self })
    }

    /// Only the assets that are `held`, each from its row `start`.
    fn narrowed(&self, held: &[usize], start: impl Fn(usize) -> usize) -> Result<Self> {
        let mut values = Vec::with_capacity(self.source().len());
        for (i, row) in self.source().chunks_exact(self.assets).enumerate() {
            values.extend(held.iter().map(|&j| if i < start(j) { f64::NAN } else { row[j] }));
        }
        self.with_source(values, held.len())
    }

    fn estimate_all(&self, options: &CovarianceOptions, control: &Control) -> Result<Estimated> {
        let all_rows = self.values.chunks_exact(self.assets);
        let (covariance, rows, fewest_rows, shrinkage) = match options.missing {
            _ if self.range.is_some() => {
                let points = Points::new(&*self.values, self.assets)?;
                let sample = Covariance::of_columns_with(&points, control)?;
                self.require_variance(&sample)?;
                let (covariance, shrinkage) = match options.shrinkage {
                    Some(Shrinkage::LedoitWolf) => {
                        let (shrunk, intensity) = shrinkage::ledoit_wolf(&points, sample, control);
                        (shrunk, Some(intensity))
                    }
                    None => (sample, None),
                };
                (covariance, points.n(), points.n(), shrinkage)
            }
            Some(Missing::Complete) | None => {
                let estimated = self.complete_rows()?.estimate_all(options, control)?;
                let is_cut_short = estimated.rows < screen::enough_returns(all_rows.len());
                return Ok(Estimated { is_cut_short, ..estimated });
            }
            Some(Missing::Pairwise) if options.shrinkage.is_some() => {
                let problem = "it needs every asset in every row";
                return Err(Error::setting("shrinkage", problem, "set `missing` to complete"));
            }
            Some(Missing::Pairwise) => {
                let prices = self.gapped_prices.as_deref();
                let (covariance, fewest_rows) =
                    pairwise::covariance(&self.values, prices, self.assets, control)?;
                self.require_variance(&covariance)?;
                let rows = all_rows.filter(|row| row.iter().any(|value| !value.is_nan())).count();
                (covariance, rows, fewest_rows, None)
            }
        };
        Ok(Estimated {
            covariance,
            rows,
            fewest_rows,
            shrinkage,
            left_out: Vec::new(),
            jumps: Vec::new(),
            still_starts: Vec::new(),
            is_cut_short: false,
        })
    }

    fn complete_rows(&self) -> Result<Self> {
        let is_complete = |row: &&[f64]| !row.iter().any(|value| value.is_nan());
        let rows: Vec<&[f64]> =
            self.source().chunks_exact(self.assets).filter(is_complete).collect();
        if rows.len() < 2 + usize::from(self.gapped_prices.is_some()) {
            let remedy = "leave out the assets with short histories";
            return Err(self.gaps(", which leaves under 2 complete rows of returns", remedy));
        }
        self.with_source(rows.concat(), self.assets)
    }

    fn jumps(&self) -> Vec<Jump> {
        let lowest = || self.values.iter().copied().fold(0.0, f64::min);
        // No asset loses more than everything, which tells fractions from percentages.
        let unit = match self.range.map_or_else(lowest, |(low, _)| low) {
            -1.0.. => 1.0,
            -100.0.. => 100.0,
            _ => return Vec::new(),
        };
        if self
            .range
            .is_some_and(|(low, high)| !jumps::is_large(low, unit) && !jumps::is_large(high, unit))
        {
            return Vec::new();
        }
        jumps::find(&self.values, self.assets, unit)
    }

    /// The error that names the assets with missing returns, and counts those.
    fn gaps(&self, consequence: &str, remedy: &str) -> Error {
        let missing = |j: usize| {
            self.source().iter().skip(j).step_by(self.assets).filter(|value| value.is_nan()).count()
        };
        let (assets, counts): (Vec<usize>, Vec<usize>) =
            (0..self.assets).map(|j| (j, missing(j))).filter(|&(_, count)| count > 0).unzip();
        let counts = list(counts.iter().map(usize::to_string), ", ");
        let noun = if self.gapped_prices.is_some() { "prices" } else { "returns" };
        let problem = format!(
            "{counts} of the {} {noun} are missing{consequence}",
            self.source().len() / self.assets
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

/// The checks of a table of points, with NaN allowed. Gives the range of the values, if none is NaN.
fn check(values: &[f64], assets: usize) -> Result<Option<(f64, f64)>> {
    if values.is_empty() || !values.len().is_multiple_of(assets) {
        Points::new(values, assets)?;
    }
    let range = stats::finite_range(values).ok();
    if range.is_none()
        && let Some(at) = values.iter().position(|value| value.is_infinite())
    {
        return Err(Error::not_finite(Place::Cell(at / assets, at % assets), values[at]));
    }
    Ok(range)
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
    let is_steady = 4 * small > 3 * all && stats::magnitude(values) > 0.2;
    // Prices a year apart need not be steady, but no returns mostly double and never fall.
    let is_large = 2 * values.iter().filter(|&&value| value > 1.0).count() > all + assets;
    all >= ENOUGH_MOVES && (is_steady || is_large)
}
