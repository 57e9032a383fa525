//! Checked distances between every pair of objects.

use std::ops::{Deref, Range};

use crate::simd::{dispatch, prefetch};
use crate::square::{ROUNDING, require_symmetric};
use crate::{Buffer, Control, Error, ErrorKind, Measure, Metric, Place, Points, Result};
use crate::{ensure_values, parallel, stats, triangle};

/// Tiles of this side keep a matrix and its transpose, or a table of rows, in cache.
const TILE: usize = 64;

/// Condensed values on their way into [`Distances::condensed`]. A reference to a slice, array or
/// `Vec` converts into one that is lent, and a `Vec` into one that is handed over.
#[derive(Clone, Debug)]
pub enum Storage<'a> {
    /// The caller keeps the values, and they are never written.
    #[doc(hidden)]
    Borrowed(&'a [f64]),
    /// The values were handed over, and may be overwritten.
    #[doc(hidden)]
    Owned(Buffer),
}

impl Deref for Storage<'_> {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(values) => values,
        }
    }
}

impl<'a, T: AsRef<[f64]> + ?Sized> From<&'a T> for Storage<'a> {
    fn from(values: &'a T) -> Self {
        Self::Borrowed(values.as_ref())
    }
}

impl From<Vec<f64>> for Storage<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self::Owned(values.into())
    }
}

/// Finite, non-negative distances among `n` objects, condensed in SciPy's order:
/// `(0,1), (0,2), ..., (1,2), ...` Zero is a distance like any other.
///
/// A clone of distances that own their values copies all `4 n^2` bytes. `Distances::from(&distances)`
/// only borrows them.
///
/// ```
/// # use cairnstat_linalg_core::{Distances, Error};
/// let distances = Distances::condensed(&[1.0, 5.0, 4.0])?;
/// assert_eq!(distances.get(2, 0), 5.0);
///
/// let square = distances.to_square()?;
/// assert_eq!(square.row(1), [1.0, 0.0, 4.0]);
/// assert_eq!(Distances::from_square(&square)?.values(), distances.values());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Distances<'a> {
    values: Storage<'a>,
    n: usize,
    greatest: f64,
}

impl<'a> Distances<'a> {
    /// Checks condensed distances, borrowed or owned. An empty list is one object.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`] unless there are `n (n - 1) / 2` values for some `n`.
    /// [`ErrorKind::NotFinite`] or [`ErrorKind::OutOfRange`], with the pair, for one that is not finite
    /// or is negative.
    pub fn condensed(values: impl Into<Storage<'a>>) -> Result<Self> {
        Self::condensed_with(values, &Control::default())
    }

    /// [`condensed`](Self::condensed) at the SIMD level of `control`.
    #[doc(hidden)]
    pub fn condensed_with(values: impl Into<Storage<'a>>, control: &Control) -> Result<Self> {
        let values = values.into();
        let n = (2 * values.len()).isqrt() + 1;
        if triangle::pair_count(n) != values.len() {
            let problem = format!("{} distances are not n (n - 1) / 2 for any n", values.len());
            return Err(Error::shape(problem, "list each pair once, without the diagonal"));
        }
        let place = |at| {
            let (i, j) = triangle::pair_at(n, at);
            Place::Pair(i, j)
        };
        let (least, greatest) = stats::finite_range_with(&values, control)
            .map_err(|at| Error::not_finite(place(at), values[at]))?;
        if least < 0.0 {
            let at = values.iter().position(|&value| value == least).unwrap_or(0);
            let problem = format!("the distance is negative ({least})");
            return Err(Error::new(ErrorKind::OutOfRange, place(at), problem, "make it 0 or more"));
        }
        Ok(Self { values, n, greatest: greatest.max(0.0) })
    }

    /// The number of objects.
    pub fn n(&self) -> usize {
        self.n
    }

