//! A map with its labels, as it is handed out and stored.

use std::collections::BTreeMap;

use cairnstat::mds::{
    Map, MapWarning, PseudoMethod, Scaling, SkewAnalysis, SkewPlane, Spectrum, Stress,
};
use cairnstat::{Metric, Points};
use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{checked_serde, ensure_values};
use cairnstat_plot::Palette;
use cairnstat_table::{Reading, Table, Warning, WarningKind};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::made_with::MadeWith;

/// One value of a variable, on the map.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NamedPseudoPoint {
    /// The variable's name.
    pub variable: String,
    /// The value.
    pub value: f64,
    /// The text that the value stands for, in a column of categories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// How it was placed; `None` for an outside variable.
    pub method: Option<PseudoMethod>,
    /// Where it is.
    pub coordinates: Vec<f64>,
}

/// How an outside variable fits the map.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NamedOverlay {
    /// Its name.
    pub variable: String,
    /// Its squared correlation with the map.
    pub fit: f64,
    /// The direction in which a quantity rises.
    pub direction: Option<Vec<f64>>,
}

/// New objects on the map.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placed {
    /// Their labels.
    pub labels: Vec<String>,
    /// A row for each.
    pub coordinates: Points<'static>,
}

/// How the map was laid on another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Aligned {
    /// The squared misfit left, as a share of the other's sum of squares.
    pub disparity: f64,
    /// What it was enlarged by.
    pub scale: f64,
    /// Where it lay before. Its fit is that of these.
    pub unaligned_coordinates: Points<'static>,
}

/// The skew half in Constantine and Gower's analysis.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skew {
    /// Its planes, largest first.
    pub planes: Vec<SkewPlane>,
    /// The symmetric half's sum of squares, in units of `scale` squared.
    pub symmetric_sum_of_squares: f64,
    /// The skew half's, likewise.
    pub skew_sum_of_squares: f64,
    /// 1, unless those would leave `f64`'s range.
    pub scale: f64,
}

impl Skew {
    pub(super) fn of(analysis: &SkewAnalysis) -> Self {
        Self {
            planes: analysis.planes.clone(),
            symmetric_sum_of_squares: analysis.symmetric_sum_of_squares,
            skew_sum_of_squares: analysis.skew_sum_of_squares,
            scale: analysis.scale,
        }
    }
}

/// What ASYMSCAL adds to a map.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AxisWeights {
    /// Each object's weight on each axis.
    pub axis_weights: Points<'static>,
    /// Kruskal's stress-1.
    pub stress: f64,
}

/// How a variable is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Variety {
    Binary,
    #[default]
    Category,
    Quantity,
}

/// What the figure and its caption need besides the report's keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Drawing {
    /// What was mapped, in words.
    pub(super) source: String,
    pub(super) diagnostics: bool,
    /// The name of the column of groups.
    pub(super) group: Option<String>,
    /// That of each variable with pseudo-points, by its name.
    pub(super) varieties: BTreeMap<String, Variety>,
    pub(super) links: Vec<(usize, usize)>,
    pub(super) palette: Palette,
}

checked_serde! {
    /// A map of a table's objects.
    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct MapReport {
        format_version: FormatVersion<1>,
        /// The kind of scaling.
        pub method: Scaling,
        /// The distance between points, if the table held points.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub metric: Option<Metric>,
        /// Each object's label.
        pub labels: Vec<String>,
        /// A row for each object.
        pub coordinates: Points<'static>,
        /// The fit of a classical map.
        #[serde(flatten, deserialize_with = "if_whole")]
        pub spectrum: Option<Spectrum>,
        /// The fit of a metric or nonmetric map.
        #[serde(flatten, deserialize_with = "if_whole")]
        pub stress: Option<Stress>,
        /// Each object's group.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub groups: Option<Vec<String>>,
        /// The variables' values on the map.
        #[serde(default)]
        pub pseudo_points: Vec<NamedPseudoPoint>,
        /// Each object's altitude, on an asymmetric map.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub altitudes: Option<Vec<f64>>,
        /// How much of the asymmetry the altitudes account for, as a correlation.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub altitude_fit: Option<f64>,
        /// The outside variables.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub overlays: Vec<NamedOverlay>,
        /// The new objects.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub placed: Option<Placed>,
        /// How it was laid on another map.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub alignment: Option<Aligned>,
        /// The skew half, in Constantine and Gower's analysis.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub skew: Option<Skew>,
        /// The fit of ASYMSCAL.
        #[serde(flatten, deserialize_with = "if_whole")]
        pub asymscal: Option<AxisWeights>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub(super) made_with: Option<MadeWith>,
        /// How the table was read.
        #[serde(default)]
        pub read: Reading,
        #[serde(default)]
        pub(super) warnings: Vec<Warning>,
        #[serde(default, skip_serializing)]
        pub(super) drawing: Drawing,
    }
}

