//! Checks of a saved map that does not record what it was made with, from what it does hold.

use cairnstat::mds::{Map, MapFit, MapOptions, Scaling, Spectrum, Stress};
use cairnstat::{Control, Metric, Points};
use cairnstat_linalg_core::{Measure, stats, triangle};
use cairnstat_table::{Table, Warning, WarningKind};

use crate::error::Named;
use crate::{Error, Result, input};

/// The settings that [`settings`] can tell.
pub(super) const KNOWN: [&str; 5] = ["method", "dims", "correction", "landmarks", "starts"];
/// The rows that are placed again, to check a classical map.
const PLACED_ROWS: usize = 32;
/// The Shepard diagram of such a map has at most this many pairs, at an even stride.
const SHEPARD_PAIRS: usize = 2000;

pub(super) fn settings(map: &Map, method: Scaling) -> MapOptions {
    let mut settings = MapOptions::default().method(method).dims(map.coordinates.dims());
    settings.starts = map.stress().map(|fit| fit.starts);
    if let Some(spectrum) = map.spectrum() {
        settings.correction = spectrum.correction.map(|(kind, _)| kind);
        settings.landmarks = spectrum.landmarks.as_ref().map(Vec::len);
    }
    settings
}

/// Fails unless `map` can have been made from the columns of `table` under `metric`.
pub(super) fn require_columns(
    map: &Map,
    table: &Table,
    metric: Metric,
    control: &Control,
) -> Result<()> {
    let points = input::points(table)?;
    let agrees = match &map.fit {
        MapFit::Spectrum(fit) => rows_land_on_themselves(map, fit, &points, metric, control),
        MapFit::Stress(fit) => has_diagram(fit, &points, metric, control),
        _ => Ok(false),
    };
    if agrees.named(table)? {
        return Ok(());
    }
    Err(Error::new("it was made from other columns or values than these").mend(
        "give its table, with the same `columns`, `exclude`, `categories`, `group` and `overlay`",
    ))
}

fn rows_land_on_themselves(
    map: &Map,
    fit: &Spectrum,
    points: &Points,
    metric: Metric,
    control: &Control,
) -> cairnstat::Result<bool> {
    let stride = points.n().div_ceil(PLACED_ROWS);
    let rows = Points::from_rows(&Vec::from_iter(points.rows().step_by(stride)))?;
    let placed = map.place_points_with(points, metric, &rows, control)?;
    let agrees = |(k, &eigenvalue): (usize, &f64)| {
        let axis = Vec::from_iter(map.coordinates.column(k));
        // A short axis has fewer good digits, and fewer still if it came from squared distances.
        let ratio = fit.eigenvalues[0] / eigenvalue;
        let loss = if metric == Metric::Euclidean && fit.landmarks.is_none() {
            ratio.sqrt()
        } else {
            ratio
        };
        let share = 1e-6 + (16 + points.n()) as f64 * f64::EPSILON * loss;
        let tolerance = share * stats::magnitude(&axis);
        let mut pairs = placed.column(k).zip(axis.iter().step_by(stride));
        eigenvalue <= 0.0 || pairs.all(|(x, own)| (x - own).abs() <= tolerance)
    };
    Ok(fit.eigenvalues.iter().enumerate().all(agrees))
}

/// Whether the distances in the Shepard diagram are among those that it would have been drawn from.
fn has_diagram(
    fit: &Stress,
    points: &Points,
    metric: Metric,
    control: &Control,
) -> cairnstat::Result<bool> {
    let (n, measure) = (points.n(), Measure::new(points, metric)?);
    let pairs = triangle::pair_count(n);
    let mut sampled = Vec::new();
    for at in (0..pairs).step_by(pairs.div_ceil(SHEPARD_PAIRS).max(1)) {
        let (i, j) = triangle::pair_at(n, at);
        measure.visit_within(i..i + 1, j..j + 1, control, |_, _, found| sampled.push(found[0]));
    }
    sampled.sort_unstable_by(f64::total_cmp);
    let floor = 1e-12 * stats::magnitude(&sampled);
    let mut rest = sampled.iter();
    Ok(fit.shepard.iter().all(|[given, ..]| rest.any(|d| (d - given).abs() <= 1e-6 * d + floor)))
}

/// A warning if the pairs of a metric map had weights, which may have been Sammon's.
pub(super) fn unknown_model(map: &Map, method: Scaling) -> Option<Warning> {
    let fit = map.stress().filter(|fit| method == Scaling::Metric && fit.model.is_none())?;
    // Without weights, stress-1 and the raw stress differ by the sum of the map's squared distances.
    let squares = stats::sum_of(map.coordinates.values(), |x| (x / fit.scale).powi(2));
    let unweighted = fit.stress.powi(2) * map.coordinates.n() as f64 * squares;
    ((unweighted - fit.raw_stress).abs() > 1e-6 * fit.raw_stress).then(|| {
        let problem =
            "the saved map does not record its model, so objects are placed on it without weights";
        Warning::new(WarningKind::Fit, problem).mend("if it is a Sammon map, fit it again")
    })
}
