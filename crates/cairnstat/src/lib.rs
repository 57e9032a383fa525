#![cfg_attr(all(feature = "hcluster", feature = "kde", feature = "mds"), doc = include_str!("../README.md"))]
#![cfg_attr(
    not(all(feature = "hcluster", feature = "kde", feature = "mds")),
    doc = "Finds the shape of data."
)]

#[cfg(feature = "hcluster")]
pub use cairnstat_hcluster as hcluster;
#[cfg(feature = "kde")]
pub use cairnstat_kde as kde;
#[cfg(feature = "ndarray")]
pub use cairnstat_linalg_core::ndarray;
pub use cairnstat_linalg_core::{Control, Error, ErrorKind, Naming, Place, Progress, Result};
#[cfg(any(feature = "hcluster", feature = "mds", feature = "multivariate"))]
pub use cairnstat_linalg_core::{Distances, Metric, Points, Storage, faer};
#[cfg(feature = "mds")]
pub use cairnstat_mds as mds;
