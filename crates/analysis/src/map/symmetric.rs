//! Maps of points or of a distance matrix.

use cairnstat::mds::{self, Map, MapOptions, Scaling, Weighted};
use cairnstat::{Control, Distances, ErrorKind};
use cairnstat_linalg_core::ensure_values;
use cairnstat_table::{Holds, Sheet, Table, Warning, WarningKind};

use super::made_with::MadeWith;
use super::objects::{self, Objects};
use super::options::MdsOptions;
use super::placing::Mapped;
use super::report::{MapReport, require_table};
use super::{extras, outside, unrecorded};
use crate::error::Named;
use crate::report::counted;
use crate::{Error, Result, SideTable, distance, input};

/// Maps the objects of a sheet.
pub fn mds(sheet: Sheet, options: &MdsOptions, control: &Control) -> Result<MapReport> {
    if let Some(saved) = &options.map {
        return with_saved(saved, sheet, options, control);
    }
    let settings = &options.scaling.settings;
    options.scaling.require_use()?;
    let mut objects = objects::read(sheet, options, None)?;
    distance::require_fit(&objects.table, objects.metric)?;
    let map = fit(&mut objects, settings, options.weights.as_ref(), control)?;
    let made_with = MadeWith::new(settings.clone(), objects.metric.map(|_| &objects.table));
    let mut report = report(&map, objects, options, control)?;
    report.made_with = Some(made_with);
    Ok(report)
}

/// As [`mds()`], with a map that was `saved`.
fn with_saved(
    saved: &MapReport,
    sheet: Sheet,
    options: &MdsOptions,
    control: &Control,
) -> Result<MapReport> {
    // An error with ways out is a doubt about the table itself.
    let of_map = |error: Error| if error.ways().is_empty() { error.within("map") } else { error };
    let map = saved.unaligned().map_err(of_map)?;
    saved.require_settings(&map, options).map_err(of_map)?;
    let mut objects = saved.read_objects(&map, sheet, options, control).map_err(of_map)?;
    objects.table.notes.extend(unrecorded::unknown_model(&map, saved.method));
    let mut report = report(&map, objects, options, control)?;
    let alignment = saved.recorded_alignment(control).map_err(of_map)?;
    if let (None, Some(alignment)) = (&options.align, alignment) {
        report.apply(alignment, control)?;
    }
    report.method = saved.method;
    report.made_with.clone_from(&saved.made_with);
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
    let mut report = MapReport::new(&table, map, options.scaling.settings.method, source);
    report.drawing.diagnostics = options.scaling.diagnostics;
    report.metric = metric;
    report.groups = group.as_ref().map(|name| table.take_groups(name)).transpose()?;
    report.drawing.group = group;
    if let Some(metric) = metric {
        report.warnings.extend(distance::empty_rows(&table, metric));
        if let Some(method) = options.pseudo_points {
            report.add_pseudo_points(
                &table,
                &mds::pseudo_points_with(map, &input::points(&table)?, metric, method, control)
                    .named(&table)?,
            );
        }
    }
    if let Some(outside) = &table.aside {
        report.add_overlays(map, outside, outside.columns.len(), control)?;
    }
    if let Some(source) = &options.metadata {
        let add = |metadata: Table| {
            report.add_notes("metadata", &metadata);
            report.read.metadata_key.clone_from(&metadata.read.labels);
            if wanted.group.is_some() {
                report.groups = Some(outside::groups(&metadata));
                report.drawing.group = metadata.columns.last().cloned();
            }
            report.add_overlays(map, &metadata, wanted.overlay.len(), control)
        };
        let metadata = outside::metadata(source, &wanted, &table);
        metadata.and_then(add).map_err(|error| error.within("metadata"))?;
    }
    if let Some(source) = &options.overlay_table {
        let add = |outside: Table| {
            report.add_notes("overlay_table", &outside);
            report.add_overlays(map, &outside, outside.columns.len(), control)
        };
        let outside = outside::all(source, &table);
        outside.and_then(add).map_err(|error| error.within("overlay_table"))?;
    }
    if let Some(new) = &options.place {
        let mapped = Mapped { map, table: &table, metric, all_columns: &all_columns };
        report.add_placed(&mapped, new, control).map_err(|error| error.within("place"))?;
    }
    if let Some(other) = &options.align {
        report.align(&table, other, control).map_err(|error| error.within("align"))?;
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
        .map(|path| pair_weights(path, table, control).map_err(|error| error.within("weights")))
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
        if settings.method == Scaling::Classical {
            let (a, b) = (table.row_name(i), table.row_name(j));
            return Err(Error::new("the distance is missing, and a classical map needs all")
                .at(format!("between {a} and {b}"))
                .mend("supply it")
                .way("method", [Scaling::Metric]));
        }
        let pairs = counted(count, "pair");
        let problem = format!("the distance is missing for {pairs}, which took no part in the fit");
        table.notes.push(Warning::new(WarningKind::LeftOut, problem));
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
