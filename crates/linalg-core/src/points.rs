//! A checked table of finite numbers.

use std::borrow::Cow;

use faer::MatRef;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, ErrorKind, Place, Result, Values, ensure_values, parallel, stats};

/// Finite numbers with a row per object and a column per variable, and at least one of each.
///
/// It is stored by rows, and borrows input that is laid out so. Distances and trees read `f32` input
/// where it lies. A method here that lends `f64` values first widens it all, once, which is exact and
/// takes 8 bytes a value. Serde writes a list of rows.
///
/// ```
/// # use cairnstat_linalg_core::{Error, Points};
/// let points = Points::new(&[0.0, 0.5, 3.0, 4.0], 2)?;
/// assert_eq!(points.row(1), [3.0, 4.0]);
///
/// let embeddings: Vec<f32> = vec![0.0, 0.5, 3.0, 4.0];
/// assert_eq!(Points::from_f32(&embeddings, 2)?, points);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
///
/// Each constructor reads the values once. It gives [`ErrorKind::Shape`] unless they make one or more
/// whole rows, and [`ErrorKind::NotFinite`], with the cell, for a NaN or an infinity.
#[derive(Clone, Debug, PartialEq)]
pub struct Points<'a> {
    values: Values<'a>,
    dims: usize,
    magnitude: f64,
    categories: Vec<usize>,
}

impl<'a> Points<'a> {
    /// Checks `values`, which hold one row of `dims` numbers after another.
    pub fn new(values: impl Into<Cow<'a, [f64]>>, dims: usize) -> Result<Self> {
        Self::from_values(values.into().into(), dims)
    }

    /// [`new`](Self::new) for `f32` values.
    pub fn from_f32(values: impl Into<Cow<'a, [f32]>>, dims: usize) -> Result<Self> {
        Self::from_values(Values::from_f32(values), dims)
    }

    /// [`new`](Self::new) for values of either width.
    #[doc(hidden)]
    pub fn from_values(values: Values<'a>, dims: usize) -> Result<Self> {
        if values.is_empty() {
            return Err(Error::shape("there are no rows", "supply at least one row of numbers"));
        }
        if !values.len().is_multiple_of(dims) {
            let problem = format!("{} values do not make whole rows of {dims}", values.len());
            return Err(Error::shape(problem, "check the number of columns"));
        }
        let magnitude = finite_magnitude(&values)
            .map_err(|at| Error::not_finite(Place::Cell(at / dims, at % dims), values.at(at)))?;
        Ok(Self { values, dims, magnitude, categories: Vec::new() })
    }

    /// Copies and checks rows of equal length.
    pub fn from_rows<R: AsRef<[f64]>>(rows: &[R]) -> Result<Self> {
        let dims = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(ragged) = rows.iter().position(|row| row.as_ref().len() != dims) {
            let found = rows[ragged].as_ref().len();
            let problem = format!("it has {found} values where the first row has {dims}");
            let remedy = "give every row the same columns";
            return Err(Error::new(ErrorKind::Shape, Place::Row(ragged), problem, remedy));
        }
        Self::new(rows.iter().flat_map(|row| row.as_ref()).copied().collect::<Vec<_>>(), dims)
    }

    /// Checks a faer matrix, and copies it unless its rows lie one after another.
    pub fn from_mat(matrix: MatRef<'a, f64>) -> Result<Self> {
        Self::new(by_rows(matrix)?, matrix.ncols())
    }

    /// [`from_mat`](Self::from_mat) for `f32` values.
    pub fn from_mat_f32(matrix: MatRef<'a, f32>) -> Result<Self> {
        Self::from_f32(by_rows(matrix)?, matrix.ncols())
    }

