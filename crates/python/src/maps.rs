//! What is done with a finished map.

use cairnstat::Points;
use cairnstat::mds::{self, Alignment};
use cairnstat_analysis::{MdsOptions, SavedMap};
use cairnstat_linalg_core::{ensure_values, parallel};
use pyo3::prelude::*;

use crate::arrays::{self, Array, Floats};
use crate::errors::{self, invalid, run, run_analysis};
use crate::tables::{Source, Table};
use crate::threads::LONG;

#[pyclass(frozen, module = "cairnstat._native")]
pub struct Placer(SavedMap<'static>);

#[pymethods]
impl Placer {
    /// A map of points is `made_from` their table, and options as JSON.
    #[new]
    fn new(py: Python, json: &str, mut made_from: Option<(Table, String)>) -> PyResult<Self> {
        let options: Option<MdsOptions> =
            made_from.as_ref().map(|(_, options)| errors::options(options)).transpose()?;
        let frame = made_from.as_mut().map(|(table, _)| table.owned_source()).transpose()?;
        run_analysis(py, LONG, |control| {
            let sheet = frame.map(Source::open).transpose()?;
            SavedMap::read_with(json, sheet.zip(options.as_ref()), control).map(Self)
        })
    }

    fn place<'py>(&self, py: Python<'py>, mut new: Table) -> PyResult<Array<'py>> {
        let new = new.source()?;
        arrays::of_points(py, run_analysis(py, LONG, |control| self.0.place(new.open()?, control))?)
    }

    fn trajectory<'py>(
        &self,
        py: Python<'py>,
        variable: &str,
        values: Floats,
    ) -> PyResult<Array<'py>> {
        let values = arrays::values(&values)?;
        arrays::of_points(
            py,
            run_analysis(py, LONG, |control| self.0.trajectory(variable, values, control))?,
        )
    }
}

/// A number that changes if the values do, or their order.
#[pyfunction]
pub fn fingerprint(py: Python, values: Floats) -> PyResult<u64> {
    let mix = |sum: u64, (bits, place): (u64, u64)| {
        sum.wrapping_add((bits ^ bits >> 32).wrapping_mul(2 * place + 1))
    };
    let values = arrays::values(&values)?;
    run(py, values.len() / 4, |_| {
        let parts = parallel::map(values.len() / 4, values.chunks(1 << 16), |piece| {
            piece.iter().map(|value| value.to_bits()).zip(0..).fold(0, mix)
        });
        Ok(parts.into_iter().zip(0..).fold(0, mix))
    })
}

/// The moved map, and the rest of the alignment as JSON.
#[pyfunction]
pub fn procrustes<'py>(
    py: Python<'py>,
    target: Floats,
    map: Floats,
    resize: bool,
) -> PyResult<(Array<'py>, String)> {
    let (target, map) = (arrays::rows(&target)?, arrays::rows(&map)?);
    let dims = target.1.max(map.1);
    let work = map.0.len().max(dims * dims).saturating_mul(2 * dims);
    let mut alignment = run(py, work, |control| {
        // The rotation goes to Python as text, and is read there as lists of floats.
        ensure_values(dims, 24 * dims, &format!("the rotation of {dims} axes")).map_err(
            |error| error.with_remedy("give a row for each object and a column for each axis"),
        )?;
        let (target, map) = (Points::new(target.0, target.1)?, Points::new(map.0, map.1)?);
        mds::procrustes_with(&target, &map, resize, control)
    })?;
    let moved = std::mem::replace(&mut alignment.coordinates, alignment.rotation.clone());
    Ok((arrays::of_points(py, moved)?, serde_json::to_string(&alignment).map_err(invalid)?))
}

#[pyfunction]
pub fn align<'py>(py: Python<'py>, alignment: &str, positions: Floats) -> PyResult<Array<'py>> {
    let (alignment, (values, dims)): (Alignment, _) =
        (serde_json::from_str(alignment).map_err(invalid)?, arrays::rows(&positions)?);
    let work = values.len().saturating_mul(alignment.rotation.dims().pow(2));
    let moved =
        run(py, work, |control| alignment.apply_rows(&Points::new(values, dims)?, control))?;
    arrays::of_points(py, moved)
}
