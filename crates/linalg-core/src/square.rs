//! Checked square matrices: correlations and covariances, and the rules they share with distances.

use faer::{Mat, MatRef};

use crate::{
    Centred, Control, Distances, Error, ErrorKind, Place, Points, Result, ensure_values, parallel,
    stats, triangle,
};

/// Relative differences up to this are rounding, also that of a matrix once held in `f32`.
pub(crate) const ROUNDING: f64 = 5e-7;

impl Points<'_> {
    /// Fails unless the table has as many rows as columns. `what` names the matrix in the error.
    #[doc(hidden)]
    pub fn require_square(&self, what: &str) -> Result<()> {
        if self.n() == self.dims() {
            return Ok(());
        }
        let (n, dims) = (self.n(), self.dims());
        let problem =
            format!("a {what} matrix must be square, and this has {n} rows and {dims} columns");
        Err(Error::shape(problem, "give it one row and one column for each object"))
    }

    /// Fails unless the diagonal of a square table is 0, up to rounding.
    #[doc(hidden)]
    pub fn require_zero_diagonal(&self) -> Result<()> {
        let Some(i) = (0..self.n()).find(|&i| self.row(i)[i].abs() > ROUNDING * self.magnitude())
        else {
            return Ok(());
        };
        let problem = format!("the diagonal holds {} where a distance is 0", self.row(i)[i]);
        let remedy =
            "if these are similarities, correlations or counts, turn them into distances first";
        Err(Error::new(ErrorKind::OutOfRange, Place::Cell(i, i), problem, remedy))
    }
}

/// Fails, naming the worst pair, if `matrix` and its transpose differ by more than rounding.
/// `size(i, j)` is the magnitude that the rounding of an entry is relative to.
pub(crate) fn require_symmetric(
    matrix: MatRef<'_, f64>,
    size: impl Fn(usize, usize) -> f64 + Sync,
    remedy: &str,
) -> Result<()> {
    // Square tiles keep the transposed reads in cache.
    const TILE: usize = 64;
    #[derive(Default)]
    struct Mismatch {
        gap: f64,
        i: usize,
        j: usize,
    }
    let n = matrix.nrows();
    let worst_in_band = parallel::map(n * n, parallel::ranges(n, TILE), |rows| {
        let mut worst = Mismatch::default();
        for columns in parallel::ranges(n, TILE).skip(rows.start / TILE) {
            for i in rows.clone() {
                for j in columns.start.max(i + 1)..columns.end {
                    let gap = (matrix[(i, j)] - matrix[(j, i)]).abs();
                    if gap > worst.gap && gap > ROUNDING * size(i, j) {
                        worst = Mismatch { gap, i, j };
                    }
                }
            }
        }
        worst
    });
    match worst_in_band.into_iter().max_by(|a, b| a.gap.total_cmp(&b.gap)) {
        Some(Mismatch { gap, i, j }) if gap > 0.0 => {
            let (there, back) = (matrix[(i, j)], matrix[(j, i)]);
            let problem =
                format!("the matrix is not symmetric: {there} one way and {back} the other");
            Err(Error::new(ErrorKind::Asymmetric, Place::Pair(i, j), problem, remedy))
        }
        _ => Ok(()),
    }
}

/// A symmetric matrix with 1 on its diagonal and every entry from -1 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Correlations(Mat<f64>);

impl Correlations {
    /// Checks a square table. Errors of rounding size are mended.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`] if it is not square, [`ErrorKind::Asymmetric`] with the worst pair, and
    /// [`ErrorKind::OutOfRange`] for an entry outside -1 to 1 or a diagonal that is not 1.
    pub fn new(matrix: &Points) -> Result<Self> {
        matrix.require_square("correlation")?;
        if let Some(i) = (0..matrix.n()).find(|&i| (matrix.row(i)[i] - 1.0).abs() > ROUNDING) {
            let problem =
                format!("the diagonal holds {} where a correlation is 1", matrix.row(i)[i]);
            let remedy = "check that this is a correlation matrix";
            return Err(Error::new(ErrorKind::OutOfRange, Place::Cell(i, i), problem, remedy));
        }
        Self::standardised(matrix.as_mat(), &vec![1.0; matrix.n()])
    }

