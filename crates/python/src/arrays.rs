//! NumPy arrays in and out. The Python part has made each input aligned, in C order, and
//! `float64` unless it is [`Numbers`].

use cairnstat::{Distances, Points};
use cairnstat_linalg_core::{Buffer, Storage, Values};
use numpy::ndarray::ArrayViewMutD;
use numpy::{
    Element, IntoPyArray, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::errors::invalid;

pub type Floats<'py> = PyReadonlyArrayDyn<'py, f64>;
pub type Array<'py> = Bound<'py, PyAny>;

/// An array that may also be `float32`, and is then used as it is.
pub enum Numbers<'py> {
    Wide(Floats<'py>),
    Narrow(PyReadonlyArrayDyn<'py, f32>),
}

impl<'py> FromPyObject<'_, 'py> for Numbers<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        array.extract().map(Self::Wide).or_else(|_| array.extract().map(Self::Narrow))
    }
}

impl<'py> Numbers<'py> {
    pub fn untyped(&self) -> &Bound<'py, PyUntypedArray> {
        match self {
            Self::Wide(array) => array.as_untyped(),
            Self::Narrow(array) => array.as_untyped(),
        }
    }

    /// As [`rows`].
    pub fn rows(&self) -> PyResult<(Values<'_>, usize)> {
        let values = match self {
            Self::Wide(array) => values(array)?.into(),
            Self::Narrow(array) => Values::from_f32(values(array)?),
        };
        Ok((values, self.untyped().shape().get(1).copied().unwrap_or(1)))
    }
}

/// The values, row after row.
pub fn values<'a, T: Element>(array: &'a PyReadonlyArrayDyn<T>) -> PyResult<&'a [T]> {
    // `as_slice` alone would also accept Fortran order.
    array
        .as_slice()
        .ok()
        .filter(|_| array.is_c_contiguous())
        .ok_or_else(|| invalid("the array is not in C order"))
}

/// The values, and the number of columns, which is 1 for a flat array.
pub fn rows<'a>(array: &'a Floats) -> PyResult<(&'a [f64], usize)> {
    Ok((values(array)?, array.shape().get(1).copied().unwrap_or(1)))
}

pub fn flat<T: Element>(py: Python, values: impl IntoIterator<Item = T>) -> Array {
    Vec::from_iter(values).into_pyarray(py).into_any()
}

pub fn indices(py: Python, values: impl IntoIterator<Item = usize>) -> Array {
    flat(py, values.into_iter().map(|index| index as i64))
}

pub fn matrix<T: Element>(py: Python, values: Vec<T>, columns: usize) -> PyResult<Array> {
    let shape = [values.len() / columns.max(1), columns];
    Ok(values.into_pyarray(py).reshape(shape)?.into_any())
}

pub fn of_points<'py>(py: Python<'py>, points: Points) -> PyResult<Array<'py>> {
    let dims = points.dims();
    matrix(py, points.into_values(), dims)
}

/// Keeps a buffer alive for the array that views it.
#[pyclass]
struct Owner(Buffer);

/// Hands `buffer` to NumPy without a copy.
pub fn of_buffer<'py>(py: Python<'py>, buffer: Buffer, shape: &[usize]) -> PyResult<Array<'py>> {
    let owner = Bound::new(py, Owner(buffer))?;
    let mut values = owner.borrow_mut();
    let view = ArrayViewMutD::from_shape(shape, &mut values.0).map_err(invalid)?;
    #[allow(unsafe_code)]
    // SAFETY: the array holds a reference to `owner`, whose buffer is never resized or used again.
    let array = unsafe { PyArrayDyn::borrow_from_array(&view, owner.clone().into_any()) };
    Ok(array.into_any())
}

pub fn of_distances<'py>(py: Python<'py>, distances: Distances) -> PyResult<Array<'py>> {
    let shape = [distances.values().len()];
    match distances.into_storage() {
        Storage::Owned(buffer) => of_buffer(py, buffer, &shape),
        Storage::Borrowed(values) => Ok(flat(py, values.iter().copied())),
    }
}
