//! Hierarchical Risk Parity (López de Prado, 2016): cluster, order, and split the risk.

mod bisection;
mod jumps;
mod limits;
mod pairwise;
mod returns;
mod screen;
mod shrinkage;

use std::fmt;

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{
    Control, Covariance, Distances, Metric, Points, Result, checked_serde, ensure_values, stats,
};
use serde::{Deserialize, Serialize};

pub use self::jumps::Jump;
pub use self::limits::Limit;
pub use self::returns::{CovarianceOptions, Estimated, Missing, Returns, Shrinkage};
pub use self::screen::{LeftOut, Reason, Standstill};
use crate::{Method, Tree, linkage_with};

cairnstat_linalg_core::choice! {
    /// Another implementation to reproduce. Both let the order of the columns change the weights.
    #[non_exhaustive]
    pub enum Like {
        /// PyPortfolioOpt: a pair of assets stays in column order.
        Pypfopt,
        /// López de Prado's listing: as PyPortfolioOpt, but it clusters on the Euclidean distances
        /// between the columns of the correlation distance matrix.
        LopezDePrado,
    }
}

cairnstat_linalg_core::choice! {
    /// Where the ordered assets are divided.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Split {
        /// In the middle, as López de Prado does. That can part assets that the tree keeps together.
        #[default]
        Halves,
        /// Where the tree divides them.
        Tree,
    }
}

/// Settings of [`hrp_with`].
///
/// ```
/// use cairnstat_hcluster::{Control, Covariance, HrpOptions, Limit, Points, hrp_with};
///
/// let covariance = Covariance::new(&Points::from_rows(&[[1.0, 0.0], [0.0, 9.0]])?)?;
/// let options = HrpOptions::default().max_weight(Limit::All(0.75));
/// assert_eq!(hrp_with(&covariance, &options, &Control::default())?.weights, [0.75, 0.25]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HrpOptions {
    /// The implementation to reproduce. By default the less volatile of a pair of assets comes
    /// first, so the order of the columns does not matter.
    pub like: Option<Like>,
    /// The linkage; by default single.
    pub method: Method,
    /// Where the ordered assets are divided.
    pub split: Split,
    /// The least weight of an asset; by default 0.
    pub min_weight: Limit,
    /// The greatest weight of an asset; by default 1.
    pub max_weight: Limit,
}

impl HrpOptions {
    /// Sets [`like`](field@Self::like).
    #[must_use]
    pub fn like(self, like: Like) -> Self {
        Self { like: Some(like), ..self }
    }

    /// Sets [`method`](field@Self::method).
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Sets [`split`](field@Self::split).
    #[must_use]
    pub fn split(self, split: Split) -> Self {
        Self { split, ..self }
    }

    /// Sets [`min_weight`](field@Self::min_weight).
    #[must_use]
    pub fn min_weight(self, min_weight: Limit) -> Self {
        Self { min_weight, ..self }
    }

    /// Sets [`max_weight`](field@Self::max_weight).
    #[must_use]
    pub fn max_weight(self, max_weight: Limit) -> Self {
        Self { max_weight, ..self }
    }
}

impl Default for HrpOptions {
    fn default() -> Self {
        Self {
            like: None,
            method: Method::Single,
            split: Split::default(),
            min_weight: Limit::All(0.0),
            max_weight: Limit::All(1.0),
        }
    }
}

/// Something about the weights that the user should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum HrpWarning {
    /// One asset takes over 90%, as one with very little variance does.
    Concentrated {
        /// The asset.
        asset: usize,
        /// Its weight.
        weight: f64,
    },
}

impl fmt::Display for HrpWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Concentrated { asset, weight } => write!(
                f,
                "column {asset} takes {:.1}% of the portfolio; if it is cash or the like, leave it out or set `max_weight`",
                100.0 * weight
            ),
        }
    }
}