    fn standardised(matrix: MatRef<'_, f64>, deviations: &[f64]) -> Result<Self> {
        require_symmetric(
            matrix,
            |i, j| deviations[i] * deviations[j],
            "make the two entries equal",
        )?;
        let n = matrix.nrows();
        ensure_values(n * n, 1, "the correlations")?;
        let mut rho = Mat::identity(n, n);
        for (i, j) in triangle::pairs(n) {
            let value = matrix[(i, j)].midpoint(matrix[(j, i)]) / (deviations[i] * deviations[j]);
            if value.abs() > 1.0 + ROUNDING {
                let problem = format!("the correlation is {value}, outside -1 to 1");
                let remedy = "correct the entry";
                return Err(Error::new(ErrorKind::OutOfRange, Place::Pair(i, j), problem, remedy));
            }
            let value = value.clamp(-1.0, 1.0);
            rho[(i, j)] = value;
            rho[(j, i)] = value;
        }
        Ok(Self(rho))
    }

    /// The matrix.
    pub fn as_mat(&self) -> MatRef<'_, f64> {
        self.0.as_ref()
    }

    /// The correlations of variable `j` with each.
    pub fn column(&self, j: usize) -> &[f64] {
        self.0.col_as_slice(j)
    }

    /// The correlation distance between two variables, `sqrt((1 - rho) / 2)`.
    #[inline]
    pub fn distance(&self, i: usize, j: usize) -> f64 {
        ((1.0 - self.0[(j, i)]) / 2.0).sqrt()
    }

    /// The correlation distances between all variables.
    pub fn distances(&self) -> Result<Distances<'static>> {
        Distances::from_fn(self.0.nrows(), |i, j| self.distance(i, j))
    }
}

/// A covariance matrix, held as standard deviations and correlations so that no scale overflows.
///
/// ```
/// # use cairnstat_linalg_core::{Covariance, Error, Points};
/// let covariance = Covariance::new(&Points::from_rows(&[[4.0, 3.0], [3.0, 9.0]])?)?;
/// assert_eq!(covariance.deviations(), [2.0, 3.0]);
/// assert_eq!(covariance.correlations().column(0), [1.0, 0.5]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Covariance {
    deviations: Vec<f64>,
    correlations: Correlations,
    left_out: Vec<usize>,
}

