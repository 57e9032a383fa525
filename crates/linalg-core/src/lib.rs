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

pub use buffer::{Buffer, ensure_memory};
pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Naming, Place, Result, list};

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

pub use control::tick;
#[cfg(feature = "faer")]
pub use {
    distances::{Distances, Storage},
    faer,
    metric::{Measure, Metric},
    points::Points,
    square::{Correlations, Covariance, standardise},
};
