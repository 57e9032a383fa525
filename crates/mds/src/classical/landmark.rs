//! Landmark scaling (de Silva and Tenenbaum, 2004): a classical map of a sample, with every row placed on it.

use cairnstat_linalg_core::{Control, Measure, Metric, Points, Result, ensure_values};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{from_distances, from_points, is_euclidean};
use crate::placement::Placer;
use crate::{Map, MapFit, MapOptions};

pub(crate) fn fit(
    points: &Points,
    metric: Metric,
    count: usize,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    let n = points.n();
    let mut rng = Pcg64::seed_from_u64(options.seed);
    // One at random from each stretch of rows, so that a sorted table is covered evenly.
    let count = count.min(n);
    let landmarks: Vec<usize> =
        (0..count).map(|k| rng.random_range(k * n / count..(k + 1) * n / count)).collect();
    let mut map;
    if is_euclidean(points, metric) {
        ensure_values(count, points.dims(), "the landmarks")?;
        let sample = Points::from_rows(&Vec::from_iter(landmarks.iter().map(|&i| points.row(i))))?;
        map = from_points(&sample, options, control)?;
        map.coordinates = map.place_points_with(&sample, metric, points, control)?;
    } else {
        let measure = Measure::new(points, metric)?.reordered(&landmarks);
        map = from_distances(&measure.distances(control)?, options, control)?;
        map.coordinates = Placer::new(&map)?.place_rows(&measure, points, control)?;
    }
    if let MapFit::Spectrum(spectrum) = &mut map.fit {
        spectrum.landmarks = Some(landmarks);
    }
    Ok(map)
}
