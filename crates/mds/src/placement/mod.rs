//! Placing new objects on a map. The mapped objects do not move.

mod disparity;
mod least_stress;
mod misfit;
mod outline;
mod placer;
mod projection;

use std::ops::Range;

use cairnstat_linalg_core::{
    Control, Error, ErrorKind, Measure, Metric, Place, Points, Result, ensure_values, parallel,
};

pub(crate) use self::disparity::{Disparity, rounded};
pub(crate) use self::placer::Placer;
pub(crate) use self::projection::Projection;
use crate::Map;

/// Values that one thread takes at a time, which stay in the second-level cache.
const BAND_VALUES: usize = 1 << 16;

impl Map {
    /// Where a new object falls, from its distance to each mapped object. The map does not move.
    ///
    /// On a classical map that is Gower's (1968) formula, in `O(n dims)` time. On the others it is the
    /// point of least stress under the map's own model, which takes a few times as long.
    ///
    /// ```
    /// use cairnstat_mds::{Distances, classical};
    ///
    /// // Objects at -2, -1 and 3, and a new one at 1.
    /// let map = classical(&Distances::condensed(&[1.0, 5.0, 4.0])?, 1)?;
    /// assert!((map.place(&[3.0, 2.0, 2.0])?[0] - 1.0).abs() < 1e-12);
    /// # Ok::<(), cairnstat_mds::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless there is a finite distance of 0 or more for each mapped object, or if an axis is too short
    /// to show in distances. [`place_points`](Self::place_points) keeps such an axis.
    pub fn place(&self, distances: &[f64]) -> Result<Vec<f64>> {
        let placed =
            Points::new(distances, distances.len()).and_then(|row| self.place_distances(&row));
        placed.map(Points::into_values).map_err(|error| match *error.place() {
            Place::Cell(_, object) => error.at(Place::Column(object)),
            _ => error,
        })
    }

    /// [`place`](Self::place) for each row of `distances`.
    pub fn place_distances(&self, distances: &Points) -> Result<Points<'static>> {
        self.place_distances_with(distances, &Control::default())
    }

    /// [`place_distances`](Self::place_distances) with progress and cancellation.
    pub fn place_distances_with(
        &self,
        distances: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        let n = self.coordinates.n();
        if distances.dims() != n {
            let problem =
                format!("there are {} distances for {n} mapped objects", distances.dims());
            return Err(Error::shape(problem, "give one to each, in their order"));
        }
        if let Some(at) = distances.values().iter().position(|&distance| distance < 0.0) {
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Cell(at / n, at % n),
                format!("the distance to it is {}", distances.values()[at]),
                "give a finite distance of 0 or more",
            ));
        }
        Placer::new(self)?.place_distances(distances, control)
    }

    /// Where each of the `new` rows falls, on a map that was made from `points` under `metric`.
    ///
    /// On a classical map of Euclidean distances the rows are projected on the axes. Otherwise each is
    /// measured against the mapped rows, or the landmarks, and goes where [`place`](Self::place) puts it.
    ///
    /// ```
    /// use cairnstat_mds::{Metric, Points, Scaling, map_points};
    ///
    /// let points = Points::from_rows(&[[0.0, 0.0], [4.0, 0.0], [2.0, 3.0]])?;
    /// let map = map_points(&points, Metric::Euclidean, Scaling::Classical, 2)?;
    /// let centre = map.place_points(&points, Metric::Euclidean, &Points::from_rows(&[[2.0, 1.0]])?)?;
    /// assert!(centre.magnitude() < 1e-12);
    /// # Ok::<(), cairnstat_mds::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless `points` has a row for each object and `new` has its columns, or if `metric` does not
    /// suit them.
    pub fn place_points(
        &self,
        points: &Points,
        metric: Metric,
        new: &Points,
    ) -> Result<Points<'static>> {
        self.place_points_with(points, metric, new, &Control::default())
    }

    /// [`place_points`](Self::place_points) with progress and cancellation.
    pub fn place_points_with(
        &self,
        points: &Points,
        metric: Metric,
        new: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        self.require_rows(points)?;
        if let Some(projection) = Projection::new(self, points, metric, control)? {
            return projection.place_rows(new, control);
        }
        let placer = Placer::new(self)?;
        placer.place_rows(
            &Measure::of_rows(points, metric, &placer.anchors, control)?,
            new,
            control,
        )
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

    /// The objects that others are placed by: the landmarks, or all.
    fn anchors(&self) -> Vec<usize> {
        self.landmarks().map_or_else(|| (0..self.coordinates.n()).collect(), <[usize]>::to_vec)
    }
}

/// `count` positions on `dims` axes, which `fill` writes a band of rows at a time. A row reads about
/// `row_values` values.
pub(crate) fn positions(
    count: usize,
    dims: usize,
    row_values: usize,
    control: &Control,
    fill: impl Fn(Range<usize>, &mut [f64]) -> Result<()> + Sync,
) -> Result<Points<'static>> {
    ensure_values(count, dims, &format!("the places of {count} objects on {dims} axes"))?;
    let mut values = vec![0.0; count * dims];
    let band = (BAND_VALUES / row_values).clamp(8, 1024);
    let bands = parallel::ranges(count, band).zip(values.chunks_mut(band * dims));
    let work = count.saturating_mul(row_values);
    parallel::map_stage(control, "new points", work, bands, |(rows, band)| fill(rows, band))?
        .into_iter()
        .collect::<Result<()>>()?;
    Points::new(values, dims).map_err(|_| Error::overflow("the new point"))
}

/// [`Measure::visit_from`] some `rows` of `points`, which `visit` counts from 0.
pub(crate) fn visit_rows(
    measure: &Measure,
    points: &Points,
    rows: Range<usize>,
    control: &Control,
    visit: impl FnMut(usize, usize, &[f64]),
) -> Result<()> {
    let width = points.dims();
    let band = Points::new(points.stored().part(rows.start * width..rows.end * width), width)?;
    measure.visit_from(&band, control, visit).map_err(|error| match *error.place() {
        Place::Row(i) => error.at(Place::Row(rows.start + i)),
        _ => error,
    })
}
