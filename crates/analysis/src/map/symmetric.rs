//! Maps of points or of a distance matrix.

use std::path::PathBuf;

use cairnstat::mds::{self, Map, Method, PseudoMethod, Weighted};
use cairnstat::{Control, Distances, ErrorKind, Metric};
use cairnstat_linalg_core::triangle;
use cairnstat_table::{Sheet, Table};
use serde::Deserialize;

use super::stored::Stored;
use super::{MapReport, ScalingOptions, extras};
use crate::distance::{self, DistanceOptions};
use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::counted;
use crate::{Error, Result, SideTable, side};

cairnstat_linalg_core::choice! {
    /// What a table to be mapped holds.
    pub enum MapInput {
        /// A row for each object, and a column for each variable.
        Points,
        /// A matrix of distances. A metric or nonmetric map can do without some.
        Distances,
    }
}

/// Options of [`mds()`].
#[derive(Clone, Debug, Default, Deserialize)]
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
    /// How the map is fitted.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub scaling: ScalingOptions,
    /// Classical, from points: map this many rows, and place the rest; for tables too large for a matrix
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub landmarks: Option<usize>,
    /// Metric and nonmetric: a matrix with a weight for each pair
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    #[serde(skip)]
    pub weights: Option<SideTable>,
    /// The column that colours the objects. It takes no part in the distances
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub group: Option<String>,
    /// Show the variables on the map
    #[cfg_attr(feature = "clap", arg(long, value_name = "METHOD", value_parser = crate::one_of::<PseudoMethod>()))]
    pub pseudo_points: Option<PseudoMethod>,
    /// Columns to show on the map, with their fit, that take no part in the distances
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub overlay: Vec<String>,
    /// A table of such columns, with a row for each object
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    #[serde(skip)]
    pub overlay_table: Option<SideTable>,
    /// Use the map of this table that was saved with --json, in place of fitting one
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub map: Option<PathBuf>,
    /// Place the rows of this file on the map: new points, or distances to the mapped objects.
    /// --output then writes those
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    #[serde(skip)]
    pub place: Option<SideTable>,
    /// Turn, move and resize the map to lie on one that was saved with --json
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub align: Option<PathBuf>,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}

/// The table of objects, its metric if it holds points, and the name of its column of groups.
pub(super) fn read<'a>(
    sheet: Sheet<'a>,
    options: &MdsOptions,
) -> Result<(Table<'a>, Option<Metric>, Option<String>)> {
    let group = options.group.as_ref().map(|name| sheet.find(name)).transpose()?;
    let group_name = group.map(|column| sheet.columns()[column].name.clone());
    let outside = options
        .overlay
        .iter()
        .map(|name| sheet.find(name))
        .collect::<cairnstat_table::Result<Vec<_>>>()?;
    let mut plan = Plan::new(sheet, &options.columns, group.into_iter().collect())?;
    plan.set_aside(&outside);
    let metric = options.distance.resolve(options.input != Some(MapInput::Distances), &mut plan)?;
    refuse_unused(
        options.pseudo_points.is_some() && metric.is_none(),
        "--pseudo-points",
        "a distance matrix has no variables",
    )?;
    let table = if metric.is_some() {
        plan.read_points(options.input.is_some(), "--input distances")?
    } else {
        plan.read_symmetric(0.0)?
    };

    Ok((table, metric, group_name))
}

