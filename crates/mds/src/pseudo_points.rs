//! Variables shown on a map of objects (Gower, 1992; Shin, Kim and Choi, 2015).

use cairnstat_linalg_core::{Control, Error, Metric, Points, Result, ensure_values, stats};
use serde::{Deserialize, Serialize};

use crate::Map;
use crate::replacement::Replacer;

/// A column of whole numbers with more values than this is a quantity, not a set of categories.
/// Months and rating scales fit.
const MOST_CATEGORIES: usize = 12;

cairnstat_linalg_core::choice! {
    /// How a value of a variable is placed on a map.
    #[non_exhaustive]
    pub enum PseudoMethod {
        /// At the centroid of the objects that have the value.
        Partition,
        /// At the centroid of all objects, had each of them the value.
        Replacement,
    }
}

/// One value of one variable, on a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PseudoPoint {
    /// The variable's column.
    pub variable: usize,
    /// The value.
    pub value: f64,
    /// How it was placed.
    pub method: PseudoMethod,
    /// Its position.
    pub coordinates: Vec<f64>,
}

/// Pseudo-points for every column of the `points` that `map` was made from under `metric` (Shin, Kim
/// and Choi, 2015). Each column costs a [`partition`] or a [`replacement`].
///
/// A binary variable gets its two values. A quantity gets a trajectory through round values, by
/// replacement. Under [`PseudoMethod::Partition`], a column that is marked as categories, or has at
/// most 12 different whole numbers, gets each of its values, and a value that no object has is left out.
///
/// ```
/// use cairnstat_mds::{Metric, Points, PseudoMethod, Scaling, map_points, pseudo_points};
///
/// let table = Points::from_rows(&[[0.0, 1.0], [0.0, 2.5], [1.0, 4.0], [1.0, 8.5]])?;
/// let map = map_points(&table, Metric::Euclidean, Scaling::Classical, 2)?;
/// let shown = pseudo_points(&map, &table, Metric::Euclidean, PseudoMethod::Partition)?;
/// assert_eq!(shown.iter().filter(|point| point.variable == 0).count(), 2);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// Unless `points` has a row for each object, or if `metric` does not suit them.
pub fn pseudo_points(
    map: &Map,
    points: &Points,
    metric: Metric,
    method: PseudoMethod,
) -> Result<Vec<PseudoPoint>> {
    pseudo_points_with(map, points, metric, method, &Control::default())
}

/// [`pseudo_points`] with progress and cancellation.
pub fn pseudo_points_with(
    map: &Map,
    points: &Points,
    metric: Metric,
    method: PseudoMethod,
    control: &Control,
) -> Result<Vec<PseudoPoint>> {
    map.require_rows(points)?;
    require_room(map, MOST_CATEGORIES * points.dims())?;
    let mut all = Vec::new();
    let mut replacer = None;
    for variable in 0..points.dims() {
        control.step("pseudo-points", variable, points.dims())?;
        let values = distinct(points.column(variable));
        let is_few = values.len() <= 2
            || (values.len() <= MOST_CATEGORIES && values.iter().all(|value| value.fract() == 0.0));
        let is_marked = points.categories().contains(&variable);
        let is_partitioned = match method {
            PseudoMethod::Partition => is_few || is_marked,
            PseudoMethod::Replacement => false,
        };
        if is_partitioned {
            all.extend(partition(map, points, variable)?);
            continue;
        }
        let replacer = match &mut replacer {
            Some(replacer) => replacer,
            None => replacer.insert(Replacer::new(map, points, metric, control)?),
        };
        let values = if is_marked { values } else { ticks(values) };
        all.extend(replaced(map, replacer, variable, &values, &control.quiet())?);
    }
    Ok(all)
}

/// The centroid of the objects with each value of column `variable`, in order of value (Shin, Kim and
/// Choi, 2015). It takes a sort of the column, and `O(n dims)` time.
///
/// ```
/// use cairnstat_mds::{Metric, Points, Scaling, map_points, partition};
///
/// let table = Points::from_rows(&[[0.0, 1.0], [0.0, 2.5], [1.0, 4.0], [1.0, 8.5]])?;
/// let map = map_points(&table, Metric::Euclidean, Scaling::Classical, 2)?;
/// let groups = partition(&map, &table, 0)?;
/// assert_eq!([groups[0].value, groups[1].value], [0.0, 1.0]);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// Unless `points` has a row for each object, and that column.
pub fn partition(map: &Map, points: &Points, variable: usize) -> Result<Vec<PseudoPoint>> {
    require_column(map, points, variable)?;
    let point = |(value, coordinates)| PseudoPoint {
        variable,
        value,
        method: PseudoMethod::Partition,
        coordinates,
    };
    Ok(centroids(map, &map.coordinates, points, variable)?.into_iter().map(point).collect())
}

