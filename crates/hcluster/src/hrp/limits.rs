//! Limits on the weights.

use cairnstat_linalg_core::{Covariance, Error, ErrorKind, Place, Result};
use serde::{Deserialize, Serialize};

use super::HrpOptions;

/// A limit on weights, as a share from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Limit {
    /// The same for every asset.
    All(f64),
    /// One for each asset, in column order.
    Each(Vec<f64>),
}

/// The least and greatest weight of an asset, or of several together.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub(super) least: f64,
    pub(super) most: f64,
}

impl Limit {
    fn per_asset(&self, n: usize, name: &'static str) -> Result<Vec<f64>> {
        let limits = match self {
            Self::All(limit) => vec![*limit; n],
            Self::Each(limits) if limits.len() == n => limits.clone(),
            Self::Each(limits) => {
                let problem = format!("there are {} for {n} assets", limits.len());
                return Err(Error::setting(name, problem, "give each one"));
            }
        };
        if let Some(limit) = limits.iter().find(|limit| !(0.0..=1.0).contains(*limit)) {
            let problem = format!("{limit} is not a share");
            return Err(Error::setting(name, problem, "give a number from 0 to 1"));
        }
        Ok(limits)
    }
}

/// The least and greatest weight of each asset that `covariance` has. Fails if no portfolio keeps to them.
pub(super) fn resolve(options: &HrpOptions, covariance: &Covariance) -> Result<Vec<Bounds>> {
    let held = covariance.columns();
    let n = held.len() + covariance.left_out().len();
    let least = options.min_weight.per_asset(n, "min_weight")?;
    let most = options.max_weight.per_asset(n, "max_weight")?;
    if let Limit::Each(_) = options.min_weight
        && let Some(&j) = covariance.left_out().iter().find(|&&j| least[j] > 0.0)
    {
        let problem = format!("its history leaves it out, so it cannot have {}", least[j]);
        let remedy = "make its `min_weight` 0, or keep it by `stale_rows` and `least_returns`";
        return Err(Error::new(ErrorKind::Setting, Place::Column(j), problem, remedy));
    }
    if let Some(j) = held.iter().copied().find(|&j| least[j] > most[j]) {
        let problem = format!("its least weight, {}, is above its greatest, {}", least[j], most[j]);
        let remedy = "correct the limits";
        return Err(Error::new(ErrorKind::Setting, Place::Column(j), problem, remedy));
    }
    // Limits such as a third each may miss 1 by rounding.
    const ROUNDING: f64 = 1e-12;
    let total = |limits: &[f64]| held.iter().map(|&j| limits[j]).sum::<f64>();
    if total(&least) > 1.0 + ROUNDING {
        let problem = format!("the least weights add up to {:.4}", total(&least));
        return Err(Error::setting("min_weight", problem, "lower them to 1 in all"));
    }
    if total(&most) < 1.0 - ROUNDING {
        let problem = format!("the greatest weights add up to {:.4}", total(&most));
        return Err(Error::setting("max_weight", problem, "raise them to 1 in all"));
    }
    Ok(held.iter().map(|&j| Bounds { least: least[j], most: most[j] }).collect())
}
