#![doc = include_str!("../README.md")]

mod bandwidth;
mod estimate;
mod fit;
mod gauss;
mod root;
mod sample;
mod warning;

pub use bandwidth::{Bandwidth, Rule, bandwidth, bandwidth_with};
pub use cairnstat_linalg_core::{Control, Error, ErrorKind, Place, Result};
pub use estimate::{Bounds, Curve, DensityOptions, Estimate, density, density_with};
pub use fit::{Family, Fit};
pub use gauss::{GaussOptions, GaussTransform};
pub use sample::Sample;
pub use warning::Warning;
