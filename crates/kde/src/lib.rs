#![doc = include_str!("../README.md")]

mod bandwidth;
mod estimate;
mod fit;
mod gauss;
mod kernel;
#[cfg(feature = "multivariate")]
pub mod multivariate;
mod root;
mod sample;
mod summary;
mod warning;

pub use bandwidth::piles::Pile;
pub use bandwidth::{Bandwidth, Rule, bandwidth, bandwidth_with};
pub use cairnstat_linalg_core::{Control, Error, ErrorKind, Naming, Place, Progress, Result};
pub use estimate::{
    Boundary, Bounds, Curve, DensityOptions, Estimate, Mode, density, density_with,
};
pub use fit::{Family, Fit};
pub use gauss::{GaussOptions, GaussTransform};
pub use kernel::Kernel;
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use sample::{Sample, WeightKind};
pub use summary::Summary;
pub use warning::DensityWarning;
