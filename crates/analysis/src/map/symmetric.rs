//! Maps of points or of a distance matrix.

use std::path::{Path, PathBuf};

use cairnstat::mds::{self, Map, MapOptions, Method, PseudoMethod, Weighted};
use cairnstat::{Control, Distances, ErrorKind, Metric};
use cairnstat_linalg_core::ensure_values;
use cairnstat_table::{Choice, Holds, Sheet, Table};
use serde::Deserialize;

use super::made_with::MadeWith;
use super::outside::{self, Wanted};
use super::placing::Mapped;
use super::report::require_table;
use super::stored::Stored;
use super::{MapReport, ScalingOptions, Stated, extras, unrecorded};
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
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub(super) stated: Stated,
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
    /// A table about the objects, joined to them by label. --group and --overlay can name its columns
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    #[serde(skip)]
    pub metadata: Option<SideTable>,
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
    /// Use the map of this table that was saved with --json, in place of fitting one. Its
    /// columns, metric and other choices hold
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

impl MdsOptions {
    pub(super) fn settings(&self) -> MapOptions {
        let mut settings = self.scaling.settings();
        settings.landmarks = self.landmarks;
        settings
    }
}

/// The objects of a map.
pub(super) struct Objects<'a> {
    pub(super) table: Table<'a>,
    /// The distance between them, if they are points.
    pub(super) metric: Option<Metric>,
    /// The name of the column of groups.
    pub(super) group: Option<String>,
    /// The columns that the table lacks, and its metadata are to have.
    pub(super) wanted: Wanted,
    /// The names of all the sheet's columns, used or not.
    pub(super) all_columns: Vec<String>,
}

/// Reads the objects, by the columns that a saved map was `made_with` if there is one.
pub(super) fn read<'a>(
    sheet: Sheet<'a>,
    options: &MdsOptions,
    made_with: Option<&MadeWith>,
) -> Result<Objects<'a>> {
    let (metric, holds) = options.distance.resolve(options.input != Some(MapInput::Distances))?;
    let (sheet, columns) = options.columns.reshape(sheet, holds)?;
    let is_own = |name: &String| options.metadata.is_none() || sheet.find(name).is_ok();
    let (own, overlay): (Vec<String>, _) = options.overlay.iter().cloned().partition(is_own);
    let wanted = Wanted { group: options.group.clone().filter(|name| !is_own(name)), overlay };
    refuse_unused(
        options.metadata.is_some() && wanted.group.is_none() && wanted.overlay.is_empty(),
        "--metadata",
        "neither --group nor --overlay names a column that only it has",
    )?;
    let group = options.group.as_ref().filter(|name| is_own(name));
    let (group, outside) = (sheet.find_all(group.as_slice())?, sheet.find_all(&own)?);
    let group_name = group.first().map(|&column| sheet.columns()[column].name.clone());
    let (categories, reserved) = (&options.distance.categories, &[&group[..], &outside].concat());
    let mut plan =
        Plan::of_reshaped(sheet, &Choice { categories, reserved, ..columns.choice(holds) })?;
    (plan.selection.texts, plan.selection.aside) = (group, Plan::by_kind(&plan.sheet, &outside));
    refuse_unused(
        options.pseudo_points.is_some() && metric.is_none(),
        "--pseudo-points",
        "a distance matrix has no variables",
    )?;
    if let Some(made_with) = made_with {
        made_with.select(&mut plan, options)?;
    }
    let all_columns = plan.sheet.columns().iter().map(|column| column.name.clone()).collect();
    let table = match metric {
        Some(_) => plan.read_points(options.input.is_some(), "--input distances")?,
        None => plan.read_matrix(0.0)?,
    };
    Ok(Objects { table, metric, group: group_name, wanted, all_columns })
}

/// Maps the objects of a sheet.
pub fn mds(sheet: Sheet, options: &MdsOptions, control: &Control) -> Result<MapReport> {
    if let Some(path) = &options.map {
        return with_saved(path, sheet, options, control);
    }
    let settings = options.settings();
    options.scaling.require_use(&settings, &options.stated)?;
    let mut objects = read(sheet, options, None)?;
    distance::require_fit(&objects.table, objects.metric)?;
    let map = fit(&mut objects, &settings, options.weights.as_ref(), control)?;
    let made_with = MadeWith::new(settings, objects.metric.map(|_| &objects.table));
    let mut report = report(&map, objects, options, control)?;
    report.made_with = Some(made_with);
    Ok(report)
}

/// As [`mds()`], with the map that was saved at `path`.
fn with_saved(
    path: &Path,
    sheet: Sheet,
    options: &MdsOptions,
    control: &Control,
) -> Result<MapReport> {
    let of_map = |error: Error| error.within("--map");
    let stored: Stored = side::stored(path).map_err(of_map)?;
    let map = stored.map().map_err(of_map)?;
    stored.require_settings(&map, options).map_err(of_map)?;
    let mut objects = stored.objects(&map, sheet, options, control).map_err(of_map)?;
    objects.table.notes.extend(unrecorded::unknown_model(&map, stored.method));
    let mut report = report(&map, objects, options, control)?;
    let alignment = stored.alignment(control).map_err(of_map)?;
    if let (None, Some((mut alignment, disparity))) = (&options.align, alignment) {
        alignment.coordinates = stored.coordinates;
        alignment.disparity = disparity;
        report.apply(alignment, control).named(&Table::default())?;
    }
    report.method = stored.method;
    report.made_with = stored.made_with;
    Ok(report)
}

