//! The quantity that each model minimises, and its gradient.

use cairnstat_linalg_core::simd::Level;
use cairnstat_linalg_core::{Control, Distances, Result, parallel, stats, triangle};

use super::anneal::Pivots;
use super::monotone::Monotone;
use super::pass::{self, Layout, Targets};
use crate::descent::Function;
use crate::{MapOptions, Method, Model};

/// A stress-1 under this is rounding.
pub(super) const ROUNDING_STRESS: f64 = 1e-8;

/// The distances that a map is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub(crate) distances: &'a Distances<'a>,
    pub(crate) weights: Option<&'a [f64]>,
}

/// How disparities follow from the given distances.
#[derive(Clone)]
pub(super) enum Disparities {
    /// They are the distances. The raw stress is minimised.
    Given,
    /// They are fitted to the map at each step. Squared stress-1 is minimised, as the raw stress
    /// could be lowered by shrinking the map.
    Linear { intercept: bool },
    /// As `Linear`, with any rising function.
    Monotone(Monotone),
}

/// Sums over the pairs are weighted throughout. Distances are in working units, which are near 1.
#[derive(Clone)]
pub(super) struct Objective<'a> {
    pub(super) layout: Layout,
    pub(super) disparities: Disparities,
    level: Level,
    given: Targets<'a>,
    /// Scaled so that the greatest is near 1.
    pub(super) weights: Option<&'a [f64]>,
    /// Where disparities are fitted, the stress-1 that counts as a perfect fit.
    pub(super) enough: f64,
    /// The sums of 1, of the given distances, and of their squares.
    given_sums: [f64; 3],
}

impl<'a> Objective<'a> {
    pub(super) fn new(
        distances: &'a Distances,
        weights: Option<&'a [f64]>,
        options: &MapOptions,
        control: &Control,
    ) -> Result<Self> {
        let (values, scale) = (distances.values(), stats::unit_scale(distances.greatest()));
        let disparities = match (options.method, options.model) {
            _ if distances.greatest() == 0.0 => Disparities::Given,
            (Method::Nonmetric, _) => {
                Disparities::Monotone(Monotone::new(distances, weights, options.ties, control)?)
            }
            (_, Model::Interval) => Disparities::Linear { intercept: true },
            // The best ratio map is the best absolute one, so only its stress is computed differently.
            (_, Model::Absolute | Model::Ratio | Model::Sammon) => Disparities::Given,
        };
        let sums =
            parallel::map(values.len() / 2, parallel::ranges(values.len(), 1 << 16), |piece| {
                match &weights {
                    Some(weights) => [0, 1, 2].map(|power| {
                        piece.clone().map(|at| weights[at] * (values[at] * scale).powi(power)).sum()
                    }),
                    None => [
                        piece.len() as f64,
                        stats::sum_of(&values[piece.clone()], |d| d * scale),
                        stats::sum_of(&values[piece], |d| (d * scale).powi(2)),
                    ],
                }
            });
        Ok(Self {
            layout: Layout { n: distances.n(), dims: options.dims.min(distances.n()) },
            disparities,
            level: control.level(),
            given: Targets { values, intercept: 0.0, slope: scale },
            given_sums: [0, 1, 2].map(|k| sums.iter().map(|piece| piece[k]).sum()),
            weights,
            enough: ROUNDING_STRESS,
        })
    }

    /// The distance that counts as 1.
    pub(super) fn unit(&self) -> f64 {
        self.given.slope.recip()
    }

    /// How many copies may exist at once.
    pub(super) fn most_copies(&self) -> usize {
        match &self.disparities {
            Disparities::Monotone(monotone) => monotone.most_copies(),
            Disparities::Given | Disparities::Linear { .. } => usize::MAX,
        }
    }

