//! Variables that took no part in a map, shown on it with their fit.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{
    Control, Error, Points, Result, dense, ensure_values, standardise, stats,
};
use serde::{Deserialize, Serialize};

use crate::Map;
use crate::pseudo_points::{centroids, distinct, require_room, ticks};

/// An outside variable on a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overlay {
    /// Its column.
    pub variable: usize,
    /// For a quantity, the share of its variance that the axes explain. For categories, the share of
    /// the map's variance that lies between them. Both are the `r2` of vegan's `envfit`.
    pub fit: f64,
    /// For a quantity, the unit direction in which it rises fastest.
    pub direction: Option<Vec<f64>>,
    /// Values, each with where objects of that value lie on average: along a line for a quantity.
    pub positions: Vec<(f64, Vec<f64>)>,
}

/// Each column of `variables` on `map`, as vegan's `envfit` shows it. A column is a quantity unless it
/// is marked as [categories](Points::with_categories).
///
/// After `O(n dims^2)` time for the map, each column takes a sort and `O(n dims)`. Memory is `O(n dims)`.
///
/// ```
/// use cairnstat_mds::{Distances, Points, classical, overlay};
///
/// // Objects at -2, -1 and 3, and a quantity that falls along that line.
/// let map = classical(&Distances::condensed(&[1.0, 5.0, 4.0])?, 1)?;
/// let shown = overlay(&map, &Points::new(&[12.0, 11.0, 7.0], 1)?)?;
/// assert!(shown[0].fit > 0.999 && shown[0].direction.as_ref().is_some_and(|to| to[0] < 0.0));
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// Unless `variables` has a row for each object, or if a column is constant.
pub fn overlay(map: &Map, variables: &Points) -> Result<Vec<Overlay>> {
    overlay_with(map, variables, &Control::default())
}

/// [`overlay`] with progress and cancellation.
pub fn overlay_with(map: &Map, variables: &Points, control: &Control) -> Result<Vec<Overlay>> {
    map.require_rows(variables)?;
    overlay_at(map, &map.coordinates, variables, control)
}

/// [`overlay`] for `variables` that are known only for some `objects`, and have a row for each of those.
pub fn overlay_of_some(map: &Map, objects: &[usize], variables: &Points) -> Result<Vec<Overlay>> {
    overlay_of_some_with(map, objects, variables, &Control::default())
}

/// [`overlay_of_some`] with progress and cancellation.
pub fn overlay_of_some_with(
    map: &Map,
    objects: &[usize],
    variables: &Points,
    control: &Control,
) -> Result<Vec<Overlay>> {
    if objects.len() != variables.n() || objects.iter().any(|&i| i >= map.coordinates.n()) {
        let problem = "the variables' rows are not those of objects on the map";
        return Err(Error::shape(problem, "list one object for each row"));
    }
    let rows = Vec::from_iter(objects.iter().map(|&i| map.coordinates.row(i)));
    overlay_at(map, &Points::from_rows(&rows)?, variables, control)
}

fn overlay_at(
    map: &Map,
    coordinates: &Points,
    variables: &Points,
    control: &Control,
) -> Result<Vec<Overlay>> {
    ensure_values(variables.n(), map.coordinates.dims() + 3, "a copy of the map")?;
    require_room(map, 12 * variables.dims())?;
    let n = variables.n();
    let dims = coordinates.dims();
    let scale = stats::unit_scale(coordinates.magnitude());
    let mut centred = Mat::from_fn(n, dims, |i, k| coordinates.row(i)[k] * scale);
    let means: Vec<f64> = (0..dims).map(|k| stats::centre(centred.col_as_slice_mut(k))).collect();
    let gram = dense::gram_with(centred.as_ref(), control)?;
    let total: f64 = (0..dims).map(|k| gram[(k, k)]).sum();
    // Axes are compared at length 1, so that a short one counts. On a classical map none is noise.
    let noise = if map.spectrum().is_some() { 0.0 } else { 1e-14 * total };
    let to_unit = |k: usize| if gram[(k, k)] > noise { gram[(k, k)].sqrt().recip() } else { 0.0 };
    let correlations = Mat::from_fn(dims, dims, |k, l| gram[(k, l)] * to_unit(k) * to_unit(l));
    let (spreads, mut directions) = dense::eigenpairs(correlations.as_ref())?;
    for k in 0..dims {
        for part in directions.row_mut(k).iter_mut() {
            *part *= to_unit(k);
        }
    }
    let one = |variable: usize| {
        control.step("outside variables", variable, variables.dims())?;
        let mut column: Vec<f64> = variables.column(variable).collect();
        let (mean, deviation) = standardise(&mut column, variable)?;
        if variables.categories().contains(&variable) {
            let positions = centroids(map, coordinates, variables, variable)?;
            let offset =
                |value: f64| &positions[positions.partition_point(|(other, _)| *other < value)].1;
            let between: f64 = variables
                .column(variable)
                .flat_map(|value| offset(value).iter().zip(&means))
                .map(|(x, mean)| (x * scale - mean).powi(2))
                .sum();
            return Ok(Overlay {
                variable,
                fit: between / total.max(f64::MIN_POSITIVE),
                direction: None,
                positions,
            });
        }
        let products: Vec<f64> =
            (0..dims).map(|k| stats::dot(centred.col_as_slice(k), &column)).collect();
        let mut slopes = vec![0.0; dims];
        for k in (0..dims).filter(|&k| spreads[k] > 1e-14 * spreads[0]) {
            let along = stats::dot(directions.col_as_slice(k), &products) / spreads[k];
            for (slope, part) in slopes.iter_mut().zip(directions.col_as_slice(k)) {
                *slope += along * part;
            }
        }
        let fit = stats::dot(&slopes, &products).min(1.0);
        stats::normalise(&mut slopes);
        let standard = |value: f64| (value - mean) / deviation / (n as f64 - 1.0).sqrt();
        let position = |value: f64| {
            (
                value,
                means
                    .iter()
                    .zip(&products)
                    .map(|(mean, product)| (mean + standard(value) * product) / scale)
                    .collect(),
            )
        };
        Ok(Overlay {
            variable,
            fit,
            direction: Some(slopes),
            positions: ticks(distinct(variables.column(variable)))
                .into_iter()
                .map(position)
                .collect(),
        })
    };
    (0..variables.dims()).map(one).collect()
}