/// Each value in column `variable`, with the centroid of the `positions` on `map` that have it.
pub(crate) fn centroids(
    map: &Map,
    positions: &Points,
    points: &Points,
    variable: usize,
) -> Result<Vec<(f64, Vec<f64>)>> {
    let values = distinct(points.column(variable));
    require_room(map, values.len())?;
    let mut sums = vec![(0.0, vec![0.0; positions.dims()]); values.len()];
    for (value, position) in points.column(variable).zip(positions.rows()) {
        let (count, mean) = &mut sums[values.partition_point(|&lower| lower < value)];
        *count += 1.0;
        for (mean, x) in mean.iter_mut().zip(position) {
            *mean += (x - *mean) / *count;
        }
    }
    Ok(values.into_iter().zip(sums.into_iter().map(|(_, mean)| mean)).collect())
}

/// For each of `values`, the centroid of the objects with column `variable` set to it (Gower, 1992).
///
/// On a classical map under the Euclidean metric the trajectory is straight. Under the other metrics it
/// curves, and each value costs `O(n^2)` distances and a few copies of the table.
///
/// ```
/// use cairnstat_mds::{Metric, Points, Scaling, map_points, replacement};
///
/// let table = Points::from_rows(&[[0.0, 1.0], [0.0, 2.5], [1.0, 4.0], [1.0, 8.5]])?;
/// let map = map_points(&table, Metric::Euclidean, Scaling::Classical, 2)?;
/// // The column's mean is 4, which falls at the centre of the map.
/// let trajectory = replacement(&map, &table, Metric::Euclidean, 1, &[2.0, 4.0, 6.0])?;
/// assert!(trajectory[1].coordinates.iter().all(|x| x.abs() < 1e-12));
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// Unless `points` has a row for each object and that column, and `values` are finite. Also if `metric`
/// does not suit the changed rows.
pub fn replacement(
    map: &Map,
    points: &Points,
    metric: Metric,
    variable: usize,
    values: &[f64],
) -> Result<Vec<PseudoPoint>> {
    replacement_with(map, points, metric, variable, values, &Control::default())
}

/// [`replacement`] with progress and cancellation.
pub fn replacement_with(
    map: &Map,
    points: &Points,
    metric: Metric,
    variable: usize,
    values: &[f64],
    control: &Control,
) -> Result<Vec<PseudoPoint>> {
    require_column(map, points, variable)?;
    replaced(map, &Replacer::new(map, points, metric, control)?, variable, values, control)
}

fn replaced(
    map: &Map,
    replacer: &Replacer,
    variable: usize,
    values: &[f64],
    control: &Control,
) -> Result<Vec<PseudoPoint>> {
    if let Some(&value) = values.iter().find(|value| !value.is_finite()) {
        return Err(Error::setting("values", format!("{value} is not finite"), "give numbers"));
    }
    require_room(map, values.len())?;
    let point = |(&value, coordinates)| PseudoPoint {
        variable,
        value,
        method: PseudoMethod::Replacement,
        coordinates,
    };
    Ok(values.iter().zip(replacer.centroids(variable, values, control)?).map(point).collect())
}

/// Fails unless there is memory for `count` pseudo-points, and a copy of them.
pub(crate) fn require_room(map: &Map, count: usize) -> Result<()> {
    ensure_values(count, 2 * map.coordinates.dims() + 16, "the pseudo-points")
}

/// The values at which to show a variable that has these `distinct` ones.
pub(crate) fn ticks(distinct: Vec<f64>) -> Vec<f64> {
    if distinct.len() <= 2 {
        distinct
    } else {
        stats::round_ticks(distinct[0], distinct[distinct.len() - 1], 5)
    }
}

pub(crate) fn distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

fn require_column(map: &Map, points: &Points, variable: usize) -> Result<()> {
    map.require_rows(points)?;
    if variable >= points.dims() {
        return Err(Error::setting(
            "variable",
            format!("there is no column {variable}"),
            format!("use 0 to {}", points.dims() - 1),
        ));
    }
    Ok(())
}
