//! Textbook distributions fitted to a sample, to compare an estimate with.

use std::f64::consts::SQRT_2;

use cairnstat_linalg_core::Result;
use serde::{Deserialize, Serialize};

use crate::Sample;
use crate::gauss::series::PEAK;

/// A family of distributions.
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
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Family {
    /// The normal distribution with the sample's mean and variance.
    Normal,
    /// The Laplace distribution with the sample's mean and variance.
    Laplace,
}

/// One member of a [`Family`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// The family.
    pub family: Family,
    /// The centre.
    pub location: f64,
    /// The standard deviation of a normal, or the `b` of a Laplace.
    pub scale: f64,
}

impl Fit {
    /// Fits `family` to `sample`.
    pub fn new(sample: &Sample, family: Family) -> Result<Self> {
        sample.require_variation("no distribution can be fitted")?;
        let (location, deviation) = sample.mean_and_deviation();
        let scale = match family {
            Family::Normal => deviation,
            Family::Laplace => deviation / SQRT_2,
        };
        Ok(Self { family, location, scale })
    }

    /// The density at `x`.
    pub fn pdf(&self, x: f64) -> f64 {
        let z = (x - self.location) / self.scale;
        let standard = match self.family {
            Family::Normal => PEAK * (-0.5 * z * z).exp(),
            Family::Laplace => 0.5 * (-z.abs()).exp(),
        };
        standard / self.scale
    }
}
