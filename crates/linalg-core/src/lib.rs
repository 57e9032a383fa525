#![doc = include_str!("../README.md")]

mod buffer;
#[doc(hidden)]
pub mod choice;
mod control;
mod error;
pub mod parallel;
pub mod simd;
pub mod stats;
pub mod stored;

pub use buffer::{Buffer, ensure_memory, ensure_values};
pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Naming, Place, Result, list};

#[cfg(feature = "faer")]
mod centred;
#[cfg(feature = "faer")]
pub mod dense;
#[cfg(feature = "faer")]
mod distances;
#[cfg(feature = "faer")]
mod metric;
#[cfg(feature = "faer")]
mod points;
#[cfg(feature = "faer")]
mod square;
#[cfg(feature = "faer")]
pub mod triangle;

#[cfg(feature = "faer")]
pub use {
    centred::Centred,
    distances::{Distances, Storage},
    faer,
    metric::{Measure, Metric},
    points::Points,
    square::{Correlations, Covariance, standardise},
};
