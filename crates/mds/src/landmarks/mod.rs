//! Landmark scaling (de Silva and Tenenbaum, 2004): a map of some rows, with every row placed on it.

mod choice;
mod sampled;

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{Control, Metric, Points, Result, ensure_values, stats};

use crate::placement::Placer;
use crate::{Map, MapFit, MapOptions, MapWarning, Scaling, axes, classical, fit_distances};

pub(crate) fn fit(
    points: &Points,
    metric: Metric,
    count: usize,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    let (landmarks, measure) =
        choice::choose(points, metric, count.min(points.n()), options.seed, control)?;
    ensure_values(landmarks.len(), 3 * points.dims(), "the landmarks")?;
    let sample = points.picked(&landmarks);
    let mut map;
    if options.method == Scaling::Classical && classical::is_euclidean(points, metric) {
        map = classical::from_points(&sample, options, control)?;
        map.coordinates = map.place_points_with(&sample, metric, points, control)?;
    } else {
        let fitted = measure
            .over(&sample)?
            .distances(control)
            .and_then(|distances| fit_distances(&distances, options, control));
        map = fitted.map_err(|error| crate::if_too_large(error, "ask for fewer `landmarks`"))?;
        let placer = Placer::new(&map)?;
        let placed =
            placer.place_rows(&measure.over(&sample.picked(&placer.anchors))?, points, control)?;
        map.coordinates = match map.fit {
            MapFit::Spectrum(_) => placed,
            MapFit::Stress(_) => with_fitted(&placed, &landmarks, &map.coordinates)?,
        };
    }
    for warning in &mut map.warnings {
        if let MapWarning::Outlying { objects } = warning {
            objects.iter_mut().for_each(|object| *object = landmarks[*object]);
        }
    }
    match &mut map.fit {
        MapFit::Spectrum(spectrum) => spectrum.landmarks = Some(landmarks),
        MapFit::Stress(stress) => {
            sampled::measure_stress(
                stress,
                &map.coordinates,
                points,
                &measure,
                options.seed,
                control,
            )?;
            stress.landmarks = Some(landmarks);
        }
    }
    Ok(map)
}

/// The `placed` rows in the standard position, with the `landmarks` where they were `fitted`.
fn with_fitted(placed: &Points, landmarks: &[usize], fitted: &Points) -> Result<Points<'static>> {
    let (dims, scale) = (placed.dims(), stats::unit_scale(placed.magnitude()));
    ensure_values(placed.n(), 3 * dims, "the map")?;
    let mut configuration = Mat::from_fn(placed.n(), dims, |i, k| placed.row(i)[k] * scale);
    for (&i, row) in landmarks.iter().zip(fitted.rows()) {
        configuration.row_mut(i).iter_mut().zip(row).for_each(|(x, fitted)| *x = fitted * scale);
    }
    axes::coordinates(&axes::principal(configuration)?, scale.recip(), dims)
}
