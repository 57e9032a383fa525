//! The quantity that each model minimises, and its gradient.

use std::ops::Range;
use std::sync::Arc;

use cairnstat_linalg_core::simd::{Level, prefetch_past};
use cairnstat_linalg_core::{Control, Distances, Result, parallel, stats, triangle};

use super::anneal::Pivots;
use super::bins::{Binned, Bins};
use super::curvature;
use super::monotone::{self, Monotone};
use super::pass::{self, Layout, Line, Targets};
use super::search::COSTLY_REGRESSION;
use crate::descent::{Function, PERFECT_SHARE, Steps};
use crate::{MapOptions, Model, Scaling, Ties};

/// A stress-1 under this is rounding: its square, which is what is minimised, is under `f64::EPSILON`.
pub(super) const ROUNDING_STRESS: f64 = 1e-8;

/// From this many objects, the roundings of a pass in `f32` average out, and so do the cusps in an
/// object's curvature.
const MANY: usize = 200;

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
    /// As `Monotone`, with one disparity for each bin of pairs.
    Binned(Binned),
}

impl Disparities {
    /// Whether they follow the map, so that its size is free.
    pub(super) fn are_fitted(&self) -> bool {
        match self {
            Self::Given => false,
            Self::Linear { .. } | Self::Monotone(_) | Self::Binned(_) => true,
        }
    }

    pub(super) fn monotone(&self) -> Option<&Monotone> {
        match self {
            Self::Monotone(monotone) => Some(monotone),
            Self::Given | Self::Linear { .. } | Self::Binned(_) => None,
        }
    }
}

/// The weighted sums of 1, of the given distances, and of their squares.
#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn new(values: &[f64], scale: f64, weights: Option<&[f64]>) -> Self {
        let of_piece = |piece: Range<usize>| match weights {
            Some(weights) => [0, 1, 2].map(|power| {
                piece.clone().map(|at| weights[at] * (values[at] * scale).powi(power)).sum()
            }),
            None => {
                let sums = values[piece.clone()].chunks(256).map(|values| {
                    values.iter().step_by(8).for_each(|value| prefetch_past(value, pass::AHEAD));
                    [
                        stats::sum_of(values, |d| d * scale),
                        stats::sum_of(values, |d| (d * scale).powi(2)),
                    ]
                });
                sums.fold([piece.len() as f64, 0.0, 0.0], |[count, a, b], [c, d]| {
                    [count, a + c, b + d]
                })
            }
        };
        let pieces = parallel::ranges(values.len(), pass::BAND_PAIRS);
        let sums = parallel::map(values.len() / 2, pieces, of_piece);
        let [count, sum, squares] = [0, 1, 2].map(|k| sums.iter().map(|piece| piece[k]).sum());
        Self { count, sum, squares }
    }
}

/// Sums over the pairs are weighted throughout. Distances are in working units, which are near 1.
#[derive(Clone)]
pub(super) struct Objective<'a> {
    pub(super) layout: Layout,
    pub(super) disparities: Disparities,
    level: Level,
    given: Targets<'a>,
    /// Where disparities are fitted, the stress-1 that counts as a perfect fit.
    pub(super) enough: f64,
    moments: Moments,
    /// The disparities' line at the last evaluation, and what they count as multiplied by in the gradient.
    last: (Line, f64),
    /// For a nonmetric map.
    pub(super) bins: Option<Arc<Bins>>,
}

