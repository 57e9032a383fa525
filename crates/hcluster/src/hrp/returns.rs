//! Asset returns, checked, and their covariance.

use std::borrow::Cow;

use cairnstat_linalg_core::{
    Control, Covariance, Error, ErrorKind, Place, Points, Result, list, stats,
};
use serde::{Deserialize, Serialize};

use super::pairwise::LONGEST_GAP;
use super::screen::{self, Screening, Standstill};
use super::{Jump, LeftOut, jumps, pairwise, shrinkage};

cairnstat_linalg_core::choice! {
    /// What to do about missing returns.
    #[non_exhaustive]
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
    #[non_exhaustive]
    pub enum Shrinkage {
        /// Ledoit and Wolf's (2004), towards equal variances and no correlation, as in scikit-learn.
        LedoitWolf,
    }
}

/// Settings of [`Returns::covariance_with`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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

impl CovarianceOptions {
    /// Sets [`missing`](field@Self::missing).
    #[must_use]
    pub fn missing(self, missing: Missing) -> Self {
        Self { missing: Some(missing), ..self }
    }

    /// Sets [`shrinkage`](field@Self::shrinkage).
    #[must_use]
    pub fn shrinkage(self, shrinkage: Shrinkage) -> Self {
        Self { shrinkage: Some(shrinkage), ..self }
    }

    /// Sets [`stale_rows`](field@Self::stale_rows).
    #[must_use]
    pub fn stale_rows(self, stale_rows: usize) -> Self {
        Self { stale_rows: Some(stale_rows), ..self }
    }

    /// Sets [`least_returns`](field@Self::least_returns).
    #[must_use]
    pub fn least_returns(self, least_returns: usize) -> Self {
        Self { least_returns: Some(least_returns), ..self }
    }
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
    /// Where assets stood still for `stale_rows` or more. Those rows count as missing.
    pub standstills: Vec<Standstill>,
    /// Whether dropping incomplete rows left fewer than an asset would need on its own.
    pub is_cut_short: bool,
}