/// The report of `map`, with all that `options` put on it.
fn report(
    map: &Map,
    objects: Objects,
    options: &MdsOptions,
    control: &Control,
) -> Result<MapReport> {
    let Objects { mut table, metric, group, wanted, all_columns } = objects;
    // A program that hands over a frame takes the coordinates, and no table of them.
    if table.counts_from_zero {
        ensure_values(map.coordinates.values().len(), 2, "a copy of the map").named(&table)?;
    } else {
        require_table(table.n(), map).named(&table)?;
    }
    let source = metric.map_or("the given distances".into(), distance::describe);
    let mut report = MapReport::new(&table, map, &options.scaling, source);
    report.metric = metric;
    report.groups = group.as_ref().map(|name| table.take_groups(name)).transpose()?;
    report.group = group;
    if let Some(metric) = metric {
        report.warnings.extend(distance::empty_rows(&table, metric));
        if let Some(method) = options.pseudo_points {
            report.add_pseudo_points(
                &table,
                &mds::pseudo_points(map, &input::points(&table)?, metric, method, control)
                    .named(&table)?,
            );
        }
    }
    if let Some(outside) = &table.aside {
        report.add_overlays(map, outside, outside.columns.len(), control)?;
    }
    if let Some(source) = &options.metadata {
        let add = |metadata: Table| {
            report.add_notes("--metadata", &metadata);
            report.read.metadata_key.clone_from(&metadata.read.labels);
            if wanted.group.is_some() {
                report.groups = Some(outside::groups(&metadata));
                report.group = metadata.columns.last().cloned();
            }
            report.add_overlays(map, &metadata, wanted.overlay.len(), control)
        };
        let metadata = outside::metadata(source, &wanted, &table);
        metadata.and_then(add).map_err(|error| error.of_side("--metadata"))?;
    }
    if let Some(source) = &options.overlay_table {
        let add = |outside: Table| {
            report.add_notes("--overlay-table", &outside);
            report.add_overlays(map, &outside, outside.columns.len(), control)
        };
        let outside = outside::all(source, &table);
        outside.and_then(add).map_err(|error| error.of_side("--overlay-table"))?;
    }
    if let Some(new) = &options.place {
        let mapped = Mapped { map, table: &table, metric, all_columns: &all_columns };
        report.add_placed(&mapped, new, control).map_err(|error| error.of_side("--place"))?;
    }
    if let Some(path) = &options.align {
        report.align(&table, path, control).map_err(|error| error.within("--align"))?;
    }
    Ok(report)
}

fn fit(
    objects: &mut Objects,
    settings: &MapOptions,
    weights: Option<&SideTable>,
    control: &Control,
) -> Result<Map> {
    let (table, metric) = (&mut objects.table, objects.metric);
    let weights = weights
        .map(|path| pair_weights(path, table, control).map_err(|error| error.of_side("--weights")))
        .transpose()?;
    if weights.is_none() {
        if let Some(metric) = metric {
            return mds::map_points_with(&input::points(table)?, metric, settings, control)
                .named(table);
        }
        match input::distances(table, control) {
            Err(error) if error.kind() == ErrorKind::NotFinite => {}
            distances => return mds::map_with(&distances?, settings, control).named(table),
        }
    }
    let missing = if metric.is_none() { missing_pairs(table, control)? } else { None };
    if let Some(Missing { first: (i, j), count }) = missing {
        if settings.method == Method::Classical {
            let (a, b) = (table.row_name(i), table.row_name(j));
            return Err(Error::new(format!(
                "between {a} and {b}: the distance is missing, and a classical map needs all; supply it, or give --method metric"
            )));
        }
        table.notes.push(format!(
            "the distance is missing for {}, which took no part in the fit",
            counted(count, "pair")
        ));
    }
    let weights = weights.as_ref();
    let weighted = match (metric, &table.triangle) {
        (Some(metric), _) => Distances::from_points_with(&input::points(table)?, metric, control)
            .and_then(|distances| Weighted::new_with(distances.values(), weights, control)),
        (None, Some(condensed)) => Weighted::new_with(condensed, weights, control),
        (None, None) => Weighted::from_square_with(&table.values, table.n(), weights, control),
    };
    weighted.and_then(|weighted| mds::map_weighted_with(&weighted, settings, control)).named(table)
}

/// The pairs whose distance is on neither side of the diagonal.
struct Missing {
    first: (usize, usize),
    count: usize,
}

fn missing_pairs(table: &Table, control: &Control) -> Result<Option<Missing>> {
    let (n, entry) = (table.n(), input::entry(table));
    let mut missing = None;
    for i in 0..n {
        control.step("the missing pairs", i, n).named(table)?;
        for j in (i + 1..n).filter(|&j| entry(i, j).is_nan() && entry(j, i).is_nan()) {
            missing.get_or_insert(Missing { first: (i, j), count: 0 }).count += 1;
        }
    }
    Ok(missing)
}

/// The weights in the matrix `source`, in the order of the rows of `table`. Its diagonal is not used.
fn pair_weights(
    source: &SideTable,
    table: &Table,
    control: &Control,
) -> Result<Distances<'static>> {
    let mut matrix = source.plan(Holds::Symmetric)?.read_matrix(0.0)?;
    let (n, labels) = (matrix.n(), matrix.labels_or_numbers());
    matrix.values.to_mut().iter_mut().step_by(n + 1).for_each(|own| *own = 0.0);
    let first = usize::from(!matrix.counts_from_zero);
    let is_numbered = n == table.n()
        && labels.iter().zip(first..).all(|(label, number)| label.parse() == Ok(number));
    let rows = extras::matching_rows(table, &labels)
        .or_else(|error| if is_numbered { Ok((0..n).collect()) } else { Err(error) })?;
    let weights = input::distances(&matrix, control)?;
    Distances::from_fn_with(rows.len(), |i, j| weights.get(rows[i], rows[j]), control).named(table)
}
