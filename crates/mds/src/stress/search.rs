//! Where descents start. Stress has many local minima, and the classical map often leads to a poor one.
//!
//! Small problems are restarted at random. A larger one is first solved on a quarter of its objects,
//! in the same way, and starts from the best of those maps.

use cairnstat_linalg_core::{Control, Distances, Result, parallel};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::descent::{Run, descend};
use super::objective::{Disparities, Objective};
use super::subsample::Subsample;
use crate::{MapOptions, classical};

/// Up to this many objects, restarts are random.
const SMALL: usize = 48;
/// Runs that only propose starts need no more than this.
const ROUGH_TOLERANCE: f64 = 1e-4;

/// The runs made by default: as many as are cheap, by the number of objects alone.
pub(super) fn default_starts(n: usize) -> usize {
    (1800 / n).clamp(2, 100)
}

/// The different minima that the runs end in, best first.
pub(super) fn minima(
    distances: &Distances,
    objective: &Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Run>> {
    let layout = objective.layout;
    let count = options.starts.unwrap_or_else(|| default_starts(layout.n));
    let mut starts = Vec::new();
    if layout.n > SMALL.max(4 * layout.dims) && count > 1 {
        starts = proposals(distances, objective, options, control)?;
    }
    starts.insert(0, classical_start(distances, objective, control)?);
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
        descend(objective, x, options, &inner)
    })?;
    let mut runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
    // Among perfect fits the classical one stays first, as the least likely to be degenerate.
    runs.sort_by(|a, b| {
        a.value.max(objective.perfect()).total_cmp(&b.value.max(objective.perfect()))
    });
    runs.dedup_by(|later, kept| later.value <= kept.value * (1.0 + 5.0 * options.tolerance));
    Ok(runs)
}

/// The minima of a subsample, extended to all objects. None if it fits perfectly, since the
/// classical map is then hard to beat.
fn proposals(
    distances: &Distances,
    objective: &Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let subsample = Subsample::new(distances, (distances.n() / 4).max(SMALL * 2 / 3))?;
    let rough = MapOptions {
        starts: None,
        tolerance: ROUGH_TOLERANCE,
        dims: objective.layout.dims,
        ..options.clone()
    };
    let small = Objective::new(&subsample.distances, &rough, control)?;
    let mut runs = minima(&subsample.distances, &small, &rough, &control.quiet())?;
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
