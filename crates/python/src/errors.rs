//! Our errors as Python's, with pandas labels in place of indices.

use std::fmt::Display;

use cairnstat::{Control, ErrorKind};
use cairnstat_linalg_core::Naming;
use cairnstat_table::Setting;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::threads;

/// The argument that the numbers came from. If it has an `index` or `columns`, errors use them.
pub struct Labels<'a, 'py>(pub &'a Bound<'py, PyAny>);

impl Labels<'_, '_> {
    fn name(&self, noun: &str, attribute: &str, index: usize) -> String {
        match self.0.getattr(attribute).and_then(|labels| labels.get_item(index)) {
            Ok(label) if label.to_string() != index.to_string() => format!("{noun} \"{label}\""),
            _ => format!("{noun} {index}"),
        }
    }

    /// [`threads::run`] for a job that can fail.
    pub fn run<T: Send>(
        &self,
        work: usize,
        job: impl FnOnce(&Control) -> cairnstat::Result<T> + Send,
    ) -> PyResult<T> {
        threads::run(self.0.py(), work, job)?
            .map_err(|error| raised(error.kind(), error.describe(self)))
    }
}

impl Naming for Labels<'_, '_> {
    fn row(&self, index: usize) -> String {
        self.name("row", "index", index)
    }

    fn column(&self, index: usize) -> String {
        self.name("column", "columns", index)
    }
}

/// [`Labels::run`] without labels.
pub fn run<T: Send>(
    py: Python,
    work: usize,
    job: impl FnOnce(&Control) -> cairnstat::Result<T> + Send,
) -> PyResult<T> {
    Labels(py.None().bind(py)).run(work, job)
}

/// [`threads::run`] for an analysis, whose errors have their labels already.
pub fn run_analysis<T: Send>(
    py: Python,
    work: usize,
    job: impl FnOnce(&Control) -> cairnstat_analysis::Result<T> + Send,
) -> PyResult<T> {
    threads::run(py, work, job)?.map_err(|error| raised(error.kind(), error.describe(&keywords)))
}

/// A way out as keyword arguments, such as `long=["date", "ticker", "close"]`.
fn keywords(way: &[Setting]) -> String {
    let keyword = |Setting { name, values, .. }: &Setting| match &values[..] {
        [] => format!("{name}=True"),
        [count] if *name == "rows" => format!("{name}={count}"),
        [value] => format!("{name}={value:?}"),
        values => format!("{name}={values:?}"),
    };
    Vec::from_iter(way.iter().map(keyword)).join(", ")
}

fn raised(kind: ErrorKind, message: String) -> PyErr {
    if kind == ErrorKind::TooLarge {
        PyMemoryError::new_err(message)
    } else {
        PyValueError::new_err(message)
    }
}

pub fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// An options struct from a JSON object. An error names the option at fault.
pub fn options<T: serde::de::DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| {
        let given: serde_json::Map<_, _> = serde_json::from_str(json).unwrap_or_default();
        let alone = |(name, value): (String, serde_json::Value)| {
            let error = serde_json::from_value::<T>(serde_json::json!({ &name: value })).err()?;
            let (place, problem) = (format!("`{name}`: "), error.to_string());
            Some(invalid(format!("{place}{}", problem.trim_start_matches(&place))))
        };
        given.into_iter().find_map(alone).unwrap_or_else(|| invalid(error))
    })
}
