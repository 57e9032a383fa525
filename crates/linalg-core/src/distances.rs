//! Checked distances between every pair of objects.

use std::ops::{Deref, Range};

use crate::simd::{dispatch, prefetch};
use crate::square::{ROUNDING, require_symmetric};
use crate::{Buffer, Control, Error, ErrorKind, Measure, Metric, Place, Points, Result};
use crate::{parallel, stats, triangle};

/// Tiles of this side keep a matrix and its transpose, or a table of rows, in cache.
const TILE: usize = 64;

/// Values that are lent or handed over.
#[derive(Debug)]
pub enum Storage<'a> {
    /// The caller keeps the values, and they are never written.
    Borrowed(&'a [f64]),
    /// The values were handed over, and may be overwritten.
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
#[derive(Debug)]
pub struct Distances<'a> {
    values: Storage<'a>,
    n: usize,
    greatest: f64,
}

impl<'a> Distances<'a> {
    /// Checks condensed distances, borrowed or owned. An empty list is one object.
    pub fn condensed(values: impl Into<Storage<'a>>) -> Result<Self> {
        Self::condensed_with(values, &Control::default())
    }

    /// [`condensed`](Self::condensed) at the SIMD level of `control`.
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

    /// The distance between two objects.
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

    /// Gives up the values.
    pub fn into_storage(self) -> Storage<'a> {
        self.values
    }
}

impl Distances<'static> {
    /// The distances between the rows of `points`. Takes `4 n^2` bytes.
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
    /// the two triangles are averaged.
    pub fn from_square(matrix: &Points) -> Result<Self> {
        Self::from_square_with(matrix, &Control::default())
    }

    /// [`from_square`](Self::from_square) with progress and cancellation.
    pub fn from_square_with(matrix: &Points, control: &Control) -> Result<Self> {
        matrix.require_square("distance")?;
        matrix.require_zero_diagonal()?;
        let (n, floor) = (matrix.n(), 1e-6 * matrix.magnitude());
        let mut values = pair_buffer(n)?;
        let bands = triangle::split_mut(n, &mut values, parallel::ranges(n, TILE));
        let fold = |(rows, band)| dispatch!(control.level(), _simd => fold_band(matrix, floor, rows, band));
        if parallel::map_stage(control, "distances", n * n / 2, bands, fold)?.contains(&false) {
            let remedy = "make the two entries equal, or use asymmetric scaling";
            require_symmetric(matrix.as_mat(), |i, j| matrix.row(i)[j].abs().max(floor), remedy)?;
        }
        Self::condensed_with(Storage::Owned(values), control)
    }

    /// Calls `distance(i, j)` for each `i < j < n`, on the rayon pool, and checks the answers.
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
        parallel::map_stage(
            control,
            "distances",
            triangle::pair_count(n),
            bands,
            |(rows, band)| {
                for columns in parallel::ranges(n, TILE).skip(rows.start / TILE) {
                    for i in rows.clone() {
                        let start = triangle::row_start(n, i) - triangle::row_start(n, rows.start);
                        for j in columns.start.max(i + 1)..columns.end {
                            band[start + j - i - 1] = distance(i, j);
                        }
                    }
                }
            },
        )?;
        Self::condensed_with(Storage::Owned(values), control)
    }
}

/// Writes the mean of the two triangles for `rows`, and returns whether they agree up to rounding.
#[inline(always)]
fn fold_band(matrix: &Points, floor: f64, rows: Range<usize>, band: &mut [f64]) -> bool {
    let (n, mut mirrored, mut agree) = (matrix.n(), [[0.0; TILE + 8]; TILE], true);
    for columns in parallel::ranges(n, TILE).skip(rows.start / TILE) {
        for (k, j) in columns.clone().enumerate() {
            matrix.row((j + 8).min(n - 1))[rows.clone()].iter().step_by(8).for_each(prefetch);
            for (row, &value) in mirrored.iter_mut().zip(&matrix.row(j)[rows.clone()]) {
                row[k] = value;
            }
        }
        for (i, mirrored) in rows.clone().zip(&mirrored).filter(|(i, _)| i + 1 < columns.end) {
            let first = columns.start.max(i + 1);
            matrix.row(i)[columns.end..].iter().step_by(8).take(TILE / 8).for_each(prefetch);
            let means =
                &mut band[triangle::position(n, i, first) - triangle::row_start(n, rows.start)..];
            let pairs =
                matrix.row(i)[first..columns.end].iter().zip(&mirrored[first - columns.start..]);
            for (mean, (above, below)) in means.iter_mut().zip(pairs) {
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
