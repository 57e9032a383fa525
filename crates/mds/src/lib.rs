#![doc = include_str!("../README.md")]

mod asymmetric;
mod axes;
mod classical;
mod map;
mod options;
mod pseudo_points;
mod stress;

pub use asymmetric::{AltitudeMap, Directed, asymmetric, asymmetric_with};
pub use cairnstat_linalg_core::{
    Control, Distances, Error, ErrorKind, Metric, Place, Points, Result, faer,
};
pub use map::{Fit, Map, Spectrum, Stress, Warning};
pub use options::{MapOptions, Method, Model, Ties};
pub use pseudo_points::{PseudoMethod, PseudoPoint, partition, pseudo_points, replacement};

/// Classical (Torgerson) scaling into `dims` dimensions: the leading eigenvectors of the
/// double-centred squared distances. Needs `O(n dims)` memory above 1,000 objects.
///
/// ```
/// use cairnstat_mds::{Distances, classical};
///
/// let map = classical(&Distances::condensed(&[1.0, 5.0, 4.0])?, 1)?;
/// assert!((map.coordinates.row(2)[0] - 3.0).abs() < 1e-12);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
pub fn classical(distances: &Distances, dims: usize) -> Result<Map> {
    map_with(distances, &MapOptions::default().dims(dims), &Control::default())
}

/// Metric scaling: the map whose distances differ least, in squares, from those given.
pub fn metric(distances: &Distances, dims: usize) -> Result<Map> {
    map_with(
        distances,
        &MapOptions::default().method(Method::Metric).dims(dims),
        &Control::default(),
    )
}

/// Nonmetric scaling: the map whose distances best keep the order of those given.
pub fn nonmetric(distances: &Distances, dims: usize) -> Result<Map> {
    map_with(
        distances,
        &MapOptions::default().method(Method::Nonmetric).dims(dims),
        &Control::default(),
    )
}

/// A map of `distances` by any method, with settings, progress and cancellation.
pub fn map_with(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    options.check()?;
    match options.method {
        Method::Classical => classical::from_distances(distances, options, control),
        Method::Metric | Method::Nonmetric => stress::fit(distances, options, control),
    }
}

/// A map of the rows of `points`. A classical map of Euclidean distances needs no matrix of them.
pub fn map_points_with(
    points: &Points,
    metric: Metric,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    options.check()?;
    if options.method == Method::Classical && metric == Metric::Euclidean {
        return classical::from_points(points, options.dims);
    }
    map_with(&Distances::from_points_with(points, metric, control)?, options, control)
}
