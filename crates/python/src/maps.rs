//! Maps, and what is done with a finished one.

use cairnstat::Points;
use cairnstat::mds::{Spectrum, Stress, procrustes_with};
use cairnstat_analysis::{self as analysis, MapReport, MdsOptions, Report, SavedMap};
use cairnstat_linalg_core::parallel;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{self, Array, Floats};
use crate::errors::{Caution, cautions, run, run_analysis};
use crate::keywords::options;
use crate::results::{self, Attribute, Plain, result_class, spellings};
use crate::tables::{Source, Table};
use crate::threads::LONG;

fn spectrum(report: &MapReport) -> Option<&Spectrum> {
    report.spectrum.as_ref()
}

fn stress(report: &MapReport) -> Option<&Stress> {
    report.stress.as_ref()
}

result_class! {
    Map(MapReport), |report| {
        count: Plain(report.labels.len()),
        spellings: spellings(&report.labels),
        method: Plain(report.method),
        coordinates: &report.coordinates,
        scale: Plain(spectrum(report).map(|fit| fit.scale).or(stress(report).map(|fit| fit.scale))),
        iterations: Plain(
            spectrum(report).map(|fit| fit.iterations).or(stress(report).map(|fit| fit.iterations))
        ),

        eigenvalues: spectrum(report).map(|fit| &fit.eigenvalues),
        explained: spectrum(report).map(|fit| fit.explained.as_ref()),
        explained_of_trace: spectrum(report).map(|fit| &fit.explained_of_trace),
        rank: Plain(spectrum(report).map(|fit| fit.rank)),
        positive_eigenvalues: spectrum(report).map(|fit| fit.positive_eigenvalues.as_ref()),
        negative_eigenvalues: spectrum(report).map(|fit| fit.negative_eigenvalues.as_ref()),
        correction: Plain(spectrum(report).map(|fit| fit.correction)),
        landmarks: report.landmarks(),

        stress: Plain(
            stress(report).map(|fit| fit.stress).or(report.asymscal.as_ref().map(|fit| fit.stress))
        ),
        raw_stress: Plain(stress(report).map(|fit| fit.raw_stress)),
        stress_per_point: stress(report).map(|fit| &fit.stress_per_point),
        shepard: stress(report).map(|fit| &fit.shepard),
        converged: Plain(stress(report).map(|fit| fit.converged)),
        starts: Plain(stress(report).map(|fit| fit.starts)),
        sampled_pairs: Plain(stress(report).and_then(|fit| fit.sampled_pairs)),
        landmark_stress: Plain(stress(report).and_then(|fit| fit.landmark_stress)),

        groups: Plain(&report.groups),
        pseudo_points: Plain(&report.pseudo_points),
        overlays: Plain(Some(&report.overlays).filter(|overlays| !overlays.is_empty())),

        altitudes: report.altitudes.as_ref(),
        altitude_fit: Plain(report.altitude_fit),
        skew: Plain(&report.skew),
        axis_weights: report.asymscal.as_ref().map(|fit| &fit.axis_weights),
    }

    /// A map of points is `made_from` their table and keywords.
    fn placer(&self, py: Python, mut made_from: Option<(Table, Bound<PyDict>)>) -> PyResult<Placer> {
        let options: Option<MdsOptions> =
            made_from.as_ref().map(|(_, keywords)| options(keywords)).transpose()?;
        let frame = made_from.as_mut().map(|(table, _)| table.owned_source()).transpose()?;
        run_analysis(py, LONG, |control| {
            let sheet = frame.map(Source::open).transpose()?;
            SavedMap::new(&self.0, sheet.zip(options.as_ref()), control).map(Placer)
        })
    }
}

#[pyfunction]
pub fn mds(
    mut table: Table,
    keywords: &Bound<PyDict>,
    weights: Option<Table>,
    overlay_table: Option<Table>,
    metadata: Option<Table>,
) -> PyResult<Map> {
    let mut options: MdsOptions = options(keywords)?;
    options.weights = weights.map(Table::side).transpose()?;
    options.overlay_table = overlay_table.map(Table::side).transpose()?;
    options.metadata = metadata.map(Table::side).transpose()?;
    let source = table.source()?;
    run_analysis(keywords.py(), LONG, |control| analysis::mds(source.open()?, &options, control))
        .map(Map)
}

