//! Bandwidths, Gauss transforms and fitted distributions.

use cairnstat::kde::{self, Bandwidth, Fit, GaussOptions, GaussTransform, Sample};
use cairnstat_analysis::Warning;
use cairnstat_table::WarningKind;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{self, Array, Floats};
use crate::errors::{Caution, Labels, cautions, raised, run};
use crate::keywords;
use crate::results::{Attribute, Plain, restore};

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

pub fn with_warnings(bandwidth: Bandwidth) -> (f64, Vec<Caution>) {
    let warnings =
        bandwidth.warnings.iter().map(|each| Warning::new(WarningKind::Fit, each.to_string()));
    (bandwidth.value, cautions(&Vec::from_iter(warnings)))
}

#[pyfunction]
pub fn bandwidth(
    values: Floats,
    weights: Weights,
    rule: &Bound<PyAny>,
    source: &Bound<PyAny>,
) -> PyResult<(f64, Vec<Caution>)> {
    let rule = keywords::read("rule", rule).map_err(|error| raised(source.py(), &error))?;
    on_sample((values, weights, source), 8, |sample, control| {
        kde::bandwidth_with(sample, rule, control)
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
    options: &Bound<PyDict>,
) -> PyResult<(Array<'py>, f64)> {
    let (sources, targets) = (arrays::values(&sources)?, arrays::values(&targets)?);
    let (weights, options) = (
        weights.as_ref().map(arrays::values).transpose()?,
        keywords::options::<GaussOptions>(options)?,
    );
    let (sums, bound) = run(py, sources.len() + 16 * targets.len(), |control| {
        let transform = GaussTransform::new_with(
            &Sample::new(sources)?,
            weights,
            bandwidth,
            &options,
            control,
        )?;
        Ok((transform.at_with(targets, control)?, transform.error_bound()))
    })?;
    Ok((arrays::flat(py, sums), bound))
}

/// The fit's fields.
#[pyfunction]
pub fn fit<'py>(
    values: Floats,
    weights: Weights,
    family: &str,
    source: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let fit = on_sample((values, weights, source), 64, |sample, control| {
        Fit::new_with(sample, family.parse()?, control)
    })?;
    Plain(fit).hand_out(source.py())
}

#[pyfunction]
pub fn fit_pdf<'py>(py: Python<'py>, fit: &Bound<PyAny>, points: Floats) -> PyResult<Array<'py>> {
    let (fit, points): (Fit, _) = (restore(fit)?, arrays::values(&points)?);
    Ok(arrays::flat(py, run(py, points.len(), |control| fit.pdf_with(points, control))?))
}

#[pyfunction]
pub fn fit_quantiles<'py>(
    py: Python<'py>,
    fit: &Bound<PyAny>,
    shares: Floats,
) -> PyResult<Array<'py>> {
    let (fit, shares): (Fit, _) = (restore(fit)?, arrays::values(&shares)?);
    let found: Vec<f64> = run(py, 64 * shares.len(), |control| {
        let quantile =
            |&share: &f64| control.step("the quantiles", 0, 1).and_then(|()| fit.quantile(share));
        shares.iter().map(quantile).collect()
    })?;
    Ok(arrays::flat(py, found))
}
