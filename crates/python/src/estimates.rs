//! Densities of labelled tables, and their values at other points.

use cairnstat::{Control, Points};
use cairnstat_analysis::{
    self as analysis, DensityReport, Evaluated, JointReport, KdeOptions, KdeReport, Report,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{self, Array, Floats};
use crate::errors::{invalid, run_analysis};
use crate::keywords::options;
use crate::results::{Plain, result_class};
use crate::summaries::Summary;
use crate::tables::Table;
use crate::threads::LONG;

result_class! {
    Density(DensityReport<'static>), |report| {
        bandwidth: Plain(report.bandwidth),
        bandwidth_rule: Plain(report.bandwidth_rule),
        x: &report.x,
        density: &report.density,
        n: Plain(report.n),
        kernel: Plain(report.kernel),
        bounds: Plain(&report.bounds[..]),
        fits: Plain(Vec::from_iter(report.fits.iter().map(|reference| reference.fit))),
    }

    fn pdf<'py>(&self, points: Floats<'py>) -> PyResult<Array<'py>> {
        self.at(points, 0, |estimate, points, control| estimate.pdf_with(points, control))
    }

    fn log_pdf<'py>(&self, points: Floats<'py>) -> PyResult<Array<'py>> {
        self.at(points, self.size(), |estimate, points, control| estimate.log_pdf_with(points, control))
    }

    fn cdf<'py>(&self, points: Floats<'py>) -> PyResult<Array<'py>> {
        self.at(points, self.size(), |estimate, points, control| estimate.cdf_with(points, control))
    }

    fn quantiles<'py>(&self, shares: Floats<'py>) -> PyResult<Array<'py>> {
        self.at(shares, self.size(), |estimate, shares, control| estimate.quantiles_with(shares, control))
    }

    /// A row for each peak: where it is, and the density there.
    fn modes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let modes = run_analysis(py, self.size(), |control| Ok(self.0.estimate()?.modes_with(control)?))?;
        arrays::matrix(py, modes.iter().flat_map(|mode| [mode.x, mode.density]).collect(), 2)
    }

    fn draw<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py>> {
        let job = |control: &Control| Ok(self.0.estimate()?.draw_with(count, seed, control)?);
        Ok(arrays::flat(py, run_analysis(py, count.saturating_mul(16), job)?))
    }

    /// Whether `other` has the same curve.
    fn equals(&self, other: &Self) -> bool {
        let (own, other) = (&self.0, &other.0);
        (own.n, own.bandwidth, &own.x, &own.density) == (other.n, other.bandwidth, &other.x, &other.density)
    }

    /// The summary that it was made from.
    fn kept_summary(&self) -> Option<Summary> {
        self.0.kept_summary().cloned().map(Summary)
    }

    fn refitted(&self, mut table: Table, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let (source, options) = (table.owned_source()?, options(keywords)?);
        run_analysis(keywords.py(), LONG, |control| self.0.refitted(source.open()?, &options, control))
            .map(Self)
    }

    fn refitted_to_summary(&self, summary: &Summary, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let (summary, options) = (summary.0.clone(), options(keywords)?);
        run_analysis(keywords.py(), LONG, |control| self.0.refitted_to_summary(summary, &options, control))
            .map(Self)
    }
}

impl Density {
    /// The size of the sample, on which a step at even one point may depend.
    fn size(&self) -> usize {
        self.0.n as usize
    }

    /// Runs `job` on `points`, for `work` besides that for each.
    fn at<'py>(
        &self,
        points: Floats<'py>,
        work: usize,
        job: fn(&cairnstat::kde::Estimate, &[f64], &Control) -> cairnstat::Result<Vec<f64>>,
    ) -> PyResult<Array<'py>> {
        let values = arrays::values(&points)?;
        let work = work.saturating_add(16 * values.len());
        let found = run_analysis(points.py(), work, |control| {
            job(self.0.estimate()?, values, control)
                .map_err(|error| analysis::Error::from(error).renaming(&[("points", "t")]))
        })?;
        Ok(arrays::flat(points.py(), found))
    }
}