impl Estimated {
    /// An estimate with nothing to remark on.
    fn plain(covariance: Covariance, rows: usize) -> Self {
        Self {
            covariance,
            rows,
            fewest_rows: rows,
            shrinkage: None,
            left_out: Vec::new(),
            jumps: Vec::new(),
            standstills: Vec::new(),
            is_cut_short: false,
        }
    }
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
    /// Takes rows of `assets` returns, as fractions or percentages.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`] unless the values make whole rows, [`ErrorKind::NotFinite`] for an infinity,
    /// and [`ErrorKind::Setting`] if they look like prices. [`from_percent`](Self::from_percent) does not
    /// make that last test.
    pub fn new(values: impl Into<Cow<'a, [f64]>>, assets: usize) -> Result<Self> {
        let values = values.into();
        let range = check(&values, assets)?;
        if looks_like_prices(&values, assets) {
            let problem = "these look like prices, not returns: all are positive, and they are large or follow each other";
            let remedy = "call Returns::from_prices, or Returns::from_percent if they are returns in percent";
            return Err(Error::setting("values", problem, remedy));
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
    /// after up to 30 missing prices is from the last known one.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`] unless the prices make 3 or more whole rows. [`ErrorKind::OutOfRange`] or
    /// [`ErrorKind::NotFinite`], with the cell, for a price that is not positive or is infinite.
    pub fn from_prices(prices: &[f64], assets: usize) -> Result<Self> {
        check(prices, assets)?;
        if let Some(at) = prices.iter().position(|&price| price <= 0.0) {
            let problem = format!("the price is {}, and must be positive", prices[at]);
            let remedy = "correct it, or leave it empty if it is not known, or pass the table as returns if it holds those";
            let place = Place::Cell(at / assets, at % assets);
            return Err(Error::new(ErrorKind::OutOfRange, place, problem, remedy));
        }
        if prices.len() < 3 * assets {
            return Err(Error::shape("two returns take three prices", "supply at least 3 rows"));
        }
        Self::between(prices, assets)
    }

    fn between(prices: &[f64], assets: usize) -> Result<Self> {
        let mut last_known = prices[..assets].to_vec();
        let mut gaps = vec![0; assets];
        let mut values = prices[assets..].to_vec();
        for row in values.chunks_exact_mut(assets) {
            for ((value, before), gap) in row.iter_mut().zip(&mut last_known).zip(&mut gaps) {
                let price = *value;
                *value = if *gap > LONGEST_GAP { f64::NAN } else { (price - *before) / *before };
                *before = if price.is_nan() { *before } else { price };
                *gap = if price.is_nan() { *gap + 1 } else { 0 };
            }
        }
        let range = check(&values, assets).map_err(|_| Error::overflow("a return"))?;
        let gapped_prices = range.is_none().then(|| prices.to_vec());
        Ok(Self { values: values.into(), assets, range, is_from_prices: true, gapped_prices })
    }

    /// The sample covariance, in `O(rows assets^2)` time and `O(rows assets + assets^2)` memory. An asset
    /// that has stopped moving is [left out](Covariance::left_out).
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotFinite`], with the columns, if returns are missing. [`ErrorKind::Degenerate`] for an
    /// asset whose return never varies, or that long stood still and then moved.
    pub fn covariance(&self) -> Result<Covariance> {
        Ok(self.covariance_with(&CovarianceOptions::default(), &Control::default())?.covariance)
    }

    /// [`covariance`](Self::covariance) with a choice for missing returns, shrinkage, progress and
    /// cancellation. It also tells what the estimate rests on.
    ///
    /// ```
    /// use cairnstat_hcluster::{Control, CovarianceOptions, Missing, Returns};
    ///
    /// let returns = Returns::new(&[0.01, f64::NAN, -0.02, 0.01, 0.03, -0.01, 0.0, 0.02], 2)?;
    /// assert!(returns.covariance().is_err());
    ///
    /// let options = CovarianceOptions::default().missing(Missing::Pairwise);
    /// let estimated = returns.covariance_with(&options, &Control::default())?;
    /// assert_eq!((estimated.rows, estimated.fewest_rows), (4, 3));
    /// # Ok::<(), cairnstat_hcluster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`covariance`](Self::covariance) that the options do not settle. Also if too few rows are
    /// complete or shared by a pair, or if gaps are to be taken pairwise and with shrinkage.
    pub fn covariance_with(
        &self,
        options: &CovarianceOptions,
        control: &Control,
    ) -> Result<Estimated> {
        if self.range.is_none() && options.missing.is_none() {
            return Err(self.gaps("", "set `missing` to complete or pairwise"));
        }
        let Screening { left_out, standstills } =
            screen::screen(&self.values, self.assets, options);
        let absent: Vec<usize> = left_out.iter().map(|each| each.asset).collect();
        let is_held = |asset: &usize| absent.binary_search(asset).is_err();
        let held: Vec<usize> = (0..self.assets).filter(is_held).collect();
        if held.is_empty() {
            let problem = format!("{}, and no other asset is left", left_out[0].reason);
            let remedy = "supply more history, or lower `stale_rows` and `least_returns` to 0";
            return Err(Error::new(ErrorKind::Degenerate, Place::Column(0), problem, remedy));
        }
        if options.missing.is_none()
            && let Some(Standstill { asset, rows, .. }) = standstills.first()
        {
            let problem = format!(
                "it stands still for {} rows from here, as if filled in before a listing or during a halt, which hides its risk",
                rows.len()
            );
            let remedy =
                "set `missing` to complete or pairwise, or `stale_rows` to 0 if that is real";
            let place = Place::Cell(rows.start, *asset);
            return Err(Error::new(ErrorKind::Degenerate, place, problem, remedy));
        }
        let estimated = if absent.is_empty() && standstills.is_empty() {
            self.estimate_all(options, control)
        } else {
            self.narrowed(&held, &standstills).and_then(|kept| kept.estimate_all(options, control))
        };
        let estimated = estimated.map_err(|error| error.among_columns(&held))?;
        let first_row = usize::from(self.is_from_prices);
        let among_rows = |still: Standstill| Standstill {
            rows: still.rows.start..first_row + still.rows.end,
            ..still
        };
        let jumps = self.jumps().into_iter().filter(|jump| is_held(&jump.asset));
        Ok(Estimated {
            jumps: jumps.map(|jump| Jump { row: first_row + jump.row, ..jump }).collect(),
            standstills: standstills.into_iter().map(among_rows).collect(),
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

    /// Only the assets that are `held`, with their `standstills` as gaps.
    fn narrowed(&self, held: &[usize], standstills: &[Standstill]) -> Result<Self> {
        let rows = self.source().chunks_exact(self.assets);
        let mut values: Vec<f64> = rows.flat_map(|row| held.iter().map(|&j| row[j])).collect();
        for Standstill { asset, rows, is_halt } in standstills {
            // The price before a halt is real, and the move that ends one is of many periods.
            let start = rows.start + usize::from(*is_halt && self.gapped_prices.is_some());
            let end = rows.end + usize::from(*is_halt);
            let column = held.partition_point(|j| j < asset);
            for i in start..end {
                values[i * held.len() + column] = f64::NAN;
            }
        }
        self.with_source(values, held.len())
    }

    fn estimate_all(&self, options: &CovarianceOptions, control: &Control) -> Result<Estimated> {
        if self.range.is_some() {
            return self.estimate_without_gaps(options.shrinkage, control);
        }
        let all_rows = self.values.chunks_exact(self.assets);
        match options.missing {
            Some(Missing::Complete) | None => {
                let estimated = self.complete_rows()?.estimate_all(options, control)?;
                let is_cut_short = estimated.rows < screen::enough_returns(all_rows.len());
                Ok(Estimated { is_cut_short, ..estimated })
            }
            Some(Missing::Pairwise) if options.shrinkage.is_some() => {
                let problem = "it needs every asset in every row";
                Err(Error::setting("shrinkage", problem, "set `missing` to complete"))
            }
            Some(Missing::Pairwise) => {
                let prices = self.gapped_prices.as_deref();
                let (covariance, fewest_rows) =
                    pairwise::covariance(&self.values, prices, self.assets, control)?;
                self.require_variance(&covariance)?;
                let rows = all_rows.filter(|row| row.iter().any(|value| !value.is_nan())).count();
                Ok(Estimated { fewest_rows, ..Estimated::plain(covariance, rows) })
            }
        }
    }

    fn estimate_without_gaps(
        &self,
        shrinkage: Option<Shrinkage>,
        control: &Control,
    ) -> Result<Estimated> {
        let points = Points::new(&*self.values, self.assets)?;
        let sample = Covariance::of_columns_with(&points, control)?;
        self.require_variance(&sample)?;
        Ok(match shrinkage {
            None => Estimated::plain(sample, points.n()),
            Some(Shrinkage::LedoitWolf) => {
                let (shrunk, intensity) = shrinkage::ledoit_wolf(&points, sample, control);
                Estimated { shrinkage: Some(intensity), ..Estimated::plain(shrunk, points.n()) }
            }
        })
    }

    fn complete_rows(&self) -> Result<Self> {
        let rows = self.source().chunks_exact(self.assets).enumerate();
        let complete: Vec<(usize, &[f64])> =
            rows.filter(|(_, row)| !row.iter().any(|value| value.is_nan())).collect();
        let mut values = Vec::new();
        if self.gapped_prices.is_some() {
            for (&(from, before), &(to, after)) in complete.iter().zip(complete.iter().skip(1)) {
                if to - from <= LONGEST_GAP + 1 {
                    values.extend(before.iter().zip(after).map(|(old, new)| (new - old) / old));
                }
            }
        } else {
            values.extend(complete.iter().flat_map(|(_, row)| *row));
        }
        if values.len() < 2 * self.assets {
            let remedy = "leave out the assets with short histories";
            return Err(self.gaps(", which leaves under 2 complete rows of returns", remedy));
        }
        let range = check(&values, self.assets).map_err(|_| Error::overflow("a return"))?;
        Ok(Self { values: values.into(), range, gapped_prices: None, ..*self })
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
        let remedy = "leave this column out";
        Err(Error::new(ErrorKind::Degenerate, Place::Column(asset), problem, remedy))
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
    let mut all = 0;
    let mut small = 0;
    for change in moves {
        all += 1;
        small += usize::from(change < 0.2);
    }
    // Interest rates are positive and steady too, but small.
    let is_steady = 4 * small > 3 * all && stats::magnitude(values) > 0.2;
    // Prices a year apart need not be steady, but no returns mostly double and never fall.
    let is_large = 2 * values.iter().filter(|&&value| value > 1.0).count() > all + assets;
    all >= ENOUGH_MOVES && (is_steady || is_large)
}
