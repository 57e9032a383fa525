//! Placing an object by its distances to the mapped ones.

use std::ops::Range;

use cairnstat_linalg_core::{
    Control, Error, ErrorKind, Measure, Place, Points, Result, ensure_values, stats,
};

use super::least_stress::{LeastStress, Scratch};
use super::{positions, visit_rows};
use crate::{Correction, Map, MapFit, Spectrum};

/// A map, ready to place many objects. It works in multiples of `unit`.
pub(crate) struct Placer<'a> {
    map: &'a Map,
    /// The objects whose distances count.
    pub(crate) anchors: Vec<usize>,
    rule: Rule<'a>,
    unit: f64,
}

enum Rule<'a> {
    /// With the anchors' coordinates, axis by axis.
    Gower(&'a Spectrum, Vec<Vec<f64>>),
    LeastStress(LeastStress),
}

impl<'a> Placer<'a> {
    pub(crate) fn new(map: &'a Map) -> Result<Self> {
        let mut anchors = map.anchors();
        let dims = map.coordinates.dims();
        ensure_values(anchors.len(), 2 * dims + 4, "a copy of the map")?;
        let coordinates = map.coordinates.picked(&anchors);
        let unit = match &map.fit {
            MapFit::Spectrum(spectrum) => require_digits(spectrum).map(|()| spectrum.scale)?,
            MapFit::Stress(_) => stats::unit_scale(coordinates.magnitude()).recip(),
        };
        let axes =
            Vec::from_iter((0..dims).map(|k| coordinates.column(k).map(|x| x / unit).collect()));
        let rule = match &map.fit {
            MapFit::Spectrum(spectrum) => Rule::Gower(spectrum, axes),
            MapFit::Stress(stress) => {
                let (rule, order) = LeastStress::new(stress, &axes, unit);
                anchors = order.into_iter().map(|k| anchors[k]).collect();
                Rule::LeastStress(rule)
            }
        };
        Ok(Self { map, anchors, rule, unit })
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
        let mut position = vec![0.0; self.map.coordinates.dims()];
        match &self.rule {
            Rule::Gower(spectrum, axes) => {
                gower(spectrum, axes, &mut squares.to_vec(), &mut position)
            }
            Rule::LeastStress(rule) => {
                let distances = Vec::from_iter(squares.iter().map(|square| square.max(0.0).sqrt()));
                rule.place(&distances, 1.0, &mut position, &mut Scratch::default(), control)?;
            }
        }
        self.enlarge(&mut position).map(|()| position)
    }

    fn enlarge(&self, positions: &mut [f64]) -> Result<()> {
        positions.iter_mut().for_each(|x| *x *= self.unit);
        stats::finite_range(positions).map(drop).map_err(|_| Error::overflow("the new point"))
    }

    /// Places `count` objects. `measure` writes the distances from some of them to the anchors, object
    /// after object, and reads that `many` values for each.
    pub(crate) fn place_all(
        &self,
        count: usize,
        many: usize,
        control: &Control,
        measure: impl Fn(Range<usize>, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Points<'static>> {
        let (anchors, dims) = (self.anchors.len(), self.map.coordinates.dims());
        positions(count, dims, anchors * many.div_ceil(64), control, |rows, band| {
            let (mut distances, mut scratch) =
                (vec![0.0; rows.len() * anchors], Scratch::default());
            measure(rows, &mut distances)?;
            for (row, position) in distances.chunks_mut(anchors).zip(band.chunks_mut(dims)) {
                match &self.rule {
                    Rule::Gower(spectrum, axes) => {
                        // An object is at most one of the mapped ones. Their duplicates were corrected like any pair.
                        let itself =
                            spectrum.correction.and_then(|_| row.iter().position(|&d| d == 0.0));
                        row.iter_mut()
                            .for_each(|distance| *distance = self.corrected_square(*distance));
                        itself.into_iter().for_each(|itself| row[itself] = 0.0);
                        gower(spectrum, axes, row, position);
                    }
                    Rule::LeastStress(rule) => rule.place(
                        row,
                        self.unit.recip(),
                        position,
                        &mut scratch,
                        &control.quiet(),
                    )?,
                }
            }
            self.enlarge(band)
        })
    }

    /// Places rows of distances to every mapped object.
    pub(super) fn place_distances(
        &self,
        distances: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        self.place_all(distances.n(), 1, control, |rows, band| {
            for (given, row) in
                rows.map(|i| distances.row(i)).zip(band.chunks_mut(self.anchors.len()))
            {
                row.iter_mut().zip(&self.anchors).for_each(|(distance, &j)| *distance = given[j]);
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
        let (count, width) = (self.anchors.len(), new.dims());
        self.place_all(new.n(), width, control, |rows, distances| {
            visit_rows(measure, new, rows, control, |i, j, found| {
                distances[i * count + j..][..found.len()].copy_from_slice(found);
            })
        })
    }
}

/// Writes Gower's point for an object with these `squares`, and overwrites those.
fn gower(spectrum: &Spectrum, axes: &[Vec<f64>], squares: &mut [f64], position: &mut [f64]) {
    for (square, mean) in squares.iter_mut().zip(&spectrum.mean_squares) {
        *square = (mean - *square) / 2.0;
    }
    // The map is centred, so a constant changes nothing, except that it would cost digits.
    stats::centre(squares);
    for (x, (axis, &eigenvalue)) in position.iter_mut().zip(axes.iter().zip(&spectrum.eigenvalues))
    {
        *x = if eigenvalue > 0.0 { stats::dot(axis, squares) / eigenvalue } else { 0.0 };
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
