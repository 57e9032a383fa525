//! What every result class can do: hand out its values, show itself, and be stored.

use std::path::PathBuf;

use cairnstat::Points;
use cairnstat::hcluster::Merge;
use cairnstat_analysis::{Report, svg_to_png};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arrays::{self, Array};
use crate::errors::invalid;
use crate::threads::{self, LONG};

/// A value of a report, as Python gets it.
pub trait Attribute {
    fn hand_out(self, py: Python) -> PyResult<Array>;
}

impl Attribute for &Vec<f64> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        Ok(PyArray1::from_slice(py, self).into_any())
    }
}

impl Attribute for &Vec<usize> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        Ok(arrays::indices(py, self.iter().copied()))
    }
}

impl Attribute for &Vec<Vec<f64>> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        arrays::matrix(py, self.concat(), self.first().map_or(0, Vec::len))
    }
}

impl Attribute for &Vec<[f64; 3]> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        arrays::matrix(py, self.as_flattened().to_vec(), 3)
    }
}

impl Attribute for &Points<'_> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        PyArray1::from_slice(py, self.values()).call_method1("reshape", (self.n(), self.dims()))
    }
}

impl Attribute for &Vec<Merge> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        let row = |merge: &Merge| {
            [merge.left as f64, merge.right as f64, merge.height, merge.size as f64]
        };
        arrays::matrix(py, self.iter().flat_map(row).collect(), 4)
    }
}

impl<T: Attribute> Attribute for Option<T> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        self.map_or_else(|| py.None().into_bound_py_any(py), |value| value.hand_out(py))
    }
}

/// A number, a name, or a small structure, which becomes lists and dictionaries.
pub struct Plain<T>(pub T);

impl<T: Serialize> Attribute for Plain<T> {
    fn hand_out(self, py: Python) -> PyResult<Array> {
        pythonize::pythonize(py, &self.0).map_err(invalid)
    }
}

/// The `labels`, unless they are the rows' numbers from 0.
pub fn spellings(labels: &[String]) -> Plain<Option<&[String]>> {
    let are_numbers = labels.iter().zip(0usize..).all(|(label, row)| label.parse() == Ok(row));
    Plain((!are_numbers).then_some(labels))
}

/// The report's values, with the numbers behind its figure if it has one.
pub fn state<'py>(py: Python<'py>, report: &(impl Report + Sync)) -> PyResult<Array<'py>> {
    let state = Plain(report).hand_out(py)?;
    if let Ok(drawing) = threads::run(py, LONG, |_| report.drawing())? {
        state.set_item("drawing", Plain(drawing).hand_out(py)?)?;
    }
    Ok(state)
}

pub fn restore<T: DeserializeOwned>(state: &Bound<PyAny>) -> PyResult<T> {
    pythonize::depythonize(state).map_err(invalid)
}

/// Declares the class around a report, with a getter for each attribute, and then its own methods.
macro_rules! result_class {
    (
        $class:ident($type:ty), |$report:ident| { $($name:ident: $value:expr,)* }
        $($methods:tt)*
    ) => {
        #[pyclass(frozen, module = "cairnstat._native")]
        pub struct $class(pub $type);

        #[pymethods]
        impl $class {
            $(#[getter]
            fn $name<'py>(&self, py: Python<'py>) -> PyResult<$crate::arrays::Array<'py>> {
                let $report = &self.0;
                $crate::results::Attribute::hand_out($value, py)
            })*

            /// `None` for a result that read no table, or did not record it.
            #[getter]
            fn read<'py>(&self, py: Python<'py>) -> PyResult<$crate::arrays::Array<'py>> {
                let read = Some(&self.0.read).filter(|read| read.rows > 0);
                $crate::results::Attribute::hand_out($crate::results::Plain(read), py)
            }

            fn warnings(&self) -> Vec<$crate::errors::Caution> {
                $crate::errors::cautions(self.0.warnings())
            }

            fn json(&self, py: Python) -> PyResult<String> {
                py.detach(|| serde_json::to_string(&self.0)).map_err($crate::errors::invalid)
            }

            fn summary(&self, py: Python) -> String {
                py.detach(|| self.0.summary().lines.join("\n"))
            }

            fn svg(&self, py: Python) -> PyResult<String> {
                $crate::errors::run_analysis(py, LONG, |_| Ok(self.0.figure()?.to_svg()))
            }

            fn page(&self, py: Python) -> PyResult<String> {
                $crate::errors::run_analysis(py, LONG, |_| self.0.page(&$crate::errors::Keywords))
            }

            fn state<'py>(&self, py: Python<'py>) -> PyResult<$crate::arrays::Array<'py>> {
                $crate::results::state(py, &self.0)
            }

            #[staticmethod]
            fn restore(state: &Bound<PyAny>) -> PyResult<Self> {
                $crate::results::restore(state).map(Self)
            }

            $($methods)*
        }
    };
}
pub(crate) use result_class;

/// Writes a page or a figure whole or not at all, the figure `as_png` if asked.
#[pyfunction]
pub fn save_figure(py: Python, path: PathBuf, text: String, as_png: bool) -> PyResult<()> {
    threads::run(py, LONG, |_| {
        let contents = if as_png { svg_to_png(&text)? } else { text.into_bytes() };
        cairnstat_table::write_atomically(&[(&path, contents)])
            .map_err(|error| std::io::Error::other(error).into())
    })?
}
