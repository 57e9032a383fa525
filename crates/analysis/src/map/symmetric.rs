//! Maps of points or of a distance matrix.

use cairnstat::mds::{self, PseudoMethod, PseudoPoint};
use cairnstat::{Control, Metric};
use cairnstat_table::{Sheet, Table};
use serde::{Deserialize, Serialize};

use super::{MapReport, NamedPseudoPoint, ScalingOptions, Variety};
use crate::Result;
use crate::distance::{self, DistanceOptions};
use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};

/// What a table to be mapped holds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum MapInput {
    /// A row for each object, and a column for each variable.
    Points,
    /// A matrix of distances.
    Distances,
}

/// Options of [`mds`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct MdsOptions {
    /// What the table holds; by default points
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<MapInput>()))]
    pub input: Option<MapInput>,
    /// The distance between points.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub distance: DistanceOptions,
    /// The column that colours the objects. It takes no part in the distances
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub group: Option<String>,
    /// Show the variables on the map
    #[cfg_attr(feature = "clap", arg(long, value_name = "METHOD", value_parser = crate::one_of::<PseudoMethod>()))]
    pub pseudo_points: Option<PseudoMethod>,
    /// How the map is fitted.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub scaling: ScalingOptions,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}

/// Maps the objects of a sheet.
pub fn mds(sheet: Sheet, options: &MdsOptions, control: &Control) -> Result<MapReport> {
    let group = options.group.as_ref().map(|name| sheet.find(name)).transpose()?;
    let group_name = group.map(|column| sheet.columns()[column].name.clone());
    let mut plan = Plan::new(sheet, &options.columns, group.into_iter().collect())?;
    let (mut table, mut report);
    if let Some(metric) =
        options.distance.resolve(options.input != Some(MapInput::Distances), &mut plan)?
    {
        table = plan.read_points(options.input.is_some(), "--input distances")?;
        report = map_points(&table, metric, options, control)?;
    } else {
        refuse_unused(
            options.pseudo_points.is_some(),
            "--pseudo-points",
            "a distance matrix has no variables",
        )?;
        table = plan.read_symmetric(0.0)?;
        let map = mds::map_with(&input::distances(&table)?, &options.scaling.settings(), control)
            .named(&table)?;
        report = MapReport::new(&table, map, &options.scaling, "the given distances".into());
    }
    (report.group, report.groups) = (group_name, table.texts.pop());
    Ok(report)
}

fn map_points(
    table: &Table,
    metric: Metric,
    options: &MdsOptions,
    control: &Control,
) -> Result<MapReport> {
    let points = input::points(table)?;
    let map =
        mds::map_points_with(&points, metric, &options.scaling.settings(), control).named(table)?;
    let pseudo_points = options
        .pseudo_points
        .map(|method| mds::pseudo_points(&map, &points, metric, method, control));
    let pseudo_points = pseudo_points.transpose().named(table)?.unwrap_or_default();
    let mut report = MapReport::new(table, map, &options.scaling, distance::describe(metric));
    report.warnings.extend(distance::empty_rows(table, metric));
    (report.metric, report.columns_used) = (Some(metric), Some(input::describe_columns(table)));
    for values in pseudo_points.chunk_by(|a, b| a.variable == b.variable) {
        if let [only] = values {
            report.warnings.push(format!(
                "{} is always {}, so no other value has a pseudo-point",
                table.column_name(only.variable),
                only.value
            ));
        }
        report.pseudo_points.extend(named(values, table));
    }
    Ok(report)
}

/// The pseudo-points of one variable, with its name.
fn named(points: &[PseudoPoint], table: &Table) -> impl Iterator<Item = NamedPseudoPoint> {
    let variety = match points {
        _ if points.iter().all(|point| point.value == 0.0 || point.value == 1.0) => Variety::Binary,
        [first, _, _, ..] if first.method == PseudoMethod::Replacement => Variety::Quantity,
        _ => Variety::Category,
    };
    points.iter().map(move |point| NamedPseudoPoint {
        variable: table.columns[point.variable].clone(),
        value: point.value,
        method: point.method,
        coordinates: point.coordinates.clone(),
        variety,
    })
}