checked_serde! {
    /// A Hierarchical Risk Parity portfolio.
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct Hrp {
        format_version: FormatVersion<1>,
        /// Each asset's weight, in column order. They sum to 1.
        pub weights: Vec<f64>,
        /// Each asset's share of the portfolio's variance. They sum to 1, and a hedge's is negative. All
        /// are 0 if the portfolio has no variance.
        pub risk_contributions: Vec<f64>,
        /// The standard deviation of the portfolio's return over one period.
        pub volatility: f64,
        /// The assets in quasi-diagonal order, and then any that were left out.
        pub order: Vec<usize>,
        /// The tree in that order. Its leaves number the assets that were not left out.
        pub tree: Tree,
        /// The settings used.
        pub options: HrpOptions,
        /// What the user should know.
        pub warnings: Vec<HrpWarning>,
    }
}

impl Hrp {
    fn check(&self) -> Result<()> {
        let mut held = Vec::from_iter(self.order.iter().copied().take(self.tree.n()));
        held.sort_unstable();
        let leaves = self.tree.order().into_iter().map(|leaf| held.get(leaf));
        let is_the_trees = leaves.eq(self.order.iter().take(self.tree.n()).map(Some));
        let mut all = self.order.clone();
        all.sort_unstable();
        require(
            is_the_trees && all.into_iter().eq(0..self.order.len()),
            "the order must be the tree's",
        )?;
        require(
            self.weights.len() == self.order.len()
                && self.risk_contributions.len() == self.order.len(),
            "each asset must have one weight",
        )?;
        let whole = (self.weights.iter().sum::<f64>() - 1.0).abs() < 1e-9;
        require(
            whole && self.weights.iter().all(|&weight| weight >= 0.0),
            "the weights must be shares of 1",
        )
    }
}

/// The Hierarchical Risk Parity weights for a covariance.
///
/// Assets are clustered by single linkage on `sqrt((1 - rho) / 2)`. Their order is halved again and
/// again, and each half gets weight in inverse proportion to its variance. An asset that the
/// covariance [leaves out](Covariance::left_out) gets 0.
///
/// Takes `O(n^2)` time and about `4 n^2` bytes for `n` assets. From López de Prado (2016), *Building
/// diversified portfolios that outperform out of sample*. [`Like`] names the departures from it.
///
/// ```
/// use cairnstat_hcluster::{Returns, hrp};
///
/// let prices = [100.0, 50.0, 101.0, 49.0, 100.0, 51.0, 102.0, 50.0];
/// let portfolio = hrp(&Returns::from_prices(&prices, 2)?.covariance()?)?;
/// assert!(portfolio.weights[0] > portfolio.weights[1]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::OutOfRange`](crate::ErrorKind::OutOfRange), with the columns, if their correlations give a
/// negative variance, and [`ErrorKind::TooLarge`](crate::ErrorKind::TooLarge) if the machine cannot spare the memory.
pub fn hrp(covariance: &Covariance) -> Result<Hrp> {
    hrp_with(covariance, &HrpOptions::default(), &Control::default())
}

/// [`hrp`] with settings, progress and cancellation.
///
/// # Errors
///
/// [`ErrorKind::Setting`](crate::ErrorKind::Setting) if no portfolio keeps to the limits, and those of [`hrp`].
pub fn hrp_with(covariance: &Covariance, options: &HrpOptions, control: &Control) -> Result<Hrp> {
    let limits = limits::resolve(options, covariance)?;
    let held = covariance.columns();
    let left_out = covariance.left_out();
    let tree = cluster(covariance, options, control)?;
    let weights = bisection::weights(covariance, &tree, options.split, &limits)
        .map_err(|error| error.among_columns(&held))?;
    let (risk_contributions, volatility) = risk(covariance, &weights);
    let [weights, risk_contributions] = [weights, risk_contributions].map(|shares| {
        let mut all = vec![0.0; held.len() + left_out.len()];
        for (&asset, share) in held.iter().zip(shares) {
            all[asset] = share;
        }
        all
    });
    let order = tree.order().into_iter().map(|leaf| held[leaf]).chain(left_out.to_vec()).collect();
    let mut warnings = Vec::new();
    if weights.len() > 1
        && let Some(asset) = weights.iter().position(|&weight| weight > 0.9)
    {
        warnings.push(HrpWarning::Concentrated { asset, weight: weights[asset] });
    }
    Ok(Hrp {
        format_version: FormatVersion,
        weights,
        risk_contributions,
        volatility,
        order,
        tree,
        options: options.clone(),
        warnings,
    })
}