/// Reads a part if all its keys are there. It leaves them for the other parts, which share some.
fn if_whole<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Part<T> {
        Whole(T),
        Absent(IgnoredAny),
    }
    Ok(match Part::deserialize(from)? {
        Part::Whole(part) => Some(part),
        Part::Absent(_) => None,
    })
}

/// Fails unless there is memory for a report's table of `count` objects on the axes of `map`.
pub(super) fn require_table(count: usize, map: &Map) -> cairnstat::Result<()> {
    /// A number, and its cell in a row that has room to grow.
    const CELL_VALUES: usize = 8;
    let dims = map.coordinates.dims();
    let purpose = format!("the table of {count} objects on {dims} axes");
    ensure_values(count, CELL_VALUES * (dims + 2), &purpose)
}

impl MapReport {
    fn check(&self) -> cairnstat::Result<()> {
        let (n, dims) = (self.labels.len(), self.coordinates.dims());
        let planes = self.skew.iter().flat_map(|skew| &skew.planes).map(|plane| &plane.coordinates);
        let mut of_objects = planes
            .chain([&self.coordinates])
            .chain(self.alignment.as_ref().map(|aligned| &aligned.unaligned_coordinates))
            .chain(self.asymscal.as_ref().map(|model| &model.axis_weights));
        require(of_objects.all(|points| points.n() == n), "each object must have a label")?;
        require(
            self.groups.as_ref().is_none_or(|groups| groups.len() == n)
                && self.altitudes.as_ref().is_none_or(|altitudes| altitudes.len() == n)
                && self.drawing.links.iter().all(|&(from, to)| from.max(to) < n)
                && self.pseudo_points.iter().all(|point| point.coordinates.len() == dims)
                && self.placed.as_ref().is_none_or(|placed| placed.coordinates.dims() == dims),
            "its parts must be of the same objects and axes",
        )
    }

    /// The rows that were mapped first, if it is a landmark map.
    pub fn landmarks(&self) -> Option<&Vec<usize>> {
        let of_stress = self.stress.as_ref().and_then(|fit| fit.landmarks.as_ref());
        self.spectrum.as_ref().and_then(|fit| fit.landmarks.as_ref()).or(of_stress)
    }

    pub(super) fn new(table: &Table, map: &Map, method: Scaling, source: String) -> Self {
        let bare = Self::bare(table, map.coordinates.clone(), &map.warnings, method, source);
        Self { spectrum: map.spectrum().cloned(), stress: map.stress().cloned(), ..bare }
    }

    /// A report that has no fit yet.
    pub(super) fn bare(
        table: &Table,
        coordinates: Points<'static>,
        warnings: &[MapWarning],
        method: Scaling,
        source: String,
    ) -> Self {
        let named = |warning: &MapWarning| {
            Warning::new(WarningKind::Fit, warning.problem(|i| table.row_name(i)))
                .mend(warning.remedy().unwrap_or_default())
        };
        Self {
            format_version: FormatVersion,
            method,
            metric: None,
            labels: table.labels_or_numbers(),
            coordinates,
            spectrum: None,
            stress: None,
            groups: None,
            pseudo_points: Vec::new(),
            altitudes: None,
            altitude_fit: None,
            overlays: Vec::new(),
            placed: None,
            alignment: None,
            skew: None,
            asymscal: None,
            made_with: None,
            read: table.read.clone(),
            warnings: table.notes.iter().cloned().chain(warnings.iter().map(named)).collect(),
            drawing: Drawing { source, ..Drawing::default() },
        }
    }
}
