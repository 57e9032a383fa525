//! What can be asked of a clustering.

use cairnstat::hcluster::Method;

use super::given::GivenTree;
use crate::{ColumnOptions, DistanceOptions};

cairnstat_linalg_core::choice! {
    /// What a table to be clustered holds.
    #[non_exhaustive]
    pub enum ClusterInput {
        /// A row for each object, and a column for each variable.
        Points,
        /// A matrix of distances.
        Distances,
        /// A matrix of correlations, which become `sqrt((1 - rho) / 2)`.
        Correlations,
    }
}

cairnstat_linalg_core::choice! {
    /// The order of a tree's leaves.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum LeafOrder {
        /// As the merges left them.
        #[default]
        Tree,
        /// With the least sum of distances between neighbours.
        Optimal,
    }
}

/// How many clusters to cut a tree into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cut {
    /// The number with the highest mean silhouette.
    Auto,
    /// Exactly this many.
    Into(usize),
}

/// Options of [`cluster`](crate::cluster).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClusterOptions {
    /// What the table holds; by default points.
    pub input: Option<ClusterInput>,
    /// The distance between points.
    pub distance: DistanceOptions,
    /// The distance between clusters; by default average.
    pub method: Option<Method>,
    /// A tree to use in place of clustering.
    pub tree: Option<GivenTree>,
    /// The order of the leaves: as the merges left them, or with neighbours as close as can be.
    pub order: LeafOrder,
    /// How many clusters to cut the tree into.
    pub cut: Option<Cut>,
    /// Cut the tree at this height.
    pub cut_height: Option<f64>,
    /// Give each object's silhouette; without a cut, that of [`Cut::Auto`].
    pub silhouettes: bool,
    /// Give the correlation between the distances and those that the tree implies.
    pub cophenetic: bool,
    /// Which columns to use.
    pub columns: ColumnOptions,
}
