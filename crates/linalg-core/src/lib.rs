#![doc = include_str!("../README.md")]

mod buffer;
#[cfg(feature = "faer")]
mod centred;
mod control;
#[cfg(feature = "faer")]
mod distances;
mod error;
#[cfg(feature = "faer")]
mod metric;
#[cfg(feature = "faer")]
mod points;
#[cfg(feature = "faer")]
mod square;
mod values;

pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Naming, Place, Result};
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use values::Values;
#[cfg(feature = "faer")]
pub use {
    distances::{Distances, Storage},
    faer,
    metric::Metric,
    points::Points,
    square::{Correlations, Covariance},
};

// The rest is plumbing for the other cairnstat crates, and may change in any release.

#[doc(hidden)]
pub mod choice;
#[cfg(feature = "faer")]
#[doc(hidden)]
pub mod dense;
#[cfg(feature = "faer")]
#[doc(hidden)]
pub mod kd_tree;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod simd;
#[doc(hidden)]
pub mod stats;
#[doc(hidden)]
pub mod stored;
#[cfg(feature = "faer")]
#[doc(hidden)]
pub mod triangle;

#[doc(hidden)]
pub use {
    buffer::{Buffer, ensure_memory, ensure_values},
    error::list,
};
#[cfg(feature = "faer")]
#[doc(hidden)]
pub use {
    centred::Centred,
    metric::{Embedded, Form, Measure},
    square::standardise,
};
