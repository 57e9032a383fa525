//! What can be asked of a map.

use cairnstat::mds::{MapOptions, Mean, PseudoMethod, Scaling};
use cairnstat_plot::Palette;

use super::report::MapReport;
use crate::error::refuse_unused;
use crate::{ColumnOptions, DistanceOptions, Result, SideTable};

/// How a map is fitted.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScalingOptions {
    /// The method and its settings.
    pub settings: MapOptions,
    /// The names of the settings that the user gave. One that has no effect is then refused, even at
    /// its default.
    pub stated: Vec<&'static str>,
    /// Draw a scree plot or a Shepard diagram under the map.
    pub diagnostics: bool,
}

impl ScalingOptions {
    /// The names of the settings that were stated, or are not at their defaults.
    pub(super) fn given(&self) -> Vec<&'static str> {
        [self.settings.differences(&MapOptions::default()), self.stated.clone()].concat()
    }

    /// Fails if one of those means nothing to the method.
    pub(super) fn require_use(&self) -> Result<()> {
        Ok(self.given().into_iter().try_for_each(|name| self.settings.require_use_of(name))?)
    }
}

cairnstat_linalg_core::choice! {
    /// What a table to be mapped holds.
    #[non_exhaustive]
    pub enum MapInput {
        /// A row for each object, and a column for each variable.
        Points,
        /// A matrix of distances. A metric or nonmetric map can do without some.
        Distances,
    }
}

/// Options of [`mds`](crate::mds()).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MdsOptions {
    /// What the table holds; by default points.
    pub input: Option<MapInput>,
    /// The distance between points.
    pub distance: DistanceOptions,
    /// How the map is fitted.
    pub scaling: ScalingOptions,
    /// Metric and nonmetric: a matrix with a weight for each pair.
    pub weights: Option<SideTable>,
    /// A table about the objects, joined to them by label. `group` and `overlay` can name its columns.
    pub metadata: Option<SideTable>,
    /// The column that colours the objects. It takes no part in the distances.
    pub group: Option<String>,
    /// How to show the variables on the map.
    pub pseudo_points: Option<PseudoMethod>,
    /// Columns to show on the map, with their fit, that take no part in the distances.
    pub overlay: Vec<String>,
    /// A table of such columns, with a row for each object.
    pub overlay_table: Option<SideTable>,
    /// A map of this table to use in place of fitting one. Its columns, metric and other choices hold.
    pub map: Option<MapReport>,
    /// Rows to place on the map: new points, or distances to the mapped objects.
    pub place: Option<SideTable>,
    /// Another map to lay this one on.
    pub align: Option<MapReport>,
    /// Which columns to use.
    pub columns: ColumnOptions,
}

cairnstat_linalg_core::choice! {
    /// What a directed table holds.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum AsymmetricInput {
        /// Distances from the row's object to the column's.
        #[default]
        Distances,
        /// Counts from the row's object to the column's, which become `1 / (1 + count)`.
        Counts,
        /// A row for each one-way link: from, to, and perhaps its length. Distances are the shortest paths.
        Edges,
    }
}

cairnstat_linalg_core::choice! {
    /// How the difference between the two directions is shown.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Asymmetry {
        /// As altitudes (Huh and Lee).
        #[default]
        Altitudes,
        /// In planes where a triangle's area is the asymmetry.
        ConstantineGower,
        /// As each object's own weights on the axes (Young).
        Asymscal,
    }
}

/// Options of [`asymmetric`](crate::asymmetric()).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AsymmetricOptions {
    /// What the table holds, from each row's object to each column's. A transposed sheet runs the other way.
    pub input: AsymmetricInput,
    /// Edges: each link goes both ways.
    pub undirected: bool,
    /// How the difference between the two directions is shown.
    pub asymmetry: Asymmetry,
    /// With altitudes: the mean of the two directions that is mapped; by default harmonic.
    pub mean: Option<Mean>,
    /// The colours of the altitudes; by default viridis.
    pub palette: Option<Palette>,
    /// How the map is fitted.
    pub scaling: ScalingOptions,
    /// Which columns to use.
    pub columns: ColumnOptions,
}

impl AsymmetricOptions {
    /// Fails if an option was given that would have no effect.
    pub(super) fn require_use(&self) -> Result<()> {
        let has_altitudes = self.asymmetry == Asymmetry::Altitudes;
        refuse_unused(
            self.mean.is_some() && !has_altitudes,
            "mean",
            "only altitudes have a choice of it",
        )?;
        let has_palette = self.palette.is_some();
        refuse_unused(has_palette && !has_altitudes, "palette", "only altitudes have colours")?;
        let is_edges = self.input == AsymmetricInput::Edges;
        refuse_unused(self.undirected && !is_edges, "undirected", "the input is not edges")?;
        let has_labels = self.columns.labels.is_some();
        refuse_unused(has_labels && is_edges, "labels", "the edges name their objects")?;
        let scaling = &self.scaling;
        if self.asymmetry != Asymmetry::Asymscal {
            return scaling.require_use();
        }
        let has_method = scaling.given().contains(&"method");
        let because = "ASYMSCAL is a metric model";
        refuse_unused(has_method && scaling.settings.method != Scaling::Metric, "method", because)?;
        refuse_unused(scaling.stated.contains(&"ties"), "ties", because)?;
        refuse_unused(scaling.diagnostics, "diagnostics", "ASYMSCAL has no Shepard diagram")
    }
}
