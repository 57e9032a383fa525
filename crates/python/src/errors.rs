//! Our errors and warnings as Python's, with keywords for options, and pandas labels for indices.

use std::fmt::Display;

use cairnstat::{Control, ErrorKind};
use cairnstat_analysis::{Error, Warning};
use cairnstat_linalg_core::Naming;
use cairnstat_table::{Setting, Vocabulary, WarningKind};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::threads;

/// Options as keyword arguments, such as `long=["date", "ticker", "close"]`.
pub struct Keywords;

impl Vocabulary for Keywords {
    fn way(&self, settings: &[Setting], side: Option<&str>) -> String {
        let keyword = |Setting { name, values, .. }: &Setting| match (side, *name, &values[..]) {
            // A second table takes no keywords, so it is the frame that must change.
            (Some(side), "labels", [column]) => format!("`{side}` with {column:?} as its index"),
            (Some(side), "exclude", columns) => format!("`{side}` without {columns:?}"),
            (_, _, []) => format!("{name}=True"),
            (_, "rows", [count]) => format!("{name}={count}"),
            (_, _, [value]) => format!("{name}={value:?}"),
            (_, _, values) => format!("{name}={values:?}"),
        };
        Vec::from_iter(settings.iter().map(keyword)).join(", ")
    }
}

/// A `ValueError` or `MemoryError`, with the attributes `kind`, `place` and `remedy`.
pub fn raised(py: Python, error: &Error) -> PyErr {
    let message = error.describe(&Keywords);
    let raised = match error.kind() {
        ErrorKind::TooLarge => PyMemoryError::new_err(message),
        _ => PyValueError::new_err(message),
    };
    let kind = match error.kind() {
        ErrorKind::Shape => "shape",
        ErrorKind::NotFinite => "not_finite",
        ErrorKind::OutOfRange => "out_of_range",
        ErrorKind::Asymmetric => "asymmetric",
        ErrorKind::Degenerate => "degenerate",
        ErrorKind::TooCoarse => "too_coarse",
        ErrorKind::Setting => "setting",
        ErrorKind::TooLarge => "too_large",
        _ => "other",
    };
    let parts = [
        ("kind", Some(kind.into())),
        ("place", error.place(&Keywords)),
        ("remedy", error.remedy(&Keywords)),
    ];
    let described =
        parts.into_iter().try_for_each(|(name, part)| raised.value(py).setattr(name, part));
    described.err().unwrap_or(raised)
}

/// The arguments of a `CairnstatWarning`: message, kind, place and remedy.
pub type Caution = (String, &'static str, Option<String>, Option<String>);

pub fn cautions(warnings: &[Warning]) -> Vec<Caution> {
    let caution = |warning: &Warning| {
        let kind = match warning.kind() {
            WarningKind::Reading => "reading",
            WarningKind::LeftOut => "left_out",
            WarningKind::Suspect => "suspect",
            WarningKind::Fit => "fit",
            _ => "other",
        };
        (warning.describe(&Keywords), kind, warning.place(&Keywords), warning.remedy(&Keywords))
    };
    warnings.iter().map(caution).collect()
}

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
        let py = self.0.py();
        threads::run(py, work, job)?.map_err(|error| {
            raised(
                py,
                &Error::named(&error, self)
                    .renaming(&[("kind", "weight_kind"), ("share", "shares")]),
            )
        })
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
    threads::run(py, work, job)?.map_err(|error| raised(py, &error))
}

pub fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}
