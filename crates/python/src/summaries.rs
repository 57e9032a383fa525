//! Summaries of values that do not fit in memory.

use cairnstat::kde;
use pyo3::prelude::*;

use crate::arrays::{self, Floats};
use crate::densities::with_warnings;
use crate::errors::{Caution, Labels, invalid, raised, run};
use crate::keywords;
use crate::threads::LONG;

/// Using one from two threads at once is a `RuntimeError`.
#[pyclass(module = "cairnstat._native")]
pub struct Summary(pub kde::Summary);

#[pymethods]
impl Summary {
    #[new]
    fn new(py: Python, json: Option<&str>) -> PyResult<Self> {
        let stored = py.detach(|| json.map(serde_json::from_str).transpose()).map_err(invalid)?;
        Ok(Self(stored.unwrap_or_default()))
    }

    fn add(&mut self, values: Floats, source: &Bound<PyAny>) -> PyResult<()> {
        let values = arrays::values(&values)?;
        // The values that wait in a large summary may be reduced along with these.
        let work = values.len().saturating_add(self.0.count() as usize);
        Labels(source).run(work, |control| self.0.add_with(values, control))
    }

    fn merge(&mut self, py: Python, other: &Self) -> PyResult<()> {
        run(py, LONG, |_| self.0.merge(&other.0))
    }

    fn flush(&mut self, py: Python) -> PyResult<()> {
        run(py, LONG, |_| self.0.flush())
    }

    fn count(&self) -> u64 {
        self.0.count()
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn bandwidth(&self, py: Python, rule: &Bound<PyAny>) -> PyResult<(f64, Vec<Caution>)> {
        let rule = keywords::read("rule", rule).map_err(|error| raised(py, &error))?;
        run(py, LONG, |control| self.0.bandwidth_with(rule, control)).map(with_warnings)
    }

    fn json(&self, py: Python) -> PyResult<String> {
        crate::threads::run(py, self.0.count() as usize, |_| serde_json::to_string(&self.0))?
            .map_err(invalid)
    }
}
