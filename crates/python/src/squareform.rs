//! Between a square matrix and its upper triangle. As in SciPy, the entries need not be distances.

use cairnstat::{Distances, Error, Points};
use cairnstat_linalg_core::{Buffer, Storage, parallel, triangle};
use pyo3::prelude::*;

use crate::arrays::{self, Array, Floats};
use crate::errors::{Labels, run};

const TILE: usize = 64;

#[pyfunction]
pub fn condense<'py>(
    square: Floats<'py>,
    checks: bool,
    source: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let (values, n) = arrays::rows(&square)?;
    let condensed = Labels(source).run(values.len(), |_| {
        if checks {
            let is_exact = || {
                (0..n).all(|i| values[i * n + i] == 0.0)
                    && triangle::pairs(n).all(|(i, j)| values[i * n + j] == values[j * n + i])
            };
            match Points::new(values, n)
                .and_then(|matrix| Distances::from_square(&matrix))
                .map(Distances::into_storage)
            {
                Ok(Storage::Owned(distances)) => return Ok(distances),
                Err(error) if !is_exact() => return Err(error),
                _ => {}
            }
        }
        let mut upper = Buffer::zeros(triangle::pair_count(n), "the condensed matrix")?;
        let bands = triangle::split_mut(n, &mut upper, parallel::ranges(n, TILE));
        parallel::map(values.len() / 4, bands, |(rows, mut band)| {
            for i in rows {
                let row = &values[i * n..][i + 1..n];
                band.split_off_mut(..row.len()).expect("a row of the band").copy_from_slice(row);
            }
        });
        Ok(upper)
    })?;
    arrays::of_buffer(source.py(), condensed, &[triangle::pair_count(n)])
}

#[pyfunction]
pub fn expand<'py>(py: Python<'py>, condensed: Floats<'py>) -> PyResult<Array<'py>> {
    let upper = arrays::values(&condensed)?;
    let n = (2 * upper.len()).isqrt() + 1;
    let square = run(py, n * n, |_| {
        if triangle::pair_count(n) != upper.len() {
            let problem = format!("{} values are not n (n - 1) / 2 for any n", upper.len());
            return Err(Error::shape(problem, "list each pair once, without the diagonal"));
        }
        let mut square = Buffer::zeros(n * n, "the square matrix")?;
        parallel::map(
            n * n / 2,
            square.chunks_mut(TILE * n).zip(parallel::ranges(n, TILE)),
            |(band, rows)| triangle::unfold(n, upper, rows, band, n, |value| value),
        );
        Ok(square)
    })?;
    arrays::of_buffer(py, square, &[n, n])
}
