//! The command line's analyses, and their reports.

use std::path::PathBuf;

use cairnstat::hcluster::Merge;
use cairnstat::kde::Estimate;
use cairnstat::{Control, Points};
use cairnstat_analysis::{
    self as analysis, ClusterOptions, ClusterReport, DensityReport, HrpReport, JointReport,
    KdeOptions, KdeReport, MapReport, MdsOptions, Report as _,
};
use cairnstat_table::Frame;
use pyo3::prelude::*;

use crate::arrays::{self, Array, Floats};
use crate::errors::{self, invalid, run, run_analysis};
use crate::tables::Table;
use crate::threads::LONG;

enum Kind {
    Cluster(Box<ClusterReport<'static>>),
    Hrp(Box<HrpReport>),
    Density(Box<DensityReport<'static>>),
    Joint(Box<JointReport>),
    Map(Box<MapReport>),
}

#[pyclass(frozen, module = "cairnstat._native")]
pub struct Report(Kind);

/// Evaluates `$body` with `$report` as whichever kind of report `$this` holds.
macro_rules! on_any {
    ($this:ident, |$report:ident| $body:expr) => {
        match &$this.0 {
            Kind::Cluster($report) => $body,
            Kind::Hrp($report) => $body,
            Kind::Density($report) => $body,
            Kind::Joint($report) => $body,
            Kind::Map($report) => $body,
        }
    };
}

/// Runs the analysis that the command line calls `command`. `sides` are the tables that its options
/// name. A density's report copies the values only if it is to `keep` them.
#[pyfunction]
pub fn analyse(
    py: Python,
    command: &str,
    mut table: Table,
    options: &str,
    sides: [Option<Table>; 3],
    keep: bool,
) -> PyResult<Report> {
    let [first, second, third] = sides.map(|table| table.map(Table::side).transpose());
    if command == "kde" && keep {
        let (source, options) = (table.owned_source()?, errors::options(options)?);
        let report = run_analysis(py, density_work(&source.frame, &options), |control| {
            analysis::kde(source.open()?, &options, control)
        })?;
        return Ok(Report(of_kde(report, |report| report)));
    }
    let source = table.source()?;
    let kind = match command {
        "cluster" => {
            let mut options: ClusterOptions = errors::options(options)?;
            options.tree = first?;
            run_analysis(py, LONG, |control| {
                let report = analysis::cluster(source.open()?, &options, control)?;
                Ok(Kind::Cluster(report.into_owned()?.into()))
            })
        }
        "hrp" => {
            let options = errors::options(options)?;
            run_analysis(py, LONG, |control| analysis::hrp(source.open()?, &options, control))
                .map(|report| Kind::Hrp(report.into()))
        }
        "kde" => {
            let options = errors::options(options)?;
            run_analysis(py, density_work(&source.frame, &options), |control| {
                analysis::kde(source.open()?, &options, control)
            })
            .map(|report| of_kde(report, DensityReport::without_values))
        }
        "mds" => {
            let mut options: MdsOptions = errors::options(options)?;
            (options.weights, options.overlay_table, options.metadata) = (first?, second?, third?);
            run_analysis(py, LONG, |control| analysis::mds(source.open()?, &options, control))
                .map(|report| Kind::Map(report.into()))
        }
        "asymmetric" => {
            let options = errors::options(options)?;
            run_analysis(py, LONG, |control| {
                analysis::asymmetric(source.open()?, &options, control)
            })
            .map(|report| Kind::Map(report.into()))
        }
        _ => Err(invalid(format!("there is no analysis {command}"))),
    };
    kind.map(Report)
}

fn density_work(frame: &Frame, options: &KdeOptions) -> usize {
    let size = options.points.unwrap_or(0).saturating_add(frame.values.len());
    if options.column.len() < 2 && options.compare.is_empty() {
        size.saturating_mul(4)
    } else {
        LONG
    }
}

fn of_kde<'a>(
    report: KdeReport<'a>,
    detach: impl FnOnce(DensityReport<'a>) -> DensityReport<'static>,
) -> Kind {
    match report {
        KdeReport::Single(report) => Kind::Density(detach(*report).into()),
        KdeReport::Joint(report) => Kind::Joint(report),
    }
}

impl Report {
    pub fn of_density(report: DensityReport<'static>) -> Self {
        Self(Kind::Density(report.into()))
    }

    /// The size of a density's sample, on which a step at even one point may depend.
    fn size(&self) -> usize {
        if let Kind::Density(report) = &self.0 { report.n as usize } else { 0 }
    }

    fn estimate(&self) -> PyResult<&Estimate<'static>> {
        if let Kind::Density(report) = &self.0 {
            Ok(report.estimate())
        } else {
            Err(invalid("it is not a density of one column"))
        }
    }
}

#[pymethods]
impl Report {
    fn warnings(&self) -> Vec<String> {
        on_any!(self, |report| report.warnings().to_vec())
    }

    fn json(&self, py: Python) -> PyResult<String> {
        py.detach(|| on_any!(self, |report| serde_json::to_string(report))).map_err(invalid)
    }

    fn summary(&self, py: Python) -> String {
        py.detach(|| on_any!(self, |report| report.summary().lines.join("\n")))
    }

