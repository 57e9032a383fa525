//! Where descents start. Stress has many local minima, and the classical map often leads to a poor one.
//!
//! Small problems are restarted at random. In a larger one, the best of some annealed maps race the
//! classical one. Beyond that a sample is solved so, and its best map is extended to all objects. The
//! largest start as [`large`] says.

use cairnstat_linalg_core::{Control, Distances, Result, ensure_values, parallel};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::anneal::{HOT, WARM};
use super::monotone::Monotone;
use super::objective::{Disparities, Given, Objective, ROUNDING_STRESS};
use super::subsample::Subsample;
use super::weights::Weights;
use super::{large, unfold};
use crate::descent::{Function, Run, descend};
use crate::{MapOptions, Scaling, classical};

/// Above this many objects a sample is solved first, since each annealed map takes quadratic time.
const LARGE: usize = 400;
/// The size of that sample. It must be under `LARGE`, or it would be sampled in turn.
const SAMPLE: usize = 256;
/// The most disparities that annealing copies, which take 17 MB. Every one of 2,048 objects is a pivot.
pub(super) const MOST_COPIED: usize = 1 << 22;
/// The fewest annealed maps that the starts are chosen from. More take longer, and miss the best less often.
const TRIES: usize = 8;
/// A pass in `f32` is too coarse for a lower tolerance than this, or for a lower squared stress.
const FINEST_TOLERANCE: f64 = 1e-6;
pub(super) const FINEST_STRESS: f64 = 1e-4;
/// The tolerance of runs that only compete. The winner alone goes on to the caller's.
const ROUGH_TOLERANCE: f64 = 5e-5;
/// From this many objects, an exact monotone regression costs many passes, and bins stand in for it.
pub(super) const COSTLY_REGRESSION: usize = 100;
/// A stress-1 that is mostly due to the width of the bins.
const FINEST_BINNED: f64 = 2e-3;
/// Rounds between exact regressions end with one that gains under this many times the tolerance.
const ROUND_GAIN: f64 = 20.0;

/// Whether restarts are random. Among few objects a nonmetric map's disparities differ much from one
/// minimum to another, so annealing on one set of them misses the best.
fn is_small(n: usize, options: &MapOptions) -> bool {
    match options.method {
        Scaling::Nonmetric => n <= 48,
        Scaling::Metric | Scaling::Classical => n <= 16,
    }
}

/// The runs to make: by default as many as are cheap, whatever the data.
pub(super) fn start_count(n: usize, options: &MapOptions) -> usize {
    // Weights on the short distances make more minima.
    let annealed = if options.model.has_inverse_weights() { 600 } else { 400 };
    let budget = if is_small(n, options) { 1800 } else { annealed };
    options.starts.unwrap_or((budget / n).clamp(2, 100))
}

/// The best of the runs, converged.
pub(super) fn best(
    given: Given,
    objective: &mut Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    if is_small(given.distances.n(), options) {
        return Ok(minima(given, objective, options, control)?.swap_remove(0));
    }
    let rough = options.clone().tolerance(options.tolerance.max(ROUGH_TOLERANCE));
    let is_large = given.distances.n().pow(2) > MOST_COPIED && given.weights.is_none();
    let winner = if is_large && options.starts != Some(1) {
        large::run(given.distances, objective, &rough, control)?
    } else {
        minima(given, objective, &rough, control)?.swap_remove(0)
    };
    let rest = options.clone().max_iterations(options.max_iterations - winner.iterations);
    let run = run(objective, winner.x, &rest, control)?;
    Ok(Run { iterations: winner.iterations + run.iterations, ..run })
}

