//! Placing an object on a metric or nonmetric map, by the criterion that the map was fitted to.

use cairnstat_linalg_core::{Control, Result, stats};

use crate::{Model, Stress};

/// Descents start beside this many of the nearest objects, since one alone may end on their wrong side.
const STARTS: usize = 4;
/// Majorisation converges only linearly, but a step is just one pass over the objects.
const MOST_ITERATIONS: usize = 2000;

/// One object's weighted raw stress against the mapped ones.
pub(super) struct Misfit<'a> {
    /// The mapped objects, axis by axis.
    axes: &'a [Vec<f64>],
    targets: Vec<f64>,
    weights: Vec<f64>,
}

impl<'a> Misfit<'a> {
    /// `axes` and `distances` are in multiples of `unit`.
    pub(super) fn new(fit: &Stress, axes: &'a [Vec<f64>], distances: Vec<f64>, unit: f64) -> Self {
        let mut weights = vec![1.0; distances.len()];
        if fit.model.is_some_and(Model::has_inverse_weights) {
            let positive = distances.iter().copied().filter(|&distance| distance > 0.0);
            let least = positive.reduce(f64::min).unwrap_or(1.0);
            weights = distances.iter().map(|distance| least / distance.max(least)).collect();
        }
        let through = |disparity: fn(&[[f64; 3]], f64) -> f64, factor: f64| {
            distances.iter().map(|d| factor * disparity(&fit.shepard, d * unit) / unit).collect()
        };
        // Stress-1 is least where the raw stress against disparities so enlarged is.
        let enlarged = (1.0 - fit.stress.powi(2)).recip();
        let targets = match (fit.model, fit.ties) {
            (Some(Model::Absolute | Model::Ratio | Model::Sammon), _) => distances,
            (Some(Model::Interval), _) => through(along_line, enlarged),
            (None, Some(_)) => through(along_diagram, enlarged),
            (None, None) => through(along_diagram, 1.0),
        };
        Self { axes, targets, weights }
    }

    /// The point of least stress.
    pub(super) fn least(&self, control: &Control) -> Result<Vec<f64>> {
        let n = self.targets.len();
        let mut nearest = Vec::from_iter(0..n);
        nearest.select_nth_unstable_by(STARTS.min(n - 1), |&a, &b| {
            self.targets[a].total_cmp(&self.targets[b])
        });
        let mut least = f64::INFINITY;
        let mut best = vec![f64::NAN; self.axes.len()];
        for (turn, &object) in nearest.iter().take(STARTS).enumerate() {
            // A step aside, so that a map on a line or plane can be left.
            let aside = |k: usize| 0.1 * self.targets[object] * ((1 + turn + 2 * k) as f64).cos();
            let mut position =
                Vec::from_iter(self.axes.iter().enumerate().map(|(k, x)| x[object] + aside(k)));
            let stress = self.descend(&mut position, control)?;
            if stress < least {
                least = stress;
                best = position;
            }
        }
        Ok(best)
    }

    /// Moves `position` to a minimum by majorisation (de Leeuw, 1977), and returns the stress there.
    fn descend(&self, position: &mut [f64], control: &Control) -> Result<f64> {
        let n = self.targets.len();
        let mut lengths = vec![0.0; n];
        let mut pulls = vec![0.0; n];
        let mut terms = vec![0.0; n];
        let mut stress = f64::INFINITY;
        for iteration in 0..MOST_ITERATIONS {
            control.step("new points", iteration, MOST_ITERATIONS)?;
            lengths.fill(0.0);
            for (axis, x) in self.axes.iter().zip(&*position) {
                for (sum, other) in lengths.iter_mut().zip(axis) {
                    *sum += (x - other).powi(2);
                }
            }
            let targets = &self.targets[..n];
            let weights = &self.weights[..n];
            for j in 0..n {
                let length = lengths[j].sqrt();
                let ratio = if length > 0.0 { targets[j] / length } else { 0.0 };
                terms[j] = (length - targets[j]).powi(2);
                pulls[j] = weights[j] * (1.0 - ratio);
            }
            let before = std::mem::replace(&mut stress, stats::dot(weights, &terms));
            if before - stress <= 1e-12 * stress || !stress.is_finite() {
                break;
            }
            // A negative disparity pulls harder than its weight, and needs a shorter step.
            for j in 0..n {
                terms[j] = weights[j].max(pulls[j]);
            }
            let stiffness = stats::sum_of(&terms, |term| term);
            for (axis, x) in self.axes.iter().zip(&mut *position) {
                for (term, other) in terms.iter_mut().zip(axis) {
                    *term = *x - other;
                }
                *x -= stats::dot(&pulls, &terms) / stiffness;
            }
        }
        Ok(stress)
    }
}

/// The disparity of a given distance, on the straight line through the Shepard diagram `pairs`. At
/// 0 an object is the mapped one itself.
fn along_line(pairs: &[[f64; 3]], distance: f64) -> f64 {
    match pairs {
        [from, .., to] if from[0] < to[0] && distance > 0.0 => between(from, to, distance),
        _ => along_diagram(pairs, distance),
    }
}

/// The disparity of a given distance, along the Shepard diagram `pairs`. Where that has a step, at a
/// tie, it is the step's middle, and beyond its ends it goes on in proportion.
fn along_diagram(pairs: &[[f64; 3]], distance: f64) -> f64 {
    let below = pairs.partition_point(|pair| pair[0] < distance);
    let above = pairs.partition_point(|pair| pair[0] <= distance);
    let from = below.checked_sub(1).map_or([0.0; 3], |k| pairs[k]);
    match pairs.get(above) {
        _ if below < above => pairs[below.midpoint(above)][2],
        Some(to) => between(&from, to, distance),
        None if from[0] > 0.0 => from[2] * (distance / from[0]),
        None => distance,
    }
    .max(0.0)
}

fn between(from: &[f64; 3], to: &[f64; 3], distance: f64) -> f64 {
    from[2] + (to[2] - from[2]) * ((distance - from[0]) / (to[0] - from[0]))
}