impl<'a> Objective<'a> {
    pub(super) fn new(
        distances: &'a Distances,
        weights: Option<&'a [f64]>,
        options: &MapOptions,
        control: &Control,
    ) -> Result<Self> {
        let values = distances.values();
        let scale = stats::unit_scale(distances.greatest());
        let mut bins = None;
        let disparities = match (options.method, options.model) {
            _ if distances.greatest() == 0.0 => Disparities::Given,
            (Scaling::Nonmetric, _) => {
                monotone::require_room(distances.n(), 0)?;
                let bins = bins.insert(Arc::new(Bins::new(distances, control)?));
                // A tie of over 2% of the pairs leaves them so free that no one disparity stands for them.
                let is_loose = options.ties == Ties::Weak && bins.commonest > 0.02;
                if is_loose || distances.n() < COSTLY_REGRESSION {
                    Disparities::Monotone(Monotone::new(
                        distances,
                        bins,
                        weights,
                        options.ties,
                        control,
                    )?)
                } else {
                    Disparities::Binned(Binned::new(
                        Arc::clone(&bins.numbers),
                        bins.counts.clone(),
                        weights,
                    ))
                }
            }
            (Scaling::Classical, _) => unreachable!("a classical map has no stress"),
            (Scaling::Metric, Model::Interval) => Disparities::Linear { intercept: true },
            // The best ratio map is the best absolute one, so only its stress is computed differently.
            (Scaling::Metric, Model::Absolute | Model::Ratio | Model::Sammon) => Disparities::Given,
        };
        Ok(Self {
            layout: Layout { n: distances.n(), dims: options.dims.min(distances.n()) },
            disparities,
            level: control.level(),
            given: Targets {
                values,
                bins: None,
                line: Line::proportional(scale),
                weights,
                is_rough: false,
            },
            moments: Moments::new(values, scale, weights),
            enough: ROUNDING_STRESS,
            last: (Line::proportional(scale), 1.0),
            bins,
        })
    }

    /// If the pairs of a bin shared a disparity, it gives the exact regression, and is left without any.
    pub(super) fn unbin(
        &mut self,
        distances: &Distances,
        ties: Ties,
        control: &Control,
    ) -> Result<Option<Monotone>> {
        let (Disparities::Binned(_), Some(bins)) = (&self.disparities, self.bins.take()) else {
            return Ok(None);
        };
        self.disparities = Disparities::Given;
        Monotone::new(distances, &bins, self.weights(), ties, control).map(Some)
    }

    /// The distance that counts as 1.
    pub(super) fn unit(&self) -> f64 {
        self.given.line.slope.recip()
    }

    pub(super) fn weights(&self) -> Option<&'a [f64]> {
        self.given.weights
    }

    /// How many copies may exist at once.
    pub(super) fn most_copies(&self) -> usize {
        self.disparities.monotone().map_or(usize::MAX, Monotone::most_copies)
    }

    /// The metric problem of the disparities that fit `x` now. A pass over it needs no regression.
    pub(super) fn frozen(&mut self, x: &[f64]) -> Objective<'_> {
        let line = self.refit(x);
        Objective {
            disparities: Disparities::Given,
            given: self.targets(line),
            bins: None,
            ..*self
        }
    }

    /// Lets passes work in `f32`, or not. That is for a large map of equal weights alone.
    pub(super) fn roughen(&mut self, is_rough: bool) -> bool {
        self.given.is_rough = is_rough && self.layout.n >= MANY && self.weights().is_none();
        self.given.is_rough
    }

    /// The squared stress-1, about, that a `value` stands for.
    pub(super) fn relative(&self, value: f64) -> f64 {
        if self.disparities.are_fitted() { value } else { value / self.moments.squares }
    }

    /// The problem of `binned` disparities on the same pairs.
    pub(super) fn with_bins(&self, binned: Binned) -> Self {
        Self { disparities: Disparities::Binned(binned), bins: None, ..*self }
    }

    /// The rows of these `objects`, for annealing a problem whose disparities are given.
    pub(super) fn pivots(&self, objects: Vec<usize>) -> Pivots {
        Pivots::new(self.level, self.layout, objects, self.given)
    }

    /// The sum of the squared distances of the map `x`. Writes half its gradient.
    fn squares_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        if self.weights().is_some() {
            // They are the raw stress against disparities of 0.
            let zeros = Targets { line: Line { slope: 0.0, ..self.given.line }, ..self.given };
            return pass::run(self.level, self.layout, zeros, x, gradient).raw;
        }
        for (gradient, axis) in self.layout.axes_mut(gradient).zip(self.layout.axes(x)) {
            let n = axis.len() as f64;
            let sum = stats::sum_of(axis, |x| x);
            for (half, x) in gradient.iter_mut().zip(axis) {
                *half = n * x - sum;
            }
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
            for x in x.iter_mut() {
                *x *= (self.moments.squares / squares).sqrt();
            }
        }
    }

    /// Fits the disparities to `x`, and returns their line for [`targets`](Self::targets).
    pub(super) fn refit(&mut self, x: &[f64]) -> Line {
        match self.disparities {
            Disparities::Given => self.given.line,
            Disparities::Linear { intercept } => self.regression(x, intercept),
            Disparities::Monotone(ref mut monotone) => {
                monotone.fit(self.layout, x, self.given.weights);
                Line::proportional(1.0)
            }
            Disparities::Binned(ref mut binned) => {
                binned.fit(self.level, self.layout, x, self.given.weights);
                Line::proportional(1.0)
            }
        }
    }

    pub(super) fn targets(&self, line: Line) -> Targets<'_> {
        let given = Targets { line, ..self.given };
        match &self.disparities {
            Disparities::Given | Disparities::Linear { .. } => given,
            Disparities::Monotone(monotone) => Targets { values: &monotone.disparities, ..given },
            Disparities::Binned(binned) => {
                Targets { values: &binned.disparities, bins: Some(binned.numbers()), ..given }
            }
        }
    }

    /// The least-squares line from the given distances to the map's. It may not fall.
    fn regression(&self, x: &[f64], with_intercept: bool) -> Line {
        let Moments { count, sum, squares } = self.moments;
        let sums = pass::run(
            self.level,
            self.layout,
            Targets { is_rough: false, ..self.given },
            x,
            &mut x.to_vec(),
        );
        let products = (self.squared_distances(x) + squares - sums.raw) / 2.0;
        let share = if with_intercept { count.recip() } else { 0.0 };
        let variation = squares - share * sum * sum;
        // Distances that are all equal, but for rounding, give no slope.
        let slope = if variation > 1e-12 * squares {
            ((products - share * sum * sums.length) / variation).max(0.0)
        } else {
            0.0
        };
        Line {
            intercept: share * (sums.length - slope * sum),
            slope: slope * self.given.line.slope,
        }
    }
}