/// The different minima that the runs end in, best first.
fn minima(
    given: Given,
    objective: &mut Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Run>> {
    let layout = objective.layout;
    let count = start_count(layout.n, options);
    let work = (count - 1) * layout.n * layout.n * 100;
    let at_once = count.min(parallel::threads_for(work));
    ensure_values(layout.len(), 4 * count + 64 * at_once, "the starts")?;
    let mut starts = Vec::new();
    if layout.n > LARGE.max(4 * layout.dims) && count > 1 {
        starts = extended(given, objective, options, control)?;
    }
    // Annealing on every object beats the classical start. On a few, or with weights, it may not.
    if starts.is_empty() || layout.n.pow(2) > MOST_COPIED || given.weights.is_some() {
        starts.truncate(count - 1);
        let classical = classical_start(given.distances, objective, control)?;
        starts.insert(0, unfold::start(given, classical, options, &control.quiet())?);
    }
    if !is_small(layout.n, options) && layout.n <= LARGE && count > 1 {
        starts.extend(annealed(objective, &starts[0], count - 1, options.seed, control)?);
    }
    let mut rng = Pcg64::seed_from_u64(options.seed);
    starts.resize_with(count, || random(objective, &mut rng));

    let mut runs = run_each(objective, starts, work, options, control)?;
    // Among perfect fits the classical one stays first, as the least likely to be degenerate.
    runs.sort_by(|a, b| {
        a.value.max(objective.perfect()).total_cmp(&b.value.max(objective.perfect()))
    });
    // Runs that end within a few tolerances of each other have found the same minimum.
    runs.dedup_by(|later, kept| later.value <= kept.value * (1.0 + 5.0 * options.tolerance));
    Ok(runs)
}

/// A run from each of `starts`. They are dealt to as many copies of `objective` as may exist at once.
fn run_each(
    objective: &mut Objective,
    starts: Vec<Vec<f64>>,
    work: usize,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Run>> {
    let inner = if starts.len() > 2 { control.quiet() } else { *control };
    let count = starts.len().min(objective.most_copies());
    let mut copies = Vec::from_iter((1..count).map(|_| objective.clone()));
    let shares = starts.chunks(starts.len().div_ceil(count));
    let jobs = std::iter::once(objective).chain(&mut copies).zip(shares);
    let runs = parallel::map_stage(control, "the starts", work, jobs, |(objective, starts)| {
        Vec::from_iter(starts.iter().map(|x| run(objective, x.clone(), options, &inner)))
    })?;
    runs.into_iter().flatten().collect()
}

pub(super) fn run(
    objective: &mut Objective,
    x: Vec<f64>,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    // An order that can be kept exactly is neared ever more slowly, and never reached.
    if options.method == Scaling::Nonmetric && objective.layout.n >= COSTLY_REGRESSION {
        objective.enough = options.tolerance.max(ROUNDING_STRESS);
    }
    let is_binned = matches!(objective.disparities, Disparities::Binned(_));
    if is_binned {
        objective.enough = objective.enough.max(FINEST_BINNED);
    }
    if !objective.roughen(
        options.tolerance >= FINEST_TOLERANCE
            && (is_binned || objective.disparities.monotone().is_none()),
    ) {
        return descend(objective, x, options, control);
    }
    let rough = descend(objective, x, options, control);
    objective.roughen(false);
    let rough = rough?;
    if objective.relative(rough.value) >= FINEST_STRESS {
        return Ok(rough);
    }
    let run = descend(
        objective,
        rough.x,
        &options.clone().max_iterations(options.max_iterations - rough.iterations),
        control,
    )?;
    Ok(Run { first: rough.first, iterations: rough.iterations + run.iterations, ..run })
}

/// Takes a `run` on binned disparities on to a minimum of the exact stress. In each round the bins are the
/// steps of an exact regression, so their stress starts at the exact one, and never falls below that.
pub(super) fn finish(
    objective: &mut Objective,
    mut monotone: Monotone,
    mut run: Run,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    let rest = |run: &Run| options.clone().max_iterations(options.max_iterations - run.iterations);
    let mut is_settled = false;
    while !is_settled && run.value >= FINEST_STRESS {
        let mut binned =
            objective.with_bins(monotone.steps(objective.layout, &run.x, objective.weights())?);
        let round = self::run(&mut binned, run.x.clone(), &rest(&run), control)?;
        is_settled = !round.converged
            || round.first - round.value <= ROUND_GAIN * options.tolerance * round.first;
        run = Run { iterations: run.iterations + round.iterations, ..round };
    }
    objective.disparities = Disparities::Monotone(monotone);
    if is_settled {
        return Ok(run);
    }
    // So close a fit has more steps than there are bins.
    let exact = self::run(objective, run.x.clone(), &rest(&run), control)?;
    Ok(Run { iterations: run.iterations + exact.iterations, ..exact })
}

fn random(objective: &Objective, rng: &mut Pcg64) -> Vec<f64> {
    let mut x = vec![0.0; objective.layout.len()];
    for axis in objective.layout.axes_mut(&mut x) {
        axis.fill_with(|| rng.random_range(-1.0..1.0));
    }
    objective.rescale(&mut x);
    x
}

/// The best `count` of some annealed maps of the disparities that fit `guide`.
fn annealed(
    objective: &Objective,
    guide: &[f64],
    count: usize,
    seed: u64,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let n = objective.layout.n;
    let mut fitted = objective.clone();
    let mut guide = guide.to_vec();
    objective.rescale(&mut guide);
    let mut frozen = fitted.frozen(&guide);
    frozen.roughen(true);
    let pivots = frozen.pivots((0..n).collect());
    let tries = TRIES.max(3 * count);
    let mut maps =
        parallel::map_stage(control, "the starts", 10 * tries * n * n, 0..tries as u64, |k| {
            let seed = Pcg64::seed_from_u64(seed).random::<u64>() ^ k;
            let mut x = random(objective, &mut Pcg64::seed_from_u64(seed));
            pivots.anneal(&mut x, HOT, seed, &control.quiet())?;
            // A few steps remove the last of the jitter, so that the maps can be compared.
            let brief = MapOptions::default().max_iterations(3);
            descend(&mut frozen.clone(), x, &brief, &control.quiet())
        })?
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    maps.sort_by(|a, b| a.value.total_cmp(&b.value));
    Ok(maps.into_iter().take(count).map(|map| map.x).collect())
}

/// The best map of a sample, extended to all objects and annealed, a little and much. None if it
/// fits perfectly, since the classical map is then hard to beat.
fn extended(
    given: Given,
    objective: &Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let sample = Subsample::new(given.distances, SAMPLE)?;
    let rough = MapOptions {
        starts: None,
        tolerance: 2.0 * ROUGH_TOLERANCE,
        dims: objective.layout.dims,
        ..options.clone()
    };
    // Without its weights: a sample of sparse ones would fall apart.
    let given = Given { distances: &sample.distances, weights: None };
    let weights = Weights::new(given, options.model)?;
    let mut small = Objective::new(given.distances, weights.values(), &rough, control)?;
    let runs = minima(given, &mut small, &rough, &control.quiet())?;
    if runs[0].value <= small.perfect() {
        return Ok(Vec::new());
    }
    let n = objective.layout.n;
    let mut x = sample.extend(&runs[0].x, small.unit() / objective.unit(), objective.layout);
    if objective.disparities.are_fitted() {
        objective.rescale(&mut x);
    }
    let mut objects = Vec::from_iter(0..n);
    objects.shuffle(&mut Pcg64::seed_from_u64(options.seed));
    objects.truncate((MOST_COPIED / n).max(SAMPLE));
    objects.sort_unstable();
    let pivots = objective.clone().frozen(&x).pivots(objects);
    parallel::map_stage(control, "the starts", usize::MAX, [WARM, HOT], |rate| {
        let mut x = x.clone();
        pivots.anneal(&mut x, rate, options.seed, &control.quiet()).map(|()| x)
    })?
    .into_iter()
    .collect()
}

/// The classical map; for a nonmetric one, that of the ranks, so that only their order matters.
pub(super) fn classical_start(
    distances: &Distances,
    objective: &Objective,
    control: &Control,
) -> Result<Vec<f64>> {
    let layout = objective.layout;
    let configuration = match &objective.bins {
        Some(bins) => {
            let ranks = Distances::condensed(bins.ranks())?;
            classical::start(&ranks, layout.dims, ranks.greatest(), control)?
        }
        None => classical::start(distances, layout.dims, objective.unit(), control)?,
    };
    let mut x = vec![0.0; layout.len()];
    for (k, axis) in layout.axes_mut(&mut x).enumerate().take(configuration.ncols()) {
        axis.copy_from_slice(configuration.col_as_slice(k));
    }
    Ok(x)
}
