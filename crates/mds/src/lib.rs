#![doc = include_str!("../README.md")]

mod asymmetric;
mod axes;
mod classical;
mod descent;
mod map;
mod options;
mod overlay;
mod paths;
mod placement;
mod procrustes;
mod pseudo_points;
mod replacement;
mod stress;
mod weighted;

pub use asymmetric::{
    AltitudeMap, Asymscal, Directed, Mean, SkewAnalysis, SkewPlane, asymmetric, asymmetric_with,
    asymscal, constantine_gower,
};
pub use cairnstat_linalg_core::{
    Control, Distances, Error, ErrorKind, Metric, Place, Points, Result, faer,
};
pub use map::{Fit, Map, Spectrum, Stress, Warning};
pub use options::{Correction, MapOptions, Method, Model, Ties};
pub use overlay::{Overlay, overlay, overlay_of_some, overlay_with};
pub use procrustes::{Alignment, procrustes, procrustes_with};
pub use pseudo_points::{PseudoMethod, PseudoPoint, partition, pseudo_points, replacement};
pub use weighted::Weighted;

use self::stress::Given;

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
    if options.landmarks.is_some() {
        return Err(Error::setting(
            "landmarks",
            "all the distances are at hand already",
            "leave it out, or give points",
        ));
    }
    match options.method {
        Method::Classical => classical::from_distances(distances, options, control),
        Method::Metric | Method::Nonmetric => {
            stress::fit(Given { distances, weights: None }, options, control)
        }
    }
}

/// A metric or nonmetric map of distances with weights, or with missing pairs.
pub fn map_weighted_with(
    distances: &Weighted,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    options.check()?;
    if options.method == Method::Classical {
        return Err(Error::setting(
            "method",
            "a classical map cannot have weights or missing pairs",
            "use metric or nonmetric",
        ));
    }
    stress::fit(
        Given { distances: &distances.distances, weights: Some(&distances.weights) },
        options,
        control,
    )
}

/// A map of the rows of `points`. A classical map of Euclidean distances needs no matrix of them.
pub fn map_points_with(
    points: &Points,
    metric: Metric,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    options.check()?;
    if let Some(count) = options.landmarks {
        return classical::landmark::fit(points, metric, count, options, control);
    }
    if options.method == Method::Classical && classical::is_euclidean(points, metric) {
        return classical::from_points(points, options, control);
    }
    let distances =
        Distances::from_points_with(points, metric, control).map_err(|error| match error.kind() {
            ErrorKind::TooLarge => error
                .with_remedy("use the classical method with `landmarks`, which needs no matrix"),
            _ => error,
        });
    map_with(&distances?, options, control)
}