    /// Checks an ndarray view, and copies it unless it is in standard layout.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray(array: ndarray::ArrayView2<'a, f64>) -> Result<Self> {
        match array.to_slice() {
            Some(values) => Self::new(values, array.ncols()),
            None => Self::new(array.iter().copied().collect::<Vec<_>>(), array.ncols()),
        }
    }

    /// [`from_ndarray`](Self::from_ndarray) for `f32` values.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray_f32(array: ndarray::ArrayView2<'a, f32>) -> Result<Self> {
        match array.to_slice() {
            Some(values) => Self::from_f32(values, array.ncols()),
            None => Self::from_f32(array.iter().copied().collect::<Vec<_>>(), array.ncols()),
        }
    }

    /// Marks `columns` as categories, whose whole numbers are codes and not amounts. Fails if one is
    /// not a column of whole numbers.
    pub fn with_categories(self, columns: Vec<usize>) -> Result<Self> {
        let holds_codes =
            |j: usize| j < self.dims && self.column(j).all(|code| code.fract() == 0.0);
        if let Some(&j) = columns.iter().find(|&&j| !holds_codes(j)) {
            let problem = "it is not a column of whole numbers";
            let remedy = "number its categories 0, 1, 2 and so on";
            return Err(Error::new(ErrorKind::OutOfRange, Place::Column(j), problem, remedy));
        }
        Ok(Self { categories: columns, ..self })
    }

    /// The columns marked as categories.
    pub fn categories(&self) -> &[usize] {
        &self.categories
    }

    /// The number of rows.
    pub fn n(&self) -> usize {
        self.values.len() / self.dims
    }

    /// The number of columns.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// Row `i`.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.dims..][..self.dims]
    }

    /// Each row in turn.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.dims)
    }

    /// The values of column `j`.
    pub fn column(&self, j: usize) -> impl ExactSizeIterator<Item = f64> + Clone {
        assert!(j < self.dims, "column {j} of {}", self.dims);
        (0..self.n()).map(move |i| self.values.at(i * self.dims + j))
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values, in the width in which they came.
    #[doc(hidden)]
    pub fn stored(&self) -> &Values<'a> {
        &self.values
    }

    /// The greatest absolute value.
    pub fn magnitude(&self) -> f64 {
        self.magnitude
    }

    /// The table as a faer matrix, without a copy.
    pub fn as_mat(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.n(), self.dims)
    }

    /// Gives up the values.
    pub fn into_values(self) -> Vec<f64> {
        self.values.into_wide().into_owned()
    }

    /// A copy of these `rows`, of which there must be some.
    #[doc(hidden)]
    pub fn picked(&self, rows: &[usize]) -> Points<'static> {
        let positions = rows.iter().flat_map(|&i| i * self.dims..(i + 1) * self.dims);
        let picked = Points::from_values(self.values.picked(positions), self.dims);
        Points { categories: self.categories.clone(), ..picked.expect("some finite rows") }
    }

    /// The same points, no longer borrowed.
    pub fn into_owned(self) -> Points<'static> {
        Points { values: self.values.into_owned(), ..self }
    }
}

/// The greatest absolute value, or the position of the first that is not finite.
fn finite_magnitude(values: &Values) -> Result<f64, usize> {
    let Some(narrow) = values.as_f32() else {
        return stats::finite_range(values).map(|(low, high)| high.max(-low));
    };
    // Bits order as non-negative numbers do, with infinity and NaN above the rest.
    let greatest = |piece: &[f32]| piece.iter().fold(0, |most, x| x.abs().to_bits().max(most));
    let pieces = parallel::map(narrow.len() / 4, narrow.chunks(parallel::THREADED_WORK), greatest);
    match f32::from_bits(pieces.into_iter().max().unwrap_or(0)) {
        magnitude if magnitude.is_finite() => Ok(magnitude.into()),
        _ => Err(narrow.iter().position(|value| !value.is_finite()).unwrap_or(0)),
    }
}

/// The entries of `matrix`, row after row. They are copied unless they lie so.
fn by_rows<T: Copy>(matrix: MatRef<'_, T>) -> Result<Cow<'_, [T]>> {
    let (n, dims) = matrix.shape();
    let lies_so = (dims == 1 || matrix.col_stride() == 1) && matrix.row_stride() == dims as isize;
    if lies_so && n > 0 && dims > 0 {
        // SAFETY: with these strides the view's elements are exactly the `n * dims` consecutive
        // values from its pointer, and `MatRef` lends them, initialised, for its lifetime.
        #[allow(unsafe_code)]
        return Ok(unsafe { std::slice::from_raw_parts(matrix.as_ptr(), n * dims) }.into());
    }
    ensure_values(n, dims, "a copy of the points")?;
    Ok(matrix.row_iter().flat_map(|row| row.iter().copied()).collect())
}

impl Serialize for Points<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

impl<'de> Deserialize<'de> for Points<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_rows(&Vec::<Vec<f64>>::deserialize(deserializer)?)
            .map_err(serde::de::Error::custom)
    }
}
