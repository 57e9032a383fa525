//! Young's (1975) ASYMSCAL: each object weights the axes in its own way, `d_ij^2 = sum_k w_ik (x_ik - x_jk)^2`.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{
    Control, Error, Points, Result, dense, ensure_values, parallel, stats,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

use super::{Directed, Mean};
use crate::descent::{Function, descend};
use crate::{MapOptions, Method, Warning, axes, classical};

/// A map whose objects each stretch its axes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Asymscal {
    /// A row for each object. The weights fix the axes, which cannot be turned.
    pub coordinates: Points<'static>,
    /// Each object's weight on each axis. An axis's weights have mean 1.
    pub weights: Points<'static>,
    /// Stress-1 over both directions of every pair.
    pub stress: f64,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// The raw stress, of the coordinates and then the weights' roots, each stored by rows.
#[derive(Clone, Copy)]
struct Misfit<'a> {
    /// The square matrix, in units near 1.
    targets: &'a [f64],
    n: usize,
    dims: usize,
}

impl Misfit<'_> {
    /// The raw stress, and the sum of the model's squared distances.
    fn sums(&self, x: &[f64], gradient: &mut [f64]) -> (f64, f64) {
        let (Self { n, dims, .. }, (mut raw, mut squares)) = (*self, (0.0, 0.0));
        gradient.fill(0.0);
        let ((points, roots), (point_slopes, root_slopes)) =
            (x.split_at(n * dims), gradient.split_at_mut(n * dims));
        for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
            let axes = (i * dims..).zip(j * dims..).take(dims);
            let square: f64 = axes
                .clone()
                .map(|(own, other)| (roots[own] * (points[own] - points[other])).powi(2))
                .sum();
            let residual = square.sqrt() - self.targets[i * n + j];
            (raw, squares) = (raw + residual * residual, squares + square);
            let pull = 2.0 * residual / square.sqrt().max(1e-150);
            for (own, other) in axes {
                let (root, difference) = (roots[own], points[own] - points[other]);
                point_slopes[own] += pull * root * root * difference;
                point_slopes[other] -= pull * root * root * difference;
                root_slopes[own] += pull * root * difference * difference;
            }
        }
        (raw, squares)
    }
}

impl Function for Misfit<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.sums(x, gradient).0
    }

    fn perfect(&self) -> f64 {
        1e-26 * (self.n * self.n) as f64
    }

    fn safe_steps(&self, x: &[f64]) -> Vec<f64> {
        // A weight acts through differences of about half the greatest distance.
        (0..x.len()).map(|at| if at < x.len() / 2 { 0.25 } else { 1.0 } / self.n as f64).collect()
    }
}

/// Fits ASYMSCAL by least squares. Of `options`, it takes the dimensions, starts, seed and limits,
/// and refuses the rest. The runs start from the classical map of the mean distances, turned at random.
pub fn asymscal(distances: &Directed, options: &MapOptions, control: &Control) -> Result<Asymscal> {
    let refuse =
        |name| Err(Error::setting(name, "ASYMSCAL fits the distances themselves", "leave it out"));
    if options.method == Method::Nonmetric {
        return refuse("method");
    }
    let usable = ["method", "dims", "starts", "seed", "max_iterations", "tolerance"];
    let given = options.differences(&MapOptions::default());
    if let Some(name) = given.into_iter().find(|name| !usable.contains(name)) {
        return refuse(name);
    }
    let options = &options.clone().method(Method::Metric);
    options.check()?;
    let (n, dims, scale) = (distances.n(), options.dims, stats::unit_scale(distances.greatest()));
    if dims >= n.max(3) {
        return Err(Error::setting(
            "dims",
            format!("{n} objects cannot fill {dims} axes"),
            "ask for fewer",
        ));
    }
    ensure_values(n * n, 2, "the directed distances")?;
    let count = options.starts.unwrap_or((600 / n).clamp(2, 20));
    let work = 1000 * n * n;
    let at_once = count.min(parallel::threads_for(work));
    ensure_values(2 * n * dims, 2 * count + 32 * at_once, "the starts")?;
    let mut targets = Vec::with_capacity(n * n);
    for i in 0..n {
        control.quiet().step("the starts", i, n)?;
        targets.extend((0..n).map(|j| distances.get(i, j) * scale));
    }
    let (misfit, mut rng) =
        (Misfit { targets: &targets, n, dims }, Pcg64::seed_from_u64(options.seed));
    let mut classical =
        classical::start(&distances.symmetrised(Mean::Arithmetic)?, dims, scale.recip(), control)?;
    let unused_seed = options.unused_seed().filter(|_| classical.ncols() == dims);
    classical.resize_with(n, dims, |_, _| 1e-3 * rng.random_range(-1.0..1.0));
    let start = |run: usize| {
        control.quiet().step("the starts", run, count)?;
        let mixing = Mat::from_fn(dims, dims, |i, j| {
            if run == 0 {
                f64::from(i == j) * (dims - i) as f64
            } else {
                rng.random_range(-1.0..1.0)
            }
        });
        let turned =
            dense::product(classical.as_ref(), dense::eigenpairs(mixing.as_ref())?.1.as_ref());
        Ok(turned
            .row_iter()
            .flat_map(|row| row.iter().copied())
            .chain(std::iter::repeat_n(1.0, n * dims))
            .collect())
    };
    let starts = (0..count).map(start).collect::<Result<Vec<Vec<f64>>>>()?;
    let runs = parallel::map_stage(control, "the starts", work, starts, |x| {
        descend(&mut misfit.clone(), x, options, &control.quiet())
    })?;
    let best = runs
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .min_by(|a, b| a.value.total_cmp(&b.value))
        .expect("at least one start");

    let (raw, squares) = misfit.sums(&best.x, &mut best.x.clone());
    let weight = |i: usize, k: usize| best.x[(n + i) * dims + k].powi(2);
    let mut columns: Vec<(Vec<f64>, Vec<f64>)> = (0..dims)
        .map(|k| {
            let mean =
                ((0..n).map(|i| weight(i, k)).sum::<f64>() / n as f64).max(f64::MIN_POSITIVE);
            let mut axis: Vec<f64> = (0..n).map(|i| best.x[i * dims + k] * mean.sqrt()).collect();
            stats::centre(&mut axis);
            (axis, (0..n).map(|i| weight(i, k) / mean).collect())
        })
        .collect();
    columns.sort_by(|a, b| stats::dot(&b.0, &b.0).total_cmp(&stats::dot(&a.0, &a.0)));
    let not_converged =
        (!best.converged).then_some(Warning::NotConverged { iterations: best.iterations });
    Ok(Asymscal {
        coordinates: axes::coordinates(
            &Mat::from_fn(n, dims, |i, k| columns[k].0[i]),
            scale.recip(),
            dims,
        )?,
        weights: Points::new(
            (0..n * dims).map(|at| columns[at % dims].1[at / dims]).collect::<Vec<_>>(),
            dims,
        )?,
        stress: if raw > 0.0 { (raw / squares).sqrt().min(f64::MAX) } else { 0.0 },
        warnings: not_converged.into_iter().chain(unused_seed).collect(),
    })
}