impl Covariance {
    /// Checks a square table of covariances. It need not be positive definite.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Degenerate`], with the column, for a variance that is not positive, and otherwise
    /// those of [`Correlations::new`].
    pub fn new(matrix: &Points) -> Result<Self> {
        matrix.require_square("covariance")?;
        let deviation = |i: usize| match matrix.row(i)[i] {
            variance if variance > 0.0 => Ok(variance.sqrt()),
            variance => {
                Err(no_variance(i, format!("its variance is {variance}, and must be positive")))
            }
        };
        let deviations = (0..matrix.n()).map(deviation).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            correlations: Correlations::standardised(matrix.as_mat(), &deviations)?,
            deviations,
            left_out: Vec::new(),
        })
    }

    /// The sample covariance of the columns, dividing by `n - 1`. Takes `O(n dims^2)` time.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`] for a single row, and [`ErrorKind::Degenerate`], with the column, for one
    /// that is constant.
    pub fn of_columns(observations: &Points) -> Result<Self> {
        Self::of_columns_with(observations, &Control::default())
    }

    /// [`of_columns`](Self::of_columns) with progress and cancellation.
    pub fn of_columns_with(observations: &Points, control: &Control) -> Result<Self> {
        let centred = Centred::new(observations, false, control);
        let mut rho = centred.gram()?;
        let lengths: Vec<f64> = (0..rho.ncols()).map(|j| rho[(j, j)].sqrt()).collect();
        let of_column = |(j, length): (usize, &f64)| {
            deviation(observations.n(), centred.mean(j), length * centred.unit(j), j)
        };
        let deviations = lengths.iter().enumerate().map(of_column).collect::<Result<_>>()?;
        let inverses: Vec<f64> = lengths.iter().map(|length| length.recip()).collect();
        scale_both_ways(&mut rho, &inverses);
        Ok(Self { deviations, correlations: Correlations(rho), left_out: Vec::new() })
    }

    /// The covariance with these positive standard deviations and these correlations.
    pub fn from_parts(deviations: Vec<f64>, correlations: Correlations) -> Result<Self> {
        if deviations.len() != correlations.0.nrows() {
            return Err(Error::shape(
                "the deviations and correlations differ in size",
                "give one deviation for each variable",
            ));
        }
        match deviations.iter().position(|&deviation| !(deviation > 0.0 && deviation.is_finite())) {
            Some(j) => Err(no_variance(
                j,
                format!("its standard deviation is {}, and must be positive", deviations[j]),
            )),
            None => Ok(Self { deviations, correlations, left_out: Vec::new() }),
        }
    }

    /// The matrix itself. Fails if its entries leave the range of `f64`.
    pub fn to_points(&self) -> Result<Points<'static>> {
        let deviations = &self.deviations;
        let n = deviations.len();
        if !deviations.iter().all(|deviation| (deviation * deviation).is_normal()) {
            return Err(Error::overflow("a variance"));
        }
        ensure_values(n * n, 1, "the covariance")?;
        let mut values = Vec::with_capacity(n * n);
        for (i, own) in deviations.iter().enumerate() {
            let others = self.correlations.column(i).iter().zip(deviations);
            values.extend(others.map(|(rho, other)| rho * (own * other)));
        }
        Points::new(values, n)
    }

    /// The covariance in which each variable keeps the share `kept` of its variance, and of its
    /// covariances, and gets the variance `added`, in multiples of `unit` squared.
    #[doc(hidden)]
    #[must_use]
    pub fn diluted(mut self, kept: f64, added: f64, unit: f64) -> Self {
        let dilute = |deviation: &mut f64| {
            let own = *deviation * kept.sqrt();
            *deviation = own.hypot(added.sqrt() * unit);
            own / *deviation
        };
        let factors: Vec<f64> = self.deviations.iter_mut().map(dilute).collect();
        scale_both_ways(&mut self.correlations.0, &factors);
        self
    }

    /// The same covariance, as that of a wider table from which `columns` were left out.
    pub fn leaving_out(self, columns: Vec<usize>) -> Result<Self> {
        let width = self.deviations.len() + columns.len();
        if !columns.is_sorted_by(|a, b| a < b) || columns.last().is_some_and(|&j| j >= width) {
            let problem = "the columns left out are not columns of the table";
            return Err(Error::shape(problem, "list each once, in rising order"));
        }
        Ok(Self { left_out: columns, ..self })
    }

    /// The columns of its table that it has no entries for, such as delisted assets.
    pub fn left_out(&self) -> &[usize] {
        &self.left_out
    }

    /// The column of its table that each of its variables is.
    pub fn columns(&self) -> Vec<usize> {
        let width = self.deviations.len() + self.left_out.len();
        (0..width).filter(|j| self.left_out.binary_search(j).is_err()).collect()
    }

    /// Each variable's standard deviation.
    pub fn deviations(&self) -> &[f64] {
        &self.deviations
    }

    /// The correlations between the variables.
    pub fn correlations(&self) -> &Correlations {
        &self.correlations
    }
}

/// Centres column `j` and scales it to length 1. Returns the mean and standard deviation it had.
pub fn standardise(column: &mut [f64], j: usize) -> Result<(f64, f64)> {
    let mean = stats::centre(column);
    Ok((mean, deviation(column.len(), mean, stats::normalise(column), j)?))
}

/// The standard deviation of column `j`, whose `n` values have this `length` about their `mean`.
fn deviation(n: usize, mean: f64, length: f64, j: usize) -> Result<f64> {
    if n < 2 {
        let problem = "one value has no variance";
        return Err(Error::new(
            ErrorKind::Shape,
            Place::Column(j),
            problem,
            "supply at least 2 rows",
        ));
    }
    let deviation = length / (n as f64 - 1.0).sqrt();
    if !(deviation + mean).is_finite() {
        return Err(Error::overflow("the variance").at(Place::Column(j)));
    }
    if stats::is_rounding_noise(deviation, mean.abs()) {
        return Err(no_variance(j, "it is constant, so it has zero variance".into()));
    }
    Ok(deviation)
}

/// Multiplies each entry by its row's and its column's factor, and keeps the matrix one of correlations.
fn scale_both_ways(matrix: &mut Mat<f64>, factors: &[f64]) {
    for (j, own) in factors.iter().enumerate() {
        for (entry, other) in matrix.col_as_slice_mut(j).iter_mut().zip(factors) {
            *entry = (*entry * (own * other)).clamp(-1.0, 1.0);
        }
        matrix[(j, j)] = 1.0;
    }
}

fn no_variance(column: usize, problem: String) -> Error {
    Error::new(ErrorKind::Degenerate, Place::Column(column), problem, "leave this column out")
}