    fn svg(&self, py: Python) -> PyResult<String> {
        run_analysis(py, LONG, |_| Ok(on_any!(self, |report| report.figure())?.to_svg()))
    }

    fn page(&self, py: Python) -> PyResult<String> {
        run_analysis(py, LONG, |_| on_any!(self, |report| report.page()))
    }

    /// The value of a JSON key, for those that are too large or too often wanted to go through text.
    fn shortcut<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Option<Array<'py>>> {
        let floats = |values: &[f64]| Some(arrays::flat(py, values.iter().copied()));
        let row = |merge: &Merge| {
            [merge.left as f64, merge.right as f64, merge.height, merge.size as f64]
        };
        Ok(match (&self.0, key) {
            (Kind::Cluster(report), "linkage") => {
                Some(arrays::matrix(py, report.linkage.iter().flat_map(row).collect(), 4)?)
            }
            (Kind::Cluster(report), "order") => {
                Some(arrays::indices(py, report.order.iter().copied()))
            }
            (Kind::Cluster(report), "clusters") => {
                report.clusters.clone().map(|clusters| arrays::indices(py, clusters))
            }
            (Kind::Hrp(report), "weights") => floats(&report.weights),
            (Kind::Density(report), "bandwidth") => {
                Some(report.bandwidth.into_pyobject(py)?.into_any())
            }
            (Kind::Density(report), "x") => floats(&report.x),
            (Kind::Density(report), "density") => floats(&report.density),
            (Kind::Joint(report), "density") => report
                .grid()
                .map(|grid| arrays::matrix(py, grid.concat(), grid[0].len()))
                .transpose()?,
            (Kind::Map(report), "coordinates") => {
                Some(arrays::of_points(py, report.coordinates.clone())?)
            }
            (Kind::Map(report), "eigenvalues") => {
                report.spectrum.as_ref().and_then(|spectrum| floats(&spectrum.eigenvalues))
            }
            _ => None,
        })
    }

    /// The labels, unless they are the rows' numbers from 0.
    fn labels(&self) -> (usize, Option<Vec<String>>) {
        let labels: &[String] = match &self.0 {
            Kind::Cluster(report) => &report.labels,
            Kind::Hrp(report) => &report.labels,
            Kind::Map(report) => &report.labels,
            Kind::Density(_) | Kind::Joint(_) => &[],
        };
        let are_numbers = labels.iter().zip(0usize..).all(|(label, row)| label.parse() == Ok(row));
        (labels.len(), (!are_numbers).then(|| labels.to_vec()))
    }

    /// The summary that a density was made from, as JSON.
    fn kept_summary(&self) -> PyResult<Option<String>> {
        let Kind::Density(report) = &self.0 else { return Ok(None) };
        report.kept_summary().map(serde_json::to_string).transpose().map_err(invalid)
    }

    /// A density's `pdf`, `log_pdf`, `cdf` or `quantiles` at each of `points`.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        function: &str,
        points: Floats,
    ) -> PyResult<Array<'py>> {
        let (values, dims) = arrays::rows(&points)?;
        let found = if let Kind::Joint(report) = &self.0 {
            run(py, LONG, |control| match (function, Points::new(values, dims)?) {
                ("log_pdf", points) => report.estimate().log_pdf(&points, control),
                (_, points) => report.estimate().pdf_with(&points, control),
            })
        } else {
            let estimate = self.estimate()?;
            let job = |control: &Control| match function {
                "log_pdf" => estimate.log_pdf_with(values, control),
                "cdf" => estimate.cdf_with(values, control),
                "quantiles" => estimate.quantiles_with(values, control),
                _ => estimate.pdf_with(values, control),
            };
            let sample = if function == "pdf" { 0 } else { self.size() };
            run(py, sample.saturating_add(16 * values.len()), job)
        };
        Ok(arrays::flat(py, found?))
    }

    /// A row for each peak: where it is, and the density there.
    fn modes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let estimate = self.estimate()?;
        let modes = run(py, self.size(), |control| estimate.modes_with(control))?;
        arrays::matrix(py, modes.iter().flat_map(|mode| [mode.x, mode.density]).collect(), 2)
    }

    fn draw<'py>(&self, py: Python<'py>, count: usize, seed: u64) -> PyResult<Array<'py>> {
        let work = count.saturating_mul(16);
        if let Kind::Joint(report) = &self.0 {
            return arrays::of_points(
                py,
                run(py, work, |control| report.estimate().draw_with(count, seed, control))?,
            );
        }
        let estimate = self.estimate()?;
        Ok(arrays::flat(py, run(py, work, |control| estimate.draw_with(count, seed, control))?))
    }
}

/// Writes a page or a figure whole or not at all, the figure `as_png` if asked.
#[pyfunction]
pub fn save_figure(py: Python, path: PathBuf, text: String, as_png: bool) -> PyResult<()> {
    crate::threads::run(py, LONG, |_| {
        let contents = if as_png { analysis::svg_to_png(&text)? } else { text.into_bytes() };
        cairnstat_table::write_atomically(&[(&path, contents)])
            .map_err(|error| std::io::Error::other(error).into())
    })?
}
