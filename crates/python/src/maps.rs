//! What is done with a finished map.

use cairnstat::mds::{self, Alignment};
use cairnstat::{Control, Points};
use cairnstat_analysis::{MdsOptions, SavedMap};
use cairnstat_table::Sheet;
use pyo3::prelude::*;

use crate::arrays::{self, Array, Floats, Table};
use crate::errors::{self, invalid, run, run_analysis};
use crate::threads::LONG;

/// For a map of points, their table and the options as JSON.
type MadeFrom<'py> = Option<(Table<'py>, String)>;

fn on_map<'py>(
    py: Python<'py>,
    json: &str,
    mut made_from: MadeFrom,
    job: impl FnOnce(&SavedMap, &Control) -> cairnstat_analysis::Result<Points<'static>> + Send,
) -> PyResult<Array<'py>> {
    let options: Option<MdsOptions> =
        made_from.as_ref().map(|(_, options)| errors::options(options)).transpose()?;
    let frame = made_from.as_mut().map(|(table, _)| table.frame()).transpose()?;
    let points = run_analysis(py, LONG, |control| {
        let sheet = frame.map(Sheet::from_frame).transpose()?;
        job(&SavedMap::read(json, sheet.zip(options.as_ref()))?, control)
    })?;
    arrays::of_points(py, &points)
}

#[pyfunction]
pub fn place<'py>(
    py: Python<'py>,
    json: &str,
    made_from: MadeFrom,
    mut new: Table,
) -> PyResult<Array<'py>> {
    let new = new.frame()?;
    on_map(py, json, made_from, |map, control| map.place(Sheet::from_frame(new)?, control))
}

#[pyfunction]
pub fn trajectory<'py>(
    py: Python<'py>,
    json: &str,
    made_from: MadeFrom,
    variable: &str,
    values: Floats,
) -> PyResult<Array<'py>> {
    let values = arrays::values(&values)?;
    on_map(py, json, made_from, |map, control| map.trajectory(variable, values, control))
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
    let mut alignment = run(py, 4 * map.0.len(), |_| {
        mds::procrustes(&Points::new(target.0, target.1)?, &Points::new(map.0, map.1)?, resize)
    })?;
    let moved = std::mem::replace(&mut alignment.coordinates, alignment.rotation.clone());
    Ok((arrays::of_points(py, &moved)?, serde_json::to_string(&alignment).map_err(invalid)?))
}

#[pyfunction]
pub fn align<'py>(py: Python<'py>, alignment: &str, positions: Floats) -> PyResult<Array<'py>> {
    let (alignment, (values, dims)): (Alignment, _) =
        (serde_json::from_str(alignment).map_err(invalid)?, arrays::rows(&positions)?);
    let moved = run(py, values.len(), |_| {
        Ok(Points::new(values, dims)?
            .rows()
            .flat_map(|position| alignment.apply(position))
            .collect())
    })?;
    arrays::matrix(py, moved, alignment.rotation.dims())
}
