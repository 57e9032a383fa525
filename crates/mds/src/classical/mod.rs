//! Classical scaling: coordinates `V sqrt(L)` from the greatest eigenvalues of `B = H (-d^2 / 2) H`.

mod correction;
mod krylov;
pub(crate) mod landmark;
mod torgerson;

use cairnstat_linalg_core::faer::Mat;

use cairnstat_linalg_core::{Control, Distances, Points, Result, dense, stats};

use self::torgerson::Torgerson;
use crate::map::reported_scale;
use crate::{Correction, Fit, Map, MapOptions, Spectrum, Warning, axes};

/// Up to this many objects, every eigenvalue is found unasked.
const FULL_SPECTRUM: usize = 1000;
/// An eigenpair has converged when its residual is this share of its eigenvalue.
const RESIDUAL: f64 = 1e-8;

/// The leading eigenpairs of `B`, in working units.
struct Solution {
    /// Greatest first; every one of them if `complete`.
    values: Vec<f64>,
    complete: bool,
    vectors: Mat<f64>,
    /// Eigenvalues of no greater magnitude than this are rounding.
    noise: f64,
    iterations: usize,
    converged: bool,
}

impl Solution {
    fn direct(values: Vec<f64>, vectors: Mat<f64>) -> Self {
        let noise = noise(vectors.nrows(), &values);
        Self { values, complete: true, vectors, noise, iterations: 0, converged: true }
    }

    /// A column for each of the first `dims` axes that has a positive eigenvalue.
    fn configuration(&self, dims: usize) -> Mat<f64> {
        let filled = self.values.iter().take(dims).take_while(|&&value| value > self.noise).count();
        Mat::from_fn(self.vectors.nrows(), filled, |i, k| {
            self.vectors[(i, k)] * self.values[k].sqrt()
        })
    }

    fn into_map(mut self, dims: usize, unit: f64, mean_squares: &[f64]) -> Result<Map> {
        let configuration = self.configuration(dims);
        self.values
            .iter_mut()
            .filter(|value| value.abs() <= self.noise)
            .for_each(|value| *value = 0.0);
        let values = &self.values;
        let leading: Vec<f64> =
            values.iter().copied().chain(std::iter::repeat(0.0)).take(dims).collect();
        let shares = |total: f64| {
            leading.iter().map(|&value| if value > 0.0 { value / total } else { 0.0 }).collect()
        };
        let (scale, square) = reported_scale(unit);
        let positive = || values.iter().filter(|&&value| value > 0.0);
        let negative =
            || values.iter().filter(|&&value| value < 0.0).map(|value| value * square).collect();
        let spectrum = Spectrum {
            scale,
            eigenvalues: leading.iter().map(|value| value * square).collect(),
            explained: self.complete.then(|| shares(positive().sum())),
            explained_of_trace: shares(mean_squares.iter().sum::<f64>() / 2.0),
            rank: self.complete.then(|| positive().count()),
            positive_eigenvalues: self
                .complete
                .then(|| positive().map(|value| value * square).collect()),
            negative_eigenvalues: self.complete.then(negative),
            mean_squares: mean_squares.iter().map(|mean| mean * square).collect(),
            correction: None,
            landmarks: None,
            iterations: self.iterations,
        };
        let (first, lowest, last) = (values[0], values[values.len() - 1], leading[dims - 1]);
        let tied = last > 0.0 && values.get(dims).is_some_and(|next| last - next < 1e-7 * last);
        let warnings = [
            (!self.converged).then_some(Warning::NotConverged { iterations: self.iterations }),
            (lowest < -0.05 * first)
                .then(|| Warning::NegativeEigenvalues { share_of_first: -lowest / first }),
            (configuration.ncols() < dims)
                .then_some(Warning::EmptyAxes { filled: configuration.ncols() }),
            tied.then_some(Warning::ArbitraryLastAxis),
        ];
        Map::new(
            axes::coordinates(&configuration, unit, dims)?,
            Fit::Spectrum(spectrum),
            warnings.into_iter().flatten().collect(),
        )
    }
}

/// The size of the rounding in the eigenvalues of a matrix of `n` rows.
fn noise(n: usize, eigenvalues: &[f64]) -> f64 {
    (16.0 + n as f64) * f64::EPSILON * stats::magnitude(eigenvalues)
}

