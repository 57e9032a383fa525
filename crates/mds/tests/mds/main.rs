//! The crate's tests, in one program so that it is linked once.

mod asymmetric;
mod awkward;
mod classical;
mod extensions;
mod hard_cases;
mod landmarks;
mod placement;
mod published;
mod stress;

use std::sync::Mutex;

use cairnstat_mds::{
    Control, Distances, Map, MapOptions, Metric, Points, Progress, Result, map_with,
};
use cairnstat_testkit::fixtures;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::distance;

fn table(name: &str) -> Points<'static> {
    let matrix = fixtures::matrix(name);
    Points::new(matrix.values, matrix.columns).unwrap()
}

fn euclidean(points: &Points) -> Distances<'static> {
    Distances::from_points(points, Metric::Euclidean).unwrap()
}

fn generated(shape: Shape, n: usize, dims: usize, metric: Metric) -> Distances<'static> {
    Distances::from_points(&Points::new(shape.points(n, dims, 1), dims).unwrap(), metric).unwrap()
}

fn fit(distances: &Distances, options: &MapOptions) -> Map {
    map_with(distances, options, &Control::default()).unwrap()
}

/// What `call` returns, and the `total` of each report that it makes in `stage`. They show its path.
fn watched<T>(stage: &str, call: impl FnOnce(&Control) -> Result<T>) -> (T, Vec<usize>) {
    let totals = Mutex::new(Vec::new());
    let record = |progress: Progress| {
        if progress.stage == stage {
            totals.lock().unwrap().push(progress.total);
        }
    };
    let result = call(&Control::default().on_progress(&record)).unwrap();
    (result, totals.into_inner().unwrap())
}

fn map_distances(map: &Map) -> Vec<f64> {
    distance::condensed("euclidean", map.coordinates.values(), map.coordinates.dims())
}