/// Maps the objects of a sheet.
pub fn mds(sheet: Sheet, options: &MdsOptions, control: &Control) -> Result<MapReport> {
    let (mut table, mut metric, group_name) = read(sheet, options)?;
    let (map, method);
    if let Some(path) = &options.map {
        let stored_metric;
        (map, method, stored_metric) = side::stored(path)
            .and_then(|stored: Stored| stored.into_map(&table))
            .map_err(|error| error.within("--map"))?;
        if stored_metric.is_some() != metric.is_some()
            || (options.distance.metric.is_some() && stored_metric != metric)
        {
            return Err(Error::new(
                "--map: it was made with another --input or --metric; give the same",
            ));
        }
        metric = stored_metric;
    } else {
        (map, method) = (fit(&mut table, metric, options, control)?, options.scaling.method);
    }
    let mut report = MapReport::new(
        &table,
        &map,
        &options.scaling,
        metric.map_or("the given distances".into(), distance::describe),
    );
    (report.method, report.metric, report.group, report.groups) =
        (method, metric, group_name, table.texts.pop());
    if let Some(metric) = metric {
        report.columns_used = Some(input::describe_columns(&table));
        report.warnings.extend(distance::empty_rows(&table, metric));
        if let Some(method) = options.pseudo_points {
            report.add_pseudo_points(
                &table,
                &mds::pseudo_points(&map, &input::points(&table)?, metric, method, control)
                    .named(&table)?,
            );
        }
    }
    if let Some(outside) = &table.aside {
        report.add_overlays(&map, outside)?;
    }
    if let Some(source) = &options.overlay_table {
        let outside = extras::outside_variables(source, &table);
        outside
            .and_then(|outside| report.add_overlays(&map, &outside))
            .map_err(|error| error.within("--overlay-table"))?;
    }
    if let Some(new) = &options.place {
        let placed = new.open().and_then(|new| extras::place(&map, &table, metric, new, control));
        report.placed = Some(placed.map_err(|error| error.within("--place"))?);
    }
    if let Some(path) = &options.align {
        report.align(&table, path).map_err(|error| error.within("--align"))?;
    }
    Ok(report)
}

fn fit(
    table: &mut Table,
    metric: Option<Metric>,
    options: &MdsOptions,
    control: &Control,
) -> Result<Map> {
    let (mut settings, n) = (options.scaling.settings(), table.n());
    settings.landmarks = options.landmarks;
    let weights = options
        .weights
        .as_ref()
        .map(|path| pair_weights(path, table).map_err(|error| error.within("--weights")))
        .transpose()?;
    if weights.is_none() {
        if let Some(metric) = metric {
            return mds::map_points_with(&input::points(table)?, metric, &settings, control)
                .named(table);
        }
        match input::distances(table) {
            Err(error) if error.kind() == ErrorKind::NotFinite => {}
            distances => return mds::map_with(&distances?, &settings, control).named(table),
        }
    }
    let missing = if metric.is_none() { missing_pairs(table) } else { Vec::new() };
    if let Some(&(i, j)) = missing.first() {
        if settings.method == Method::Classical {
            let (a, b) = (table.row_name(i), table.row_name(j));
            return Err(Error::new(format!(
                "between {a} and {b}: the distance is missing, and a classical map needs all; supply it, or give --method metric"
            )));
        }
        table.notes.push(format!(
            "the distance is missing for {}, which took no part in the fit",
            counted(missing.len(), "pair")
        ));
    }
    let weighted = match (metric, &table.triangle) {
        (Some(metric), _) => Distances::from_points_with(&input::points(table)?, metric, control)
            .and_then(|distances| Weighted::new(distances.values(), weights.as_ref())),
        (None, Some(condensed)) => Weighted::new(condensed, weights.as_ref()),
        (None, None) => Weighted::from_square(&table.values, n, weights.as_ref()),
    };
    weighted.and_then(|weighted| mds::map_weighted_with(&weighted, &settings, control)).named(table)
}

fn missing_pairs(table: &Table) -> Vec<(usize, usize)> {
    let entry = input::entry(table);
    triangle::pairs(table.n())
        .filter(|&(i, j)| entry(i, j).is_nan() && entry(j, i).is_nan())
        .collect()
}

/// The weights in the matrix `source`, in the order of the rows of `table`. Its diagonal is not used.
fn pair_weights(source: &SideTable, table: &Table) -> Result<Distances<'static>> {
    let mut matrix = source.plan()?.read_symmetric(0.0)?;
    let (n, labels) = (matrix.n(), matrix.labels_or_numbers());
    matrix.values.to_mut().iter_mut().step_by(n + 1).for_each(|own| *own = 0.0);
    let first = usize::from(!matrix.counts_from_zero);
    let is_numbered = n == table.n()
        && labels.iter().zip(first..).all(|(label, number)| label.parse() == Ok(number));
    let rows = extras::matching_rows(table, &labels)
        .or_else(|error| if is_numbered { Ok((0..n).collect()) } else { Err(error) })?;
    let weights = input::distances(&matrix)?;
    Distances::from_fn(rows.len(), |i, j| weights.get(rows[i], rows[j])).named(table)
}