#[pyfunction]
pub fn asymmetric(mut table: Table, keywords: &Bound<PyDict>) -> PyResult<Map> {
    let (source, options) = (table.source()?, options(keywords)?);
    run_analysis(keywords.py(), LONG, |control| {
        analysis::asymmetric(source.open()?, &options, control)
    })
    .map(Map)
}

#[pyclass(frozen, module = "cairnstat._native")]
pub struct Placer(SavedMap<'static>);

#[pymethods]
impl Placer {
    fn place<'py>(&self, py: Python<'py>, mut new: Table) -> PyResult<(Array<'py>, Vec<Caution>)> {
        let new = new.source()?;
        let (positions, notes) =
            run_analysis(py, LONG, |control| self.0.place(new.open()?, control))?;
        Ok((arrays::of_points(py, positions)?, cautions(&notes)))
    }

    fn trajectory<'py>(
        &self,
        py: Python<'py>,
        variable: &str,
        values: Floats,
    ) -> PyResult<Array<'py>> {
        let values = arrays::values(&values)?;
        arrays::of_points(
            py,
            run_analysis(py, LONG, |control| self.0.trajectory(variable, values, control))?,
        )
    }
}

/// A number that changes if the values do, or their order.
#[pyfunction]
pub fn fingerprint(py: Python, values: Floats) -> PyResult<u64> {
    let mix = |sum: u64, (bits, place): (u64, u64)| {
        sum.wrapping_add((bits ^ bits >> 32).wrapping_mul(2 * place + 1))
    };
    let values = arrays::values(&values)?;
    run(py, values.len() / 4, |_| {
        let parts = parallel::map(values.len() / 4, values.chunks(1 << 16), |piece| {
            piece.iter().map(|value| value.to_bits()).zip(0..).fold(0, mix)
        });
        Ok(parts.into_iter().zip(0..).fold(0, mix))
    })
}

/// Its `coordinates` are handed out once, and not kept.
#[pyclass(frozen, module = "cairnstat._native")]
pub struct Alignment(cairnstat::mds::Alignment);

#[pymethods]
impl Alignment {
    #[getter]
    fn rotation<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        (&self.0.rotation).hand_out(py)
    }

    #[getter]
    fn scale(&self) -> f64 {
        self.0.scale
    }

    #[getter]
    fn disparity(&self) -> f64 {
        self.0.disparity
    }

    fn apply<'py>(&self, py: Python<'py>, positions: Floats) -> PyResult<Array<'py>> {
        let (values, dims) = arrays::rows(&positions)?;
        let work = values.len().saturating_mul(self.0.rotation.dims().pow(2));
        let moved =
            run(py, work, |control| self.0.apply_rows_with(&Points::new(values, dims)?, control))?;
        arrays::of_points(py, moved)
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Plain(&self.0).hand_out(py)
    }

    #[staticmethod]
    fn restore(state: &Bound<PyAny>) -> PyResult<Self> {
        results::restore(state).map(Self)
    }
}

/// The moved map, and how it was moved.
#[pyfunction]
pub fn procrustes<'py>(
    py: Python<'py>,
    target: Floats,
    map: Floats,
    resize: bool,
) -> PyResult<(Array<'py>, Alignment)> {
    let (target, map) = (arrays::rows(&target)?, arrays::rows(&map)?);
    let dims = target.1.max(map.1);
    let work = map.0.len().max(dims * dims).saturating_mul(2 * dims);
    let (moved, alignment) = run(py, work, |control| {
        let (target, map) = (Points::new(target.0, target.1)?, Points::new(map.0, map.1)?);
        let mut alignment = procrustes_with(&target, &map, resize, control)?;
        let origin = Points::new(vec![0.0; dims], dims)?;
        Ok((std::mem::replace(&mut alignment.coordinates, origin), alignment))
    })?;
    Ok((arrays::of_points(py, moved)?, Alignment(alignment)))
}