    /// The condensed values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The distances from `i` to the objects after it.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[triangle::row(self.n, i)]
    }

    /// The distance between two objects. Panics unless both are below [`n`](Self::n).
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> f64 {
        assert!(i.max(j) < self.n, "object {} of {}", i.max(j), self.n);
        if i == j { 0.0 } else { self.values[triangle::position(self.n, i, j)] }
    }

    /// The greatest distance.
    pub fn greatest(&self) -> f64 {
        self.greatest
    }

    /// Whether the values are only lent.
    pub fn is_borrowed(&self) -> bool {
        matches!(self.values, Storage::Borrowed(_))
    }

    /// The symmetric `n` by `n` table, as SciPy's `squareform` gives it. [`Points::as_mat`] views it as
    /// a faer matrix.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::TooLarge`] if the machine cannot spare its `8 n^2` bytes.
    pub fn to_square(&self) -> Result<Points<'static>> {
        let n = self.n;
        ensure_values(n, n, &format!("the square matrix of {n} objects"))?;
        let mut square = vec![0.0; n * n];
        let bands = parallel::ranges(n, TILE).zip(square.chunks_mut(TILE * n));
        parallel::map(n * n, bands, |(rows, band)| {
            triangle::unfold(n, &self.values, rows, band, n, |distance| distance)
        });
        Points::new(square, n)
    }

    /// Gives up the values.
    #[doc(hidden)]
    pub fn into_storage(self) -> Storage<'a> {
        self.values
    }
}

impl Distances<'static> {
    /// The distances between the rows of `points`, as SciPy's `pdist` gives them. Takes `O(n^2 dims)`
    /// time and `4 n^2` bytes.
    ///
    /// ```
    /// # use cairnstat_linalg_core::{Distances, Error, Metric, Points};
    /// let points = Points::from_rows(&[[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]])?;
    /// assert_eq!(Distances::from_points(&points, Metric::Manhattan)?.values(), [7.0, 14.0, 7.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::Degenerate`], with the row or column, where the metric is undefined, as the cosine
    ///   is for a row of zeros.
    /// - [`ErrorKind::Setting`] for categories that the metric cannot measure, or a power that is not positive.
    /// - [`ErrorKind::OutOfRange`] if a distance is beyond the range of `f64`.
    /// - [`ErrorKind::TooLarge`] if the machine cannot spare the memory.
    pub fn from_points(points: &Points, metric: Metric) -> Result<Self> {
        Self::from_points_with(points, metric, &Control::default())
    }

    /// [`from_points`](Self::from_points) with progress and cancellation.
    pub fn from_points_with(points: &Points, metric: Metric, control: &Control) -> Result<Self> {
        Measure::new_with(points, metric, control)?.distances(control)
    }

    pub(crate) fn measured(measure: &Measure, control: &Control) -> Result<Self> {
        let n = measure.n();
        let mut values = pair_buffer(n)?;
        let greatest = measure.fill_condensed(&mut values, control)?;
        if !greatest.is_finite() {
            return Err(Error::overflow("a distance"));
        }
        Ok(Self { values: Storage::Owned(values), n, greatest })
    }

    /// Checks a square table: symmetric, with a zero diagonal. Differences of rounding size between
    /// the two triangles are averaged. Takes `4 n^2` bytes.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`] if it is not square, [`ErrorKind::Asymmetric`] with the worst pair, and
    /// [`ErrorKind::OutOfRange`] for a negative entry or a diagonal that is not 0.
    pub fn from_square(matrix: &Points) -> Result<Self> {
        Self::from_square_with(matrix, &Control::default())
    }

    /// [`from_square`](Self::from_square) with progress and cancellation.
    pub fn from_square_with(matrix: &Points, control: &Control) -> Result<Self> {
        matrix.require_square("distance")?;
        matrix.require_zero_diagonal()?;
        let n = matrix.n();
        // A small entry may be the difference of large numbers, and carry their rounding.
        let floor = 1e-6 * matrix.magnitude();
        let mut values = pair_buffer(n)?;
        let bands = triangle::split_mut(n, &mut values, parallel::ranges(n, TILE));
        let fold = |(rows, band)| dispatch!(control.level(), _simd => fold_band(matrix, floor, rows, band));
        if parallel::map_stage(control, "distances", n * n / 2, bands, fold)?.contains(&false) {
            let remedy = "make the two entries equal, or use asymmetric scaling";
            require_symmetric(matrix.as_mat(), |i, j| matrix.row(i)[j].abs().max(floor), remedy)?;
        }
        Self::condensed_with(Storage::Owned(values), control)
    }

    /// Calls `distance(i, j)` for each `i < j < n`, on the rayon pool, and checks the answers as
    /// [`condensed`](Self::condensed) does. Takes `4 n^2` bytes.
    pub fn from_fn(n: usize, distance: impl Fn(usize, usize) -> f64 + Sync) -> Result<Self> {
        Self::from_fn_with(n, distance, &Control::default())
    }

    /// [`from_fn`](Self::from_fn) with progress and cancellation.
    pub fn from_fn_with(
        n: usize,
        distance: impl Fn(usize, usize) -> f64 + Sync,
        control: &Control,
    ) -> Result<Self> {
        if n == 0 {
            return Err(Error::shape("there are no rows", "supply at least one object"));
        }
        let mut values = pair_buffer(n)?;
        let bands = triangle::split_mut(n, &mut values, parallel::ranges(n, TILE));
        let fill = |(rows, band): (Range<usize>, &mut [f64])| {
            for columns in parallel::ranges(n, TILE).skip(rows.start / TILE) {
                for i in rows.clone() {
                    let start = triangle::row_start(n, i) - triangle::row_start(n, rows.start);
                    for j in columns.start.max(i + 1)..columns.end {
                        band[start + j - i - 1] = distance(i, j);
                    }
                }
            }
        };
        parallel::map_stage(control, "distances", triangle::pair_count(n), bands, fill)?;
        Self::condensed_with(Storage::Owned(values), control)
    }
}

