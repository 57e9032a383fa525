//! Placing new objects on a map. The mapped objects do not move.

use cairnstat_linalg_core::{
    Control, Error, ErrorKind, Measure, Metric, Place, Points, Result, parallel, stats,
};

use crate::{Correction, Fit, Map, Spectrum, Stress};

impl Map {
    /// Where a new object falls, from its distance to each mapped object.
    ///
    /// On a classical map that is Gower's (1968) formula. On the others the distances are turned into
    /// disparities along the Shepard diagram, and the point of least stress is taken.
    pub fn place(&self, distances: &[f64]) -> Result<Vec<f64>> {
        let n = self.coordinates.n();
        if distances.len() != n {
            let problem = format!("there are {} distances for {n} mapped objects", distances.len());
            return Err(Error::shape(problem, "give one to each, in their order"));
        }
        if let Some(at) =
            distances.iter().position(|distance| !(0.0..f64::INFINITY).contains(distance))
        {
            let problem = format!("the distance to it is {}", distances[at]);
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Column(at),
                problem,
                "give a finite distance of 0 or more",
            ));
        }
        let placer = Placer::new(self);
        placer
            .place(&placer.anchors.iter().map(|&i| placer.square(distances[i])).collect::<Vec<_>>())
    }

    /// Where each of the `new` rows falls, on a map that was made from `points` under `metric`.
    pub fn place_points(
        &self,
        points: &Points,
        metric: Metric,
        new: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        self.require_rows(points)?;
        let placer = Placer::new(self);
        placer.place_rows(&Measure::new(points, metric)?.reordered(&placer.anchors), new, control)
    }

    pub(crate) fn require_rows(&self, points: &Points) -> Result<()> {
        if points.n() == self.coordinates.n() {
            return Ok(());
        }
        let problem = format!(
            "the table has {} rows, and the map {} objects",
            points.n(),
            self.coordinates.n()
        );
        Err(Error::shape(problem, "give a row for each object, in their order"))
    }
}

