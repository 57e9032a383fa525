//! Metric and nonmetric scaling: the best of several descents of the stress.

mod descent;
mod monotone;
mod objective;
mod pass;

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_linalg_core::{Control, Distances, Result, parallel};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use self::descent::{Run, descend};
use self::monotone::Monotone;
use self::objective::{Disparities, Objective};
use crate::map::reported_scale;
use crate::{Fit, Map, MapOptions, Method, Model, Stress, Warning, axes, classical};

/// The runs made by default: as many as are cheap, by the number of objects alone.
fn default_starts(n: usize) -> usize {
    (60_000 / (n * n)).clamp(1, 100)
}

pub(crate) fn fit(distances: &Distances, options: &MapOptions, control: &Control) -> Result<Map> {
    let n = distances.n();
    let disparities = match (options.method, options.model) {
        _ if distances.greatest() == 0.0 => Disparities::Given,
        (Method::Nonmetric, _) => Disparities::Monotone(Monotone::new(distances, options.ties)?),
        (_, Model::Interval) => Disparities::Linear { intercept: true },
        // The best ratio map is the best absolute one, so only its stress is computed differently.
        (_, Model::Absolute | Model::Ratio) => Disparities::Given,
    };
    let mut objective =
        Objective::new(distances, options.dims.min(n), disparities, control.level());
    let first = classical_start(distances, &objective, control)?;
    let starts = options.starts.unwrap_or_else(|| default_starts(n));
    let mut best = descend(&mut objective, first, options, control)?;
    if best.value > objective.perfect() {
        best = restart(&objective, best, starts, options, control)?;
    }
    if options.model == Model::Ratio && distances.greatest() > 0.0 {
        objective.disparities = Disparities::Linear { intercept: false };
    } else if !matches!(objective.disparities, Disparities::Given) {
        rescale(&objective, &mut best.x);
    }
    report(&mut objective, &best, starts, options.dims)
}

/// The classical map; for a nonmetric one, that of the ranks, so that only their order matters.
fn classical_start(
    distances: &Distances,
    objective: &Objective,
    control: &Control,
) -> Result<Vec<f64>> {
    let layout = objective.layout;
    let configuration = match &objective.disparities {
        Disparities::Monotone(ranks) => {
            let ranks = Distances::condensed(&ranks.disparities)?;
            classical::start(&ranks, layout.dims, ranks.greatest(), control)?
        }
        _ => classical::start(distances, layout.dims, objective.unit(), control)?,
    };
    let mut x = vec![0.0; layout.len()];
    for (k, axis) in layout.axes_mut(&mut x).enumerate().take(configuration.ncols()) {
        axis.copy_from_slice(configuration.col_as_slice(k));
    }
    Ok(x)
}

/// The best of `first` and runs from random starts. A later run must be clearly better to win.
fn restart(
    objective: &Objective,
    first: Run,
    starts: usize,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    let layout = objective.layout;
    let better = |best: Run, run: Run| {
        let wins = best.value > objective.perfect()
            && run.value < best.value * (1.0 - 10.0 * options.tolerance);
        if wins { run } else { best }
    };
    let work = starts * layout.n * layout.n * 100;
    let runs = parallel::map_stage(control, "restarts", work, 1..starts, |start| {
        let mut rng = Pcg64::seed_from_u64(options.seed.rotate_left(32) ^ start as u64);
        let mut x = vec![0.0; layout.len()];
        layout.axes_mut(&mut x).for_each(|axis| axis.fill_with(|| rng.random_range(-1.0..1.0)));
        rescale(objective, &mut x);
        descend(&mut objective.clone(), x, options, &control.quiet())
    })?;
    runs.into_iter().try_fold(first, |best, run| Ok(better(best, run?)))
}

/// Gives the map's distances the sum of squares of the given ones.
fn rescale(objective: &Objective, x: &mut [f64]) {
    let factor = (objective.given_squares / objective.squared_distances(x)).sqrt();
    x.iter_mut().for_each(|x| *x *= factor);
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
