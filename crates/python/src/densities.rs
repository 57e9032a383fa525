//! Bandwidths, Gauss transforms, fitted distributions and summaries.

use cairnstat::kde::{self, Bandwidth, Fit, GaussOptions, GaussTransform, Sample};
use cairnstat_analysis::kde_of_summary;
use pyo3::prelude::*;

use crate::arrays::{self, Array, Floats};
use crate::errors::{self, Labels, invalid, run, run_analysis};
use crate::reports::Report;
use crate::threads::LONG;

/// Weights, and the name of their kind.
type Weights<'py> = Option<(Floats<'py>, String)>;

/// Runs `job` on the checked sample. Each value is about `cost` of work.
fn on_sample<T: Send>(
    (values, weights, source): (Floats, Weights, &Bound<PyAny>),
    cost: usize,
    job: impl FnOnce(&Sample, &cairnstat::Control) -> cairnstat::Result<T> + Send,
) -> PyResult<T> {
    let values = arrays::values(&values)?;
    let weights = weights
        .as_ref()
        .map(|(weights, kind)| arrays::values(weights).map(|weights| (weights, kind)))
        .transpose()?;
    Labels(source).run(cost * values.len(), |control| match weights {
        Some((weights, kind)) => job(&Sample::weighted(values, weights, kind.parse()?)?, control),
        None => job(&Sample::new(values)?, control),
    })
}

fn with_warnings(bandwidth: Bandwidth) -> (f64, Vec<String>) {
    (bandwidth.value, bandwidth.warnings.iter().map(ToString::to_string).collect())
}

#[pyfunction]
pub fn bandwidth(
    values: Floats,
    weights: Weights,
    rule: &str,
    source: &Bound<PyAny>,
) -> PyResult<(f64, Vec<String>)> {
    on_sample((values, weights, source), 8, |sample, control| {
        kde::bandwidth_with(sample, rule.parse()?, control)
    })
    .map(with_warnings)
}

#[pyfunction]
pub fn gauss_transform<'py>(
    py: Python<'py>,
    sources: Floats,
    weights: Option<Floats>,
    targets: Floats,
    bandwidth: f64,
    options: &str,
) -> PyResult<(Array<'py>, f64)> {
    let (sources, targets) = (arrays::values(&sources)?, arrays::values(&targets)?);
    let (weights, options) = (
        weights.as_ref().map(arrays::values).transpose()?,
        errors::options::<GaussOptions>(options)?,
    );
    let (sums, bound) = run(py, sources.len() + 16 * targets.len(), |control| {
        let transform =
            GaussTransform::with(&Sample::new(sources)?, weights, bandwidth, &options, control)?;
        Ok((transform.at_with(targets, control)?, transform.error_bound()))
    })?;
    Ok((arrays::flat(py, sums), bound))
}

/// The fit, as JSON.
#[pyfunction]
pub fn fit(
    values: Floats,
    weights: Weights,
    family: &str,
    source: &Bound<PyAny>,
) -> PyResult<String> {
    let fit = on_sample((values, weights, source), 64, |sample, control| {
        Fit::with(sample, family.parse()?, control)
    })?;
    serde_json::to_string(&fit).map_err(invalid)
}

#[pyfunction]
pub fn fit_pdf<'py>(py: Python<'py>, fit: &str, points: Floats) -> PyResult<Array<'py>> {
    let (fit, points): (Fit, _) =
        (serde_json::from_str(fit).map_err(invalid)?, arrays::values(&points)?);
    Ok(arrays::flat(py, run(py, points.len(), |control| fit.pdf_with(points, control))?))
}

#[pyfunction]
pub fn fit_quantiles<'py>(py: Python<'py>, fit: &str, shares: Floats) -> PyResult<Array<'py>> {
    let (fit, shares): (Fit, _) =
        (serde_json::from_str(fit).map_err(invalid)?, arrays::values(&shares)?);
    let found: Vec<f64> = run(py, 64 * shares.len(), |control| {
        let quantile =
            |&share: &f64| control.step("the quantiles", 0, 1).and_then(|()| fit.quantile(share));
        shares.iter().map(quantile).collect()
    })?;
    Ok(arrays::flat(py, found))
}

/// Using one from two threads at once is a `RuntimeError`.
#[pyclass(module = "cairnstat._native")]
pub struct Summary(kde::Summary);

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

    fn bandwidth(&self, py: Python, rule: &str) -> PyResult<(f64, Vec<String>)> {
        run(py, LONG, |control| self.0.bandwidth_with(rule.parse()?, control)).map(with_warnings)
    }

    fn density(&self, py: Python, variable: &str, options: &str) -> PyResult<Report> {
        let options = errors::options(options)?;
        run_analysis(py, LONG, |control| {
            kde_of_summary(self.0.clone(), variable, &options, control)
        })
        .map(Report::of_density)
    }

    fn json(&self, py: Python) -> PyResult<String> {
        crate::threads::run(py, self.0.count() as usize, |_| serde_json::to_string(&self.0))?
            .map_err(invalid)
    }
}