/// A map, ready to place many objects. It works in multiples of `unit`.
pub(crate) struct Placer<'a> {
    map: &'a Map,
    /// The objects whose distances count: the landmarks, or all.
    pub(crate) anchors: Vec<usize>,
    /// Their coordinates, axis by axis.
    axes: Vec<Vec<f64>>,
    unit: f64,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(map: &'a Map) -> Self {
        let anchors = map
            .spectrum()
            .and_then(|spectrum| spectrum.landmarks.clone())
            .unwrap_or_else(|| (0..map.coordinates.n()).collect());
        let unit = map.spectrum().map_or_else(
            || stats::unit_scale(map.coordinates.magnitude()).recip(),
            |spectrum| spectrum.scale,
        );
        let axes = (0..map.coordinates.dims())
            .map(|k| anchors.iter().map(|&i| map.coordinates.row(i)[k] / unit).collect())
            .collect();
        Self { map, anchors, axes, unit }
    }

    /// A distance as [`place`](Self::place) takes it: corrected as the map's were, and squared.
    #[inline]
    pub(crate) fn square(&self, distance: f64) -> f64 {
        match self
            .map
            .spectrum()
            .and_then(|spectrum| spectrum.correction)
            .filter(|_| distance > 0.0)
        {
            Some((Correction::Cailliez, constant)) => ((distance + constant) / self.unit).powi(2),
            Some((Correction::Lingoes, constant)) => {
                (distance / self.unit).powi(2) + 2.0 * constant
            }
            None => (distance / self.unit).powi(2),
        }
    }

    /// The position of an object with these squared distances to the anchors.
    pub(crate) fn place(&self, squares: &[f64]) -> Result<Vec<f64>> {
        let mut position = match &self.map.fit {
            Fit::Spectrum(spectrum) => self.project(spectrum, squares),
            Fit::Stress(stress) => self.settle(
                &squares
                    .iter()
                    .map(|square| disparity(stress, square.max(0.0).sqrt() * self.unit) / self.unit)
                    .collect::<Vec<_>>(),
            ),
        };
        position.iter_mut().for_each(|x| *x *= self.unit);
        if position.iter().all(|x| x.is_finite()) {
            Ok(position)
        } else {
            Err(Error::overflow("the new point"))
        }
    }

    /// Places `rows` by their distances under `measure`, whose table is the anchors.
    pub(crate) fn place_rows(
        &self,
        measure: &Measure,
        rows: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        const BAND: usize = 64;
        let (count, width) = (self.anchors.len(), rows.dims());
        let bands = parallel::map_stage(
            control,
            "new points",
            rows.n() * count,
            rows.values().chunks(BAND * width).enumerate(),
            |(band, values)| {
                let mut squares = vec![0.0; values.len() / width * count];
                let visited =
                    measure.visit_from(&Points::new(values, width)?, control, |i, j, distances| {
                        squares[i * count + j..]
                            .iter_mut()
                            .zip(distances)
                            .for_each(|(square, &distance)| *square = self.square(distance));
                    });
                visited.map_err(|error| {
                    if let Place::Row(i) = *error.place() {
                        error.at(Place::Row(band * BAND + i))
                    } else {
                        error
                    }
                })?;
                squares
                    .chunks(count)
                    .map(|squares| self.place(squares))
                    .collect::<Result<Vec<_>>>()
                    .map(|positions| positions.concat())
            },
        )?;
        Points::new(bands.into_iter().collect::<Result<Vec<_>>>()?.concat(), self.axes.len())
    }

    fn project(&self, spectrum: &Spectrum, squares: &[f64]) -> Vec<f64> {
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

    /// The point of least stress against `targets`, by majorisation from beside the nearest objects.
    fn settle(&self, targets: &[f64]) -> Vec<f64> {
        const STARTS: usize = 4;
        let (n, mut nearest) = (targets.len(), (0..targets.len()).collect::<Vec<_>>());
        nearest
            .select_nth_unstable_by(STARTS.min(n - 1), |&a, &b| targets[a].total_cmp(&targets[b]));
        let descend = |(turn, &start): (usize, &usize)| {
            // A step aside, so that a map on a line or plane can be left.
            let mut position: Vec<f64> = self
                .axes
                .iter()
                .enumerate()
                .map(|(k, axis)| {
                    axis[start] + 0.1 * targets[start] * ((1 + turn + 2 * k) as f64).cos()
                })
                .collect();
            let mut stress = f64::INFINITY;
            for _ in 0..2000 {
                let mut ratios = vec![0.0; n];
                self.axes.iter().zip(&position).for_each(|(axis, x)| {
                    ratios
                        .iter_mut()
                        .zip(axis)
                        .for_each(|(square, other)| *square += (x - other).powi(2))
                });
                let misfit = ratios
                    .iter()
                    .zip(targets)
                    .map(|(square, target)| (square.sqrt() - target).powi(2))
                    .sum();
                if std::mem::replace(&mut stress, misfit) - misfit <= 1e-12 * misfit {
                    break;
                }
                ratios.iter_mut().zip(targets).for_each(|(square, target)| {
                    *square = if *square > 0.0 { target / square.sqrt() } else { 0.0 }
                });
                for (axis, x) in self.axes.iter().zip(&mut position) {
                    *x = axis
                        .iter()
                        .zip(&ratios)
                        .map(|(other, ratio)| other + ratio * (*x - other))
                        .sum::<f64>()
                        / n as f64;
                }
            }
            (stress, position)
        };
        let ends = nearest.iter().take(STARTS).enumerate().map(descend);
        ends.min_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(Vec::new, |(_, position)| position)
    }
}

/// The disparity of a given distance, along the Shepard diagram. Where that has a step, at a tie, it
/// is the step's middle, and beyond its ends it goes on in proportion.
fn disparity(stress: &Stress, distance: f64) -> f64 {
    let pairs = &stress.shepard;
    let (below, above) = (
        pairs.partition_point(|pair| pair[0] < distance),
        pairs.partition_point(|pair| pair[0] <= distance),
    );
    let from = below.checked_sub(1).map_or([0.0; 3], |k| pairs[k]);
    match pairs.get(above) {
        _ if below < above => pairs[below.midpoint(above)][2],
        Some(to) => from[2] + (to[2] - from[2]) * ((distance - from[0]) / (to[0] - from[0])),
        None if from[0] > 0.0 => from[2] * (distance / from[0]),
        None => distance,
    }
    .max(0.0)
}
