//! Variables shown on a map of objects (Gower, 1992; Shin, Kim and Choi, 2015).

use cairnstat_linalg_core::{Control, Error, Measure, Metric, Points, Result, parallel, stats};
use serde::{Deserialize, Serialize};

use crate::Map;
use crate::placement::Placer;

/// A column of whole numbers with more values than this is a quantity, not a set of categories.
const MOST_CATEGORIES: usize = 12;

cairnstat_linalg_core::choice! {
    /// How a value of a variable is placed on a map.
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

/// Pseudo-points for every column of the `points` that `map` was made from under `metric`.
///
/// A binary variable gets its two values. A quantity gets a trajectory through round values, by
/// replacement. Under [`PseudoMethod::Partition`], a column that is marked as categories, or has at
/// most 12 different whole numbers, gets each of its values, and a value that no object has is left out.
pub fn pseudo_points(
    map: &Map,
    points: &Points,
    metric: Metric,
    method: PseudoMethod,
    control: &Control,
) -> Result<Vec<PseudoPoint>> {
    let mut all = Vec::new();
    for variable in 0..points.dims() {
        control.step("pseudo-points", variable, points.dims())?;
        let values = distinct(points.column(variable));
        let is_few = values.len() <= 2
            || (values.len() <= MOST_CATEGORIES && values.iter().all(|value| value.fract() == 0.0));
        let is_marked = points.categories().contains(&variable);
        if method == PseudoMethod::Partition && (is_few || is_marked) {
            all.extend(partition(map, points, variable)?);
        } else {
            all.extend(replacement(
                map,
                points,
                metric,
                variable,
                &if is_marked { values } else { ticks(values) },
                &control.quiet(),
            )?);
        }
    }
    Ok(all)
}

/// The centroid of the objects with each value of column `variable`, in order of value.
pub fn partition(map: &Map, points: &Points, variable: usize) -> Result<Vec<PseudoPoint>> {
    require_column(map, points, variable)?;
    let values = distinct(points.column(variable));
    let mut sums = vec![(0.0, vec![0.0; map.coordinates.dims()]); values.len()];
    for (value, position) in points.column(variable).zip(map.coordinates.rows()) {
        let (count, mean) = &mut sums[values.partition_point(|&lower| lower < value)];
        *count += 1.0;
        mean.iter_mut().zip(position).for_each(|(mean, x)| *mean += (x - *mean) / *count);
    }
    let point = |(value, (_, coordinates))| PseudoPoint {
        variable,
        value,
        method: PseudoMethod::Partition,
        coordinates,
    };
    Ok(values.into_iter().zip(sums).map(point).collect())
}

/// For each of `values`, the centroid of the objects with column `variable` set to it.
///
/// Each value costs `O(n)` distances under the Euclidean metric, where
/// the trajectory is straight, and `O(n^2)` under the others, where it curves.
pub fn replacement(
    map: &Map,
    points: &Points,
    metric: Metric,
    variable: usize,
    values: &[f64],
    control: &Control,
) -> Result<Vec<PseudoPoint>> {
    require_column(map, points, variable)?;
    let (placer, dims) = (Placer::new(map), points.dims());
    let measure = Measure::new(points, metric)?.reordered(&placer.anchors);
    // Euclidean pseudo-objects have their centroid at the columns' means.
    let means =
        || (0..dims).map(|j| stats::centre(&mut points.column(j).collect::<Vec<_>>())).collect();
    let (n, anchors) =
        (placer.anchors.len(), placer.anchors.iter().flat_map(|&i| points.row(i)).copied());
    let rows: Vec<f64> = if metric == Metric::Euclidean { means() } else { anchors.collect() };
    let place = |&value: &f64| {
        let mut rows = rows.clone();
        rows.chunks_exact_mut(dims).for_each(|row| row[variable] = value);
        let pseudo_objects = Points::new(rows, dims)?;
        let (mut squares, share) = (vec![0.0; n], (pseudo_objects.n() as f64).recip());
        measure.visit_from(&pseudo_objects, control, |_, j, distances| {
            squares[j..]
                .iter_mut()
                .zip(distances)
                .for_each(|(mean, &distance)| *mean += share * placer.square(distance));
        })?;
        // Less the pseudo-objects' own spread, these are the squared distances to their centroid. A
        // classical map ignores a constant.
        if map.stress().is_some() {
            let mut spread = 0.0;
            measure.over(&pseudo_objects)?.visit_from(
                &pseudo_objects,
                control,
                |_, _, distances| {
                    spread += stats::sum_of(distances, |distance| placer.square(distance))
                },
            )?;
            squares.iter_mut().for_each(|square| *square -= spread * share * share / 2.0);
        }
        Ok(PseudoPoint {
            variable,
            value,
            method: PseudoMethod::Replacement,
            coordinates: placer.place(&squares)?,
        })
    };
    parallel::map_stage(control, "pseudo-points", values.len() * rows.len() * n, values, place)?
        .into_iter()
        .collect()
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
