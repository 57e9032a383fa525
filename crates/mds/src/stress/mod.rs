//! Metric and nonmetric scaling: the best of several descents of the stress.

mod descent;
mod monotone;
mod objective;
mod pass;
mod search;
mod subsample;

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_linalg_core::{Control, Distances, Result};

use self::descent::Run;
use self::objective::{Disparities, Objective};
use crate::map::reported_scale;
use crate::{Fit, Map, MapOptions, Model, Stress, Warning, axes};

pub(crate) fn fit(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    let mut objective = Objective::new(distances, options, control)?;
    let mut best = search::minima(distances, &objective, options, control)?.swap_remove(0);
    if options.model == Model::Ratio && distances.greatest() > 0.0 {
        objective.disparities = Disparities::Linear { intercept: false };
    } else if !matches!(objective.disparities, Disparities::Given) {
        objective.rescale(&mut best.x);
    }
    let starts = options.starts.unwrap_or_else(|| search::default_starts(distances.n()));
    report(&mut objective, &best, starts, options.dims)
}

fn report(objective: &mut Objective, run: &Run, starts: usize, dims: usize) -> Result<Map> {
    let (layout, unit) = (objective.layout, objective.unit());
    let raw = objective.raw_stress(&run.x, &mut run.x.clone());
    let (scale, square) = reported_scale(unit);
    let stress = if raw > 0.0 { (raw / objective.squared_distances(&run.x)).sqrt() } else { 0.0 };
    let (iterations, converged) = (run.iterations, run.converged);
    let configuration: Mat<f64> =
        MatRef::from_column_major_slice_with_stride(&run.x, layout.n, layout.dims, layout.stride())
            .to_owned();
    Ok(Map {
        format_version: FormatVersion,
        coordinates: axes::coordinates(&axes::principal(configuration)?, unit, dims)?,
        fit: Fit::Stress(Stress {
            stress,
            raw_stress: raw * square,
            scale,
            iterations,
            converged,
            starts,
        }),
        warnings: (!converged)
            .then_some(Warning::NotConverged { iterations })
            .into_iter()
            .collect(),
    })
}
