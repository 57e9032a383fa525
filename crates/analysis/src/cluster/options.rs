//! The options of `cairnstat cluster`.

use std::str::FromStr;

use cairnstat::hcluster::Method;
use serde::Deserialize;

use crate::{ColumnOptions, DistanceOptions, SideTable};

cairnstat_linalg_core::choice! {
    /// What a table to be clustered holds.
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
    pub enum LeafOrder {
        /// As the merges left them.
        #[default]
        Tree,
        /// With the least sum of distances between neighbours.
        Optimal,
    }
}

/// How many clusters to cut a tree into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cut {
    /// The number with the highest mean silhouette.
    Auto,
    /// Exactly this many.
    #[serde(untagged)]
    Into(usize),
}

impl FromStr for Cut {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("auto") {
            Ok(Self::Auto)
        } else {
            text.parse().map(Self::Into).or(Err("give a whole number, or `auto`"))
        }
    }
}

/// Options of [`cluster`](crate::cluster).
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct ClusterOptions {
    /// What the table holds; by default points
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<ClusterInput>()))]
    pub input: Option<ClusterInput>,
    /// The distance between points.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub distance: DistanceOptions,
    /// The distance between clusters; by default average
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Method>()))]
    pub method: Option<Method>,
    /// Use this tree: a result saved with --json, or SciPy's linkage matrix as a table
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    #[serde(skip)]
    pub tree: Option<SideTable>,
    /// The order of the leaves: as the merges left them, or with neighbours as close as can be
    #[cfg_attr(feature = "clap", arg(long, default_value = "tree", value_parser = crate::one_of::<LeafOrder>()))]
    pub order: LeafOrder,
    /// Cut the tree into exactly this many clusters, or `auto` for the best by silhouette
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    pub cut: Option<Cut>,
    /// Cut the tree at this height
    #[cfg_attr(feature = "clap", arg(long, value_name = "H"))]
    pub cut_height: Option<f64>,
    /// Give each object's silhouette; without a cut, that of --cut auto
    #[cfg_attr(feature = "clap", arg(long))]
    pub silhouettes: bool,
    /// Give the correlation between the distances and those that the tree implies
    #[cfg_attr(feature = "clap", arg(long))]
    pub cophenetic: bool,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}