fn solve(matrix: &Torgerson, dims: usize, residual: f64, control: &Control) -> Result<Solution> {
    if krylov::suits(matrix.n(), dims) {
        return krylov::leading(matrix, dims, residual, control);
    }
    let (values, vectors) = dense::eigenpairs_with(matrix.dense()?, control)?;
    Ok(Solution::direct(values, vectors))
}

pub(crate) fn from_distances(
    distances: &Distances,
    options: &MapOptions,
    control: &Control,
) -> Result<Map> {
    let Some(kind) = options.correction else { return uncorrected(distances, options, control) };
    let unit = stats::unit_scale(distances.greatest()).recip();
    let (corrected, constant) = correction::apply(distances, kind, unit, control)?;
    let mut map = uncorrected(&corrected, options, control)?;
    if let Fit::Spectrum(spectrum) = &mut map.fit {
        let factor =
            if kind == Correction::Lingoes { (unit / spectrum.scale).powi(2) } else { unit };
        spectrum.correction = Some((kind, constant * factor));
    }
    Ok(map)
}

fn uncorrected(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    let matrix = Torgerson::new(distances, control);
    let mut solution = solve(&matrix, options.dims, RESIDUAL, control)?;
    if !solution.complete && (options.full_spectrum || distances.n() <= FULL_SPECTRUM) {
        (solution.values, solution.complete) =
            (dense::eigenvalues_with(matrix.dense()?, control)?, true);
    }
    solution.into_map(options.dims, matrix.unit(), matrix.mean_squares())
}

/// A rough classical configuration to start an iteration from, in multiples of `unit`. It has fewer
/// than `dims` columns if the distances do not fill them.
pub(crate) fn start(
    distances: &Distances,
    dims: usize,
    unit: f64,
    control: &Control,
) -> Result<Mat<f64>> {
    let matrix = Torgerson::new(distances, control);
    Ok(solve(&matrix, dims, 1e-2, control)?.configuration(dims) * (matrix.unit() / unit))
}

/// For Euclidean distances `B = X X'` with `X` the centred points, so the map is their principal components.
pub(crate) fn from_points(points: &Points, dims: usize) -> Result<Map> {
    let (n, width) = (points.n(), points.dims());
    // Differences first, so that a huge offset costs nothing. Halving keeps them finite.
    let mut centred =
        Mat::from_fn(n, width, |i, j| points.row(i)[j] / 2.0 - points.row(0)[j] / 2.0);
    let scale = stats::unit_scale(centred.norm_max());
    for j in 0..width {
        let column = centred.col_as_slice_mut(j);
        column.iter_mut().for_each(|value| *value *= scale);
        stats::centre(column);
    }
    let mut mean_squares = vec![centred.squared_norm_l2() / n as f64; n];
    for j in 0..width {
        mean_squares.iter_mut().zip(centred.col_as_slice(j)).for_each(|(sum, x)| *sum += x * x);
    }
    principal_components(&centred, dims)?.into_map(dims, 2.0 / scale, &mean_squares)
}

fn principal_components(centred: &Mat<f64>, dims: usize) -> Result<Solution> {
    let (n, width) = centred.shape();
    let wanted = dims.min(n).min(width);
    let smaller = if width <= n { centred.as_ref() } else { centred.transpose() };
    let (values, mut vectors) = dense::eigenpairs(dense::gram(smaller).as_ref())?;
    // Squaring loses an axis that is far shorter than the first. The slower SVD keeps it.
    if values[wanted - 1] <= 1e-6 * values[0] {
        let (lengths, vectors, _) = dense::singular_triples(centred.as_ref())?;
        let noise = noise(n.max(width), &lengths).powi(2);
        return Ok(Solution {
            noise,
            ..Solution::direct(lengths.iter().map(|length| length * length).collect(), vectors)
        });
    }
    if width <= n {
        vectors = dense::product(centred.as_ref(), vectors.get(.., ..wanted));
        (0..wanted).for_each(|k| _ = stats::normalise(vectors.col_as_slice_mut(k)));
    }
    Ok(Solution::direct(values, vectors))
}
