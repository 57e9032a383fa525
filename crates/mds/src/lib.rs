#![doc = include_str!("../README.md")]

mod asymmetric;
mod axes;
mod classical;
mod descent;
mod ladder;
mod landmarks;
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
    asymscal, asymscal_with, constantine_gower, constantine_gower_with,
};
pub use cairnstat_linalg_core::{
    Control, Distances, Error, ErrorKind, Metric, Naming, Place, Points, Progress, Result, Storage,
    faer,
};
pub use map::{Map, MapFit, MapWarning, Spectrum, Stress};
pub use options::{Correction, MapOptions, Model, Scaling, Ties};
pub use overlay::{Overlay, overlay, overlay_of_some, overlay_of_some_with, overlay_with};
pub use procrustes::{Alignment, procrustes, procrustes_with};
pub use pseudo_points::{
    PseudoMethod, PseudoPoint, partition, pseudo_points, pseudo_points_with, replacement,
    replacement_with,
};
pub use weighted::Weighted;

use self::stress::Given;

/// Classical scaling into `dims` dimensions: the leading eigenvectors of the double-centred squared
/// distances (Torgerson, 1952). It is also called principal coordinates analysis (Gower, 1966).
///
/// Up to 1,000 objects every eigenvalue is found, in `O(n^3)` time and `O(n^2)` memory. Above that, an
/// iteration takes `O(n^2 dims)` time a step, and `O(n dims)` memory.
///
/// ```
/// use cairnstat_mds::{Distances, classical};
///
/// let map = classical(&Distances::condensed(&[1.0, 5.0, 4.0])?, 1)?;
/// assert!((map.coordinates.row(2)[0] - 3.0).abs() < 1e-12);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If `dims` is not from 1 to 1,000, or the memory is not free. Distances that are not Euclidean, or
/// that fill fewer axes, give a [`MapWarning`].
pub fn classical(distances: &Distances, dims: usize) -> Result<Map> {
    map(distances, Scaling::Classical, dims)
}

/// Metric scaling: the map whose distances differ least, in squares, from those given.
///
/// It minimises the raw stress of SMACOF (de Leeuw, 1977), but by L-BFGS, and keeps the best of
/// several starts. An iteration takes `O(n^2 dims)` time. Memory is `O(n dims)`, and 17 MB for the starts.
///
/// ```
/// use cairnstat_mds::{Distances, metric};
///
/// // Four objects all 1 apart do not fit in a plane. A square comes closest.
/// let map = metric(&Distances::condensed(&[1.0; 6])?, 2)?;
/// assert!(map.stress().is_some_and(|fit| (fit.stress - 0.17).abs() < 0.01));
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If `dims` is not from 1 to 1,000, or the memory is not free. Reaching the limit of iterations gives
/// a [`MapWarning`].
pub fn metric(distances: &Distances, dims: usize) -> Result<Map> {
    map(distances, Scaling::Metric, dims)
}

/// Nonmetric scaling: the map whose distances best keep the order of those given (Kruskal, 1964).
///
/// It sorts the pairs once, and keeps the best of several starts. An iteration takes `O(n^2 dims)`
/// time, and where many pairs tie it sorts those again. Memory is about 20 bytes a pair, and 17 MB for the starts.
///
/// ```
/// use cairnstat_mds::{Distances, nonmetric};
///
/// // Squares of the distances along a line are in the same order as those.
/// let squares = Distances::from_fn(6, |i, j| (i as f64 - j as f64).powi(2))?;
/// assert!(nonmetric(&squares, 1)?.stress().is_some_and(|fit| fit.stress < 1e-6));
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If `dims` is not from 1 to 1,000, or the memory is not free. Groups that collapse to points give a
/// [`MapWarning`].
pub fn nonmetric(distances: &Distances, dims: usize) -> Result<Map> {
    map(distances, Scaling::Nonmetric, dims)
}

/// [`classical()`], [`metric`] or [`nonmetric`], as `method` says. See those for the costs and errors.
pub fn map(distances: &Distances, method: Scaling, dims: usize) -> Result<Map> {
    map_with(distances, &MapOptions::default().method(method).dims(dims), &Control::default())
}

/// [`map()`] with settings, progress and cancellation.
///
/// ```
/// use cairnstat_mds::{Control, Distances, MapOptions, Model, Progress, Scaling, map_with};
///
/// let distances = Distances::condensed(&[3.0, 4.0, 5.0])?;
/// let options = MapOptions::default().method(Scaling::Metric).model(Model::Sammon);
/// let report = |progress: Progress| println!("{}: {}", progress.stage, progress.done);
/// let map = map_with(&distances, &options, &Control::default().on_progress(&report))?;
/// assert!(map.stress().is_some_and(|fit| fit.converged));
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If a setting is out of range or does not apply to the method, if `landmarks` is set, if the memory
/// is not free, or if the call is cancelled.
pub fn map_with(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    check_without_landmarks(options)?;
    let remedy = "give points with `landmarks`, or map fewer objects";
    fit_distances(distances, options, control).map_err(|error| match options.method {
        Scaling::Nonmetric => if_too_large(error, remedy),
        Scaling::Classical | Scaling::Metric => error,
    })
}

