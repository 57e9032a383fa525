//! Gower's (1992) pseudo-objects: the mapped ones, with one variable set to one value.

use cairnstat_linalg_core::{
    Control, Measure, Metric, Points, Result, ensure_values, parallel, stats,
};

use crate::Map;
use crate::classical::is_euclidean;
use crate::placement::{Placer, Projection, visit_rows};

/// Differences that are taken between two looks at the [`Control`]: few enough to stop promptly.
const STEP_WORK: usize = 1 << 24;

/// A map and its table, ready to place the centroids of many sets of pseudo-objects.
pub(crate) enum Replacer<'a> {
    /// The centroid is at the columns' `means`, which fall at `position`.
    Projected {
        projection: Projection,
        means: Vec<f64>,
        position: Vec<f64>,
    },
    Measured(Box<Measured<'a>>),
}

pub(crate) struct Measured<'a> {
    placer: Placer<'a>,
    /// Its table is the anchors.
    measure: Measure,
    /// The rows that pseudo-objects are made from.
    rows: Points<'static>,
    /// Whether a constant in the squared distances matters. A classical map ignores one.
    needs_spread: bool,
}

impl<'a> Replacer<'a> {
    pub(crate) fn new(
        map: &'a Map,
        points: &Points,
        metric: Metric,
        control: &Control,
    ) -> Result<Self> {
        let width = points.dims();
        let mean = |j: usize| stats::centre(&mut Vec::from_iter(points.column(j)));
        let means = || Points::new(Vec::from_iter((0..width).map(mean)), width);
        if let Some(projection) = Projection::new(map, points, metric, control)? {
            let means = means()?;
            let position = projection.place_rows(&means, &control.quiet())?.into_values();
            return Ok(Self::Projected { projection, means: means.into_values(), position });
        }
        let placer = Placer::new(map)?;
        let measure = Measure::of_rows(points, metric, &placer.anchors, control)?;
        let rows =
            if is_euclidean(points, metric) { means()? } else { points.picked(&placer.anchors) };
        let needs_spread = map.stress().is_some();
        Ok(Self::Measured(Box::new(Measured { placer, measure, rows, needs_spread })))
    }

    /// For each of `values`, the centroid of the objects with column `variable` set to it.
    pub(crate) fn centroids(
        &self,
        variable: usize,
        values: &[f64],
        control: &Control,
    ) -> Result<Vec<Vec<f64>>> {
        match self {
            Self::Projected { projection, means, position } => values
                .iter()
                .map(|value| projection.moved(position, variable, value - means[variable]))
                .collect(),
            Self::Measured(measured) => {
                let size = measured.rows.values().len();
                let at_once = values.len().min(parallel::threads_for(size * measured.measure.n()));
                ensure_values(size, 4 * at_once, "the pseudo-objects")?;
                let work = values.len().saturating_mul(size * measured.measure.n());
                parallel::map_stage(control, "pseudo-points", work, values, |&value| {
                    measured.centroid(variable, value, &control.quiet())
                })?
                .into_iter()
                .collect()
            }
        }
    }
}

impl Measured<'_> {
    fn centroid(&self, variable: usize, value: f64, control: &Control) -> Result<Vec<f64>> {
        let width = self.rows.dims();
        let mut values = self.rows.values().to_vec();
        for row in values.chunks_exact_mut(width) {
            row[variable] = value;
        }
        let objects = Points::new(values, width)?;
        let mut squares = self.mean_squares(&self.measure, &objects, control)?;
        // Less the pseudo-objects' own spread, these are the squared distances to their centroid.
        if self.needs_spread {
            let among = self.mean_squares(&self.measure.over(&objects)?, &objects, control)?;
            let spread = stats::sum_of(&among, |square| square) / (2 * among.len()) as f64;
            for square in &mut squares {
                *square -= spread;
            }
        }
        self.placer.place(&squares, control)
    }

    /// The mean squared distance of `objects` to each row of the table of `measure`.
    fn mean_squares(
        &self,
        measure: &Measure,
        objects: &Points,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let width = objects.dims();
        let share = (objects.n() as f64).recip();
        let mut squares = vec![0.0; measure.n()];
        for rows in parallel::ranges(objects.n(), (STEP_WORK / (width * measure.n())).max(8)) {
            control.step("pseudo-points", rows.start, objects.n())?;
            visit_rows(measure, objects, rows, control, |_, j, distances| {
                for (mean, &distance) in squares[j..].iter_mut().zip(distances) {
                    *mean += share * self.placer.square(distance);
                }
            })?;
        }
        Ok(squares)
    }
}
