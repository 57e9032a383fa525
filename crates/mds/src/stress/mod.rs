//! Metric and nonmetric scaling: the best of several descents of the stress.

mod anneal;
mod diagnosis;
mod monotone;
mod objective;
mod pass;
mod search;
mod subsample;

use cairnstat_linalg_core::faer::MatRef;
use cairnstat_linalg_core::{Control, Result};

use self::diagnosis::Diagnosis;
pub(crate) use self::objective::Given;
use self::objective::{Disparities, Objective};
use crate::map::reported_scale;
use crate::{Fit, Map, MapOptions, Model, Stress, Warning, axes};

pub(crate) fn fit(given: Given, options: &MapOptions, control: &Control) -> Result<Map> {
    let mut objective = Objective::new(given, options, control)?;
    let mut run = search::best(given, &mut objective, options, control)?;
    let has_own_scale = !matches!(objective.disparities, Disparities::Given);
    if has_own_scale {
        objective.rescale(&mut run.x);
    } else if options.model == Model::Ratio && given.distances.greatest() > 0.0 {
        objective.disparities = Disparities::Linear { intercept: false };
    }
    let (layout, unit, line) = (objective.layout, objective.unit(), objective.refit(&run.x));
    let diagnosis = Diagnosis::new(given.distances, &objective, line, &run.x);
    let (raw, (scale, square)) = (diagnosis.raw_stress, reported_scale(unit));
    let stress = if raw > 0.0 { (raw / objective.squared_distances(&run.x)).sqrt() } else { 0.0 };
    let warnings = [
        (!run.converged).then_some(Warning::NotConverged { iterations: run.iterations }),
        (has_own_scale && stress < 0.01 && diagnosis.has_collapsed())
            .then_some(Warning::Degenerate),
    ];
    let fit = Stress {
        stress,
        raw_stress: (raw * square / objective.weight_scale).min(f64::MAX),
        scale,
        stress_per_point: diagnosis.shares,
        shepard: diagnosis.shepard,
        iterations: run.iterations,
        converged: run.converged,
        starts: search::start_count(layout.n, options),
    };
    let configuration =
        MatRef::from_column_major_slice_with_stride(&run.x, layout.n, layout.dims, layout.stride());
    let coordinates =
        axes::coordinates(&axes::principal(configuration.to_owned())?, unit, options.dims)?;
    Map::new(coordinates, Fit::Stress(fit), warnings.into_iter().flatten().collect())
}
