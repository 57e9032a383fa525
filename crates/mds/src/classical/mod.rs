//! Classical scaling: coordinates `V sqrt(L)` from the greatest eigenvalues of `B = H (-d^2 / 2) H`.

mod correction;
mod krylov;
mod torgerson;

use cairnstat_linalg_core::faer::{Mat, MatRef};

use cairnstat_linalg_core::{
    Centred, Control, Distances, Metric, Points, Result, dense, ensure_values, parallel, stats,
};

use self::krylov::Wanted;
use self::torgerson::Torgerson;
use crate::map::reported_scale;
use crate::{Correction, Map, MapFit, MapOptions, MapWarning, Spectrum, axes};

/// Up to this many objects, every eigenvalue is found unasked. That takes cubic time, and here 32 MB.
const FULL_SPECTRUM: usize = 1000;
/// An eigenpair has converged when its residual is this share of its eigenvalue. The eigenvalue's
/// error goes as the square of that, which is rounding.
const RESIDUAL: f64 = 1e-8;
/// A negative eigenvalue of over this share of the first is a warning. Most metrics give small ones,
/// which do no harm.
const NOTABLY_NEGATIVE: f64 = 0.05;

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

    fn into_map(mut self, options: &MapOptions, unit: f64, mean_squares: &[f64]) -> Result<Map> {
        let dims = options.dims;
        let configuration = self.configuration(dims);
        for value in self.values.iter_mut().filter(|value| value.abs() <= self.noise) {
            *value = 0.0;
        }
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
            correction: options.correction.map(|kind| (kind, 0.0)),
            landmarks: None,
            iterations: self.iterations,
        };
        let first = values[0];
        let lowest = values[values.len() - 1];
        let last = leading[dims - 1];
        // Within ten times `RESIDUAL`, two eigenvalues are not told apart.
        let tied = last > 0.0 && values.get(dims).is_some_and(|next| last - next < 1e-7 * last);
        let warnings = [
            (!self.converged).then_some(MapWarning::NotConverged { iterations: self.iterations }),
            (lowest < -NOTABLY_NEGATIVE * first)
                .then(|| MapWarning::NegativeEigenvalues { share_of_first: -lowest / first }),
            (configuration.ncols() < dims)
                .then_some(MapWarning::EmptyAxes { filled: configuration.ncols() }),
            tied.then_some(MapWarning::ArbitraryLastAxis),
            options.unused_seed(),
        ];
        Map::new(
            axes::coordinates(&configuration, unit, dims)?,
            MapFit::Spectrum(spectrum),
            warnings.into_iter().flatten().collect(),
        )
    }
}

/// The size of the rounding in the eigenvalues of a matrix of `n` rows.
fn noise(n: usize, eigenvalues: &[f64]) -> f64 {
    (16.0 + n as f64) * f64::EPSILON * stats::magnitude(eigenvalues)
}

fn solve(matrix: &Torgerson, wanted: Wanted, control: &Control) -> Result<Solution> {
    if wanted.suits(matrix.n()) {
        return krylov::leading(matrix, wanted, control);
    }
    let (values, vectors) = dense::eigenpairs_with(matrix.dense(control)?, control)?;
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
    if let MapFit::Spectrum(spectrum) = &mut map.fit {
        let factor = match kind {
            Correction::Lingoes => (unit / spectrum.scale).powi(2),
            Correction::Cailliez => unit,
        };
        spectrum.correction = Some((kind, constant * factor));
    }
    Ok(map)
}

fn uncorrected(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    let matrix = Torgerson::new(distances, control);
    let n = distances.n();
    let is_whole = options.full_spectrum || n <= FULL_SPECTRUM;
    let wanted = Wanted { dims: options.dims, residual: RESIDUAL, lowest: !is_whole };
    let axes = || solve(&matrix, wanted, control);
    let solution = if is_whole && wanted.suits(n) {
        let whole = matrix.dense(control)?;
        let (values, axes) =
            parallel::join(n * n * 8, || dense::eigenvalues_with(whole, control), axes);
        Solution { values: values?, complete: true, ..axes? }
    } else {
        axes()?
    };
    solution.into_map(options, matrix.unit(), matrix.mean_squares())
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
    let wanted = Wanted { dims, residual: 1e-2, lowest: false };
    Ok(solve(&matrix, wanted, control)?.configuration(dims) * (matrix.unit() / unit))
}

/// Whether `metric` is the plain Euclidean distance between `points`.
pub(crate) fn is_euclidean(points: &Points, metric: Metric) -> bool {
    matches!(metric, Metric::Euclidean | Metric::Minkowski(2.0)) && points.categories().is_empty()
}

/// For Euclidean distances `B = X X'` with `X` the centred points, so the map is their principal components.
pub(crate) fn from_points(points: &Points, options: &MapOptions, control: &Control) -> Result<Map> {
    let dims = options.dims;
    let n = points.n();
    let width = points.dims();
    let centred = Centred::new(points, true, control);
    ensure_values(n.max(width), 5 * dims + 4, "the map")?;
    let wanted = dims.min(n).min(width);
    let is_tall = width <= n;
    ensure_values(n.min(width).pow(2), 5, "the products of the columns")?;
    let products = if is_tall {
        centred.gram()?
    } else {
        centred.whole(|table| dense::gram_with(table.transpose(), control))??
    };
    let (values, mut vectors) = dense::eigenpairs_with(products, control)?;
    // For each row, its squared length and then, if the table is tall, its place on each unit axis.
    let axes = Mat::from_fn(width, if is_tall { wanted } else { 0 }, |j, k| {
        vectors[(j, k)] / values[k].sqrt()
    });
    let rows = centred
        .fold(1, Vec::new, |found, block, values| {
            let places = dense::product(block, axes.as_ref());
            for (i, row) in values.chunks_exact(width).enumerate() {
                found.push(stats::dot(row, row));
                found.extend(places.row(i).iter());
            }
        })
        .concat();
    let rows = MatRef::from_row_major_slice(&rows, n, 1 + axes.ncols());
    let spread = rows.col(0).sum() / n as f64;
    let mean_squares: Vec<f64> = rows.col(0).iter().map(|square| square + spread).collect();
    // Squaring costs an axis that is a thousandth as long as the first six digits, and a shorter one
    // more. The slower SVD keeps them.
    let solution = if values[wanted - 1] <= 1e-6 * values[0] {
        ensure_values(n * width, 6, "the singular vectors")?;
        let table = centred.whole(|table| table.to_owned())?;
        let (lengths, vectors, _) = dense::singular_triples_with(table, control)?;
        let noise = noise(n.max(width), &lengths).powi(2);
        Solution {
            noise,
            ..Solution::direct(lengths.iter().map(|length| length * length).collect(), vectors)
        }
    } else {
        if is_tall {
            vectors = rows.get(.., 1..).to_owned();
        }
        Solution::direct(values, vectors)
    };
    solution.into_map(options, centred.unit(0), &mean_squares)
}
