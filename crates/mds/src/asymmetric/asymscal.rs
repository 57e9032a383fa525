//! Young's (1975) ASYMSCAL: each object weights the axes in its own way, `d_ij^2 = sum_k w_ik (x_ik - x_jk)^2`.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{
    Control, Error, Points, Result, dense, ensure_values, parallel, stats,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};

use super::{Directed, Mean};
use crate::descent::{Function, PERFECT_SHARE, descend};
use crate::{MapOptions, MapWarning, Scaling, axes, classical};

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
    pub warnings: Vec<MapWarning>,
}

/// The raw stress, of the coordinates and then the weights' roots, each stored by rows.
#[derive(Clone, Copy)]
struct Misfit<'a> {
    /// The square matrix, in units near 1.
    targets: &'a [f64],
    n: usize,
    dims: usize,
}

/// Sums over both directions of every pair.
struct Sums {
    /// The raw stress.
    raw: f64,
    /// The model's squared distances.
    squares: f64,
}

/// An axis of the result.
struct Axis {
    coordinates: Vec<f64>,
    weights: Vec<f64>,
}

impl Misfit<'_> {
    /// The sums at `x`. Writes the gradient of the raw stress.
    fn sums(&self, x: &[f64], gradient: &mut [f64]) -> Sums {
        let Self { n, dims, .. } = *self;
        let mut raw = 0.0;
        let mut squares = 0.0;
        gradient.fill(0.0);
        let (points, roots) = x.split_at(n * dims);
        let (point_slopes, root_slopes) = gradient.split_at_mut(n * dims);
        for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
            let axes = (i * dims..).zip(j * dims..).take(dims);
            let square: f64 = axes
                .clone()
                .map(|(own, other)| (roots[own] * (points[own] - points[other])).powi(2))
                .sum();
            let residual = square.sqrt() - self.targets[i * n + j];
            raw += residual * residual;
            squares += square;
            let pull = 2.0 * residual / square.sqrt().max(1e-150);
            for (own, other) in axes {
                let root = roots[own];
                let difference = points[own] - points[other];
                point_slopes[own] += pull * root * root * difference;
                point_slopes[other] -= pull * root * root * difference;
                root_slopes[own] += pull * root * difference * difference;
            }
        }
        Sums { raw, squares }
    }
}

impl Function for Misfit<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.sums(x, gradient).raw
    }

    fn perfect(&self) -> f64 {
        PERFECT_SHARE * (self.n * self.n) as f64
    }

    fn safe_steps(&self, x: &[f64]) -> Vec<f64> {
        // A weight acts through differences of about half the greatest distance.
        (0..x.len()).map(|at| if at < x.len() / 2 { 0.25 } else { 1.0 } / self.n as f64).collect()
    }
}

/// Fits ASYMSCAL (Young, 1975), `d_ij^2 = sum_k w_ik (x_ik - x_jk)^2`, by least squares.
///
/// The runs start from the classical map of the mean distances, turned at random. An iteration takes
/// `O(n^2 dims)` time, and memory is `O(n^2)`.
///
/// ```
/// use cairnstat_mds::{Directed, Points, asymscal};
///
/// // Minutes from the valley, the hut and the summit.
/// let minutes = Points::from_rows(&[[0.0, 60.0, 150.0], [40.0, 0.0, 90.0], [95.0, 55.0, 0.0]])?;
/// let found = asymscal(&Directed::from_distances(minutes)?, 1)?;
/// // Everything is farther from the valley than from the summit.
/// assert!(found.weights.row(0)[0] > found.weights.row(2)[0]);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If `dims` is 0 or more than the objects can fill, or the memory is not free.
pub fn asymscal(distances: &Directed, dims: usize) -> Result<Asymscal> {
    asymscal_with(distances, &MapOptions::default().dims(dims), &Control::default())
}

/// [`asymscal`] with progress and cancellation. Of `options`, it takes `dims`, `starts`, `seed`,
/// `max_iterations` and `tolerance`, and refuses the rest.
pub fn asymscal_with(
    distances: &Directed,
    options: &MapOptions,
    control: &Control,
) -> Result<Asymscal> {
    let refuse =
        |name| Err(Error::setting(name, "ASYMSCAL fits the distances themselves", "leave it out"));
    match options.method {
        // The first is only the default.
        Scaling::Classical | Scaling::Metric => {}
        Scaling::Nonmetric => return refuse("method"),
    }
    let usable = ["method", "dims", "starts", "seed", "max_iterations", "tolerance"];
    let given = options.differences(&MapOptions::default());
    if let Some(name) = given.into_iter().find(|name| !usable.contains(name)) {
        return refuse(name);
    }
    let options = &options.clone().method(Scaling::Metric);
    options.check()?;
    let n = distances.n();
    let dims = options.dims;
    let scale = stats::unit_scale(distances.greatest());
    if dims >= n.max(3) {
        return Err(Error::setting(
            "dims",
            format!("{n} objects cannot fill {dims} axes"),
            "ask for fewer",
        ));
    }
    ensure_values(n * n, 2, "the directed distances")?;
    // As many runs as are cheap: each takes quadratic time.
    let count = options.starts.unwrap_or((600 / n).clamp(2, 20));
    let work = 1000 * n * n;
    let at_once = count.min(parallel::threads_for(work));
    ensure_values(2 * n * dims, 2 * count + 32 * at_once, "the starts")?;
    let mut targets = Vec::with_capacity(n * n);
    for i in 0..n {
        control.quiet().step("the starts", i, n)?;
        targets.extend((0..n).map(|j| distances.get(i, j) * scale));
    }
    let misfit = Misfit { targets: &targets, n, dims };
    let mut rng = Pcg64::seed_from_u64(options.seed);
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

    let Sums { raw, squares } = misfit.sums(&best.x, &mut best.x.clone());
    let weight = |i: usize, k: usize| best.x[(n + i) * dims + k].powi(2);
    let mut columns: Vec<Axis> = (0..dims)
        .map(|k| {
            let mean =
                ((0..n).map(|i| weight(i, k)).sum::<f64>() / n as f64).max(f64::MIN_POSITIVE);
            let mut axis: Vec<f64> = (0..n).map(|i| best.x[i * dims + k] * mean.sqrt()).collect();
            stats::centre(&mut axis);
            Axis { coordinates: axis, weights: (0..n).map(|i| weight(i, k) / mean).collect() }
        })
        .collect();
    let spread = |axis: &Axis| stats::dot(&axis.coordinates, &axis.coordinates);
    columns.sort_by(|a, b| spread(b).total_cmp(&spread(a)));
    let not_converged =
        (!best.converged).then_some(MapWarning::NotConverged { iterations: best.iterations });
    Ok(Asymscal {
        coordinates: axes::coordinates(
            &Mat::from_fn(n, dims, |i, k| columns[k].coordinates[i]),
            scale.recip(),
            dims,
        )?,
        weights: Points::new(
            (0..n * dims).map(|at| columns[at % dims].weights[at / dims]).collect::<Vec<_>>(),
            dims,
        )?,
        stress: if raw > 0.0 { (raw / squares).sqrt().min(f64::MAX) } else { 0.0 },
        warnings: not_converged.into_iter().chain(unused_seed).collect(),
    })
}
