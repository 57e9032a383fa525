//! Placing points on a classical map of Euclidean distances, which is a projection on its axes.
//!
//! Gower's formula gives the same on paper, but it squares distances, and so loses an axis that is
//! far shorter than the first.

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::{Control, Error, Metric, Points, Result, dense, ensure_values, stats};

use super::{BAND_VALUES, positions};
use crate::Map;
use crate::classical::is_euclidean;

pub(crate) struct Projection {
    centre: Centre,
    /// For each axis that is not all zeros, its unit direction among the columns.
    loadings: Vec<Vec<f64>>,
    dims: usize,
}

/// The anchors' mean times `scale`, in two parts, so that a huge offset costs no digits.
struct Centre {
    scale: f64,
    first: Vec<f64>,
    shift: Vec<f64>,
}

impl Centre {
    fn new(points: &Points, anchors: &[usize]) -> Self {
        let scale = stats::unit_scale(points.magnitude());
        let first = Vec::from_iter(points.row(0).iter().map(|value| value * scale));
        let mut shift = vec![0.0; first.len()];
        for &i in anchors {
            for ((sum, value), first) in shift.iter_mut().zip(points.row(i)).zip(&first) {
                *sum += value * scale - first;
            }
        }
        for sum in &mut shift {
            *sum /= anchors.len() as f64;
        }
        Self { scale, first, shift }
    }

    fn offsets(&self, row: &[f64]) -> impl Iterator<Item = f64> {
        let centre = self.first.iter().zip(&self.shift);
        row.iter().zip(centre).map(|(value, (first, shift))| (value * self.scale - first) - shift)
    }
}

impl Projection {
    /// The projection that takes `points` to `map`, if that is classical and `metric` Euclidean.
    pub(crate) fn new(
        map: &Map,
        points: &Points,
        metric: Metric,
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(spectrum) = map.spectrum() else { return Ok(None) };
        let is_corrected = spectrum.correction.is_some_and(|(_, constant)| constant != 0.0);
        if is_corrected || !is_euclidean(points, metric) {
            return Ok(None);
        }
        let anchors = map.anchors();
        let width = points.dims();
        let filled = spectrum.eigenvalues.iter().take_while(|&&value| value > 0.0).count();
        ensure_values(width + BAND_VALUES, 3 * filled, "the directions of the axes")?;
        let centre = Centre::new(points, &anchors);
        let map_scale = stats::unit_scale(map.coordinates.magnitude());

        let mut products = Mat::zeros(width, filled);
        let mut block = Vec::new();
        for rows in anchors.chunks((BAND_VALUES / width.max(filled)).max(8)) {
            control.quiet().step("new points", 0, 1)?;
            block.clear();
            for &i in rows {
                block.extend(centre.offsets(points.row(i)));
            }
            let columns = MatRef::from_column_major_slice(&block, width, rows.len());
            let places = Mat::from_fn(rows.len(), filled, |i, k| {
                map.coordinates.row(rows[i])[k] * map_scale
            });
            products += dense::product(columns, places.as_ref());
        }

        let mut loadings: Vec<Vec<f64>> = Vec::new();
        for k in 0..filled {
            control.quiet().step("new points", 0, 1)?;
            let mut direction = products.col_as_slice(k).to_vec();
            // Rounding leaves a trace of the long axes in a short one, which would swamp it.
            for earlier in loadings.iter().chain(&loadings) {
                let overlap = stats::dot(earlier, &direction);
                for (x, e) in direction.iter_mut().zip(earlier) {
                    *x -= overlap * e;
                }
            }
            stats::normalise(&mut direction);
            loadings.push(direction);
        }
        Ok(Some(Self { centre, loadings, dims: map.coordinates.dims() }))
    }

    pub(crate) fn place_rows(&self, new: &Points, control: &Control) -> Result<Points<'static>> {
        let width = self.centre.first.len();
        if new.dims() != width {
            let problem = format!("the new rows have {} columns, not {width}", new.dims());
            return Err(Error::shape(problem, "give them the table's columns"));
        }
        let row_values = width * self.loadings.len().max(1);
        positions(new.n(), self.dims, row_values, control, |rows, band| {
            let mut offsets = Vec::new();
            for (i, position) in rows.zip(band.chunks_exact_mut(self.dims)) {
                offsets.clear();
                offsets.extend(self.centre.offsets(new.row(i)));
                for (x, loadings) in position.iter_mut().zip(&self.loadings) {
                    *x = stats::dot(loadings, &offsets) / self.centre.scale;
                }
            }
            Ok(())
        })
    }

    /// Where an object at `position` goes when its column `variable` rises by `rise`.
    pub(crate) fn moved(&self, position: &[f64], variable: usize, rise: f64) -> Result<Vec<f64>> {
        let mut moved = position.to_vec();
        for (x, loadings) in moved.iter_mut().zip(&self.loadings) {
            *x += rise * loadings[variable];
        }
        if moved.iter().all(|x| x.is_finite()) {
            Ok(moved)
        } else {
            Err(Error::overflow("the new point"))
        }
    }
}
