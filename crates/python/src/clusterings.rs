//! Trees and portfolios of labelled tables.

use cairnstat_analysis::{
    self as analysis, ClusterOptions, ClusterReport, GivenTree, HrpReport, NamedCovariance, Report,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{self, Array};
use crate::errors::{Caution, cautions, run, run_analysis};
use crate::keywords::options;
use crate::results::{Plain, result_class, spellings};
use crate::tables::Table;
use crate::threads::LONG;

result_class! {
    Clustering(ClusterReport<'static>), |report| {
        count: Plain(report.labels.len()),
        spellings: spellings(&report.labels),
        method: Plain(report.method),
        linkage: &report.linkage,
        order: &report.order,
        clusters: report.clusters.as_ref(),
        silhouettes: report.silhouettes.as_ref(),
        suggestion: Plain(&report.suggestion),
        cophenetic_correlation: Plain(report.cophenetic_correlation),
    }
}

#[pyfunction]
pub fn cluster(
    mut table: Table,
    keywords: &Bound<PyDict>,
    tree: Option<Table>,
) -> PyResult<Clustering> {
    let mut options: ClusterOptions = options(keywords)?;
    options.tree = tree.map(Table::side).transpose()?.map(GivenTree::Matrix);
    let source = table.source()?;
    run_analysis(keywords.py(), LONG, |control| {
        analysis::cluster(source.open()?, &options, control)?.into_owned().map(Clustering)
    })
}

/// The condensed distances of a table that has categories.
#[pyfunction]
pub fn mixed_pdist<'py>(mut table: Table, keywords: &Bound<'py, PyDict>) -> PyResult<Array<'py>> {
    let ClusterOptions { distance, columns, .. } = options(keywords)?;
    let source = table.source()?;
    let distances = run_analysis(keywords.py(), LONG, |control| {
        analysis::distances(source.open()?, &distance, &columns, control)
    })?;
    arrays::of_distances(keywords.py(), distances)
}

result_class! {
    Portfolio(HrpReport), |report| {
        count: Plain(report.labels.len()),
        spellings: spellings(&report.labels),
        weights: &report.weights,
        risk_contributions: &report.risk_contributions,
        volatility: Plain(report.volatility),
        order: &report.order,
        linkage: &report.linkage,
        variant: Plain(&report.variant),
        rows_used: Plain(report.history.map(|history| history.rows_used)),
        fewest_rows: Plain(report.history.map(|history| history.fewest_rows)),
        shrinkage: Plain(report.history.map(|history| history.shrinkage)),
        left_out: Plain(&report.left_out),
    }
}

#[pyfunction]
pub fn hrp(mut table: Table, keywords: &Bound<PyDict>) -> PyResult<Portfolio> {
    let (source, options) = (table.source()?, options(keywords)?);
    let work = source.frame.values.len().saturating_mul(source.frame.names.len());
    // A long table may become a far wider one.
    let work = if source.is_reshaped() { LONG } else { work };
    run_analysis(keywords.py(), work, |control| analysis::hrp(source.open()?, &options, control))
        .map(Portfolio)
}

/// The matrix, its assets' names, and warnings.
#[pyfunction]
pub fn covariance<'py>(
    mut table: Table,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<(Array<'py>, Vec<String>, Vec<Caution>)> {
    let py = keywords.py();
    let (source, options) = (table.source()?, options(keywords)?);
    let work = source.frame.values.len().saturating_mul(source.frame.names.len().div_ceil(32));
    let NamedCovariance { covariance, names, warnings, .. } =
        run_analysis(py, work, |control| analysis::covariance(source.open()?, &options, control))?;
    let matrix = arrays::of_points(py, run(py, work, |_| covariance.to_points())?)?;
    Ok((matrix, names, cautions(&warnings)))
}