/// Writes the mean of the two triangles for `rows`, and returns whether they agree up to rounding.
#[inline(always)]
fn fold_band(matrix: &Points, floor: f64, rows: Range<usize>, band: &mut [f64]) -> bool {
    /// Values in a cache line.
    const LINE: usize = 8;
    let n = matrix.n();
    // A tile from below the diagonal, transposed. The padding spreads its rows over the cache's sets.
    let mut mirrored = [[0.0; TILE + LINE]; TILE];
    let mut agree = true;
    for columns in parallel::ranges(n, TILE).skip(rows.start / TILE) {
        for (k, j) in columns.clone().enumerate() {
            let ahead = matrix.row((j + 8).min(n - 1));
            for line in ahead[rows.clone()].iter().step_by(LINE) {
                prefetch(line);
            }
            for (row, &value) in mirrored.iter_mut().zip(&matrix.row(j)[rows.clone()]) {
                row[k] = value;
            }
        }
        for (i, mirrored) in rows.clone().zip(&mirrored).filter(|(i, _)| i + 1 < columns.end) {
            let first = columns.start.max(i + 1);
            for line in matrix.row(i)[columns.end..].iter().step_by(LINE).take(TILE / LINE) {
                prefetch(line);
            }
            let start = triangle::position(n, i, first) - triangle::row_start(n, rows.start);
            let upper = &matrix.row(i)[first..columns.end];
            let lower = &mirrored[first - columns.start..];
            for (mean, (above, below)) in band[start..].iter_mut().zip(upper.iter().zip(lower)) {
                let middle = above + (below - above) / 2.0;
                // One less a similarity can round to just under 0.
                *mean = if middle < 0.0 && middle >= -floor { 0.0 } else { middle };
                agree &= (below - above).abs() <= ROUNDING * above.abs().max(floor);
            }
        }
    }
    agree
}

fn pair_buffer(n: usize) -> Result<Buffer> {
    Buffer::zeros(triangle::pair_count(n), &format!("the distances between {n} objects"))
}

/// Lends distances to a function that can also take them over.
impl<'a> From<&'a Distances<'_>> for Distances<'a> {
    fn from(distances: &'a Distances<'_>) -> Self {
        Self {
            values: Storage::Borrowed(&distances.values),
            n: distances.n,
            greatest: distances.greatest,
        }
    }
}
