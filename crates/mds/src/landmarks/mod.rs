//! Landmark scaling (de Silva and Tenenbaum, 2004): a map of some rows, with every row placed on it.

mod choice;
mod sampled;

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{Control, Measure, Metric, Points, Result, ensure_values, stats};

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
        map = of_sample(&sample, &measure, options, control)
            .map_err(|error| crate::if_too_large(error, "ask for fewer `landmarks`"))?;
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

/// The map of the landmarks.
fn of_sample(
    sample: &Points,
    measure: &Measure,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    /// Each fit can bring out the outliers that the last one's hid.
    const MOST_FITS: usize = 4;
    let over = |rows: &[usize]| measure.over(&sample.picked(rows));
    let (mut kept, mut fits) = (Vec::from_iter(0..sample.n()), 1);
    let mut map = fit_distances(&over(&kept)?.distances(control)?, options, control)?;
    // A few far rows let the rest collapse at no cost. They are then only placed, on a map of the rest.
    while let Some(MapWarning::Outlying { objects }) =
        map.warnings.iter_mut().find(|each| matches!(each, MapWarning::Outlying { .. }))
    {
        objects.iter_mut().for_each(|object| *object = kept[*object]);
        if fits == MOST_FITS {
            break;
        }
        kept.retain(|row| !objects.contains(row));
        (map, fits) =
            (fit_distances(&over(&kept)?.distances(control)?, options, control)?, fits + 1);
    }
    if map.stress().is_some() {
        // A descent can leave a landmark in a poorer minimum than the rows like it will find.
        let placer = Placer::new(&map)?;
        let anchors = over(&Vec::from_iter(placer.anchors.iter().map(|&k| kept[k])))?;
        map.coordinates = placer.place_rows(&anchors, sample, &control.quiet())?;
    }
    if let MapFit::Stress(fit) = &mut map.fit {
        fit.landmark_stress = Some(fit.stress);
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
