//! Metric and nonmetric scaling: the best of several descents of the stress.

mod anneal;
mod bins;
mod collapse;
mod curvature;
mod diagnosis;
mod exact;
mod lanes;
mod large;
mod lateration;
mod monotone;
mod objective;
mod pass;
mod pooling;
mod search;
mod subsample;
mod unfold;
mod weights;

use cairnstat_linalg_core::faer::MatRef;
use cairnstat_linalg_core::{Control, Result};

use self::diagnosis::Diagnosis;
pub(crate) use self::lanes::Lanes;
pub(crate) use self::monotone::require_room;
pub(crate) use self::objective::Given;
use self::objective::{Disparities, Objective};
pub(crate) use self::pooling::regress;
use self::weights::Weights;
use crate::map::reported_scale;
use crate::{Map, MapFit, MapOptions, MapWarning, Model, Scaling, Stress, axes};

/// A map whose stress is under this may owe that to a collapse. Only then is one looked for, which
/// takes two passes over the pairs.
const SUSPECT_STRESS: f64 = 0.01;

pub(crate) fn fit(given: Given, options: &MapOptions, control: &Control) -> Result<Map> {
    fit_until(given, options, true, control)
}

/// Unless it `unbins`, a large nonmetric map is left with the stress of its bins, which will do for a start.
fn fit_until(given: Given, options: &MapOptions, unbins: bool, control: &Control) -> Result<Map> {
    let weights = Weights::new(given, options.model)?;
    let mut objective = Objective::new(given.distances, weights.values(), options, control)?;
    let exact = exact::run(given, options, control)?;
    let is_exact = exact.is_some();
    let mut run = match exact {
        Some(run) => run,
        None => search::best(given, &mut objective, options, control)?,
    };
    if unbins && let Some(monotone) = objective.unbin(given.distances, options.ties, control)? {
        if is_exact {
            objective.disparities = Disparities::Monotone(monotone);
        } else {
            run = search::finish(&mut objective, monotone, run, options, control)?;
        }
    }
    let has_own_scale = objective.disparities.are_fitted();
    if has_own_scale {
        objective.rescale(&mut run.x);
    } else if options.model == Model::Ratio && given.distances.greatest() > 0.0 {
        objective.disparities = Disparities::Linear { intercept: false };
    }
    let layout = objective.layout;
    let unit = objective.unit();
    let line = objective.refit(&run.x);
    let diagnosis = Diagnosis::new(given.distances, &objective, line, &run.x, control)?;
    let raw = diagnosis.raw_stress;
    let stress = if raw > 0.0 { (raw / objective.squared_distances(&run.x)).sqrt() } else { 0.0 };
    let mut warnings = Vec::new();
    if !run.converged {
        warnings.push(MapWarning::NotConverged { iterations: run.iterations });
    }
    if unbins && has_own_scale && !is_exact && stress < SUSPECT_STRESS {
        warnings.extend(collapse::warnings(given.distances, &objective, &run.x, &control.quiet())?);
    }
    warnings.extend(options.unused_seed());
    let (scale, square) = reported_scale(unit);
    let fit = Stress {
        stress,
        raw_stress: weights.unscaled(raw * square).min(f64::MAX),
        scale,
        stress_per_point: diagnosis.shares,
        shepard: diagnosis.shepard,
        iterations: run.iterations,
        converged: run.converged,
        starts: if is_exact { 1 } else { search::start_count(layout.n, options) },
        model: (options.method == Scaling::Metric).then_some(options.model),
        ties: (options.method == Scaling::Nonmetric).then_some(options.ties),
        landmarks: None,
        landmark_stress: None,
        sampled_pairs: None,
    };
    let configuration =
        MatRef::from_column_major_slice_with_stride(&run.x, layout.n, layout.dims, layout.stride());
    let coordinates =
        axes::coordinates(&axes::principal(configuration.to_owned())?, unit, options.dims)?;
    Map::new(coordinates, MapFit::Stress(fit), warnings)
}
