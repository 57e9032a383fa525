//! Limits on the weights.

use cairnstat_linalg_core::{Covariance, Error, ErrorKind, Place, Result};
use serde::{Deserialize, Serialize};

use super::HrpOptions;

/// A limit on weights, as a share from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Limit {
    /// The same for every asset.
    All(f64),
    /// One for each asset, in column order.
    Each(Vec<f64>),
}

impl Limit {
    fn for_each(&self, n: usize, name: &'static str) -> Result<Vec<f64>> {
        let limits = match self {
            Self::All(limit) => vec![*limit; n],
            Self::Each(limits) if limits.len() == n => limits.clone(),
            Self::Each(limits) => {
                return Err(Error::setting(
                    name,
                    format!("there are {} for {n} assets", limits.len()),
                    "give each one",
                ));
            }
        };
        match limits.iter().find(|limit| !(0.0..=1.0).contains(*limit)) {
            Some(limit) => Err(Error::setting(
                name,
                format!("{limit} is not a share"),
                "give a number from 0 to 1",
            )),
            None => Ok(limits),
        }
    }
}

/// The least and greatest weight of each asset that `covariance` has. Fails if no portfolio keeps to them.
pub(super) fn resolve(options: &HrpOptions, covariance: &Covariance) -> Result<Vec<[f64; 2]>> {
    let held = covariance.columns();
    let n = held.len() + covariance.left_out().len();
    let least = options.min_weight.for_each(n, "min_weight")?;
    let most = options.max_weight.for_each(n, "max_weight")?;
    if let Limit::Each(_) = options.min_weight
        && let Some(&j) = covariance.left_out().iter().find(|&&j| least[j] > 0.0)
    {
        let problem = format!("its history leaves it out, so it cannot have {}", least[j]);
        let remedy = "make its `min_weight` 0, or keep it by `stale_rows` and `least_returns`";
        return Err(Error::new(ErrorKind::Setting, Place::Column(j), problem, remedy));
    }
    if let Some(j) = held.iter().copied().find(|&j| least[j] > most[j]) {
        let problem = format!("its least weight, {}, is above its greatest, {}", least[j], most[j]);
        return Err(Error::new(
            ErrorKind::Setting,
            Place::Column(j),
            problem,
            "correct the limits",
        ));
    }
    match [&least, &most].map(|limits| held.iter().map(|&j| limits[j]).sum::<f64>()) {
        [total, _] if total > 1.0 + 1e-12 => Err(Error::setting(
            "min_weight",
            format!("the least weights add up to {total:.4}"),
            "lower them to 1 in all",
        )),
        [_, total] if total < 1.0 - 1e-12 => Err(Error::setting(
            "max_weight",
            format!("the greatest weights add up to {total:.4}"),
            "raise them to 1 in all",
        )),
        _ => Ok(held.iter().map(|&j| [least[j], most[j]]).collect()),
    }
}
