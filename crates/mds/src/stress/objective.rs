//! The quantity that each model minimises, and its gradient.

use cairnstat_linalg_core::simd::Level;
use cairnstat_linalg_core::{Control, Distances, Result, parallel, stats};

use super::monotone::Monotone;
use super::pass::{self, Layout, Targets};
use crate::{MapOptions, Method, Model};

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

#[derive(Clone)]
pub(super) struct Objective<'a> {
    pub(super) layout: Layout,
    pub(super) disparities: Disparities,
    level: Level,
    /// The given distances in working units, which are near 1.
    given: Targets<'a>,
    given_sum: f64,
    given_squares: f64,
}

impl<'a> Objective<'a> {
    pub(super) fn new(
        distances: &'a Distances,
        options: &MapOptions,
        control: &Control,
    ) -> Result<Self> {
        let disparities = match (options.method, options.model) {
            _ if distances.greatest() == 0.0 => Disparities::Given,
            (Method::Nonmetric, _) => {
                Disparities::Monotone(Monotone::new(distances, options.ties)?)
            }
            (_, Model::Interval) => Disparities::Linear { intercept: true },
            // The best ratio map is the best absolute one, so only its stress is computed differently.
            (_, Model::Absolute | Model::Ratio) => Disparities::Given,
        };
        let (dims, level) = (options.dims.min(distances.n()), control.level());
        let (values, scale) = (distances.values(), stats::unit_scale(distances.greatest()));
        let sums = parallel::map(values.len() / 2, values.chunks(1 << 16), |piece| {
            [stats::sum_of(piece, |d| d * scale), stats::sum_of(piece, |d| (d * scale).powi(2))]
        });
        let [given_sum, given_squares] = [0, 1].map(|k| sums.iter().map(|piece| piece[k]).sum());
        let (layout, given) =
            (Layout { n: distances.n(), dims }, Targets { values, intercept: 0.0, slope: scale });
        Ok(Self { layout, disparities, level, given, given_sum, given_squares })
    }

    /// The distance that counts as 1.
    pub(super) fn unit(&self) -> f64 {
        self.given.slope.recip()
    }

    /// The value below which the fit is perfect but for rounding.
    pub(super) fn perfect(&self) -> f64 {
        if matches!(self.disparities, Disparities::Given) {
            1e-26 * self.given_squares
        } else {
            1e-16
        }
    }

    /// The multiple of the gradient that makes SMACOF's Guttman transform.
    pub(super) fn guttman_step(&self, x: &[f64]) -> f64 {
        let normaliser = if matches!(self.disparities, Disparities::Given) {
            1.0
        } else {
            self.squared_distances(x)
        };
        normaliser / (2 * self.layout.n) as f64
    }

    /// The sum of the squared distances of the map `x`.
    pub(super) fn squared_distances(&self, x: &[f64]) -> f64 {
        let n = self.layout.n as f64;
        self.layout
            .axes(x)
            .map(|axis| n * stats::dot(axis, axis) - axis.iter().sum::<f64>().powi(2))
            .sum()
    }

    /// Gives the map's distances the sum of squares of the given ones.
    pub(super) fn rescale(&self, x: &mut [f64]) {
        let squares = self.squared_distances(x);
        if squares > 0.0 {
            x.iter_mut().for_each(|x| *x *= (self.given_squares / squares).sqrt());
        }
    }

    /// The value at `x`. Writes its gradient.
    pub(super) fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let raw = self.raw_stress(x, gradient);
        if matches!(self.disparities, Disparities::Given) {
            gradient.iter_mut().for_each(|half| *half *= 2.0);
            return raw;
        }
        // The disparities are optimal, so their own change adds nothing to the gradient.
        let squares = self.squared_distances(x);
        for (gradient, axis) in self.layout.axes_mut(gradient).zip(self.layout.axes(x)) {
            let (n, sum) = (axis.len() as f64, axis.iter().sum::<f64>());
            gradient.iter_mut().zip(axis).for_each(|(half, x)| {
                *half = 2.0 * (*half - raw / squares * (n * x - sum)) / squares
            });
        }
        raw / squares
    }

    /// The raw stress at `x` with the best disparities. Writes half its gradient.
    pub(super) fn raw_stress(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let targets = match self.disparities {
            Disparities::Given => self.given,
            Disparities::Linear { intercept } => self.regression(x, intercept, gradient),
            Disparities::Monotone(ref mut monotone) => {
                monotone.fit(self.layout, x);
                Targets { values: &monotone.disparities, intercept: 0.0, slope: 1.0 }
            }
        };
        pass::run(self.level, self.layout, targets, x, gradient).raw
    }

    /// The least-squares line from the given distances to the map's. It may not fall.
    fn regression(&self, x: &[f64], with_intercept: bool, scratch: &mut [f64]) -> Targets<'a> {
        let sums = pass::run(self.level, self.layout, self.given, x, scratch);
        let products = (self.squared_distances(x) + self.given_squares - sums.raw) / 2.0;
        let share = if with_intercept { 1.0 / self.given.values.len() as f64 } else { 0.0 };
        let variation = self.given_squares - share * self.given_sum * self.given_sum;
        let varies = variation > 1e-12 * self.given_squares;
        let slope = if varies {
            ((products - share * self.given_sum * sums.length) / variation).max(0.0)
        } else {
            0.0
        };
        Targets {
            intercept: share * (sums.length - slope * self.given_sum),
            slope: slope * self.given.slope,
            ..self.given
        }
    }
}