fn check_without_landmarks(options: &MapOptions) -> Result<()> {
    options.check()?;
    if options.landmarks.is_some() {
        let problem = "all the distances are at hand already";
        return Err(Error::setting(
            "landmarks",
            problem,
            "leave it out, or give points without weights",
        ));
    }
    Ok(())
}

fn if_too_large(error: Error, remedy: &'static str) -> Error {
    if error.kind() == ErrorKind::TooLarge { error.with_remedy(remedy) } else { error }
}

fn fit_distances(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    match options.method {
        Scaling::Classical => classical::from_distances(distances, options, control),
        Scaling::Metric | Scaling::Nonmetric => {
            stress::fit(Given { distances, weights: None }, options, control)
        }
    }
}

/// A metric or nonmetric map of distances with weights, or with missing pairs.
///
/// It costs as [`metric`] or [`nonmetric`] does, and up to 48 bytes a pair more.
///
/// ```
/// use cairnstat_mds::{Scaling, Weighted, map_weighted};
///
/// // Objects at 0, 1, 3 and 7 on a line. The distance between the ends is not known.
/// let known = Weighted::new(&[1.0, 3.0, f64::NAN, 2.0, 6.0, 4.0], None)?;
/// let line = map_weighted(&known, Scaling::Metric, 1)?.coordinates;
/// assert!((line.row(3)[0] - line.row(0)[0] - 7.0).abs() < 1e-9);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If `method` is classical, and otherwise as [`map_with`].
pub fn map_weighted(distances: &Weighted, method: Scaling, dims: usize) -> Result<Map> {
    let options = MapOptions::default().method(method).dims(dims);
    map_weighted_with(distances, &options, &Control::default())
}

/// [`map_weighted`] with settings, progress and cancellation.
pub fn map_weighted_with(
    distances: &Weighted,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    check_without_landmarks(options)?;
    let given = Given { distances: &distances.distances, weights: Some(&distances.weights) };
    match options.method {
        Scaling::Metric | Scaling::Nonmetric => stress::fit(given, options, control),
        Scaling::Classical => Err(Error::setting(
            "method",
            "a classical map cannot have weights or missing pairs",
            "use metric or nonmetric",
        )),
    }
}

/// A map of the rows of `points`, by their distances under `metric`.
///
/// A classical map of Euclidean distances is the principal components, and needs no matrix of distances:
/// for `p` columns it takes `O(n p min(n, p))` time. Any other first stores 8 bytes a pair, unless
/// [`map_points_with`] is given [`landmarks`](MapOptions::landmarks) (de Silva and Tenenbaum, 2004).
///
/// ```
/// use cairnstat_mds::{Metric, Points, Scaling, map_points};
///
/// let points = Points::from_rows(&[[0.0, 0.0, 1.0], [4.0, 0.0, 1.0], [0.0, 3.0, 1.0]])?;
/// let map = map_points(&points, Metric::Euclidean, Scaling::Classical, 2)?;
/// assert_eq!(map.spectrum().and_then(|spectrum| spectrum.rank), Some(2));
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If `metric` does not suit the points, and otherwise as [`map()`].
pub fn map_points(points: &Points, metric: Metric, method: Scaling, dims: usize) -> Result<Map> {
    let options = MapOptions::default().method(method).dims(dims);
    map_points_with(points, metric, &options, &Control::default())
}

/// [`map_points`] with settings, progress and cancellation.
pub fn map_points_with(
    points: &Points,
    metric: Metric,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    options.check()?;
    let is_classical = options.method == Scaling::Classical;
    if let Some(count) = options.landmarks.filter(|&count| is_classical || count < points.n()) {
        return landmarks::fit(points, metric, count, options, control);
    }
    if is_classical && classical::is_euclidean(points, metric) {
        return classical::from_points(points, options, control);
    }
    let name_landmarks =
        |error| if_too_large(error, "set `landmarks` to 1000 or so, which needs no matrix");
    if options.method == Scaling::Nonmetric {
        stress::require_room(points.n(), size_of::<f64>()).map_err(name_landmarks)?;
    }
    let distances = Distances::from_points_with(points, metric, control).map_err(name_landmarks)?;
    fit_distances(&distances, options, control)
}
