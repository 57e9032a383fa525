#![doc = include_str!("../README.md")]

mod hrp;
mod linkage;
mod tree;
mod union_find;

pub use cairnstat_linalg_core::{
    Control, Correlations, Covariance, Distances, Error, ErrorKind, Metric, Place, Points, Result,
    faer,
};
pub use hrp::{
    CovarianceOptions, Estimated, Hrp, HrpOptions, HrpWarning, Jump, LeftOut, Like, Limit, Missing,
    Reason, Returns, Shrinkage, Split, Standstill, hrp, hrp_with,
};
pub use linkage::{
    Method, linkage, linkage_from_points, linkage_from_points_with, linkage_in_place, linkage_with,
};
pub use tree::{Merge, Suggestion, Tree, reorder, silhouettes, silhouettes_with};
