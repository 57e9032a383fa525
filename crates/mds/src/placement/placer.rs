//! Placing an object by its distances to the mapped ones.

use cairnstat_linalg_core::{
    Control, Error, ErrorKind, Measure, Place, Points, Result, ensure_values, stats,
};

use super::least_stress::Misfit;
use super::{in_band, positions};
use crate::{Correction, Map, MapFit, Spectrum};

/// A map, ready to place many objects. It works in multiples of `unit`.
pub(crate) struct Placer<'a> {
    map: &'a Map,
    /// The objects whose distances count.
    pub(crate) anchors: Vec<usize>,
    /// Their coordinates, axis by axis.
    axes: Vec<Vec<f64>>,
    unit: f64,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(map: &'a Map) -> Result<Self> {
        let anchors = map.anchors();
        let dims = map.coordinates.dims();
        ensure_values(anchors.len(), dims, "a copy of the map")?;
        let unit = match &map.fit {
            MapFit::Spectrum(spectrum) => require_digits(spectrum).map(|()| spectrum.scale)?,
            MapFit::Stress(_) => stats::unit_scale(map.coordinates.magnitude()).recip(),
        };
        let axes = (0..dims)
            .map(|k| anchors.iter().map(|&i| map.coordinates.row(i)[k] / unit).collect())
            .collect();
        Ok(Self { map, anchors, axes, unit })
    }

    /// A distance as [`place`](Self::place) takes it: corrected as the map's were, and squared. At
    /// 0 an object is the mapped one itself, and is not corrected.
    #[inline]
    pub(crate) fn square(&self, distance: f64) -> f64 {
        if distance > 0.0 { self.corrected_square(distance) } else { 0.0 }
    }

    #[inline]
    fn corrected_square(&self, distance: f64) -> f64 {
        match self.map.spectrum().and_then(|spectrum| spectrum.correction) {
            Some((Correction::Cailliez, constant)) => ((distance + constant) / self.unit).powi(2),
            Some((Correction::Lingoes, constant)) => {
                (distance / self.unit).powi(2) + 2.0 * constant
            }
            None => (distance / self.unit).powi(2),
        }
    }

    /// The position of an object with these squared distances to the anchors.
    pub(crate) fn place(&self, squares: &[f64], control: &Control) -> Result<Vec<f64>> {
        let mut position = match &self.map.fit {
            MapFit::Spectrum(spectrum) => self.gower(spectrum, squares),
            MapFit::Stress(stress) => {
                let distances = squares.iter().map(|square| square.max(0.0).sqrt()).collect();
                Misfit::new(stress, &self.axes, distances, self.unit).least(control)?
            }
        };
        for x in &mut position {
            *x *= self.unit;
        }
        if position.iter().all(|x| x.is_finite()) {
            Ok(position)
        } else {
            Err(Error::overflow("the new point"))
        }
    }

    /// Writes the position of an object with these `distances` to the anchors, and overwrites those.
    fn place_into(
        &self,
        distances: &mut [f64],
        position: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        // An object is at most one of the mapped ones. Their duplicates were corrected like any pair.
        let is_corrected = self.map.spectrum().is_some_and(|fit| fit.correction.is_some());
        let itself = is_corrected.then(|| distances.iter().position(|&d| d == 0.0)).flatten();
        for distance in distances.iter_mut() {
            *distance = self.corrected_square(*distance);
        }
        if let Some(itself) = itself {
            distances[itself] = 0.0;
        }
        position.copy_from_slice(&self.place(distances, &control.quiet())?);
        Ok(())
    }

    /// Places rows of distances to every mapped object.
    pub(super) fn place_distances(
        &self,
        distances: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        let dims = self.axes.len();
        positions(distances.n(), dims, self.anchors.len(), control, |rows, band| {
            for (i, position) in rows.zip(band.chunks_exact_mut(dims)) {
                let mut row = Vec::from_iter(self.anchors.iter().map(|&j| distances.row(i)[j]));
                self.place_into(&mut row, position, control)?;
            }
            Ok(())
        })
    }

    /// Places `new` rows by their distances under `measure`, whose table is the anchors.
    pub(crate) fn place_rows(
        &self,
        measure: &Measure,
        new: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        let count = self.anchors.len();
        let width = new.dims();
        let dims = self.axes.len();
        positions(new.n(), dims, count * width.div_ceil(64), control, |rows, band| {
            let points = Points::new(&new.values()[rows.start * width..rows.end * width], width)?;
            let mut distances = vec![0.0; rows.len() * count];
            let visited = measure.visit_from(&points, control, |i, j, found| {
                distances[i * count + j..][..found.len()].copy_from_slice(found);
            });
            visited.map_err(|error| in_band(error, rows.start))?;
            for (row, position) in distances.chunks_mut(count).zip(band.chunks_mut(dims)) {
                self.place_into(row, position, control)?;
            }
            Ok(())
        })
    }

    fn gower(&self, spectrum: &Spectrum, squares: &[f64]) -> Vec<f64> {
        let mut products: Vec<f64> = spectrum
            .mean_squares
            .iter()
            .zip(squares)
            .map(|(mean, square)| (mean - square) / 2.0)
            .collect();
        // The map is centred, so a constant changes nothing, except that it would cost digits.
        stats::centre(&mut products);
        let on_axis = |(axis, &eigenvalue): (&Vec<f64>, &f64)| {
            if eigenvalue > 0.0 { stats::dot(axis, &products) / eigenvalue } else { 0.0 }
        };
        self.axes.iter().zip(&spectrum.eigenvalues).map(on_axis).collect()
    }
}

/// Fails if an axis is lost in the rounding of squared distances. Only points can give such an axis.
fn require_digits(spectrum: &Spectrum) -> Result<()> {
    let rounding = 16.0 * f64::EPSILON * spectrum.eigenvalues[0];
    match spectrum.eigenvalues.iter().position(|&value| 0.0 < value && value < rounding) {
        None => Ok(()),
        Some(k) => Err(Error::new(
            ErrorKind::Degenerate,
            Place::Input,
            format!("axis {} is too short beside the first to show in distances", k + 1),
            "place the objects as Euclidean points",
        )),
    }
}