fn cluster(covariance: &Covariance, options: &HrpOptions, control: &Control) -> Result<Tree> {
    let n = covariance.deviations().len();
    let correlations = covariance.correlations();
    let assets = if options.like.is_none() { calmest_first(covariance) } else { (0..n).collect() };
    let distance = |i: usize, j: usize| match options.like {
        None => {
            let rho = correlations.column(assets[i])[assets[j]];
            // Correlations that differ only by rounding must tie, in any units. This keeps 12 decimals.
            let rounded = ((1.0 - rho) + 4096.0) - 4096.0;
            (rounded / 2.0).sqrt()
        }
        Some(Like::Pypfopt | Like::LopezDePrado) => correlations.distance(i, j),
    };
    let distances = match options.like {
        Some(Like::LopezDePrado) => {
            ensure_values(n * n, 1, "the correlation distances")?;
            let square: Vec<f64> = (0..n * n).map(|at| distance(at / n, at % n)).collect();
            Distances::from_points_with(&Points::new(square, n)?, Metric::Euclidean, control)?
        }
        None | Some(Like::Pypfopt) => Distances::from_fn_with(n, distance, control)?,
    };
    Ok(linkage_with(distances, options.method, control)?.renamed(&assets))
}

/// The assets by volatility and, where that differs only by rounding, by their sums of correlations.
/// In this order, pairs and ties depend neither on the columns' order nor on the units.
fn calmest_first(covariance: &Covariance) -> Vec<usize> {
    // It covers a matrix that was once held in `f32`.
    const ROUNDING: f64 = 5e-7;
    let deviations = covariance.deviations();
    let mut assets: Vec<usize> = (0..deviations.len()).collect();
    assets.sort_by(|&a, &b| deviations[a].total_cmp(&deviations[b]));
    let equally_calm = |&a: &usize, &b: &usize| deviations[b] <= deviations[a] * (1.0 + ROUNDING);
    for tied in assets.chunk_by_mut(equally_calm).filter(|tied| tied.len() > 1) {
        let sum = |asset: usize| covariance.correlations().column(asset).iter().sum::<f64>();
        let mut keyed: Vec<(f64, usize)> = tied.iter().map(|&asset| (sum(asset), asset)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        for still_tied in keyed.chunk_by_mut(|a, b| b.0 - a.0 <= ROUNDING) {
            still_tied.sort_by_key(|&(_, asset)| asset);
        }
        for (slot, (_, asset)) in tied.iter_mut().zip(keyed) {
            *slot = asset;
        }
    }
    assets
}

/// Each asset's share of the portfolio's variance, and the portfolio's standard deviation.
fn risk(covariance: &Covariance, weights: &[f64]) -> (Vec<f64>, f64) {
    let mut exposures: Vec<f64> = weights
        .iter()
        .zip(covariance.deviations())
        .map(|(weight, deviation)| weight * deviation)
        .collect();
    let unit = stats::normalise(&mut exposures);
    let part = |(j, exposure): (usize, &f64)| {
        exposure * stats::dot(covariance.correlations().column(j), &exposures)
    };
    let parts: Vec<f64> = exposures.iter().enumerate().map(part).collect();
    let variance: f64 = parts.iter().sum();
    // The exposures have length 1, so less than this is the rounding of a perfect hedge.
    if variance > 1e-14 {
        (parts.iter().map(|part| part / variance).collect(), unit * variance.sqrt())
    } else {
        (vec![0.0; weights.len()], 0.0)
    }
}
