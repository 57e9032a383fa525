//! Landmark scaling (de Silva and Tenenbaum, 2004): a classical map of a sample, with every row placed on it.

use cairnstat_linalg_core::{Control, Measure, Metric, Points, Result};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::placement::Placer;
use crate::{Fit, Map, MapOptions};

pub(crate) fn fit(
    points: &Points,
    metric: Metric,
    count: usize,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    let (n, mut rng) = (points.n(), Pcg64::seed_from_u64(options.seed));
    // One at random from each stretch of rows, so that a sorted table is covered evenly.
    let count = count.min(n);
    let landmarks: Vec<usize> =
        (0..count).map(|k| rng.random_range(k * n / count..(k + 1) * n / count)).collect();
    let measure = Measure::new(points, metric)?.reordered(&landmarks);
    let mut map = super::from_distances(&measure.distances(control)?, options, control)?;
    map.coordinates = Placer::new(&map).place_rows(&measure, points, control)?;
    if let Fit::Spectrum(spectrum) = &mut map.fit {
        spectrum.landmarks = Some(landmarks);
    }
    Ok(map)
}