    /// The metric problem of the disparities that fit `x` now. A pass over it needs no regression.
    pub(super) fn frozen(&mut self, x: &[f64]) -> Objective<'_> {
        let line = self.refit(x);
        let (layout, level, weights) = (self.layout, self.level, self.weights);
        Objective {
            layout,
            level,
            weights,
            disparities: Disparities::Given,
            given: self.targets(line),
            enough: self.enough,
            given_sums: self.given_sums,
        }
    }

    /// The rows of these `objects`, for annealing a problem whose disparities are given.
    pub(super) fn pivots(&self, objects: Vec<usize>) -> Pivots {
        Pivots::new(self.level, self.layout, objects, self.given, self.weights)
    }

    /// The sum of the squared distances of the map `x`. Writes half its gradient.
    fn squares_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        if let Some(weights) = self.weights {
            return pass::run(
                self.level,
                self.layout,
                Targets { slope: 0.0, ..self.given },
                Some(weights),
                x,
                gradient,
            )
            .raw;
        }
        for (gradient, axis) in self.layout.axes_mut(gradient).zip(self.layout.axes(x)) {
            let (n, sum) = (axis.len() as f64, stats::sum_of(axis, |x| x));
            gradient.iter_mut().zip(axis).for_each(|(half, x)| *half = n * x - sum);
        }
        stats::dot(x, gradient)
    }

    /// The sum of the squared distances of the map `x`.
    pub(super) fn squared_distances(&self, x: &[f64]) -> f64 {
        self.squares_and_gradient(x, &mut vec![0.0; x.len()])
    }

    /// Gives the map's distances the sum of squares of the given ones.
    pub(super) fn rescale(&self, x: &mut [f64]) {
        let squares = self.squared_distances(x);
        if squares > 0.0 {
            x.iter_mut().for_each(|x| *x *= (self.given_sums[2] / squares).sqrt());
        }
    }

    /// Fits the disparities to `x`, and returns their intercept and slope for [`targets`](Self::targets).
    pub(super) fn refit(&mut self, x: &[f64]) -> (f64, f64) {
        match self.disparities {
            Disparities::Given => (self.given.intercept, self.given.slope),
            Disparities::Linear { intercept } => self.regression(x, intercept),
            Disparities::Monotone(ref mut monotone) => {
                monotone.fit(self.layout, x, self.weights);
                (0.0, 1.0)
            }
        }
    }

    pub(super) fn targets(&self, (intercept, slope): (f64, f64)) -> Targets<'_> {
        let values = if let Disparities::Monotone(monotone) = &self.disparities {
            &monotone.disparities
        } else {
            self.given.values
        };
        Targets { values, intercept, slope }
    }

    /// The least-squares line from the given distances to the map's. It may not fall.
    fn regression(&self, x: &[f64], with_intercept: bool) -> (f64, f64) {
        let [count, sum, squares] = self.given_sums;
        let sums = pass::run(self.level, self.layout, self.given, self.weights, x, &mut x.to_vec());
        let products = (self.squared_distances(x) + squares - sums.raw) / 2.0;
        let share = if with_intercept { count.recip() } else { 0.0 };
        let variation = squares - share * sum * sum;
        let slope = if variation > 1e-12 * squares {
            ((products - share * sum * sums.length) / variation).max(0.0)
        } else {
            0.0
        };
        (share * (sums.length - slope * sum), slope * self.given.slope)
    }
}

impl Function for Objective<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let line = self.refit(x);
        let raw =
            pass::run(self.level, self.layout, self.targets(line), self.weights, x, gradient).raw;
        if matches!(self.disparities, Disparities::Given) {
            gradient.iter_mut().for_each(|half| *half *= 2.0);
            return raw;
        }
        // The disparities are optimal, so their own change adds nothing to the gradient.
        let mut growth = vec![0.0; x.len()];
        let squares = self.squares_and_gradient(x, &mut growth);
        gradient
            .iter_mut()
            .zip(growth)
            .for_each(|(half, growth)| *half = 2.0 * (*half - raw / squares * growth) / squares);
        raw / squares
    }

    fn perfect(&self) -> f64 {
        if matches!(self.disparities, Disparities::Given) {
            1e-26 * self.given_sums[2]
        } else {
            self.enough.powi(2)
        }
    }

    fn safe_steps(&self, x: &[f64]) -> Vec<f64> {
        let n = self.layout.n;
        let normaliser = if matches!(self.disparities, Disparities::Given) {
            1.0
        } else {
            self.squared_distances(x)
        };
        let mut totals = vec![if self.weights.is_some() { 0.0 } else { n as f64 }; n];
        for ((i, j), weight) in triangle::pairs(n).zip(self.weights.unwrap_or_default()) {
            (totals[i], totals[j]) = (totals[i] + weight, totals[j] + weight);
        }
        let mut steps = vec![0.0; x.len()];
        self.layout.axes_mut(&mut steps).for_each(|axis| {
            axis.iter_mut()
                .zip(&totals)
                .for_each(|(step, total)| *step = normaliser / (2.0 * total))
        });
        steps
    }
}
