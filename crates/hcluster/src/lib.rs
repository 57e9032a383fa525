#![doc = include_str!("../README.md")]

mod hrp;
mod linkage;
mod tree;
mod union_find;

#[cfg(feature = "ndarray")]
pub use cairnstat_linalg_core::ndarray;
pub use cairnstat_linalg_core::{
    Control, Correlations, Covariance, Distances, Error, ErrorKind, Metric, Naming, Place, Points,
    Progress, Result, Storage, faer,
};
pub use hrp::{
    CovarianceOptions, Estimated, Hrp, HrpOptions, HrpWarning, Jump, LeftOut, Like, Limit, Missing,
    Reason, Returns, Shrinkage, Split, Standstill, hrp, hrp_with,
};
pub use linkage::{
    Method, linkage, linkage_from_points, linkage_from_points_with, linkage_in_place,
    linkage_in_place_with, linkage_with,
};
pub use tree::{Merge, Pairs, Suggestion, Tree, reorder, silhouettes, silhouettes_with};