impl Function for Objective<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let line = self.refit(x);
        let raw = pass::run(self.level, self.layout, self.targets(line), x, gradient).raw;
        self.last = (line, 1.0);
        if !self.disparities.are_fitted() {
            for half in gradient.iter_mut() {
                *half *= 2.0;
            }
            return raw;
        }
        // The disparities are optimal, so their own change adds nothing to the gradient.
        let mut growth = vec![0.0; x.len()];
        let squares = self.squares_and_gradient(x, &mut growth);
        for (half, growth) in gradient.iter_mut().zip(growth) {
            *half = 2.0 * (*half - raw / squares * growth) / squares;
        }
        self.last.1 = (1.0 - raw / squares).recip();
        raw / squares
    }

    fn perfect(&self) -> f64 {
        if self.disparities.are_fitted() {
            self.enough.powi(2)
        } else {
            PERFECT_SHARE * self.moments.squares
        }
    }

    fn bold_steps(&self, x: &[f64]) -> Option<Steps> {
        if self.layout.n < MANY {
            return None;
        }
        let (Line { intercept, slope }, factor) = self.last;
        let targets = self.targets(Line { intercept: factor * intercept, slope: factor * slope });
        let typical = (self.squared_distances(x) / self.moments.count).sqrt();
        curvature::steps(self.level, self.layout, targets, x, typical.max(1e-30))
    }

    fn safe_steps(&self, x: &[f64]) -> Vec<f64> {
        let n = self.layout.n;
        let normaliser =
            if self.disparities.are_fitted() { self.squared_distances(x) } else { 1.0 };
        let mut totals = vec![if self.weights().is_some() { 0.0 } else { n as f64 }; n];
        for ((i, j), weight) in triangle::pairs(n).zip(self.weights().unwrap_or_default()) {
            totals[i] += weight;
            totals[j] += weight;
        }
        let mut steps = vec![0.0; x.len()];
        for axis in self.layout.axes_mut(&mut steps) {
            for (step, total) in axis.iter_mut().zip(&totals) {
                *step = normaliser / (2.0 * total);
            }
        }
        steps
    }
}
