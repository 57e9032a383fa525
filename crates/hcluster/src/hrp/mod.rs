//! Hierarchical Risk Parity (López de Prado, 2016): cluster, order, and split the risk.

mod bisection;
mod returns;

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{
    Control, Covariance, Distances, Metric, Points, Result, checked_serde,
};
use derive_setters::Setters;
use serde::{Deserialize, Serialize};

pub use self::returns::Returns;
use crate::{Method, Tree, linkage_with};

/// Another implementation to reproduce. Both let the order of the columns change the weights.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Like {
    /// PyPortfolioOpt: a pair of assets stays in column order.
    Pypfopt,
    /// López de Prado's listing: as PyPortfolioOpt, but it clusters on the Euclidean distances
    /// between the columns of the correlation distance matrix.
    LopezDePrado,
}

/// Settings of [`hrp_with`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default, deny_unknown_fields)]
#[setters(strip_option)]
#[non_exhaustive]
pub struct HrpOptions {
    /// The implementation to reproduce. By default the less volatile of a pair of assets comes
    /// first, so the order of the columns does not matter.
    pub like: Option<Like>,
}

/// Something about the weights that the user should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum HrpWarning {
    /// One asset takes nearly everything, as one with very little variance does.
    Concentrated {
        /// The asset.
        asset: usize,
        /// Its weight.
        weight: f64,
    },
}

/// A Hierarchical Risk Parity portfolio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Hrp {
    format_version: FormatVersion<1>,
    /// Each asset's weight, in column order. They sum to 1.
    pub weights: Vec<f64>,
    /// The assets in quasi-diagonal order.
    pub order: Vec<usize>,
    /// The tree whose leaves are in that order.
    pub tree: Tree,
    /// The settings used.
    pub options: HrpOptions,
    /// What the user should know.
    pub warnings: Vec<HrpWarning>,
}

checked_serde!(Hrp);

impl Hrp {
    fn check(&self) -> Result<()> {
        require(self.order == self.tree.order(), "the order must be the tree's")?;
        require(self.weights.len() == self.order.len(), "each asset must have one weight")?;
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
/// again, and each half gets weight in inverse proportion to its variance.
///
/// ```
/// use cairnstat_hcluster::{Points, Returns, hrp};
///
/// let prices = Points::from_rows(&[[100.0, 50.0], [101.0, 49.0], [100.0, 51.0], [102.0, 50.0]])?;
/// let portfolio = hrp(&Returns::from_prices(&prices)?.covariance()?)?;
/// assert!(portfolio.weights[0] > portfolio.weights[1]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
pub fn hrp(covariance: &Covariance) -> Result<Hrp> {
    hrp_with(covariance, &HrpOptions::default(), &Control::default())
}

/// [`hrp`] with settings, progress and cancellation.
pub fn hrp_with(covariance: &Covariance, options: &HrpOptions, control: &Control) -> Result<Hrp> {
    let tree = cluster(covariance, options, control)?;
    let order = tree.order();
    let weights = bisection::weights(covariance, &order);
    let concentrated =
        weights.iter().position(|&weight| weight > 0.9).filter(|_| weights.len() > 1);
    let warnings =
        concentrated.map(|asset| HrpWarning::Concentrated { asset, weight: weights[asset] });
    let warnings = warnings.into_iter().collect();
    Ok(Hrp {
        format_version: FormatVersion,
        weights,
        order,
        tree,
        options: options.clone(),
        warnings,
    })
}

fn cluster(covariance: &Covariance, options: &HrpOptions, control: &Control) -> Result<Tree> {
    let deviations = covariance.deviations();
    let n = deviations.len();
    let mut distances = covariance.correlations().distances()?;
    if options.like == Some(Like::LopezDePrado) {
        let square: Vec<f64> = (0..n * n).map(|at| distances.get(at / n, at % n)).collect();
        distances =
            Distances::from_points_with(&Points::new(square, n)?, Metric::Euclidean, control)?;
    }
    let tree = linkage_with(distances, Method::Single, control)?;
    Ok(match options.like {
        Some(_) => tree,
        None => tree.flipped(|_, merge| {
            merge.size == 2 && deviations[merge.right] < deviations[merge.left]
        }),
    })
}
