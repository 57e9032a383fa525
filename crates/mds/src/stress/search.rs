//! Where descents start. Stress has many local minima, and the classical map often leads to a poor one.
//!
//! Small problems are restarted at random. A larger one is first solved on a quarter of its objects,
//! in the same way, and the best of those maps race the classical one.

use cairnstat_linalg_core::{Control, Distances, Result, parallel};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::objective::{Disparities, Given, Objective};
use super::subsample::Subsample;
use crate::descent::{Function, Run, descend};
use crate::{MapOptions, classical};

/// Up to this many objects, restarts are random.
const SMALL: usize = 48;
/// Runs that only compete need no more than this.
const ROUGH_TOLERANCE: f64 = 5e-5;
/// From this many objects, a monotone regression costs many passes, and is done sparingly.
const DEAR_REGRESSION: usize = 100;

/// The runs made by default: as many as are cheap, by the number of objects alone.
pub(super) fn default_starts(n: usize) -> usize {
    (1800 / n).clamp(2, 100)
}

/// The best of the runs, converged.
pub(super) fn best(
    given: Given,
    objective: &mut Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    if given.distances.n() <= SMALL {
        return Ok(minima(given, objective, options, control)?.swap_remove(0));
    }
    let rough = options.clone().tolerance(options.tolerance.max(ROUGH_TOLERANCE));
    let winner = minima(given, objective, &rough, control)?.swap_remove(0);
    let run = descend(
        objective,
        winner.x,
        &options.clone().max_iterations(options.max_iterations - winner.iterations),
        control,
    )?;
    Ok(Run { iterations: winner.iterations + run.iterations, ..run })
}

/// The different minima that the runs end in, best first.
fn minima(
    given: Given,
    objective: &Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Run>> {
    let layout = objective.layout;
    let count = options.starts.unwrap_or_else(|| default_starts(layout.n));
    let mut starts = vec![classical_start(given.distances, objective, control)?];
    if layout.n > SMALL.max(4 * layout.dims) && count > 1 {
        starts.extend(proposals(given, objective, options, control)?);
    }
    let mut rng = Pcg64::seed_from_u64(options.seed);
    starts.resize_with(count, || {
        let mut x = vec![0.0; layout.len()];
        layout.axes_mut(&mut x).for_each(|axis| axis.fill_with(|| rng.random_range(-1.0..1.0)));
        objective.rescale(&mut x);
        x
    });
    let inner = if count > 2 { control.quiet() } else { *control };
    let work = (count - 1) * layout.n * layout.n * 100;
    let runs = parallel::map_stage(control, "the starts", work, starts, |x| {
        run(objective.clone(), x, options, &inner)
    })?;
    let mut runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
    // Among perfect fits the classical one stays first, as the least likely to be degenerate.
    runs.sort_by(|a, b| {
        a.value.max(objective.perfect()).total_cmp(&b.value.max(objective.perfect()))
    });
    runs.dedup_by(|later, kept| later.value <= kept.value * (1.0 + 5.0 * options.tolerance));
    Ok(runs)
}

fn run(
    mut objective: Objective,
    mut x: Vec<f64>,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    let is_dear =
        matches!(&objective.disparities, Disparities::Monotone(monotone) if !monotone.is_loose());
    if !is_dear || objective.layout.n < DEAR_REGRESSION {
        return descend(&mut objective, x, options, control);
    }
    // Disparities change slowly, so several steps are taken between regressions. With the disparities
    // held and the map rescaled, a lower raw stress still means a lower stress-1.
    let (mut iterations, mut before) = (0, f64::INFINITY);
    loop {
        objective.rescale(&mut x);
        let squares = objective.squared_distances(&x);
        let steps = options.clone().max_iterations((options.max_iterations - iterations).min(12));
        let stage = descend(&mut objective.frozen(&x), x, &steps, control)?;
        let value = stage.value / objective.squared_distances(&stage.x).max(1e-9 * squares);
        (x, iterations) = (stage.x, iterations + stage.iterations);
        if value > before * (1.0 - 30.0 * options.tolerance) || stage.iterations == 0 {
            return Ok(Run { x, value, iterations, converged: false });
        }
        before = value;
    }
}

/// The minima of a subsample, extended to all objects. None if it fits perfectly, since the
/// classical map is then hard to beat.
fn proposals(
    given: Given,
    objective: &Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let subsample = Subsample::new(given.distances, (given.distances.n() / 4).max(SMALL * 2 / 3))?;
    let rough = MapOptions {
        starts: None,
        tolerance: 2.0 * ROUGH_TOLERANCE,
        dims: objective.layout.dims,
        ..options.clone()
    };
    // Without its weights: a subsample of sparse ones would fall apart.
    let given = Given { distances: &subsample.distances, weights: None };
    let small = Objective::new(given, &rough, control)?;
    let mut runs = minima(given, &small, &rough, &control.quiet())?;
    if runs[0].value <= small.perfect() {
        runs.clear();
    }
    Ok(runs
        .iter()
        .map(|run| subsample.extend(&run.x, small.unit() / objective.unit(), objective.layout))
        .collect())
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