/// The density of one column. It copies the values only if it is to `keep` them.
#[pyfunction]
#[pyo3(signature = (table, keywords, keep = false))]
pub fn density(mut table: Table, keywords: &Bound<PyDict>, keep: bool) -> PyResult<Density> {
    fn single(report: KdeReport) -> PyResult<DensityReport> {
        match report {
            KdeReport::Single(report) => Ok(*report),
            KdeReport::Joint(_) => Err(invalid("there are several columns; use `joint_density`")),
        }
    }
    let (py, options): (_, KdeOptions) = (keywords.py(), options(keywords)?);
    let size = options.points.unwrap_or(0).saturating_add(table.size());
    let work = if options.compare.is_empty() { size.saturating_mul(4) } else { LONG };
    if keep {
        let source = table.owned_source()?;
        let report =
            run_analysis(py, work, |control| analysis::kde(source.open()?, &options, control))?;
        return single(report).map(Density);
    }
    let source = table.source()?;
    let report =
        run_analysis(py, work, |control| analysis::kde(source.open()?, &options, control))?;
    Ok(Density(single(report)?.without_values()))
}

#[pyfunction]
pub fn density_of_summary(
    summary: &Summary,
    variable: &str,
    keywords: &Bound<PyDict>,
) -> PyResult<Density> {
    let (summary, options) = (summary.0.clone(), options(keywords)?);
    run_analysis(keywords.py(), LONG, |control| {
        analysis::kde_of_summary(summary, variable, &options, control)
    })
    .map(Density)
}

/// The field of this name, if the `$report` has a grid.
macro_rules! of_grid {
    ($report:ident.$field:ident) => {
        if let Evaluated::Grid { $field, .. } = &$report.evaluated { Some($field) } else { None }
    };
}

result_class! {
    JointDensity(JointReport), |report| {
        variables: Plain(&report.variables),
        bandwidth: &report.bandwidth,
        kernel_correlations: &report.kernel_correlations,
        x: of_grid!(report.x),
        y: of_grid!(report.y),
        density: of_grid!(report.density),
        shares: of_grid!(report.shares),
        levels: of_grid!(report.levels),
    }

    fn pdf<'py>(&self, py: Python<'py>, points: Floats) -> PyResult<Array<'py>> {
        let (values, dims) = arrays::rows(&points)?;
        let job = |control: &Control| Ok(self.0.estimate()?.pdf_with(&Points::new(values, dims)?, control)?);
        Ok(arrays::flat(py, run_analysis(py, LONG, job)?))
    }

    fn log_pdf<'py>(&self, py: Python<'py>, points: Floats) -> PyResult<Array<'py>> {
        let (values, dims) = arrays::rows(&points)?;
        let job = |control: &Control| Ok(self.0.estimate()?.log_pdf_with(&Points::new(values, dims)?, control)?);
        Ok(arrays::flat(py, run_analysis(py, LONG, job)?))
    }

    fn draw<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py>> {
        let job = |control: &Control| Ok(self.0.estimate()?.draw_with(count, seed, control)?);
        arrays::of_points(py, run_analysis(py, count.saturating_mul(16), job)?)
    }

    fn refitted(&self, mut table: Table, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let (source, options) = (table.source()?, options(keywords)?);
        run_analysis(keywords.py(), LONG, |control| self.0.refitted(source.open()?, &options, control))
            .map(Self)
    }
}

#[pyfunction]
pub fn joint_density(mut table: Table, keywords: &Bound<PyDict>) -> PyResult<JointDensity> {
    let (source, options) = (table.source()?, options(keywords)?);
    match run_analysis(keywords.py(), LONG, |control| {
        analysis::kde(source.open()?, &options, control)
    })? {
        KdeReport::Joint(report) => Ok(JointDensity(*report)),
        KdeReport::Single(_) => Err(invalid("there is only one column; use `density`")),
    }
}
